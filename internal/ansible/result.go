package ansible

import (
	"errors"
	"strings"

	"keyward/internal/diag"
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

// Output builds the JSON object for Ansible, and masks the secrets in everything but the documented fields.
// Any error in the task's Report fails the task.
func (t *Task) Output(returns []Return, result Result, err error) (output map[string]any, failed bool) {
	if err == nil || errors.Is(err, diag.ErrReported) {
		err = t.Problems.Err()
	}
	warnings := t.Problems.Texts(diag.Warning)
	output, maskedPaths := maskFields(result.Fields, returns, t.Secrets.LongMasker())
	if len(maskedPaths) > 0 {
		warnings = append(warnings, "the result is not exact, because a secret is masked in "+strings.Join(maskedPaths, ", ")+
			"; take it out of that name, description or rule, and replace its token")
	}
	output["changed"] = result.Changed
	maskSecrets := t.Secrets.Masker()
	mask := func(text string) string { return diag.Printable(maskSecrets(text)) } // Ansible prints these as they are
	if err != nil {
		output["failed"] = true
		output["msg"] = mask(err.Error())
	}
	if len(warnings) > 0 {
		for i, warning := range warnings {
			warnings[i] = mask(warning)
		}
		output["warnings"] = warnings
	}
	if t.Diff && len(result.Diffs) > 0 {
		output["diff"] = renderDiffs(result.Diffs, mask)
	}
	return output, err != nil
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
