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
	pruned := map[acl.Kind][]acl.Object{}
	var removed []string
	for _, change := range p.Changes {
		if change.After == nil {
			removed = append(removed, acl.Title(change.Before))
			if kind := change.Before.Kind(); !p.Lists(change.Before) {
				pruned[kind] = append(pruned[kind], change.Before)
			}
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
		if len(pruned[kind]) > 0 && !ownerKeepsAny(p, kind) && !diffKeepsAny(p, pruned[kind]) {
			refuseAll(kind.ListKey())
		}
	}
	if prunesAllIntentions(p) {
		refuseAll(mesh.ListKey)
	}
	return r
}

func prunesAllIntentions(p *plan.Plan) bool {
	since, pruned := p.Request.Since, map[mesh.Pair]bool{}
	for _, change := range p.Mesh.Changes {
		if change.After == nil {
			pruned[change.Before.Pair] = true
		}
	}
	wasDeclared := func(pair mesh.Pair) bool { return since != nil && since.Mesh.Get(pair) != nil }
	keepsDeclared := false
	for _, listed := range p.Mesh.Listed {
		switch {
		case listed.After == nil:
			delete(pruned, listed.Before.Pair)
		case listed.Before != nil && listed.Before.Marker.Owner == p.Request.Sync().Owner:
			return false
		case wasDeclared(listed.After.Pair):
			keepsDeclared = true
		}
	}
	for pair := range pruned {
		if !keepsDeclared || !wasDeclared(pair) { // as in diffKeepsAny
			return true
		}
	}
	return false
}

// diffKeepsAny reports whether the diff from the files of since removes these objects of one kind, and keeps another.
// That the other has been deleted by hand does not stop an apply that has passed its review.
func diffKeepsAny(p *plan.Plan, pruned []acl.Object) bool {
	since := p.Request.Since
	isUndeclared := func(o acl.Object) bool { return !since.Declares(o) }
	isKept := func(listed plan.Listed) bool {
		return listed.After != nil && listed.After.Kind() == pruned[0].Kind() && since.Declares(listed.After)
	}
	return !slices.ContainsFunc(pruned, isUndeclared) && slices.ContainsFunc(p.Listed, isKept)
}

// ownerKeepsAny reports whether the sync still lists, and keeps, any of its owner's existing objects of a kind.
func ownerKeepsAny(p *plan.Plan, kind acl.Kind) bool {
	for o := range p.Existing.Objects() {
		isOwners := o.Kind() == kind && !acl.BuiltIn(o) && o.Base().Marker.Owner == p.Request.Sync().Owner
		if isOwners && p.Lists(o) && !p.Desired.WasRemoved(kind, o.Base().ID) {
			return true
		}
	}
	return false
}
