package plan

import (
	"slices"

	"keyward/internal/access"
	"keyward/internal/access/diff"
	"keyward/internal/acl"
	"keyward/internal/acl/release"
	"keyward/internal/diag"
	"keyward/internal/plan/order"
)

// Assess adds who gains or loses what, the order of the writes and the checksum.
// If it says that something is missing, the plan must be built again once that has been read.
func (p *Plan) Assess() Missing {
	isWanted := p.wantsAssessment()
	p.IsAssessed = isWanted || !p.NeedsLock()
	steps := []func() Missing{p.assessDeliveries}
	if isWanted && p.NeedsEvaluator() {
		steps = []func() Missing{p.assessAccess, p.assessDeliveries, p.assessHiddenGains}
	}
	for _, step := range steps {
		if missing := step(); !missing.IsEmpty() {
			return missing
		}
	}
	if p.IsAssessed {
		p.assessMesh()
	}
	if p.Request.IsSync() && p.IsAssessed && !p.Problems.HasErrors() {
		p.Checksum = p.checksum()
	}
	return Missing{}
}

// NeedsLock is false for a task about one intention, which check-and-set keeps safe.
func (p *Plan) NeedsLock() bool {
	return len(p.Changes) > 0 || p.Request.IsSync() && len(p.Mesh.Changes) > 0
}

// wantsAssessment is false for a plan that will be made again under the lock, because the work can take long.
// It is true all the same if the plan is refused, or its assessment can lead to that, which then needs no lock.
func (p *Plan) wantsAssessment() bool {
	isFinal := p.underLock || p.Request.Mode() != Apply || p.Request.Sync().IsAskedFirst
	isGuarded := len(p.Request.Expect) > 0 || p.Request.Sync().Checksum != "" || p.Request.Gains() == Fail
	return isFinal || isGuarded || len(p.Refusals) > 0
}

// assessAccess works out who gains or loses what, and with that the order of the writes.
func (p *Plan) assessAccess() (missing Missing) {
	existing, desired := View{Estate: p.Existing}, View{Estate: p.Desired}
	var logins diff.LoginCases
	if len(p.Changes) > 0 {
		existing.Tokens, desired.Tokens = diff.Touched(p.Existing, p.Desired, *p.Server.Cluster)
		logins = diff.TouchedLogins(p.Existing, p.Desired, *p.Server.Cluster)
	}
	if missing.Objects = logins.Unread(); !missing.IsEmpty() {
		return missing
	}
	touchesTokens := len(existing.Tokens) > 0 || len(desired.Tokens) > 0
	restrictedRoles := order.RestrictedRoleHolders(p.Existing, p.Desired, p.Request.Expect)
	if touchesTokens || len(restrictedRoles) > 0 {
		before, after := order.RoleHolders(p.Changes)
		existing.Tokens = append(slices.Concat(existing.Tokens, restrictedRoles), before)
		desired.Tokens = append(desired.Tokens, after)
	}
	loginsBefore, loginsAfter := logins.Tokens()
	loginsBefore = append(loginsBefore, p.Existing.IssuerTokens()...)
	loginsAfter = append(loginsAfter, p.Desired.IssuerTokens()...)
	views := []View{existing, desired, {p.Existing, loginsBefore}, {p.Desired, loginsAfter}}
	if caller := p.Existing.Caller(); caller != nil && len(p.Changes) > 0 {
		views = append(views, View{p.Existing, []*acl.Token{caller}})
	}
	if p.cluster, missing = p.ClusterFor(views...); !missing.IsEmpty() {
		return missing
	}

	if touchesTokens {
		p.Access = diff.Estates(p.Existing, p.Desired, p.cluster)
	}
	p.compareGenerations()
	p.Problems.Add(access.CheckBlocks(p.Desired, p.cluster)...)
	p.remarkOnOtherPlaces()
	p.Logins = slices.Concat(logins.Diff(p.cluster), p.longerLogins, diff.Issuers(p.Existing, p.Desired, p.cluster))
	if p.Request.IsOffline() {
		p.Logins = append(p.Logins, logins.Outside(p.Request.AllowsOutsideLinks())...)
	}
	if p.cluster.DefaultAllow == release.Unknown && (touchesTokens || len(p.Request.Expect) > 0) {
		p.Problems.Warnf(nil, "%s", access.UnknownDefault)
	}
	if len(p.Changes) > 0 {
		p.orderChanges()
	}
	return Missing{}
}

// orderChanges gives the plan the safest order that can be found.
func (p *Plan) orderChanges() {
	input := order.Input{Existing: p.Existing, Desired: p.Desired, Changes: p.Changes, Cluster: p.cluster}
	// The order of a refused plan is only for show, and further refusals would hide the cause.
	if len(p.Refusals) == 0 {
		input.Expect, input.LocksOut = p.Request.Expect, p.LockoutTest(p.cluster)
	}
	p.Order = order.Of(input)
	p.Changes = nil
	for _, stage := range append(p.Order.Stages, p.Order.AfterUnlock) {
		p.Changes = append(p.Changes, stage...)
	}
}

// LockoutTest returns the test for an access with which the caller could no longer write ACLs.
// It is nil if the caller is not in the estate, or cannot write them now.
func (p *Plan) LockoutTest(cluster acl.ClusterConfig) func(*access.Access) bool {
	before := access.Of(p.Existing, cluster, p.Existing.Caller()).DecideMatch(access.Administration)
	if p.Existing.Caller() == nil || before.Verdict() == access.Denied {
		return nil
	}
	return func(a *access.Access) bool {
		now := a.DecideMatch(access.Administration)
		return !now.Granted && (before.Granted || now.Verdict() == access.Denied)
	}
}

// assessDeliveries says what the reader of a secret file gains or loses by getting another token's secret.
func (p *Plan) assessDeliveries() Missing {
	if p.Request.Mode() == Review && p.unseenFilesMatter() {
		p.remark("", "The plan cannot see the secret files, so it does not show what their readers gain. "+
			"keyward diff and the sync do.")
	}
	if len(p.redeliveries) == 0 || p.Problems.HasErrors() {
		return Missing{}
	}
	before, after := View{Estate: p.Existing}, View{Estate: p.Desired}
	for _, r := range p.redeliveries {
		before.Tokens, after.Tokens = append(before.Tokens, r.from), append(after.Tokens, r.to)
	}
	cluster, missing := p.ClusterFor(before, after)
	if !missing.IsEmpty() {
		return missing
	}
	for _, r := range p.redeliveries {
		for _, delta := range diff.Between(p.Existing, p.Desired, cluster, r.from, r.to) {
			p.remark(delta.Direction, "the reader of %s, who gets %s in place of %s, %s",
				r.file.AsWritten, acl.Title(r.to), acl.Title(r.from), delta)
		}
	}
	return Missing{}
}

// unseenFilesMatter is true if a new token's secret may replace that of another, or if the run is to find all gains.
func (p *Plan) unseenFilesMatter() bool {
	isForNewToken := func(d Delivery) bool { return d.Token != nil && p.Predecessor(d.Token) == nil }
	return slices.ContainsFunc(p.Deliveries, isForNewToken) ||
		p.Request.Gains().Reports() && len(p.Request.SecretFiles()) > 0
}

// remarkOnOtherPlaces keeps a change for another namespace or partition from passing as one that nobody gains by.
func (p *Plan) remarkOnOtherPlaces() {
	for _, change := range p.Changes {
		before, _ := change.Before.(*acl.Policy)
		after, _ := change.After.(*acl.Policy)
		isSame := slices.Equal(access.ForOtherPlaces(p.cluster, before), access.ForOtherPlaces(p.cluster, after))
		if before != nil && !isSame {
			p.remark(diff.Unsure, "the holders of %s MAY GAIN OR LOSE access in other namespaces or partitions",
				acl.Title(before))
		}
	}
}

var whyUnconfirmed = diag.Plain("it is not known whether the server stored a write")

// AccessAfter returns who has gained or lost what if only some of the plan's changes were made.
// What the unconfirmed ones would change on top of that has an unknown direction.
func (p *Plan) AccessAfter(done, unconfirmed []acl.Change) []diff.Change {
	written := p.Existing.Clone()
	for _, change := range done {
		written.Apply(change)
	}
	changes := diff.Estates(p.Existing, written, p.cluster)
	// The writes of one stage are independent of each other, so they can be taken together.
	perhaps := written.Clone()
	for _, change := range unconfirmed {
		perhaps.Apply(change)
	}
	for _, change := range diff.Estates(written, perhaps, p.cluster) {
		change.Direction = diff.Unsure
		change.Reason = whyUnconfirmed
		changes = append(changes, change)
	}
	return changes
}
