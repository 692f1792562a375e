package modules

import (
	"context"
	"fmt"
	"strings"

	"keyward/internal/access"
	"keyward/internal/acl"
	"keyward/internal/ansible"
	"keyward/internal/consul"
	"keyward/internal/plan"
)

var lockoutOption = ansible.Option{Name: "allow_lockout", Type: ansible.Bool, Default: false,
	Doc: "Go ahead with a change that takes `acl:write` from the caller."}

// converge is the one path from a request to a server. The outcome's Plan is nil if
// the task failed before anything was written.
func converge(ctx context.Context, task *ansible.Task, request plan.Request) (plan.Outcome, error) {
	client, err := connect(ctx, task)
	if err != nil {
		return plan.Outcome{}, err
	}
	request.Check, request.AllowLockout = task.Check, task.Args.Bool("allow_lockout")
	outcome, err := plan.Converge(ctx, client, request)
	note(&task.Report, outcome.Problems)
	if err == nil {
		err = task.Err()
	}
	if err != nil && !outcome.Changed {
		outcome.Plan = nil
	}
	return outcome, err
}

func note(report *ansible.Report, problems []plan.Problem) {
	for _, p := range problems {
		report.Problems = append(report.Problems, ansible.Problem{At: p.At, Line: p.Line, Column: p.Column, Message: p.Message, Warning: p.Warning})
	}
}

// convergeOne runs a task about one object. describe adds the module's own results.
func convergeOne(ctx context.Context, task *ansible.Task, spec plan.Spec, describe func(plan.Subject, fields)) (ansible.Result, error) {
	outcome, err := converge(ctx, task, plan.Request{Specs: []plan.Spec{spec}})
	result := ansible.Result{Changed: outcome.Changed}
	if err != nil {
		return result, err
	}
	subject := outcome.Subjects[0]
	result.Fields = fields{"access_changes": accessChanges(outcome.Access)}
	if subject.Operation != "" {
		result.Fields["operation"] = subject.Operation
	}
	describe(subject, result.Fields)
	if task.Diff && outcome.Changed {
		diff := ansible.Diff{Prepared: consequences(outcome.Plan)}
		for _, change := range outcome.Done {
			before, after := outcome.Describe(change)
			diff.Before, diff.After = diff.Before+before, diff.After+after
		}
		result.Diffs = []ansible.Diff{diff}
	}
	return result, nil
}

// fields are results, or a part of them.
type fields = map[string]any

// objectJSON is an object as Consul shows it, without what must not be in a result.
func objectJSON(o acl.Object, withSecret bool) fields {
	if o == nil {
		return nil
	}
	object := consul.JSON(o)
	if method, ok := o.(*acl.AuthMethod); ok {
		object["Config"] = method.Config.Masked()
	}
	if !withSecret {
		delete(object, "SecretID")
	} else if _, known := object["SecretID"]; o.Kind() == acl.TokenKind && !known {
		object["SecretID"] = nil // a later task in check mode may refer to it
	}
	return object
}

// consequences is the end of a diff: the files written, and who gains and loses what.
func consequences(p *plan.Plan) string {
	var text strings.Builder
	for _, delivery := range p.Deliveries {
		fmt.Fprintln(&text, delivery)
	}
	for _, change := range p.Access {
		fmt.Fprintln(&text, change)
	}
	return text.String()
}

var (
	operationReturn = ansible.Return{Name: "operation", When: "changed", Doc: "`create`, `update` or `remove`."}
	accessReturn    = ansible.Return{Name: "access_changes", Type: ansible.List, When: "success",
		Doc: "Who gains or loses which access. Each element has `text`, `tokens`, `direction`, `access`, `resource`, `name` and `prefix`, " +
			"and where they apply `except`, `datacenters` and `reason`."}
)

func accessChanges(changes []access.Change) []fields {
	list := make([]fields, len(changes))
	for i, change := range changes {
		list[i] = fields{
			"text": change.String(), "tokens": change.Names(), "direction": change.Direction, "access": change.Levels,
			"resource": change.Resource, "name": change.Name, "prefix": change.Prefix,
		}
		var except []fields
		for _, region := range change.Except {
			except = append(except, fields{"name": region.Name, "prefix": region.Prefix})
		}
		for _, field := range []acl.Field{{Name: "except", Value: except}, {Name: "datacenters", Value: change.Datacenters}, {Name: "reason", Value: change.Reason}} {
			if !field.Empty() {
				list[i][field.Name] = field.Value
			}
		}
	}
	return list
}
