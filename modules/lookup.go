package modules

import (
	"context"
	"slices"

	"keyward/internal/acl"
	"keyward/internal/ansible"
	"keyward/internal/engine/connection"
	"keyward/internal/option"
	"keyward/internal/query"
)

func tokenLookup() *ansible.Module {
	return &ansible.Module{
		Plugin:  ansible.Lookup,
		Name:    "token",
		Summary: "Read the secret of a Consul token",
		Doc: []string{
			"Returns the current secret of each token that it is given. It only reads, and it runs on the controller.",
			"A token that does not exist is an error. With `--check`, the lookup warns and returns the placeholder `" +
				acl.PendingSecret + "` instead, because an earlier task may be the one that makes the token.",
			"Consul shows secrets only to a caller with `acl = \"write\"`. With `--check`, a caller without that " +
				"gets the placeholder too.",
			"A lookup sees neither `module_defaults` nor a task's `environment`. " +
				"Give the connection options as keywords, or set the `CONSUL_` variables on the controller.",
		},
		Returns: []ansible.Return{{
			Name: ansible.ValueField, Type: option.ListName, Doc: "The secrets.", Secrets: []string{ansible.ValueField},
		}},
		SeeAlso: []string{"consul_token", "consul_acl"},
		Examples: `
- name: Make a token
  keyward.consul.consul_token:
    name: billing
    service_identities: [billing]

- name: Put its secret into the service's configuration
  ansible.builtin.copy:
    content: "CONSUL_HTTP_TOKEN={{ lookup('keyward.consul.token', 'billing') }}\n"
    dest: ~/billing.env
    mode: "0600"
  diff: false
`,
		NewArgs: func() ansible.Args { return &lookupArgs{} },
	}
}

type lookupArgs struct {
	connection connection.Args
	query      query.SecretQuery
}

func (a *lookupArgs) Options() []option.Option {
	return append([]option.Option{
		{
			Name: "_terms", Value: option.Into(&a.query.References, option.ListOf(option.Text)), Required: true,
			IfEmpty: "name a token",
			Doc:     "The name, description or accessor of each token.",
		},
		{
			Name: "generation", Value: option.Into(&a.query.Generation, option.Int), Min: 1,
			Doc: "The generation of a rotated token. If it is omitted, the newest is meant.",
		},
	}, a.connection.Declare("token")...)
}

func (a *lookupArgs) Run(ctx context.Context, task *ansible.Task) (ansible.Result, error) {
	a.query.Check = task.Check
	secrets, err := forTask(&a.connection, task).Engine(&task.Report).Secrets(ctx, a.query)
	if isBlind(task, err) {
		task.Problems.Warnf(nil, "check mode gives a placeholder for a secret, because %v", err)
		secrets, err = slices.Repeat([]string{acl.PendingSecret}, len(a.query.References)), nil
	}
	if err != nil {
		return ansible.Result{}, err
	}
	return ansible.Value(secrets), nil
}
