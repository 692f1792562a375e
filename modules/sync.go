package modules

import (
	"context"
	"slices"
	"strings"

	"keyward/internal/acl"
	"keyward/internal/ansible"
	"keyward/internal/estate"
	"keyward/internal/estate/project"
	"keyward/internal/estate/schema"
	"keyward/internal/option"
	"keyward/internal/plan"
)

func syncModule() *ansible.Module {
	return &ansible.Module{
		Name:    "consul_acl_sync",
		Summary: "Bring a whole Consul ACL estate to a declared state",
		Doc: []string{
			"Keeps an estate, which is a set of policies, roles, tokens, auth methods, binding rules and intentions, " +
				"in one task.",
			"It checks all its input, plans against the live objects, checks the guards and `expect` against " +
				"the planned state, and only then writes, in an order in which no token gains access in between.",
			"Ownership is a marker in each description, so there is no state file. " +
				"Built-in objects and the tokens of logins are never pruned.",
		},
		Returns: syncReturns,
		SeeAlso: []string{"consul_acl_info", "consul_acl_access", "consul_acl_audit"},
		Examples: `
- name: Keep the platform team's ACLs
  keyward.consul.consul_acl_sync:
    owner: platform
    prune: true
    policies:
      - name: shop
        rules: [{service: shop, policy: write}]
    roles:
      - {name: shop, policies: [shop]}
    tokens:
      - {name: shop, roles: [shop]}
    expect:
      - {token: shop, cannot: read, key_prefix: secret/}
`,
		Groups:  inBothGroups,
		NewArgs: func() ansible.Args { return &syncArgs{} },
	}
}

var syncReturns = []ansible.Return{
	{
		Name: "changes", Type: option.ListName, When: "success, a refusal, or a failure after a write",
		Doc:    "What was written, in order.",
		Sample: `[{kind: policy, name: shop, operation: create}]`,
		Fields: append(slices.Concat(objectFields, pairFields),
			ansible.Field{Name: "operation", Type: option.StrName, Doc: "It is `create`, `update` or `remove`."}),
	},
	{
		Name: "summary", Type: option.DictName, When: "success, a refusal, or a failure after a write",
		Doc:    "How many changes there are.",
		Sample: `{create: 1, update: 0, remove: 0}`,
		Fields: []ansible.Field{
			{Name: "create", Type: option.IntName, Doc: "The number of new objects."},
			{Name: "update", Type: option.IntName, Doc: "The number of changed objects."},
			{Name: "remove", Type: option.IntName, Doc: "The number of removed objects."},
		},
	},
	accessReturn,
	omittedReturn,
	transientReturn,
	loginReturn,
	connectionReturn,
	refusedReturn,
	{
		Name: "unmanaged", Type: option.ListName, When: "success, or a refusal",
		Doc:    "The objects that are not listed and have no owner.",
		Sample: `[{kind: policy, name: old, id: ` + sampleID + `}]`,
		Fields: append(slices.Concat(objectFields, pairFields),
			ansible.Field{Name: "id", Type: option.StrName, Doc: "Its ID. An intention has none."}),
	},
	{
		Name: "kept", Type: option.ListName, When: "success, or a refusal",
		Doc:    "The objects that `prune` wanted to remove, and did not.",
		Sample: `[{kind: policy, name: old, reason: role "web" still uses it}]`,
		Fields: append(slices.Clip(objectFields),
			ansible.Field{Name: "reason", Type: option.StrName, Doc: "Why it stays, and what would remove it."}),
	},
	{
		Name: "drift", Type: option.ListName, When: "success, or a refusal",
		Doc:    "The objects that differ from the files, and that `since` has left as they are.",
		Sample: `[{kind: token, name: shop, file: acl/shop.yml, reason: 'it needs role "shop", which is left out'}]`,
		Fields: append(slices.Concat(objectFields, pairFields),
			ansible.Field{Name: "file", Type: option.StrName, Doc: "The file that declares it, or that used to."},
			ansible.Field{Name: "reason", Type: option.StrName, Doc: "Why it was not written."}),
	},
	{
		Name: "remarks", Type: option.ListName, When: "success, or a refusal",
		Doc: "What the other results do not show, such as a rename, or what the reader of a secret file gains. " +
			"These are no part of the checksum.",
		Sample: `[{text: token "shop" is renamed to "store", direction: ""}]`,
		Fields: []ansible.Field{
			{Name: "text", Type: option.StrName, Doc: "The remark in one line."},
			{Name: "direction", Type: option.StrName, Doc: "It is `gains`, `loses`, `unknown`, or empty if no access changes."},
		},
	},
	{
		Name: "checksum", Type: option.StrName, When: "success, or a refusal",
		Doc:    "A text that identifies the plan. Pass it to `plan_checksum` to apply exactly that plan.",
		Sample: strings.Repeat("5f", 32),
	},
	{
		Name: "secrets", Type: option.DictName, When: "return_secrets is true",
		Doc: "The current secret of each listed token that has no `secret_file`. " +
			"The key is the token's name, or else its accessor.",
		Sample:  `{shop: ` + sampleID + `}`,
		Secrets: []string{"secrets"},
	},
}

type syncArgs struct {
	convergeArgs
	estateArgs
}

func (a *syncArgs) Options() []option.Option {
	return slices.Concat(
		a.Lists.Options(),
		[]option.Option{estate.UnlimitedOption(&a.Unlimited)},
		a.fileOptions(),
		estate.SyncOptions(&a.Sync),
		[]option.Option{
			project.SinceOption(&a.since, option.OneOrMore(option.Path)),
			project.RestoreOption(&a.restore),
			schema.ChecksumOption(&a.Sync.Checksum),
			{
				Name: "return_secrets", Value: option.Into(&a.Sync.ReturnSecrets, option.Bool), Default: false,
				Doc: "Whether to return the secrets of the listed tokens.",
			},
			schema.UnknownRulesOption(&a.AllowUnknownRules),
			schema.StrictOption(&a.Strict),
		},
		a.sharedOptions(),
		schema.ClusterOptions(&a.connection.Overrides),
		a.connection.Declare("token"),
	)
}

func (a *syncArgs) Run(ctx context.Context, task *ansible.Task) (ansible.Result, error) {
	a.Sync.Mode, a.Sync.AllowLockout = modeOf(task), a.allowLockout
	a.checkApartFromProjects(task)
	request := a.read(ctx, task, &a.connection.Overrides)
	outcome, err := a.converge(ctx, task, request)
	result := ansible.Result{Changed: outcome.Changed}
	if !hasPlan(task, outcome, err) {
		if outcome.Changed {
			result.Fields = outcome.FailureFields()
		}
		return result, err
	}
	result.Fields = outcome.SyncFields()
	if a.Sync.ReturnSecrets && !outcome.Refused {
		result.Fields["secrets"] = listSecrets(request.Specs, outcome.Outcome)
	}
	if task.Diff && (!outcome.Plan.IsEmpty() || outcome.Plan.HasDrift()) {
		for _, diff := range outcome.SyncDiffs() {
			result.Diffs = append(result.Diffs, ansible.Diff(diff))
		}
	}
	return result, err
}

func listSecrets(specs []plan.Spec, outcome plan.Outcome) fields {
	secrets := fields{}
	for i := range specs {
		spec, _ := specs[i].(plan.TokenSpec)
		token, isToken := outcome.Effect(i).After.(*acl.Token)
		switch {
		case !isToken || spec.SecretFile.IsSet() || token.ID == acl.AnonymousID:
		case spec.Token.Name != "":
			secrets[spec.Token.Name] = secretOf(token)
		case !acl.IsPlanned(token.ID):
			secrets[token.ID] = secretOf(token)
		}
	}
	return secrets
}
