package plan_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"keyward/internal/acl"
	"keyward/internal/diag"
	"keyward/internal/engine/enginetest"
	"keyward/internal/plan"
	"keyward/internal/plan/guard"
)

const (
	secretA   = "aaaaaaaa-aaaa-4aaa-8aaa-aaaaaaaaaaaa"
	secretB   = "bbbbbbbb-bbbb-4bbb-8bbb-bbbbbbbbbbbb"
	accessor1 = "11111111-1111-4111-8111-111111111111"
	accessor2 = "22222222-2222-4222-8222-222222222222"
)

type history = enginetest.History

// outcome is what a row of a table expects. refusal and warning are parts of the messages.
type outcome struct{ changes, refusal, warning string }

// check builds a plan, and also checks that doing so is pure.
func (want outcome) check(t *testing.T, snapshot plan.Snapshot, request plan.Request) *plan.Plan {
	t.Helper()
	if problems := plan.Validate(request); problems.HasErrors() {
		want.checkProblems(t, problems)
		return nil
	}
	before := dump(snapshot.Estate, request)
	p, missing := guard.Plan(snapshot, request)
	if !missing.IsEmpty() {
		t.Fatalf("the plan lacks %+v", missing)
	}
	if difference := cmp.Diff(before, dump(snapshot.Estate, request)); difference != "" {
		t.Errorf("planning changed its input:\n%s", difference)
	}
	want.checkProblems(t, p.Problems)
	if got := enginetest.Changes(p.Changes); want.refusal == "" && got != want.changes {
		t.Errorf("got the changes [%s], want [%s]", got, want.changes)
	}
	return p
}

func (want outcome) checkProblems(t *testing.T, problems diag.List) {
	t.Helper()
	for severity, part := range map[diag.Severity]string{diag.Error: want.refusal, diag.Warning: want.warning} {
		got := strings.Join(problems.Texts(severity, diag.Task), "\n")
		if !strings.Contains(got, part) || part == "" && got != "" {
			t.Errorf("got the %ss %q, want %q", severity, got, part)
		}
	}
}

// dump shows everything in an estate and a request that planning could change.
func dump(estate *acl.Estate, request plan.Request) []string {
	var lines []string
	for _, o := range acl.All[acl.Object](estate) {
		lines = append(lines, acl.Describe(o, nil)+fmt.Sprintf("%+v", o))
	}
	for _, spec := range request.Specs {
		lines = append(lines, fmt.Sprintf("%+v", spec))
	}
	return lines
}
