package modules

import (
	"context"
	"fmt"
	"slices"

	"keyward/internal/access"
	"keyward/internal/acl"
	"keyward/internal/ansible"
	"keyward/internal/estate/schema"
	"keyward/internal/option"
)

func allowingTest() *ansible.Module {
	return &ansible.Module{
		Plugin:     ansible.Test,
		Name:       "allowing",
		Positional: "access",
		Summary:    "Test whether Consul rules allow an access",
		Doc: []string{
			"Is true if a token with just these rules has the access. It needs no server.",
			"For a prefix, it is true only if every name under it is allowed. It warns if some are and some are not, " +
				"because `is not` would then seem to say that none is.",
			"An answer that is unknown is an error.",
		},
		Returns: []ansible.Return{{Name: ansible.ValueField, Type: option.BoolName, Doc: "Whether the access is allowed."}},
		SeeAlso: []string{"consul_acl_access"},
		Examples: `
- name: Check a team's rules before they go anywhere
  ansible.builtin.assert:
    that:
      - rules is keyward.consul.allowing('write', key='pay/x')
      - rules is not keyward.consul.allowing('read', resource='acl')
  vars:
    rules: [{key_prefix: pay/, policy: write}]
`,
		NewArgs: func() ansible.Args { return &allowingArgs{} },
	}
}

type allowingArgs struct {
	rules     rulesInput
	question  schema.QuestionArgs
	overrides acl.Overrides
}

func (a *allowingArgs) Options() []option.Option {
	stated := option.Pick(schema.OfflineClusterOptions(&a.overrides),
		"default_policy", "enable_key_list_policy", "consul_version")
	return slices.Concat(a.rules.Options(), a.question.Options(), stated)
}

func (a *allowingArgs) Run(_ context.Context, task *ansible.Task) (ansible.Result, error) {
	question := a.question.Question(option.Input{Report: &task.Report}, task.Source)
	doc, err := a.rules.read(task)
	if err != nil {
		return ansible.Result{}, err
	}
	cases := access.OfRules(acl.NewRules(doc.Text, doc.Set), a.overrides.Apply(acl.ClusterConfig{})).Cases(question)
	if doc.Set.Scoped() {
		task.Problems.Warnf(nil, "blocks are judged as on Consul Enterprise, in the default partition and namespace")
	}
	if unknown, found := access.FirstOf(cases, access.Unknown); found {
		return ansible.Result{}, fmt.Errorf("whether the rules allow to %s is %s", question, unknown.Reason())
	}
	allowed, someAreAllowed := access.FirstOf(cases, access.Allowed)
	denied, someAreDenied := access.FirstOf(cases, access.Denied)
	if someAreAllowed && someAreDenied {
		task.Problems.Warnf(nil, "the rules allow to %s only in part, so the test is false: %q is allowed, and %q is not",
			question, allowed.Name, denied.Name)
	}
	return ansible.Value(!someAreDenied), nil
}
