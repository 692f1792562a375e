package modules

import (
	"cmp"
	"context"
	"slices"

	"github.com/google/uuid"

	"keyward/internal/acl"
	"keyward/internal/ansible"
	"keyward/internal/plan"
)

func aclModule() *ansible.Module {
	return &ansible.Module{
		Name:    "consul_acl",
		Summary: "Manage a Consul token and its rules in one task",
		Doc: []string{
			"Keeps a token linked to one policy of its own, which goes when the token goes.",
			"The task is the token's whole access. Omitted rules mean none, and links added by hand are removed.",
			"A bare name in a rule, such as `key: foo`, is a prefix here. Add `match: exact` for one name only.",
			"A legacy token is upgraded in place and keeps its secret.",
		},
		Options: slices.Concat([]ansible.Option{
			{Name: "name", IfEmpty: "give a name, or leave it out", Doc: "The token's description. It identifies the token unless `token` is given."},
			{Name: "token", Secret: true, IfEmpty: emptyToken,
				Doc: "The managed token's secret, or `anonymous`. Omit it to have one made. A new one must be a UUID from Consul 1.11 on."},
			{Name: "token_type", Choices: []string{"client", "management"}, Default: "client", Doc: "A management token may do everything, whatever its rules."},
			rulesOption("The token's access."),
			stateOption,
			{Name: "adopt", Type: ansible.Bool, Default: false, Doc: "Take over a token that has `name` as its description, though this module did not make it."},
			secretFileOption, unknownRulesOption, lockoutOption,
		}, connectionOptions()),
		Returns: []ansible.Return{
			{Name: "token", When: "success, without secret_file", Doc: "The token's secret. Null if there is no token, or check mode has yet to make one."},
			{Name: "accessor_id", When: "success", Doc: "The token's accessor. Null if there is no token yet."},
			{Name: "rules", Type: ansible.Dict, When: "state is present", Doc: "The rules as they were written, in the shape `{key: {foo: {policy: read}}, keyring: write}`."},
			operationReturn, accessReturn,
		},
		Examples: `
- name: Give a token its rules
  keyward.consul.consul_acl:
    name: Foo access
    rules:
      - {key: foo, policy: read}
      - {service: "", policy: write}
      - {service: secret-, policy: deny}

- name: Remove the token and its policy
  keyward.consul.consul_acl:
    name: Foo access
    state: absent
`,
		Groups: inAllGroup,
		Run:    runACL,
	}
}

func runACL(ctx context.Context, task *ansible.Task) (ansible.Result, error) {
	r, v := readerFor(task), task.Args
	r.checkDescription(v, "name")
	spec := plan.BundleSpec{
		Header: r.header(v), Secret: r.secret(v, "token"), Management: v.String("token_type") == "management",
		Adopt: v.Bool("adopt"), File: r.secretFile(v), NewAccessor: uuid.NewString(),
	}
	if given := r.rules(ansible.Path{"rules"}, v.Raw("rules"), true); given != nil {
		spec.Rules = *given
	}
	if spec.Management && !spec.Absent && !spec.Rules.Set.Empty() {
		r.Warnf(ansible.Path{"rules"}, "do not bind a management token, which may do everything; use token_type: client to enforce them")
	}
	if spec.Name == acl.Anonymous && spec.Secret == "" {
		r.Warnf(ansible.Path{"name"}, "this is an ordinary token; for requests without a token, write token: anonymous")
	}
	r.checkIdentity(v, "name", "token")

	return convergeOne(ctx, task, spec, func(subject plan.Subject, result fields) {
		var secret, accessor any
		if token, ok := cmp.Or(subject.After, subject.Before).(*acl.Token); ok {
			secret = orNull(cmp.Or(token.Secret, spec.Secret))
			if token.Raw != "" {
				accessor = token.ID
			}
		}
		if result["accessor_id"] = accessor; spec.File == nil {
			result["token"] = secret
		}
		if !spec.Absent {
			result["rules"] = spec.Rules.AsWritten()
		}
	})
}

func orNull(text string) any {
	if text == "" {
		return nil
	}
	return text
}
