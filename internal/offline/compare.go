package offline

import (
	"math"

	"keyward/internal/access"
	"keyward/internal/acl"
	"keyward/internal/diag"
	"keyward/internal/plan"
	"keyward/internal/secretfile"
)

// otherDatacenters stands for those that no rule names, so that a change in some does not seem to be in all.
const otherDatacenters = "other datacenters"

// Compare plans a request against the cluster that an older one makes, as a sync that prunes would. It needs no server.
func Compare(
	report *diag.Report, setting acl.Setting, older, newer plan.Request, gains plan.Reaction,
) (plan.Outcome, error) {
	known := len(report.Problems)
	first, err := simulate(report, setting.Release, older)
	report.Problems = append(report.Problems[:known], report.Problems[known:].Errors()...)
	if err != nil {
		return plan.Outcome{}, err
	}
	warnOfDroppedExpectations(report, older.Expect, newer.Expect)

	setting.Datacenters = []string{otherDatacenters}
	newer.Expect = access.MapCalls(newer.Expect, nil)
	newer.Check = true
	newer.Sync = &plan.Sync{PruneAll: true, MaxDeletes: new(math.MaxInt), Gains: gains}
	p, err := planOffline(report, newer, plan.Snapshot{
		Estate: asStored(first, older),
		Files:  secretfile.Assume(newer.SecretFiles(), older.SecretFiles()),
		Server: plan.Server{Release: &setting.Release, Setting: &setting},
	})
	if p == nil {
		return plan.Outcome{}, err
	}
	p.Checksum = "" // no cluster has these objects' IDs
	return p.Unapplied(), err
}

// asStored returns the cluster that a plan leaves. Of a rotated token,
// that is taken to have the oldest generation that is not retired, too.
func asStored(p *plan.Plan, request plan.Request) *acl.Estate {
	for o := range p.After.Objects() {
		o.Base().Raw = "{}"
	}
	for i, spec := range request.Specs {
		declared, _ := spec.(plan.TokenSpec)
		token, isToken := p.Subjects[i].After.(*acl.Token)
		if oldest := max(1, declared.RetireBefore); isToken && oldest < token.Generation() {
			earlier := *token
			earlier.ID = acl.PlannedID("before " + token.ID)
			earlier.Secret = ""
			earlier.Marker.Generation = oldest
			p.After.Put(&earlier)
		}
	}
	return p.After
}

// warnOfDroppedExpectations keeps a change from passing a guard by removing it unseen.
func warnOfDroppedExpectations(report *diag.Report, older, newer []access.Expectation) {
	kept := map[string]bool{}
	for _, expectation := range newer {
		kept[expectation.String()] = true
	}
	for _, expectation := range older {
		if !kept[expectation.String()] {
			report.Problems.Warnf(expectation.At, "the new estate no longer expects that %s", expectation)
		}
	}
}
