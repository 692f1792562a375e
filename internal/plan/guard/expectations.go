package guard

import (
	"keyward/internal/access/expect"
	"keyward/internal/diag"
	"keyward/internal/plan"
)

// Expectations refuses a plan after which one of the request's assertions would not hold.
func Expectations(p *plan.Plan) (r Result) {
	expectations := p.Request.Expect
	if len(expectations) == 0 || !p.NeedsEvaluator() {
		return r
	}
	if expect.NeedTokenless(expectations) && p.Server.Tokenless == nil && !p.Request.IsOffline() {
		return Result{Missing: plan.Missing{Tokenless: true}}
	}
	tokens := expect.TokensOf(p.Desired, p.Server.KnownTokenless(), expectations)
	cluster, missing := p.ClusterFor(plan.View{Estate: p.Desired, Tokens: tokens})
	if !missing.IsEmpty() {
		return Result{Missing: missing}
	}
	cluster.Staleness = p.Staleness
	for _, problem := range expect.NewTokenSet(p.Desired, cluster).Check(expectations, p.Request.Strict) {
		if problem.Severity == diag.Error {
			r.Refusals.Add(problem)
		} else {
			r.Problems.Add(problem)
		}
	}
	return r
}
