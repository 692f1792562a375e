package guard

import (
	"keyward/internal/access"
	"keyward/internal/access/lending"
	"keyward/internal/acl"
)

// This file has what a limit says about the levels that Consul's cache lends. access.Loan explains those.

// loans are those that the estate's own tokens and binding rules cause, and those that any do.
type loans struct{ ofEstate, all access.Loans }

// loansForLimits takes those of every datacenter, as a limit does.
func (c limitCheck) loansForLimits() (l loans) {
	cluster := c.cluster
	cluster.Datacenter, cluster.Blocks = "", acl.BlocksUnknown
	if l.all = lending.Find(c.Desired, cluster, nil); len(l.all.All()) > 0 {
		l.ofEstate = lending.Find(c.Desired, cluster, c.Lists)
	}
	return l
}

// checkLoans takes the grants whose own rules are within a limit. A lender outside the estate only draws a warning,
// because nobody could mend that in the files, and it would stop every run.
func (c limitCheck) checkLoans(limit scope, grants []grant, l loans) {
	reported := map[acl.Object]bool{}
	for _, g := range grants {
		isHeld := g.object.Kind() == acl.TokenKind || g.object.Kind() == acl.BindingRuleKind
		if !isHeld || reported[g.object] || !l.all.Reach(c.Desired, g.token) {
			continue
		}
		report := c.refuse
		breach, found := limit.checker.With(l.ofEstate).Breach(c.Desired, g.token)
		if !found {
			report = c.warn
			breach, found = limit.checker.With(l.all).Breach(c.Desired, g.token)
		}
		if found {
			reported[g.object] = true
			report(g.at, "%s may exceed %s: %s%s", acl.Title(g.object), limit, g.who, breach)
		}
	}
}
