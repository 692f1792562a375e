package plan

import (
	"slices"

	"keyward/internal/acl"
	"keyward/internal/diag"
)

var setAdopt = diag.Set(diag.Option("adopt").Is(true))

const adoptFrom = diag.Option("adopt_from")

// mayHave reports whether the objects of an owner are the sync's own, or are handed over to it.
func (s Sync) mayHave(owner string) bool {
	return owner != "" && (owner == s.Owner || slices.Contains(s.AdoptFrom, owner))
}

// takeOwnership puts a sync's owner on the planned object, and refuses if the sync may not have the object.
func (b *builder) takeOwnership(h Header, change acl.Change) {
	sync := b.request.Sync()
	isBuiltInPolicy := change.Object().Kind() == acl.PolicyKind && acl.BuiltIn(change.Object())
	if sync.Owner == "" || isBuiltInPolicy {
		return
	}
	if existing := change.Before; existing != nil {
		switch owner := existing.Base().Marker.Owner; {
		case owner != "" && !sync.mayHave(owner):
			b.refuse(h.At, "%s belongs to the owner %q; use another name, or %s to take it over as it is, "+
				"and only then drop it from that owner's estate", acl.Title(existing), owner, diag.Set(adoptFrom.Is(owner)))
		case owner == "" && !sync.Adopt && !acl.BuiltIn(existing):
			b.refuse(h.At, "%s exists and has no owner; %s to take it over", acl.Title(existing), setAdopt)
		}
	}
	if change.After != nil {
		change.After.Base().Marker.Owner = sync.Owner
	}
}

// checkOthersObject reports a change to an object that has an owner, by a task that has none.
func (b *builder) checkOthersObject(h Header, existing acl.Object) {
	if existing == nil || existing.Base().Marker.Owner == "" {
		return
	}
	switch owner := existing.Base().Marker.Owner; {
	case b.request.IsOneObject():
		b.warn(h.At, "%s belongs to the owner %q, whose next consul_acl_sync may undo this change", acl.Title(existing), owner)
	case b.request.Sync().Owner == "":
		b.refuse(h.At, "%s belongs to the owner %q; %s to change it", acl.Title(existing), owner, diag.Set(diag.Option("owner")))
	}
}

// noteUnmanaged takes an object that is not listed and has no owner.
func (b *builder) noteUnmanaged(o acl.Object) {
	except := b.request.Sync().UnmanagedExcept
	if except == nil {
		b.Unmanaged = append(b.Unmanaged, o)
		return
	}
	switch selected, isKnown, err := except.Selects(o); {
	case err != nil && !b.Problems.HasErrors():
		b.fail(diag.Path{diag.Option("unmanaged_except")}, "%v", err)
	case !isKnown:
		b.requireFullRead(o)
	case !selected:
		b.Unmanaged = append(b.Unmanaged, o)
	}
}

func (b *builder) reportUnmanaged() {
	if len(b.Unmanaged) == 0 {
		return
	}
	const format = "no owner has %s; list and adopt them, or delete them"
	switch at, titles := (diag.Path{diag.Option("unmanaged")}), Abridge(b.Unmanaged, acl.Title); b.request.Sync().Unmanaged {
	case Warn:
		b.warn(at, format, titles)
	case Fail:
		b.refuse(at, format, titles)
	}
}
