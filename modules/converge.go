package modules

import (
	"context"

	"keyward/internal/ansible"
	"keyward/internal/engine/connection"
	"keyward/internal/estate/schema"
	"keyward/internal/option"
	"keyward/internal/plan"
	"keyward/internal/report"
)

// convergeArgs are the arguments of every module that changes objects.
type convergeArgs struct {
	connection   connection.Args
	allowLockout bool
	accessLimit  *int
}

func (a *convergeArgs) sharedOptions() []option.Option {
	return []option.Option{schema.LockoutOption(&a.allowLockout), schema.AccessLimitOption(&a.accessLimit)}
}

// manyAccessChanges is the length from which the list slows Ansible down.
const manyAccessChanges = 1000

func modeOf(task *ansible.Task) plan.Mode {
	if task.Check {
		return plan.Check
	}
	return plan.Apply
}

// converge is the one path from a module to a change on the server.
func (a *convergeArgs) converge(ctx context.Context, task *ansible.Task, request plan.Request) (report.Plan, error) {
	outcome, err := a.connection.Engine(&task.Report).Converge(ctx, request)
	if a.accessLimit == nil && len(outcome.Access) > manyAccessChanges {
		task.Problems.Warnf(nil, "access_changes has %d elements; to make the result smaller, set access_changes_limit",
			len(outcome.Access))
	}
	return report.Plan{Outcome: outcome, AccessLimit: a.accessLimit}, err
}

// convergeOne runs a task about one object. It returns the results that all such modules have, and the object.
func (a *convergeArgs) convergeOne(
	ctx context.Context, task *ansible.Task, spec plan.Spec,
) (ansible.Result, plan.Effect, error) {
	run := plan.OneObject{Mode: modeOf(task), AllowLockout: a.allowLockout}
	outcome, err := a.converge(ctx, task, plan.Request{Run: run, Specs: []plan.Spec{spec}})
	result := ansible.Result{Changed: outcome.Changed}
	if err != nil && !outcome.Refused {
		if outcome.Changed {
			result.Fields = outcome.WriteFields()
		}
		return result, plan.Effect{}, err
	}
	effect := outcome.Effect(0)
	result.Fields = outcome.AccessFields()
	if effect.Operation != "" && !outcome.Refused {
		result.Fields["operation"] = effect.Operation
	}
	if task.Diff && !outcome.Plan.IsEmpty() {
		result.Diffs = []ansible.Diff{ansible.Diff(outcome.CombinedDiff())}
	}
	return result, effect, err
}
