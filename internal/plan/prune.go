package plan

import (
	"slices"

	"keyward/internal/access"
	"keyward/internal/access/diff"
	"keyward/internal/acl"
	"keyward/internal/diag"
)

// willPrune reports whether an object belongs to the sync and is no longer listed.
// Its answer is right only for the kinds that have been planned so far.
func (b *builder) willPrune(o acl.Object) bool {
	return b.prunesOwner(o.Base().Marker.Owner) && !b.listed[o] && !acl.BuiltIn(o)
}

// prunesOwner reports whether the request prunes what has an owner.
func (b *builder) prunesOwner(owner string) bool {
	sync := b.Request.Sync()
	return b.Request.IsComparison() || sync.Prune && sync.Owner != "" && owner == sync.Owner
}

// planUnlisted deals with the existing objects that a sync does not list.
func (b *builder) planUnlisted() {
	unwanted := map[acl.Kind][]acl.Object{}
	for _, o := range acl.Here[acl.Object](b.Existing) {
		token, isToken := o.(*acl.Token)
		switch {
		case b.listed[o]:
		case b.willPrune(o) && (!isToken || !isOfLogin(token)):
			unwanted[o.Kind()] = append(unwanted[o.Kind()], o)
		case isToken && token.ID == acl.AnonymousID && b.prunesOwner(token.Marker.Owner):
			b.disownAnonymous(token)
		case b.isUnmanaged(o):
			b.noteUnmanaged(o)
		}
	}
	b.prune(unwanted)
}

func (b *builder) disownAnonymous(existing *acl.Token) {
	disowned := *existing
	disowned.Marker.Owner = ""
	if b.Request.IsAuthoritative() {
		disowned.Grants, disowned.Description = acl.Grants{}, acl.AnonymousDescription
	}
	switch {
	case disowned.Count() > 0:
		reason := diag.Textf("it is never pruned and keeps its access; list {name: anonymous} with no links "+
			"to take that away, or %s", setAuthoritative)
		b.Kept = append(b.Kept, Kept{existing, reason})
		b.warn(nil, "the anonymous token is no longer listed, but %s", reason)
	case !acl.Same(existing, &disowned):
		b.record(acl.Change{Before: existing, After: &disowned})
	}
}

// prune removes those of the objects that nothing needs.
func (b *builder) prune(unwanted map[acl.Kind][]acl.Object) {
	// A deny that the token of a login needs can go once the access that it restricts has gone, which takes another round.
	for again := true; again; {
		again = false
		// Tokens go before roles, and roles before policies, so that their links do not keep those.
		for _, kind := range slices.Backward(acl.Kinds) {
			left := b.removeUnneeded(unwanted[kind])
			again = again || len(left) < len(unwanted[kind]) && b.Request.IsAuthoritative()
			unwanted[kind] = left
		}
	}
	for _, kind := range slices.Backward(acl.Kinds) {
		b.keep(unwanted[kind])
	}
	b.warnOfUnseenLogins()
}

func (b *builder) removeUnneeded(unwanted []acl.Object) (left []acl.Object) {
	if len(unwanted) == 0 {
		return nil
	}
	users := usersOf(b.Desired)
	for _, o := range unwanted {
		if !b.mayHaveUnseenUsers(o) && (users[o] == nil || b.mayTakeFromLogins(o, users[o])) {
			b.record(acl.Change{Before: o})
		} else {
			left = append(left, o)
		}
	}
	return left
}

// mayHaveUnseenUsers is true for a policy or role while the local tokens of some datacenter cannot be listed.
func (b *builder) mayHaveUnseenUsers(o acl.Object) bool {
	return len(b.Existing.Unreached) > 0 && (o.Kind() == acl.PolicyKind || o.Kind() == acl.RoleKind)
}

// mayTakeFromLogins is true if only the tokens of logins hold a role or policy, and none of them would gain without it.
func (b *builder) mayTakeFromLogins(o acl.Object, users []acl.Object) bool {
	logins, others := splitUsers(users)
	if !b.Request.IsAuthoritative() || len(others) > 0 || o.Kind() == acl.AuthMethodKind {
		return false
	}
	if !b.missing.IsEmpty() {
		return false
	}
	var cluster acl.ClusterConfig
	if cluster, b.missing = b.ClusterFor(View{b.Desired, logins}); !b.missing.IsEmpty() {
		return false
	}
	isNoLoss := func(delta diff.Delta) bool { return delta.Direction != diff.Loses }
	return !slices.ContainsFunc(access.Classes(logins, access.LinksOf), func(alike []*acl.Token) bool {
		deltas := diff.Between(b.Desired, without{b.Desired, o}, cluster, alike[0], alike[0])
		return slices.ContainsFunc(deltas, isNoLoss)
	})
}

// without is an estate after the removal of one object.
type without struct {
	*acl.Estate
	removed acl.Object
}

func (w without) Get(kind acl.Kind, id string) acl.Object {
	if found := w.Estate.Get(kind, id); found != w.removed {
		return found
	}
	return nil
}

func (w without) WasRemoved(kind acl.Kind, id string) bool {
	return w.Estate.Get(kind, id) == w.removed || w.Estate.WasRemoved(kind, id)
}
