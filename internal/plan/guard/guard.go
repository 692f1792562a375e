// Package guard says whether a plan may be applied. It is pure.
//
// A guard is a function of a plan whose changes are final. It changes nothing,
// and it returns its problems, or what must be read before it can tell.
package guard

import (
	"keyward/internal/diag"
	"keyward/internal/plan"
	"keyward/internal/plan/since"
)

// Guard examines a plan.
type Guard func(*plan.Plan) Result

// Result is what a guard has to say.
type Result struct {
	// Problems has the warnings, and the errors that leave no plan to show.
	Problems diag.List
	// Refusals are the errors that leave the plan worth finishing and showing.
	Refusals diag.List
	// IsBreach is true if an assertion that only draws a warning does not hold.
	IsBreach bool
	// If anything is Missing, the rest does not count.
	Missing plan.Missing
}

var (
	// ofChanges come first, because the order of the writes counts on what they have passed.
	ofChanges = []Guard{
		OmittedRules, Ownership, Removals, Unmanaged, OtherDatacenters, Replication, ServerAccepts,
		OthersAdministrator, RecipeNames, Caller, ClosedLimits, Limits, Expectations,
	}
	// ofAccess take a plan that has been assessed.
	ofAccess = []Guard{
		SafeOrder, IntentionEntries, OpenPermissions, IntentionWriter, Gains, Registrations, Upstreams, Checksum, Shown,
	}
)

// Plan builds and assesses the plan of a request, and adds to it what every guard has to say.
// Like plan.Build, it returns no plan if the snapshot lacks something.
func Plan(snapshot plan.Snapshot, request plan.Request) (*plan.Plan, plan.Missing) {
	p, missing := plan.Build(snapshot, request)
	if missing.IsEmpty() {
		missing = consult(p, ofChanges)
	}
	// Those guards have judged the files as a whole, so that a change by hand neither hides a breach nor causes one.
	if missing.IsEmpty() && request.Since != nil && !p.Problems.HasErrors() {
		missing = since.LeaveOut(p)
	}
	if missing.IsEmpty() {
		missing = consult(p, []Guard{Drift})
	}
	if missing.IsEmpty() {
		missing = p.Assess()
	}
	if missing.IsEmpty() {
		missing = consult(p, ofAccess)
	}
	if !missing.IsEmpty() {
		return nil, missing
	}
	p.Refused = len(p.Refusals) > 0 && !p.Problems.HasErrors()
	p.Problems.Add(p.Refusals...)
	return p, missing
}

func consult(p *plan.Plan, guards []Guard) plan.Missing {
	for _, guard := range guards {
		result := guard(p)
		if !result.Missing.IsEmpty() {
			return result.Missing
		}
		p.Problems.Add(result.Problems...)
		p.Refusals.Add(result.Refusals...)
		p.HasBreach = p.HasBreach || result.IsBreach
	}
	return plan.Missing{}
}

// refuse reports that the plan must not be applied.
func (r *Result) refuse(at diag.Path, format string, args ...any) {
	r.Refusals.Errorf(at, format, args...)
}

// fail reports that there can be no plan for the request.
func (r *Result) fail(at diag.Path, format string, args ...any) {
	r.Problems.Errorf(at, format, args...)
}

func (r *Result) warn(at diag.Path, format string, args ...any) {
	r.Problems.Warnf(at, format, args...)
}

// react refuses or warns, as an option says.
func (r *Result) react(reaction plan.Reaction, at diag.Path, format string, args ...any) {
	switch reaction {
	case plan.Warn:
		r.warn(at, format, args...)
	case plan.Fail:
		r.refuse(at, format, args...)
	}
}
