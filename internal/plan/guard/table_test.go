package guard_test

import (
	"fmt"
	"strings"
	"testing"

	"keyward/internal/acl"
	"keyward/internal/diag"
	"keyward/internal/engine/enginetest"
	"keyward/internal/plan"
	"keyward/internal/plan/guard"
	"keyward/internal/secretfile"
)

type history = enginetest.History

// table has the cases of one guard, by their names.
type table map[string]row

type row struct {
	existing history
	request  plan.Request
	want     says
	// edit, if it is set, changes what has been read.
	edit func(*plan.Snapshot)
}

// says has a part of each kind of message. An empty one means that there is none.
type says struct {
	refusal, failure, warning string
	missing                   bool
}

// check puts each row's plan to one guard alone, which must leave the plan as it is.
func (rows table) check(t *testing.T, g guard.Guard) {
	t.Helper()
	for name, tt := range rows {
		t.Run(name, func(t *testing.T) {
			p := tt.plan(t)
			before := dump(p)
			result := g(p)
			if after := dump(p); after != before {
				t.Errorf("the guard changed the plan from\n%s\nto\n%s", before, after)
			}
			if result.Missing.IsEmpty() == tt.want.missing {
				t.Fatalf("the guard lacks %+v", result.Missing)
			}
			if !tt.want.missing {
				checkTexts(t, "refusals", result.Refusals.Texts(diag.Error, diag.Task), tt.want.refusal)
				checkTexts(t, "failures", result.Problems.Texts(diag.Error, diag.Task), tt.want.failure)
				checkTexts(t, "warnings", result.Problems.Texts(diag.Warning, diag.Task), tt.want.warning)
			}
		})
	}
}

func (tt row) plan(t *testing.T) *plan.Plan {
	t.Helper()
	snapshot := enginetest.SnapshotOf(tt.existing.Build(t))
	snapshot.Files = secretfile.Assume(tt.request.SecretFiles(), nil)
	if tt.edit != nil {
		tt.edit(&snapshot)
	}
	p, missing := plan.Build(snapshot, tt.request)
	if missing.IsEmpty() {
		missing = p.Assess()
	}
	if !missing.IsEmpty() {
		t.Fatalf("the plan lacks %+v", missing)
	}
	if err := p.Problems.Err(); err != nil {
		t.Fatal(err)
	}
	return p
}

func checkTexts(t *testing.T, what string, texts []string, part string) {
	t.Helper()
	if got := strings.Join(texts, "\n"); !strings.Contains(got, part) || part == "" && got != "" {
		t.Errorf("got the %s %q, want %q", what, got, part)
	}
}

func dump(p *plan.Plan) string {
	return fmt.Sprintf("%+v\n%s\n%s", *p, enginetest.Describe(p.Existing), enginetest.Describe(p.Desired))
}

// sync is the request of a sync that sets no option.
func sync(t *testing.T, lists string) plan.Request { return enginetest.Sync(t, plan.Sync{}, lists) }

const secret = "aaaaaaaa-aaaa-4aaa-8aaa-aaaaaaaaaaaa"

// consulACL is the request of that module for the token that has the secret.
func consulACL(spec plan.TokenWithRulesSpec) plan.Request {
	spec.Secret, spec.Rules = secret, &acl.Rules{}
	spec.NewAccessor = "11111111-1111-4111-8111-111111111111"
	return plan.Request{Run: plan.OneObject{}, Specs: []plan.Spec{spec}}
}

// callerIs makes the token of some name the caller.
func callerIs(name string) func(*plan.Snapshot) {
	return func(s *plan.Snapshot) { s.Estate.CallerID = acl.ByName(acl.All[*acl.Token](s.Estate))[name][0].ID }
}

// unread leaves only the list entry of a policy.
func unread(name string) func(*plan.Snapshot) {
	return func(s *plan.Snapshot) {
		policy := s.Estate.Named(acl.PolicyKind, name).(*acl.Policy)
		policy.Rules, policy.IsListEntry = nil, true
	}
}

func unreached(s *plan.Snapshot) { s.Estate.Unreached["dc2"] = diag.Plain("it is down") }

func stalled(s *plan.Snapshot) { s.Server.Staleness = new(diag.Plain("replication has stalled")) }
