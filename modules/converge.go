package modules

import (
	"cmp"
	"context"

	"keyward/internal/ansible"
	"keyward/internal/engine/connection"
	"keyward/internal/engine/offline"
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
	outcome, err := a.convergeOrForesee(ctx, task, request)
	if a.accessLimit == nil && len(outcome.Access) > manyAccessChanges {
		task.Problems.Warnf(nil, "access_changes has %d elements; to make the result smaller, set access_changes_limit",
			len(outcome.Access))
	}
	return report.Plan{Outcome: outcome, AccessLimit: a.accessLimit}, err
}

// convergeOrForesee keeps the error of a task that is blind.
func (a *convergeArgs) convergeOrForesee(
	ctx context.Context, task *ansible.Task, request plan.Request,
) (outcome plan.Outcome, err error) {
	if task.Check && request.NamesPendingToken() {
		task.Problems.Add(plan.Validate(request)...)
		err = cmp.Or(task.Err(), errPendingToken)
	} else {
		outcome, err = forTask(&a.connection, task).Engine(&task.Report).Converge(ctx, request)
	}
	if isBlind(task, err) {
		outcome = offline.Foresee(request)
	}
	return outcome, err
}

// hasPlan reports whether an outcome has a plan to show, even if it came with an error.
func hasPlan(task *ansible.Task, outcome report.Plan, err error) bool {
	return err == nil || outcome.Refused || isBlind(task, err) && outcome.Plan != nil
}

// convergeOne runs a task about one object. It returns the results that all such modules have, and the object.
func (a *convergeArgs) convergeOne(
	ctx context.Context, task *ansible.Task, spec plan.Spec,
) (ansible.Result, plan.Effect, error) {
	run := plan.OneObject{Mode: modeOf(task), AllowLockout: a.allowLockout}
	outcome, err := a.converge(ctx, task, plan.Request{Run: run, Specs: []plan.Spec{spec}})
	result := ansible.Result{Changed: outcome.Changed}
	if !hasPlan(task, outcome, err) {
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
