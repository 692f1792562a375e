package offline

import (
	"fmt"
	"slices"

	"keyward/internal/access"
	"keyward/internal/access/expect"
	"keyward/internal/acl"
	"keyward/internal/acl/release"
	"keyward/internal/diag"
	"keyward/internal/mesh"
	"keyward/internal/plan"
	"keyward/internal/secretfile"
)

// Compare plans a request against the cluster that an older one makes, as a sync that prunes would. It needs no server.
func Compare(
	report *diag.Report, cluster acl.ClusterConfig, older, newer plan.Request, run plan.Comparison,
) (plan.Outcome, error) {
	first, err := simulateOlder(report, older, run)
	if err != nil {
		return plan.Outcome{}, err
	}
	warnOfDroppedLimits(report, older.Limits, newer.Limits)
	return compareWith(report, cluster, first, newer, run)
}

// simulateOlder reports only errors, because the change may be the one that heeds a warning.
func simulateOlder(report *diag.Report, older plan.Request, run plan.Comparison) (*plan.Plan, error) {
	known := len(report.Problems)
	first, err := simulate(report, release.Range{}, withoutLimits(older), plan.Simulation{OutsideLinks: run.OutsideLinks})
	report.Problems = append(report.Problems[:known], report.Problems[known:].Errors()...)
	return first, err
}

func compareWith(
	report *diag.Report, cluster acl.ClusterConfig, first *plan.Plan, newer plan.Request, run plan.Comparison,
) (plan.Outcome, error) {
	older := first.Request
	warnOfDroppedExpectations(report, older.Expect, newer.Expect)
	warnOfDroppedAssertions(report, older.ExpectConnections, newer.ExpectConnections)

	// With those, a change in some datacenters does not seem to be in all.
	cluster.Datacenters = []string{access.OtherDatacenters}
	if cluster.Datacenter != "" {
		cluster.Datacenters = append(cluster.Datacenters, cluster.Datacenter)
	}
	newer.Expect = expect.MapCalls(newer.Expect, nil)
	run.FileHolders = fileHolders(first)
	run.Remarks = append(run.Remarks, blindRemovals(older, newer)...)
	newer.Run = run
	p, err := planOffline(report, newer, plan.Snapshot{
		Estate: asStored(first, older),
		Mesh:   declaredMesh(first),
		Files:  secretfile.Assume(newer.SecretFiles(), older.SecretFiles()),
		Server: plan.Server{Release: &cluster.Release, Cluster: &cluster},
	})
	if p == nil {
		return plan.Outcome{}, err
	}
	warnOfAnonymousMarker(report, first, p)
	return p.Unapplied(), err
}

// maxGenerations is the number from which generations are taken to be dates or the like, and not to count up.
const maxGenerations = 100

// asStored returns the cluster that a plan leaves. Of a rotated token, that is taken to have the oldest generation
// that is not retired, too. For a project it has those in between as well, since each counts for max_deletes.
func asStored(p *plan.Plan, request plan.Request) *acl.Estate {
	for o := range p.Desired.Objects() {
		o.Base().Raw = "{}"
	}
	for i, spec := range request.Specs {
		declared, _ := spec.(plan.TokenSpec)
		token, isToken := p.Effects[i].After.(*acl.Token)
		if !isToken {
			continue
		}
		oldest, end := max(1, declared.RetireBefore), token.Generation()
		if request.Project == nil || end-oldest > maxGenerations {
			end = min(end, oldest+1)
		}
		for generation := oldest; generation < end; generation++ {
			earlier := *token
			earlier.ID = acl.PlannedID(fmt.Sprint(generation, " before ", token.ID))
			earlier.Secret = ""
			earlier.Marker.Generation = generation
			p.Desired.Put(&earlier)
		}
	}
	return p.Desired
}

// warnOfDroppedExpectations keeps a change from passing a guard by removing it unseen.
func warnOfDroppedExpectations(report *diag.Report, older, newer []expect.Expectation) {
	kept := map[string]bool{}
	for _, expectation := range newer {
		kept[expectation.Key()] = true
	}
	for _, expectation := range older {
		terms := ""
		if call := expectation.Call; call != nil && (len(call.Body) > 0 || call.Node != "" || len(call.Query) > 0) {
			terms = ", with the data, parameters and agent_node that it has here"
		}
		if !kept[expectation.Key()] {
			report.Problems.Warnf(expectation.At, "the new estate no longer expects that %s%s", expectation, terms)
		}
	}
}

func warnOfDroppedAssertions(report *diag.Report, older, newer []mesh.Assertion) {
	kept := map[string]bool{}
	for _, assertion := range newer {
		kept[assertion.Key()] = true
	}
	for _, assertion := range older {
		if !kept[assertion.Key()] {
			report.Problems.Warnf(assertion.At, "the new estate no longer expects that %s", assertion)
		}
	}
}

func warnOfDroppedLimits(report *diag.Report, older, newer []plan.Limit) {
	successors := byFiles(newer)
	for _, limit := range older {
		if !slices.ContainsFunc(successors[limit.Files], limit.Equal) {
			report.Problems.Warnf(limit.At, "the new estate has dropped or changed %s", limit)
		}
	}
}

// warnOfAnonymousMarker names the one change that depends on whether the sync has an owner.
func warnOfAnonymousMarker(report *diag.Report, older, newer *plan.Plan) {
	isAnonymous := func(o acl.Object) bool { return o != nil && o.Base().ID == acl.AnonymousID }
	lists := func(p *plan.Plan) bool {
		return slices.ContainsFunc(p.Effects, func(effect plan.Effect) bool { return isAnonymous(effect.After) })
	}
	isChanged := slices.ContainsFunc(newer.Changes, func(change acl.Change) bool { return isAnonymous(change.After) })
	isKept := slices.ContainsFunc(newer.Kept, func(kept plan.Kept) bool { return isAnonymous(kept.Object) })
	if lists(older) != lists(newer) && !isChanged && !isKept {
		report.Problems.Warnf(nil, "a sync also changes the marker of the anonymous token if it has an owner, "+
			"which the diff cannot know")
	}
}

func fileHolders(p *plan.Plan) map[string]*acl.Token {
	holders := map[string]*acl.Token{}
	for _, delivery := range p.Deliveries {
		holders[delivery.File.Resolved] = delivery.Token
	}
	return holders
}
