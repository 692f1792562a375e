package guard

import (
	"sync"

	"keyward/internal/access/expect"
	"keyward/internal/acl"
	"keyward/internal/diag"
	"keyward/internal/mesh"
	"keyward/internal/plan"
)

// Expectations refuses a plan after which one of the request's assertions would not hold.
func Expectations(p *plan.Plan) (r Result) {
	if r = expectationsOfAccess(p); r.Missing.IsEmpty() {
		r.checkConnections(p)
	}
	return r
}

func (r *Result) checkConnections(p *plan.Plan) {
	hasDefault := !p.Request.IsOffline() || p.Server.Cluster != nil
	if !hasDefault || p.Problems.HasErrors() {
		return
	}
	listed := sync.OnceValue(func() *mesh.Mesh {
		only := p.Mesh.Desired.Only(p.Mesh.ListedAsDesired())
		only.Default = p.Mesh.Desired.Default
		return only
	})
	for i, a := range p.Request.ExpectConnections {
		one := p.Request.ExpectConnections[i : i+1]
		problems := p.Mesh.Desired.Check(one)
		r.judge(a.At, problems, func() bool { return isOfLimitedTeam(p, a.At) && !listed().Check(one).HasErrors() })
	}
}

// judge takes the problems of one assertion. isOnlyAboutOthers is asked only if that does not hold.
func (r *Result) judge(at diag.Path, problems diag.List, isOnlyAboutOthers func() bool) {
	onlyWarns := problems.HasErrors() && isOnlyAboutOthers()
	for _, problem := range problems {
		switch {
		case problem.Severity != diag.Error:
			r.Problems.Add(problem)
		case onlyWarns:
			r.IsBreach = true
			r.warn(at, "does not hold, because of what is outside the project: %s", problem.Message)
		default:
			r.Refusals.Add(problem)
		}
	}
}

func expectationsOfAccess(p *plan.Plan) (r Result) {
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
		one := expectations[i : i+1]
		r.judge(e.At, all.Check(one, p.Request.Strict), func() bool {
			return isOfLimitedTeam(p, e.At) && !listed().Check(one, p.Request.Strict).HasErrors()
		})
	}
	return r
}

// isOfLimitedTeam is true for an assertion that must not stop every team's apply for what no diff could show.
func isOfLimitedTeam(p *plan.Plan, at diag.Path) bool {
	return p.Request.Project != nil && plan.CoverageOf(p.Request.Limits).LimitsFiles(at.Files()...)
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
