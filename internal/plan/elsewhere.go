package plan

import (
	"cmp"
	"maps"
	"slices"

	"keyward/internal/acl"
	"keyward/internal/diag"
)

// checkOtherDatacenters makes sure that a plan that changes or removes a global policy or role has
// seen its users in the other datacenters. They count as any others do, so the plan is made again with them.
func (b *builder) checkOtherDatacenters() {
	if b.request.IsOffline() || !slices.ContainsFunc(b.Changes, reachesOtherDatacenters) {
		return
	}
	b.requireKinds(acl.AccessKinds)
	unreached := b.Existing.Unreached
	b.missing.OtherDatacenters = unreached == nil
	for _, datacenter := range slices.Sorted(maps.Keys(unreached)) {
		b.warn(nil, "the local tokens of %s could not be listed, so the plan does not show what they gain or lose: %s",
			datacenter, unreached[datacenter])
		b.unseen = append(b.unseen, diag.Textf("the local tokens of %s could not be listed, and may gain access", datacenter))
	}
}

func reachesOtherDatacenters(change acl.Change) bool {
	kind := change.Object().Kind()
	return (kind == acl.PolicyKind || kind == acl.RoleKind) && change.Before != nil && change.CanChangeAccess()
}

// requireStaleness is for a sync, which speaks for a whole datacenter, and for any plan that is made from a copy.
func (b *builder) requireStaleness() {
	existing := b.snapshot.Estate
	matters := existing.IsCopy || existing.InSecondary && !b.request.IsOneObject()
	b.missing.Staleness = matters && b.snapshot.Server.Staleness == nil
}

// checkReplication lets a local caller go on with local objects, since those are meant to outlast an outage.
func (b *builder) checkReplication() {
	staleness := b.snapshot.Server.Staleness
	if staleness == nil || staleness.IsEmpty() {
		return
	}
	b.Staleness = *staleness
	for i, spec := range b.request.Specs {
		if b.Existing.IsCopy && !isAboutLocalObject(spec, b.Effects[i]) {
			b.Problems.AddError(StaleCopy(b.Staleness))
			return
		}
	}
	b.warn(nil, "%s, so it may not enforce what the plan shows", b.Staleness)
	if len(b.Changes) > 0 {
		b.unseen = append(b.unseen, diag.Textf("what anybody gains here is unknown, because %s", b.Staleness))
	}
}

// StaleCopy is the error for work on global objects by a caller that can read only an outdated copy of them.
func StaleCopy(staleness diag.Text) error {
	return diag.Errorf("the state of the global objects is unknown, because %s; mend that, or use a global %s",
		staleness, ownToken)
}

func isAboutLocalObject(spec Spec, effect Effect) bool {
	if o := cmp.Or(effect.After, effect.Before); o != nil {
		return o.IsLocal()
	}
	token, _ := spec.(TokenSpec)
	return token.Token.Local || acl.New(spec.Kind()).IsLocal()
}
