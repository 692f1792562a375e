package guard

import (
	"slices"

	"keyward/internal/acl"
	"keyward/internal/diag"
	"keyward/internal/mesh"
	"keyward/internal/plan"
)

// Removals refuses a sync that removes more than it has said that it may. A comparison of projects does the same.
func Removals(p *plan.Plan) (r Result) {
	owner, maxDeletes := p.Request.Sync().Owner, p.Request.Sync().MaxDeletes
	if p.Request.IsComparison() && p.Request.Project != nil {
		owner, maxDeletes = p.Request.Comparison().Owner, p.Request.Comparison().MaxDeletes
	} else if !p.Request.IsSync() {
		return r
	}
	isPruned := map[acl.Kind]bool{}
	var removed []string
	for _, change := range p.Changes {
		if change.After == nil {
			removed = append(removed, acl.Title(change.Before))
			isPruned[change.Before.Kind()] = isPruned[change.Before.Kind()] || !p.Lists(change.Before)
		}
	}
	for _, change := range p.Mesh.Changes {
		if change.After == nil {
			removed = append(removed, change.Before.Title())
		}
	}
	limit := plan.DefaultMaxDeletes
	if maxDeletes != nil {
		limit = *maxDeletes
	}
	const option = diag.Option("max_deletes")
	raiseLimit := p.Request.Set(option, len(removed))
	if len(removed) > limit {
		r.refuse(p.Request.PlaceOf(option), "the plan removes %d objects, and the limit is %d: %s; if that is meant, %s",
			len(removed), limit, diag.AbridgeTexts(removed), raiseLimit)
		return r
	}
	if maxDeletes != nil {
		return r
	}
	refuseAll := func(list string) {
		r.refuse(diag.Path{list}, "the plan prunes all %s of the owner %q that exist (an empty variable, "+
			"or another estate with the same owner?); if that is meant, %s", list, owner, raiseLimit)
	}
	for _, kind := range slices.Backward(acl.Kinds) {
		if isPruned[kind] && !ownerKeepsAny(p, kind) {
			refuseAll(kind.ListKey())
		}
	}
	if prunesAllIntentions(p) {
		refuseAll(mesh.ListKey)
	}
	return r
}

func prunesAllIntentions(p *plan.Plan) bool {
	removals := 0
	for _, change := range p.Mesh.Changes {
		if change.After == nil {
			removals++
		}
	}
	for _, listed := range p.Mesh.Listed {
		isOwners := listed.Before != nil && listed.Before.Marker.Owner == p.Request.Sync().Owner
		switch since := p.Request.Since; {
		case listed.After == nil:
			removals--
		case isOwners, since != nil && since.Mesh.Get(listed.After.Pair) != nil:
			return false
		}
	}
	return removals > 0
}

// ownerKeepsAny reports whether the sync still lists, and keeps, any of its owner's existing objects of a kind.
// One that was applied before counts too, whatever somebody has done to it since.
func ownerKeepsAny(p *plan.Plan, kind acl.Kind) bool {
	for _, listed := range p.Listed {
		if o := listed.After; o != nil && o.Kind() == kind && p.Request.Since.Declares(o) {
			return true
		}
	}
	for o := range p.Existing.Objects() {
		isOwners := o.Kind() == kind && !acl.BuiltIn(o) && o.Base().Marker.Owner == p.Request.Sync().Owner
		if isOwners && p.Lists(o) && !p.Desired.WasRemoved(kind, o.Base().ID) {
			return true
		}
	}
	return false
}
