package plan

import (
	"cmp"
	"slices"

	"keyward/internal/access"
	"keyward/internal/access/diff"
	"keyward/internal/access/expect"
	"keyward/internal/acl"
	"keyward/internal/acl/release"
	"keyward/internal/diag"
	"keyward/internal/plan/order"
)

// View is an estate together with those of its tokens that are to be evaluated.
type View struct {
	Estate *acl.Estate
	Tokens []*acl.Token
}

// ClusterConfigFor returns the setting in which the tokens of some views can be evaluated.
// If something must be read before they can, it says what is missing.
func ClusterConfigFor(server Server, existing *acl.Estate, views ...View) (acl.ClusterConfig, Missing) {
	if server.Cluster == nil {
		return acl.ClusterConfig{}, Missing{Cluster: true}
	}
	cluster := *server.Cluster
	cluster.Templates = server.TemplateRules
	cluster.Tokenless = server.KnownTokenless()

	var missing Missing
	for _, view := range append(views, View{existing, access.Observed(existing, cluster)}) {
		objects, templates := access.Unread(view.Estate, cluster, view.Tokens)
		missing.Objects = append(missing.Objects, objects...)
		for _, template := range templates {
			if _, asked := server.TemplateRules[template.Call()]; !asked {
				missing.TemplateRules = append(missing.TemplateRules, template)
			}
		}
	}
	if !missing.IsEmpty() {
		return acl.ClusterConfig{}, missing
	}
	return access.Infer(existing, cluster), Missing{}
}

// evaluatesAccess reports whether the plan has come far enough to need the evaluator.
func (b *builder) evaluatesAccess() bool {
	hasQuestions := len(b.Changes) > 0 || len(b.request.Expect) > 0
	canAnswer := !b.request.IsOffline() || b.snapshot.Server.Cluster != nil
	return hasQuestions && canAnswer && !b.Problems.HasErrors()
}

// explainsAccess reports whether the plan is to say who gains or loses what. A preliminary plan does
// so only if it is vetoed or that can lead to a veto, which then needs no lock.
func (b *builder) explainsAccess() bool {
	isPreliminary := b.request.Mode() == Apply && !b.snapshot.UnderLock
	isGuarded := len(b.request.Expect) > 0 || b.request.Sync().Checksum != "" || b.request.Gains() == Fail
	return !isPreliminary || isGuarded || len(b.refusals) > 0
}

// prepare sets the setting in which the tokens of some views can be evaluated, or else says what is missing.
func (b *builder) prepare(views ...View) bool {
	if b.request.IsOffline() {
		b.cluster = *cmp.Or(b.snapshot.Server.Cluster, &acl.ClusterConfig{Release: *b.snapshot.Server.Release})
		return true
	}
	if b.missing.IsEmpty() {
		b.cluster, b.missing = ClusterConfigFor(b.snapshot.Server, b.Existing, views...)
	}
	return b.missing.IsEmpty()
}

func (b *builder) checkExpectations() {
	expectations := b.request.Expect
	if len(expectations) == 0 || !b.evaluatesAccess() {
		return
	}
	if expect.NeedTokenless(expectations) && b.snapshot.Server.Tokenless == nil && !b.request.IsOffline() {
		b.missing.Tokenless = true
		return
	}
	if !b.prepare(View{b.Desired, expect.TokensOf(b.Desired, b.snapshot.Server.KnownTokenless(), expectations)}) {
		return
	}
	cluster := b.cluster
	cluster.Staleness = b.Staleness
	for _, problem := range expect.NewTokenSet(b.Desired, cluster).Check(expectations, b.request.Strict) {
		if problem.Severity == diag.Error {
			b.refusals.Add(problem)
		} else {
			b.Problems.Add(problem)
		}
	}
}

// explainAccess works out who gains or loses what, and with that the order of the writes.
func (b *builder) explainAccess() {
	if !b.evaluatesAccess() || !b.explainsAccess() {
		return
	}
	cluster := *b.snapshot.Server.Cluster
	var existing, desired []*acl.Token
	if len(b.Changes) > 0 {
		existing, desired = diff.Touched(b.Existing, b.Desired, cluster)
	}
	touchesTokens := len(existing) > 0 || len(desired) > 0
	guardedRoles := order.GuardedRoleHolders(b.Existing, b.Desired, b.request.Expect)
	if touchesTokens || len(guardedRoles) > 0 {
		before, after := order.RoleHolders(b.Changes)
		existing = append(slices.Concat(existing, guardedRoles), before)
		desired = append(desired, after)
	}
	var logins diff.LoginCases
	if len(b.Changes) > 0 {
		logins = diff.TouchedLogins(b.Existing, b.Desired, cluster)
	}
	if b.missing.Objects = logins.Unread(); len(b.missing.Objects) > 0 {
		return
	}
	loginsBefore, loginsAfter := logins.Tokens()
	if !b.prepare(View{b.Existing, append(existing, loginsBefore...)}, View{b.Desired, append(desired, loginsAfter...)}) {
		return
	}

	if touchesTokens {
		b.Access = diff.Estates(b.Existing, b.Desired, b.cluster)
	}
	b.Problems.Add(access.CheckBlocks(b.Desired, b.cluster)...)
	b.remarkOnOtherPlaces()
	b.Logins = append(logins.Diff(b.cluster), b.longerLogins...)
	if b.request.IsOffline() {
		b.Logins = append(b.Logins, logins.Outside(b.request.AllowsOutsideLinks())...)
	}
	if b.cluster.DefaultAllow == release.Unknown && (touchesTokens || len(b.request.Expect) > 0) {
		b.warn(nil, "%s", access.UnknownDefault)
	}
	if len(b.Changes) > 0 {
		b.orderChanges()
	}
}

// remarkOnOtherPlaces keeps a change for another namespace or partition from passing as one that nobody gains by.
func (b *builder) remarkOnOtherPlaces() {
	for _, change := range b.Changes {
		before, _ := change.Before.(*acl.Policy)
		after, _ := change.After.(*acl.Policy)
		isSame := slices.Equal(access.ForOtherPlaces(b.cluster, before), access.ForOtherPlaces(b.cluster, after))
		if before != nil && !isSame {
			b.remark(diff.Unsure, "the holders of %s MAY GAIN OR LOSE access in other namespaces or partitions",
				acl.Title(before))
		}
	}
}
