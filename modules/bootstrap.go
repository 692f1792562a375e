package modules

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"keyward/internal/access"
	"keyward/internal/acl"
	"keyward/internal/ansible"
	"keyward/internal/plan"
)

func bootstrapModule() *ansible.Module {
	return &ansible.Module{
		Name:    "consul_acl_bootstrap",
		Summary: "Bootstrap a Consul cluster's ACL system",
		Doc: []string{
			"Makes the first management token, unless the cluster has one.",
			"With `bootstrap_secret`, or a `secret_file` from an earlier run, the task fails unless that secret works as a management token.",
			"Before Consul 1.15, check mode cannot tell an empty cluster from a wrong secret. It then warns, and predicts a bootstrap.",
			"The agent must be in the primary datacenter.",
		},
		Options: slices.Concat([]ansible.Option{
			{Name: "bootstrap_secret", Secret: true, IfEmpty: "give a UUID, or leave it out", Doc: "The UUID that the management token gets as its secret, on any release."},
			secretFileOption,
			{Name: "state", Choices: []string{"present", "bootstrapped"}, Default: "present", Doc: "The two mean the same."},
		}, connectionOptions("token")),
		Returns: []ansible.Return{
			{Name: "result", Type: ansible.Dict, When: "the task bootstrapped the cluster, even if it failed afterwards",
				Doc: "The management token as Consul shows it. Its secret is in `SecretID` and `ID`, unless it went to `secret_file`."},
			accessReturn,
		},
		Examples: `
- name: Bootstrap with a secret from the vault
  keyward.consul.consul_acl_bootstrap:
    bootstrap_secret: "{{ management_secret }}"
`,
		Groups: inBothGroups,
		Run:    runBootstrap,
	}
}

func runBootstrap(ctx context.Context, task *ansible.Task) (ansible.Result, error) {
	r := readerFor(task)
	secret, source, file := r.secret(task.Args, "bootstrap_secret"), "bootstrap_secret", r.secretFile(task.Args)
	if secret == "" && file != nil {
		secret, source = file.Content, "secret_file"
	}
	if secret != "" && !acl.IsUUID(secret) {
		r.Addf(ansible.Path{source}, "must hold a UUID; uuidgen makes one")
	}
	client, err := dial(task)
	if err != nil {
		return ansible.Result{}, err
	}
	done, err := client.Bootstrap(ctx, secret, task.Check)
	if done.Guessed {
		r.Warnf(nil, "this Consul does not tell whether it is bootstrapped, so check mode assumes that it is not")
	}
	if done.Token == nil && err != nil {
		return ansible.Result{}, err
	}

	p := &plan.Plan{}
	if done.Token != nil {
		after := access.EmptyCluster()
		before := after.Clone()
		after.Put(done.Token)
		secret, p.Access = done.Token.Secret, access.Diff(before, after, acl.Setting{})
	}
	result := ansible.Result{Changed: done.Token != nil, Fields: fields{"access_changes": accessChanges(p.Access)}}
	filed := file != nil
	if filed && (done.Token != nil || secret != "" && (file.Content != secret || !file.Private)) {
		if result.Changed = true; !task.Check {
			if fileErr := file.Write(secret); fileErr != nil {
				filed, err = false, errors.Join(err, fmt.Errorf("%w; if this task made the secret, it is in result.SecretID", fileErr))
			}
		}
	}
	if done.Token != nil {
		token := objectJSON(done.Token, !filed)
		if delete(token, "ID"); !filed && secret != "" {
			token["ID"] = secret
		}
		result.Fields["result"], result.Diffs = token, []ansible.Diff{{After: acl.Describe(done.Token, nil), Prepared: consequences(p)}}
	}
	return result, err
}
