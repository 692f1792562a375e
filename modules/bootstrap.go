package modules

import (
	"context"

	"keyward/internal/acl"
	"keyward/internal/ansible"
	"keyward/internal/consul/bootstrap"
	"keyward/internal/engine/connection"
	"keyward/internal/estate/schema"
	"keyward/internal/option"
	"keyward/internal/report"
)

func bootstrapModule() *ansible.Module {
	return &ansible.Module{
		Name:    "consul_acl_bootstrap",
		Summary: "Bootstrap a Consul cluster's ACL system",
		Doc: []string{
			"Makes the first management token, unless the cluster has one.",
			"With `bootstrap_secret`, or with a `secret_file` from an earlier run, " +
				"the task fails unless that secret works as a management token.",
			"Before Consul 1.15, check mode cannot tell an empty cluster from a wrong secret. " +
				"It then warns, and predicts a bootstrap.",
			"The agent must be in the primary datacenter. The task makes no use of `login`.",
		},
		Returns: []ansible.Return{
			{
				Name: "result", Type: option.DictName, When: "the task bootstrapped the cluster, even if it failed afterwards",
				Doc:    "The management token as Consul shows it.",
				Sample: `{AccessorID: ` + sampleID + `, SecretID: ` + sampleID + `}`,
				Fields: []ansible.Field{
					{Name: "AccessorID", Type: option.StrName, Doc: "Its accessor."},
					{Name: "SecretID", Type: option.StrName, Doc: "Its secret, unless that went to `secret_file`."},
					{Name: "ID", Type: option.StrName, Doc: "The same secret."},
				},
				Secrets: []string{"result.SecretID", "result.ID"},
			},
			{
				Name: "reset_index", Type: option.IntName, When: "Consul refused a second bootstrap",
				Doc: "The number that the file `acl-bootstrap-reset` in the leader's data folder must hold " +
					"before Consul bootstraps again.",
				Sample: "13",
			},
			accessReturn,
		},
		SeeAlso: []string{"consul_agent_token", "consul_acl_sync"},
		Examples: `
- name: Bootstrap with a secret from the vault
  keyward.consul.consul_acl_bootstrap:
    bootstrap_secret: "{{ management_secret }}"
`,
		Groups:  inBothGroups,
		NewArgs: func() ansible.Args { return &bootstrapArgs{} },
	}
}

type bootstrapArgs struct {
	connection connection.Args
	request    bootstrap.Request
}

func (a *bootstrapArgs) Options() []option.Option {
	options := []option.Option{
		{
			Name: "bootstrap_secret", Value: option.Into(&a.request.Secret, option.Text),
			Secret: true, IfEmpty: "give a UUID, or leave it out",
			Doc: "The UUID that the management token gets as its secret. It works on any release.",
		},
		schema.SecretFileOption(&a.request.SecretFile),
		{
			Name: "state", Value: option.Into(new(string), option.Text),
			Choices: []string{"present", "bootstrapped"}, Default: "present",
			Doc: "Both values mean that the cluster is to be bootstrapped.",
		},
	}
	return append(options, a.connection.Declare("token")...)
}

func (a *bootstrapArgs) Run(ctx context.Context, task *ansible.Task) (ansible.Result, error) {
	a.request.Check = task.Check
	outcome, err := bootstrap.Cluster(ctx, a.connection.Dial(&task.Report), &task.Report, a.request)
	result := ansible.Result{Changed: outcome.Changed, Fields: fields{}}
	if outcome.ResetIndex != 0 {
		result.Fields["reset_index"] = outcome.ResetIndex
	}
	if err != nil && !outcome.Changed {
		return result, err
	}
	result.Fields["access_changes"] = report.AccessChanges(outcome.Access)
	if outcome.Token != nil {
		result.Fields["result"] = bootstrapTokenJSON(outcome.Token, !outcome.SecretIsInFile)
		result.Diffs = []ansible.Diff{{After: acl.Describe(outcome.Token, nil), Prepared: report.AccessText(outcome.Access)}}
	}
	return result, err
}

// bootstrapTokenJSON has the secret in ID too, as the server's own answer does.
func bootstrapTokenJSON(token *acl.Token, withSecret bool) fields {
	object := objectJSON(token, withSecret)
	delete(object, "ID")
	if withSecret {
		object["ID"] = secretOf(token)
	}
	return object
}
