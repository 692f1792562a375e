// Package enginetest lets tests write requests as YAML, run them on a cluster in memory, and read outcomes as text.
package enginetest

import (
	"strings"
	"testing"

	"keyward/internal/acl"
	"keyward/internal/diag"
	"keyward/internal/engine"
	"keyward/internal/estate"
	"keyward/internal/option"
	"keyward/internal/option/document"
	"keyward/internal/plan"
)

func parse(tb testing.TB, yaml string) map[string]any {
	tb.Helper()
	content, err := document.Parse([]byte(strings.ReplaceAll(yaml, "\t", " ")))
	mapping, isMapping := content.(map[string]any)
	if !isMapping {
		tb.Fatalf("%s is no mapping: %v", yaml, err)
	}
	return mapping
}

// Sync returns the request to sync an estate, which is the inside of a YAML flow mapping.
func Sync(tb testing.TB, sync plan.Sync, lists string) plan.Request {
	tb.Helper()
	var report diag.Report
	builder := estate.Reader{Report: &report}.NewBuilder()
	builder.AddContent(nil, parse(tb, "{"+lists+"}"))
	request := builder.Request()
	request.Run = sync
	mustBeValid(tb, &report)
	return request
}

// Single returns the request of a kind's own module, whose options are the inside of a YAML flow mapping.
func Single(tb testing.TB, args estate.Args, options string) plan.Request {
	tb.Helper()
	var report diag.Report
	source := option.Decode(&report, nil, args.Options(false), parse(tb, "{"+options+"}"))
	spec := args.Spec(estate.Reader{Report: &report}, source)
	mustBeValid(tb, &report)
	return plan.Request{Run: plan.OneObject{}, Specs: []plan.Spec{spec}}
}

// WithTerms returns the request of a sync with other terms.
func WithTerms(request plan.Request, edit func(*plan.Sync)) plan.Request {
	sync := request.Sync()
	edit(&sync)
	request.Run = sync
	return request
}

// Preview returns the request of a sync in check mode.
func Preview(request plan.Request) plan.Request {
	return WithTerms(request, func(sync *plan.Sync) { sync.Mode = plan.Check })
}

func mustBeValid(tb testing.TB, report *diag.Report) {
	tb.Helper()
	if err := report.Problems.Err(); err != nil {
		tb.Fatal(err)
	}
}

// Converge runs a request. Its error holds the text of any refusal.
func Converge(tb testing.TB, store engine.Store, request plan.Request) (plan.Outcome, error) {
	tb.Helper()
	var report diag.Report
	outcome, err := engine.Engine{Store: store, Report: &report}.Converge(tb.Context(), request)
	if report.Problems.HasErrors() {
		return outcome, report.Problems.Err()
	}
	return outcome, err
}

// MustConverge runs a request, and ends the test if that fails.
func MustConverge(tb testing.TB, store engine.Store, request plan.Request) plan.Outcome {
	tb.Helper()
	outcome, err := Converge(tb, store, request)
	if err != nil {
		tb.Fatal(err)
	}
	return outcome
}

// Changes lists changes in one line, such as `create policy "a", remove role "b"`.
func Changes(changes []acl.Change) string {
	texts := make([]string, len(changes))
	for i, change := range changes {
		texts[i] = change.String()
	}
	return strings.Join(texts, ", ")
}

// Describe renders the objects that a user could declare, without their IDs.
func Describe(objects *acl.Estate) string {
	var text strings.Builder
	for _, o := range acl.All[acl.Object](objects) {
		if objects.Manageable(o) {
			text.WriteString(acl.Describe(o, nil))
		}
	}
	return text.String()
}
