package modules

import (
	"context"

	"keyward/internal/ansible"
	"keyward/internal/engine"
	"keyward/internal/option"
	"keyward/internal/plan"
)

// convergeArgs are the arguments of every module that changes objects.
type convergeArgs struct {
	connection   connection
	allowLockout bool
}

func (a *convergeArgs) lockoutOption() option.Option {
	return option.Option{
		Name: "allow_lockout", Value: option.Into(&a.allowLockout, option.Bool), Default: false,
		Doc: "Whether to go ahead with a change that takes `acl:write` from the task's own `mgmt_token`.",
	}
}

// converge is the one path from a module to a change on the server.
func (a *convergeArgs) converge(ctx context.Context, task *ansible.Task, request plan.Request) (engine.Outcome, error) {
	request.Check = task.Check
	request.AllowLockout = a.allowLockout
	return a.connection.engine(task).Converge(ctx, request)
}

// convergeOne runs a task about one object. It returns the results that all such modules have, and the object.
func (a *convergeArgs) convergeOne(
	ctx context.Context, task *ansible.Task, spec plan.Spec,
) (ansible.Result, plan.Subject, error) {
	outcome, err := a.converge(ctx, task, plan.Request{Specs: []plan.Spec{spec}})
	result := ansible.Result{Changed: outcome.Changed}
	if err != nil {
		if outcome.Changed {
			result.Fields = fields{"access_changes": accessChanges(outcome.Access)}
		}
		return result, plan.Subject{}, err
	}
	subject := outcome.Subject(0)
	result.Fields = fields{
		"access_changes":   accessChanges(outcome.Access),
		"transient_access": accessChanges(outcome.Plan.Order.Transient),
	}
	if subject.Operation != "" {
		result.Fields["operation"] = subject.Operation
	}
	if task.Diff && outcome.Changed {
		result.Diffs = []ansible.Diff{combinedDiff(outcome)}
	}
	return result, subject, nil
}

// combinedDiff shows all of a task's changes as one diff.
func combinedDiff(outcome engine.Outcome) ansible.Diff {
	diff := ansible.Diff{Prepared: consequences(outcome.Plan)}
	for _, change := range outcome.Done {
		before, after := outcome.Plan.Describe(change)
		diff.Before += before
		diff.After += after
	}
	return diff
}
