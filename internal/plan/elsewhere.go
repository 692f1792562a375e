package plan

import (
	"maps"
	"slices"

	"keyward/internal/acl"
)

// checkOtherDatacenters makes sure that a plan that changes or removes a global policy or role has
// seen its users in the other datacenters. They count as any others do, so the plan is made again with them.
func (b *builder) checkOtherDatacenters() {
	if b.snapshot.Offline || !slices.ContainsFunc(b.Changes, reachesOtherDatacenters) {
		return
	}
	b.requireKinds(acl.AccessKinds)
	unreached := b.Live.Unreached
	b.missing.OtherDatacenters = unreached == nil
	for _, datacenter := range slices.Sorted(maps.Keys(unreached)) {
		b.warn(nil, "the local tokens of %s could not be listed, so the plan does not show what they gain or lose, "+
			"and keeps nothing for their sake: %s", datacenter, unreached[datacenter])
	}
}

func reachesOtherDatacenters(change acl.Change) bool {
	kind := change.Object().Kind()
	return (kind == acl.PolicyKind || kind == acl.RoleKind) && change.Before != nil && change.CanChangeAccess()
}
