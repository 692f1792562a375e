package plan

import (
	"keyward/internal/acl"
	"keyward/internal/diag"
)

var setAdopt = diag.Set(diag.Option("adopt").Is(true))

// takeOwnership puts a sync's owner on the planned object, and refuses if the sync may not have the object.
func (b *builder) takeOwnership(h Header, change acl.Change) {
	sync := b.request.Sync
	isBuiltInPolicy := change.Object().Kind() == acl.PolicyKind && acl.BuiltIn(change.Object())
	if sync == nil || sync.Owner == "" || isBuiltInPolicy {
		return
	}
	if live := change.Before; live != nil {
		switch owner := live.Base().Marker.Owner; {
		case owner != "" && owner != sync.Owner:
			b.veto(h.At, "%s belongs to the owner %q; use another name, or remove it from that owner's estate first",
				acl.Title(live), owner)
		case owner == "" && !sync.Adopt && !acl.BuiltIn(live):
			b.veto(h.At, "%s exists and has no owner; %s to take it over", acl.Title(live), setAdopt)
		}
	}
	if change.After != nil {
		change.After.Base().Marker.Owner = sync.Owner
	}
}

// checkOthersObject reports a change to an object that has an owner, by a task that has none.
func (b *builder) checkOthersObject(h Header, live acl.Object) {
	if live == nil || live.Base().Marker.Owner == "" {
		return
	}
	switch owner := live.Base().Marker.Owner; {
	case b.request.Sync == nil:
		b.warn(h.At, "%s belongs to the owner %q, whose next consul_acl_sync may undo this change", acl.Title(live), owner)
	case b.request.Sync.Owner == "":
		b.veto(h.At, "%s belongs to the owner %q; %s to change it", acl.Title(live), owner, diag.Set(diag.Option("owner")))
	}
}
