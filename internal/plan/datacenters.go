package plan

import (
	"maps"
	"slices"

	"keyward/internal/acl"
)

// requireOtherDatacenters makes sure that a plan that changes or removes a global policy or role has
// seen its users in the other datacenters. They count as any others do, so the plan is made again with them.
func (b *builder) requireOtherDatacenters() {
	if !b.Request.IsOffline() && slices.ContainsFunc(b.Changes, reachesOtherDatacenters) {
		b.requireKinds(acl.AccessKinds)
		b.missing.OtherDatacenters = b.Existing.Unreached == nil
		b.Unreached = slices.Sorted(maps.Keys(b.Existing.Unreached))
	}
}

func reachesOtherDatacenters(change acl.Change) bool {
	kind := change.Object().Kind()
	return (kind == acl.PolicyKind || kind == acl.RoleKind) && change.Before != nil && change.CanChangeAccess()
}

// requireStaleness is for a sync, which speaks for a whole datacenter, and for any plan that is made from a copy.
func (b *builder) requireStaleness() {
	existing := b.snapshot.Estate
	matters := existing.IsCopy || existing.InSecondary && !b.Request.IsOneObject()
	b.missing.Staleness = matters && b.Server.Staleness == nil
	if b.Server.Staleness != nil {
		b.Staleness = *b.Server.Staleness
	}
}
