package modules

import (
	"context"
	"errors"
	"maps"
	"strings"

	"keyward/internal/acl"
	"keyward/internal/ansible"
	"keyward/internal/engine/connection"
)

// This file is about check mode for a task that cannot see the cluster, because its token has yet to be made.

// errPendingToken is as acl.ErrCallerToCome, for the token that a task is about.
var errPendingToken = errors.New("the token that it is about has yet to be made")

// isBlind reports whether an error may pass once the earlier tasks have really run.
func isBlind(task *ansible.Task, err error) bool {
	return task.Check && (errors.Is(err, acl.ErrCallerToCome) || errors.Is(err, errPendingToken))
}

// forTask returns a connection that in check mode tells such an error from a token that is surely wrong.
func forTask(c *connection.Args, task *ansible.Task) *connection.Args {
	c.CallerMayCome = task.Check
	return c
}

// addForesight lets the tasks of a module go on after such an error.
func addForesight(module *ansible.Module) {
	newArgs := module.NewArgs
	module.NewArgs = func() ansible.Args { return foreseeingArgs{newArgs(), module.Returns} }
}

type foreseeingArgs struct {
	ansible.Args
	returns []ansible.Return
}

// Run never reports "ok" for what it could not know. The results that the module could not foresee are null.
func (a foreseeingArgs) Run(ctx context.Context, task *ansible.Task) (ansible.Result, error) {
	result, err := a.Args.Run(ctx, task)
	if !isBlind(task, err) {
		return result, err
	}
	task.Problems.Warnf(nil, "check mode cannot know this task's answer, so it reports a change, "+
		"and its results are null or those for an empty cluster: %v", err)
	known := result.Fields
	result.Changed, result.Fields = true, fields{}
	for _, field := range a.returns {
		if strings.HasPrefix(field.When, "success") {
			result.Fields[field.Name] = nil
		}
	}
	maps.Copy(result.Fields, known)
	return result, nil
}
