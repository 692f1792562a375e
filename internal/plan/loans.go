package plan

import (
	"keyward/internal/access"
	"keyward/internal/access/diff"
	"keyward/internal/access/expect"
	"keyward/internal/access/lending"
	"keyward/internal/acl"
)

// This file has what a plan says about the levels that Consul's cache lends. access.Loan explains those.

// loans are those that the estate's own tokens and binding rules cause, and those that any do.
type loans struct{ ofEstate, all access.Loans }

// loansForLimits takes those of every datacenter, as a limit does.
func (b *builder) loansForLimits() (l loans) {
	cluster := b.cluster
	cluster.Datacenter, cluster.Blocks = "", acl.BlocksUnknown
	if l.all = lending.Find(b.Desired, cluster, nil); len(l.all.All()) > 0 {
		l.ofEstate = lending.Find(b.Desired, cluster, func(o acl.Object) bool { return b.listed[o] })
	}
	return l
}

// checkLoans takes the grants whose own rules are within a limit. A lender outside the estate only draws a warning,
// because nobody could mend that in the files, and it would stop every run.
func (b *builder) checkLoans(limit Limit, grants []grant, l loans) {
	checker := expect.NewLimit(limit.AtMost, b.cluster)
	reported := map[acl.Object]bool{}
	for _, g := range grants {
		isHeld := g.object.Kind() == acl.TokenKind || g.object.Kind() == acl.BindingRuleKind
		if !isHeld || reported[g.object] || !l.all.Reach(b.Desired, g.token) {
			continue
		}
		report := b.refuse
		breach, found := checker.With(l.ofEstate).Breach(b.Desired, g.token)
		if !found {
			report = b.warn
			breach, found = checker.With(l.all).Breach(b.Desired, g.token)
		}
		if found {
			reported[g.object] = true
			report(g.at, "%s may exceed %s: %s%s", acl.Title(g.object), limit, g.who, breach)
		}
	}
}

// remarkOnLoans says what tokens can newly borrow, for the option gains. That takes the rules of all who may lend.
func (b *builder) remarkOnLoans() {
	if !b.request.Gains().Reports() || len(b.Changes) == 0 || !b.evaluatesAccess() || !b.explainsAccess() {
		return
	}
	_, touched := diff.Touched(b.Existing, b.Desired, b.cluster)
	_, logins := diff.TouchedLogins(b.Existing, b.Desired, b.cluster).Tokens()
	if !b.prepare(View{b.Desired, lending.Lenders(b.Desired, append(touched, logins...))}) {
		return
	}
	ofTokens, ofLogins := diff.NewlyLent(b.Existing, b.Desired, b.cluster)
	for _, change := range ofTokens {
		b.remark(change.Direction, "%s", change)
	}
	for _, change := range ofLogins {
		b.remark(change.Direction, "%s", change)
	}
}
