package modules

import (
	"context"
	"fmt"
	"slices"

	"keyward/internal/acl"
	"keyward/internal/ansible"
	"keyward/internal/engine"
	"keyward/internal/estate"
	"keyward/internal/option"
	"keyward/internal/plan"
)

func syncModule() *ansible.Module {
	return &ansible.Module{
		Name:    "consul_acl_sync",
		Summary: "Bring a whole Consul ACL estate to a declared state",
		Doc: []string{
			"Keeps an estate, which is a set of policies, roles, tokens, auth methods and binding rules, in one task.",
			"It checks all its input, plans against the live objects, checks the guards and `expect` against " +
				"the planned state, and only then writes, in an order in which no token gains access in between.",
			"Ownership is a marker in each description, so there is no state file. " +
				"Built-in objects and the tokens of logins are never pruned.",
		},
		Returns: syncReturns,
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
		Name: "changes", Type: option.ListName, When: "success, or a failure after a write",
		Doc: "What was written, in order. Each element has `kind`, `name` and `operation`. " +
			"A rotated token also has `generation`.",
	},
	{
		Name: "summary", Type: option.DictName, When: "success, or a failure after a write",
		Doc: "How many objects there are to `create`, `update` and `remove`.",
	},
	accessReturn,
	transientReturn,
	{
		Name: "unmanaged", Type: option.ListName, When: "success",
		Doc: "The objects that are not listed and have no owner. Each has `kind`, `name` and `id`.",
	},
	{
		Name: "checksum", Type: option.StrName, When: "success",
		Doc: "A text that identifies the plan. Pass it to `plan_checksum` to apply exactly that plan.",
	},
	{
		Name: "secrets", Type: option.DictName, When: "return_secrets is true",
		Doc: "The current secret of each listed token that has no `secret_file`. " +
			"The key is the token's name, or else its accessor.",
		Secrets: []string{"secrets"},
	},
}

type syncArgs struct {
	convergeArgs
	lists             estate.Lists
	src               string
	sync              plan.Sync
	allowUnknownRules bool
}

func (a *syncArgs) Options() []option.Option {
	return slices.Concat(
		a.lists.Options(),
		[]option.Option{srcOption(&a.src)},
		ownershipOptions(&a.sync),
		[]option.Option{
			{
				Name: "plan_checksum", Value: option.Into(&a.sync.Checksum, option.Text),
				IfEmpty: "give the checksum of a reviewed plan, or leave it out",
				Doc:     "The `checksum` from a run in check mode. Any other plan is refused.",
			},
			{
				Name: "return_secrets", Value: option.Into(&a.sync.ReturnSecrets, option.Bool), Default: false,
				Doc: "Whether to return the secrets of the listed tokens.",
			},
			estate.UnknownRulesOption(&a.allowUnknownRules),
			a.lockoutOption(),
		},
		clusterOptions(&a.connection.Stated),
		a.connection.options("token"),
	)
}

func ownershipOptions(sync *plan.Sync) []option.Option {
	return []option.Option{
		{
			Name: "owner", Value: option.Into(&sync.Owner, option.Text), IfEmpty: "name the owner, or leave it out",
			Doc: "A name that is written as a marker on every object that the task manages. " +
				"Without it, the task edits objects that have no owner, and marks none.",
		},
		{
			Name: "prune", Value: option.Into(&sync.Prune, option.Bool), Default: false,
			Doc: "Whether to remove this owner's objects that are no longer listed. It needs `owner`.",
		},
		{
			Name: "max_deletes", Value: option.Into(&sync.MaxDeletes, option.Optional(option.Int)),
			Doc: fmt.Sprintf("A plan that removes more objects than this is refused before any write. If it is omitted, "+
				"the limit is %d, and a plan that prunes all of the owner's objects of one kind is refused too.",
				plan.DefaultMaxDeletes),
		},
		{
			Name: "adopt", Value: option.Into(&sync.Adopt, option.Bool), Default: false,
			Doc: "Whether to take over listed objects that exist and have no owner. Another owner's objects are never taken.",
		},
		{
			Name: "unmanaged", Value: option.Into(&sync.Unmanaged, option.TextAs[plan.UnmanagedMode]()),
			Choices: []string{"ignore", "warn", "fail"}, Default: "ignore",
			Doc: "What to do about objects that are not listed and have no owner.",
		},
	}
}

func (a *syncArgs) Run(ctx context.Context, task *ansible.Task) (ansible.Result, error) {
	request := readEstate(task, a.lists, a.src, a.allowUnknownRules)
	request.Sync = &a.sync
	outcome, err := a.converge(ctx, task, request)
	if err != nil && !outcome.Changed {
		return ansible.Result{}, err
	}
	changes, summary := listChanges(outcome.Done)
	result := ansible.Result{Changed: outcome.Changed, Fields: fields{
		"changes":        changes,
		"summary":        summary,
		"access_changes": accessChanges(outcome.Access),
	}}
	if err != nil {
		return result, err
	}
	result.Fields["unmanaged"] = listUnmanaged(outcome.Plan.Unmanaged)
	result.Fields["checksum"] = outcome.Plan.Checksum
	result.Fields["transient_access"] = accessChanges(outcome.Plan.Order.Transient)
	if a.sync.ReturnSecrets {
		result.Fields["secrets"] = listSecrets(request.Specs, outcome)
	}
	if task.Diff && outcome.Changed {
		result.Diffs = planDiffs(outcome, summary)
	}
	return result, nil
}

func listChanges(done []acl.Change) (changes []fields, summary map[acl.Operation]int) {
	changes = []fields{}
	summary = map[acl.Operation]int{acl.Create: 0, acl.Update: 0, acl.Remove: 0}
	for _, change := range done {
		entry := nameOf(change.Object())
		entry["kind"] = change.Object().Kind().Key()
		entry["operation"] = change.Operation()
		changes = append(changes, entry)
		summary[change.Operation()]++
	}
	return changes, summary
}

func listUnmanaged(objects []acl.Object) []fields {
	list := make([]fields, len(objects))
	for i, o := range objects {
		list[i] = nameOf(o)
		list[i]["kind"] = o.Kind().Key()
		list[i]["id"] = o.Base().ID
	}
	return list
}

func listSecrets(specs []plan.Spec, outcome engine.Outcome) fields {
	secrets := fields{}
	for i := range specs {
		spec, _ := specs[i].(plan.TokenSpec)
		token, isToken := outcome.Subject(i).After.(*acl.Token)
		switch {
		case !isToken || spec.SecretFile != "" || token.ID == acl.AnonymousID:
		case spec.Token.Name != "":
			secrets[spec.Token.Name] = orNull(token.Secret)
		case !acl.IsPlanned(token.ID):
			secrets[token.ID] = orNull(token.Secret)
		}
	}
	return secrets
}

// planDiffs shows the plan to a reviewer, as a summary, then each object, and then who gains or loses what.
func planDiffs(outcome engine.Outcome, summary map[acl.Operation]int) []ansible.Diff {
	heading := fmt.Sprintf("Plan: %d to create, %d to update, %d to remove.\n",
		summary[acl.Create], summary[acl.Update], summary[acl.Remove])
	diffs := []ansible.Diff{{Prepared: heading}}
	for _, change := range outcome.Done {
		before, after := outcome.Plan.Describe(change)
		diffs = append(diffs, ansible.Diff{Title: acl.Title(change.Object()), Before: before, After: after})
	}
	ending := consequences(outcome.Plan)
	switch {
	case len(outcome.Access) > 0:
	case len(outcome.Plan.Order.Transient) > 0:
		ending += "Once all is written, no token has gained or lost access.\n"
	case len(outcome.Plan.Live.Unreached) > 0:
		ending += "Of the tokens that could be seen, none gains or loses access.\n"
	default:
		ending += "No token gains or loses access.\n"
	}
	return append(diffs, ansible.Diff{Prepared: ending})
}
