package modules

import (
	"cmp"
	"context"
	"slices"

	"github.com/google/uuid"

	"keyward/internal/acl"
	"keyward/internal/acl/rules"
	"keyward/internal/ansible"
	"keyward/internal/diag"
	"keyward/internal/estate"
	"keyward/internal/estate/schema"
	"keyward/internal/option"
	"keyward/internal/plan"
)

func aclModule() *ansible.Module {
	return &ansible.Module{
		Name:    "consul_acl",
		Summary: "Manage a Consul token and its rules in one task",
		Doc: []string{
			"Keeps a token linked to one policy of its own, which is removed when the token is.",
			"The task declares all of the token's access, so links that were added by hand are removed. " +
				"A task without `rules` is refused if the token has any, and `rules: []` removes them.",
			"In this module a bare name in a rule, such as `key: foo`, is a prefix. Add `match: exact` to mean one name only.",
			"A legacy token is upgraded in place, and it keeps its secret.",
		},
		Returns: []ansible.Return{
			{
				Name: "token", Type: option.StrName, When: "success, without secret_file",
				Doc:     "The token's secret. It is null if there is no token, or if the caller may not see it. " + pendingDoc,
				Sample:  sampleID,
				Secrets: []string{"token"},
			},
			{
				Name: "accessor_id", Type: option.StrName, When: "success",
				Doc:    "The token's accessor. It is null if there is no token. " + pendingDoc,
				Sample: sampleID,
			},
			{
				Name: "rules", Type: option.DictName, When: "state is present",
				Doc:    "The rules as they were written, in the shape of Consul's JSON.",
				Sample: `{key: {foo: {policy: read}}, keyring: write}`,
			},
			operationReturn,
			accessReturn,
			omittedReturn,
			transientReturn,
			loginReturn,
			refusedReturn,
		},
		SeeAlso: []string{"consul_token", "consul_policy", "consul_acl_sync", "consul_acl_access"},
		Examples: `
- name: Give a token its rules
  keyward.consul.consul_acl:
    name: Foo access
    rules:
      - {key: foo, policy: read}
      - {service: "", policy: write}
      - {service: secret-, policy: deny}

- name: Rotate it. Once its clients have the new secret, add retire_before
  keyward.consul.consul_acl:
    name: Foo access
    generation: 2
    rules:
      - {key: foo, policy: read}

- name: Remove the token and its policy
  keyward.consul.consul_acl:
    name: Foo access
    state: absent
`,
		Groups:  inAllGroup,
		NewArgs: func() ansible.Args { return &aclArgs{} },
	}
}

type aclArgs struct {
	convergeArgs
	spec  plan.TokenWithRulesSpec
	rules any
}

func (a *aclArgs) Options() []option.Option {
	options := []option.Option{
		{
			Name: "name", Value: option.Into(&a.spec.Name, option.Text), IfEmpty: "give a name, or leave it out",
			Doc: "The token's description. It identifies the token unless `token` is given.",
		},
		{
			Name: "token", Value: option.Into(&a.spec.Secret, option.Text), Secret: true, IfEmpty: acl.EmptyTokenAdvice,
			Doc: "The secret of the managed token, or `anonymous`. Omit it to have one made. " +
				"From Consul 1.11 on, a new secret must be a UUID.",
		},
		{
			Name: "token_type", Value: option.Into(&a.spec.Management, option.Is("management")),
			Choices: []string{"client", "management"}, Default: "client",
			Doc: "The type of the token. A management token may do everything, whatever its rules say.",
		},
		rules.Option(&a.rules, "The token's rules."),
		{
			Name: "generation", Value: option.Into(&a.spec.Generation, option.Int), Min: 1,
			Doc: "Raise this to create a new token of the same name beside the old ones, which keep getting " +
				"the same rules. If it is omitted, the newest generation is meant.",
		},
		schema.RetireOption(&a.spec.RetireBefore),
		schema.StateOption(&a.spec.Absent),
		{
			Name: "adopt", Value: option.Into(&a.spec.Adopt, option.Bool), Default: false,
			Doc: "Whether to take over a token that this module did not make. That is needed for one that has `name` " +
				"as its description, and for an administrator that `token` names, unless it is a legacy token.",
		},
		schema.SecretFileOption(&a.spec.SecretFile),
		schema.UnknownRulesOption(&a.spec.AllowIgnoredRules),
	}
	return slices.Concat(options, a.sharedOptions(), a.connection.Declare())
}

func (a *aclArgs) Run(ctx context.Context, task *ansible.Task) (ansible.Result, error) {
	reader := estate.Reader{Report: &task.Report, AllowUnknownRules: a.spec.AllowIgnoredRules}
	const bareIsPrefix = true
	doc := reader.Rules(diag.Path{"rules"}, a.rules, bareIsPrefix)
	spec := a.spec
	spec.Origin = task.Source
	spec.Rules = acl.NewRules(doc.Text, doc.Set)
	spec.OmitsRules = estate.OmitsRules(a.rules, doc.Set)
	spec.NewAccessor = uuid.NewString()

	result, effect, err := a.convergeOne(ctx, task, spec)
	if err != nil && (!isBlind(task, err) || result.Fields == nil) {
		return result, err
	}

	var secret, accessor any
	if token, exists := cmp.Or(effect.After, effect.Before).(*acl.Token); exists {
		secret, accessor = cmp.Or(secretOf(token), orNull(spec.Secret)), token.ID
		if !token.IsStored() {
			accessor = acl.PendingID(token)
		}
	}
	result.Fields["accessor_id"] = accessor
	if !spec.SecretFile.IsSet() {
		result.Fields["token"] = secret
	}
	if !spec.Absent {
		result.Fields["rules"] = doc.AsWritten()
	}
	return result, err
}
