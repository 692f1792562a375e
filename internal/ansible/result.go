package ansible

import (
	"errors"

	"keyward/internal/diag"
	"keyward/internal/output"
)

// Result is what a module reports.
type Result struct {
	Changed bool
	// Fields are the module's documented results. Only they may hold a secret, where their Return says so.
	Fields map[string]any
	Diffs  []Diff
}

// Diff is one part of what --diff shows. Ansible prints Prepared after it has compared Before and After.
type Diff struct {
	Title         string
	Before, After string
	Prepared      string
}

// Failure is the output of a task that could not start.
func Failure(err error) map[string]any {
	return map[string]any{"changed": false, "failed": true, "msg": err.Error()}
}

// output builds the JSON object for Ansible. Any error in the task's Report fails the task.
func (t *Task) output(returns []Return, result Result, err error) (object map[string]any, failed bool) {
	o := output.Object{Audience: diag.Task, Changed: result.Changed, Fields: result.Fields}
	if !errors.Is(err, diag.ErrReported) {
		o.Err = err
	}
	for _, field := range returns {
		o.Secrets = append(o.Secrets, field.Secrets...)
	}
	mask := t.Secrets.Masker()
	var diff any
	if t.Diff && len(result.Diffs) > 0 {
		diff = renderDiffs(result.Diffs, func(text string) string {
			masked := mask(text)
			if masked != text {
				o.Masked = []string{"diff"}
			}
			return diag.Printable(masked)
		})
	}
	object = o.With(&t.Report)
	if diff != nil {
		object["diff"] = diff
	}
	if lines := t.requests.lines(output.ParagraphCleaner(&t.Report)); len(lines) > 0 {
		object[requestLogField] = lines
	}
	return object, o.Err != nil || t.Problems.HasErrors()
}

func renderDiffs(diffs []Diff, mask func(string) string) any {
	parts := make([]map[string]string, len(diffs))
	for i, diff := range diffs {
		part := map[string]string{}
		if diff.Before != diff.After {
			part["before"] = mask(diff.Before)
			part["after"] = mask(diff.After)
		}
		if diff.Title != "" {
			part["before_header"] = mask(diff.Title)
			part["after_header"] = mask(diff.Title)
		}
		if diff.Prepared != "" {
			part["prepared"] = mask(diff.Prepared)
		}
		parts[i] = part
	}
	if len(parts) == 1 {
		return parts[0]
	}
	return parts
}
