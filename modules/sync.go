package modules

import (
	"context"
	"fmt"
	"slices"

	"keyward/internal/acl"
	"keyward/internal/ansible"
	"keyward/internal/plan"
)

// termOptions say on which terms a sync speaks for its estate.
func termOptions() []ansible.Option {
	return []ansible.Option{
		{Name: "owner", IfEmpty: "name the owner, or leave it out",
			Doc: "Written as a marker on all that the task manages. Without it, the task edits unmarked objects and marks none."},
		{Name: "prune", Type: ansible.Bool, Default: false, Doc: "Remove this owner's objects that are no longer listed. It needs `owner`."},
		{Name: "max_deletes", Type: ansible.Int,
			Doc: fmt.Sprintf("A plan that removes more is refused before any write. Omitted, it is %d, and pruning all of the owner's objects of one kind is refused.",
				plan.DefaultMaxDeletes)},
		{Name: "adopt", Type: ansible.Bool, Default: false, Doc: "Take over unmarked objects of the same name. Another owner's are never taken."},
		{Name: "unmanaged", Choices: []string{"ignore", "warn", "fail"}, Default: "ignore", Doc: "What to do about objects that are not listed and have no owner."},
	}
}

func syncModule() *ansible.Module {
	return &ansible.Module{
		Name:    "consul_acl_sync",
		Summary: "Bring a whole Consul ACL estate to a declared state",
		Doc: []string{
			"Checks all input, plans against the live estate, runs the guards and `expect` on the planned state, and then writes in dependency order.",
			"Ownership is a marker in each description, so there is no state file. Built-in objects and the tokens of logins are never pruned.",
		},
		Options: slices.Concat(estateOptions(), []ansible.Option{srcOption}, termOptions(), []ansible.Option{
			{Name: "plan_checksum", IfEmpty: "give the checksum of a reviewed plan, or leave it out", Doc: "The `checksum` of a check-mode run. Any other plan is refused."},
			{Name: "return_secrets", Type: ansible.Bool, Default: false, Doc: "Return the listed tokens' secrets."},
			unknownRulesOption, lockoutOption,
		}, clusterOptions, connectionOptions("token")),
		Returns: []ansible.Return{
			{Name: "changes", Type: ansible.List, When: "success, or a failure after a write",
				Doc: "What was written, in order. Each element has `kind`, `name` and `operation`, and for a rotated token `generation`."},
			{Name: "summary", Type: ansible.Dict, When: "success, or a failure after a write", Doc: "How many objects there are to `create`, `update` and `remove`."},
			accessReturn,
			{Name: "unmanaged", Type: ansible.List, When: "success", Doc: "The objects that are not listed and have no owner, each with `kind`, `name` and `id`."},
			{Name: "checksum", When: "success", Doc: "Identifies the plan, for `plan_checksum`."},
			{Name: "secrets", Type: ansible.Dict, When: "return_secrets is true",
				Doc: "The current secret of each listed token without a `secret_file`, by name, or else by accessor."},
		},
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
		Groups: inBothGroups,
		Run:    runSync,
	}
}

func runSync(ctx context.Context, task *ansible.Task) (ansible.Result, error) {
	r, v := readerFor(task), task.Args
	request := plan.Request{Sync: &plan.Sync{
		Owner: v.String("owner"), Prune: v.Bool("prune"), Adopt: v.Bool("adopt"), MaxDeletes: ansible.Optional[int](v, "max_deletes"),
		Unmanaged: v.String("unmanaged"), Checksum: v.String("plan_checksum"), Secrets: v.Bool("return_secrets"),
	}}
	if v.Bool("prune") && !v.Has("owner") && !v.Faulty {
		r.Addf(ansible.Path{"prune"}, "needs owner, which tells this estate's objects from all others")
	}
	r.estate(v, &request)
	r.source(task, &request)

	outcome, err := converge(ctx, task, request)
	if outcome.Plan == nil {
		return ansible.Result{}, err
	}
	changes, summary := []fields{}, map[acl.Operation]int{acl.Create: 0, acl.Update: 0, acl.Remove: 0}
	for _, change := range outcome.Done {
		entry := mention(change.Object())
		entry["operation"] = change.Operation()
		changes = append(changes, entry)
		summary[change.Operation()]++
	}
	result := ansible.Result{Changed: outcome.Changed, Fields: fields{"changes": changes, "summary": summary}}
	if err != nil {
		return result, err
	}
	unmanaged := make([]fields, len(outcome.Unmanaged))
	for i, o := range outcome.Unmanaged {
		unmanaged[i] = mention(o)
		unmanaged[i]["id"] = o.Base().ID
	}
	result.Fields["unmanaged"], result.Fields["checksum"], result.Fields["access_changes"] = unmanaged, outcome.Checksum, accessChanges(outcome.Access)
	if request.Sync.Secrets {
		result.Fields["secrets"] = secrets(request.Specs, outcome.Subjects)
	}
	if task.Diff && outcome.Changed {
		result.Diffs = planDiffs(outcome, summary)
	}
	return result, nil
}

func mention(o acl.Object) fields {
	entry := fields{"kind": o.Kind().Key(), "name": o.Label()}
	if generation := o.Base().Marker.Generation; generation > 1 {
		entry["generation"] = generation
	}
	return entry
}

func secrets(specs []plan.Spec, subjects []plan.Subject) fields {
	byName := fields{}
	for i, subject := range subjects {
		spec, _ := specs[i].(plan.TokenSpec)
		token, ok := subject.After.(*acl.Token)
		switch {
		case !ok || spec.File != nil || token.ID == acl.AnonymousID:
		case spec.Name != "":
			byName[spec.Name] = orNull(token.Secret)
		case !acl.IsPlanned(token.ID):
			byName[token.ID] = orNull(token.Secret)
		}
	}
	return byName
}

// planDiffs is the plan for a reviewer: a summary, each object, then the access that moves.
func planDiffs(outcome plan.Outcome, summary map[acl.Operation]int) []ansible.Diff {
	diffs := []ansible.Diff{{Prepared: fmt.Sprintf("Plan: %d to create, %d to update, %d to remove.\n", summary[acl.Create], summary[acl.Update], summary[acl.Remove])}}
	for _, change := range outcome.Done {
		before, after := outcome.Describe(change)
		diffs = append(diffs, ansible.Diff{Title: acl.Title(change.Object()), Before: before, After: after})
	}
	text := consequences(outcome.Plan)
	if len(outcome.Access) == 0 {
		text += "No token gains or loses access.\n"
	}
	return append(diffs, ansible.Diff{Prepared: text})
}
