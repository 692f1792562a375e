package guard

import (
	"slices"
	"sync"

	"keyward/internal/access/expect"
	"keyward/internal/acl"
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
	all := expect.NewTokenSet(p.Desired, cluster)
	listed := sync.OnceValue(func() *expect.TokenSet { return expect.NewTokenSet(withoutOthers(p), cluster) })
	for i, e := range expectations {
		problems := all.Check(expectations[i:i+1], p.Request.Strict)
		isOnlyAboutOthers := problems.HasErrors() && isOfLimitedTeam(p, e) &&
			!listed().Check(expectations[i:i+1], p.Request.Strict).HasErrors()
		for _, problem := range problems {
			switch {
			case problem.Severity != diag.Error:
				r.Problems.Add(problem)
			case isOnlyAboutOthers:
				r.IsBreach = true
				r.warn(e.At, "does not hold, because of what is outside the project: %s", problem.Message)
			default:
				r.Refusals.Add(problem)
			}
		}
	}
	return r
}

// isOfLimitedTeam is true for an assertion that must not stop every team's apply for what no diff could show.
func isOfLimitedTeam(p *plan.Plan, e expect.Expectation) bool {
	return p.Request.Project != nil && slices.ContainsFunc(p.Request.Limits, func(limit plan.Limit) bool {
		return limit.Files != "" && limit.Covers(e.At.Files()...)
	})
}

// withoutOthers returns the desired estate without the tokens and binding rules that its files do not list.
func withoutOthers(p *plan.Plan) *acl.Estate {
	estate := p.Desired.Clone()
	for o := range p.Desired.Objects() {
		isHolder := o.Kind() == acl.TokenKind || o.Kind() == acl.BindingRuleKind
		if isHolder && !p.Lists(o) && !acl.BuiltIn(o) {
			estate.RemoveAlone(o)
		}
	}
	return estate
}
