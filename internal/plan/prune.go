package plan

import (
	"fmt"
	"slices"
	"strings"

	"keyward/internal/acl"
	"keyward/internal/diag"
)

// willPrune reports whether an object belongs to the sync and is no longer listed.
// Its answer is right only for the kinds that have been planned so far.
func (b *builder) willPrune(o acl.Object) bool {
	return b.isPrunedOwners(o) && !b.listed[o] && !acl.BuiltIn(o)
}

// isPrunedOwners reports whether the request prunes, and the object has its owner.
func (b *builder) isPrunedOwners(o acl.Object) bool {
	sync := b.request.Sync
	return sync != nil && (sync.PruneAll || sync.Prune && sync.Owner != "" && o.Base().Marker.Owner == sync.Owner)
}

// planUnlisted deals with the live objects that a sync does not list.
func (b *builder) planUnlisted() {
	unwanted := map[acl.Kind][]acl.Object{}
	for _, o := range acl.Here[acl.Object](b.Live) {
		token, isToken := o.(*acl.Token)
		switch {
		case b.listed[o], isToken && token.AuthMethod != "":
		case b.willPrune(o):
			unwanted[o.Kind()] = append(unwanted[o.Kind()], o)
		case isToken && token.ID == acl.AnonymousID && b.isPrunedOwners(o):
			b.disownAnonymous(token)
		case o.Base().Marker.Owner == "" && b.Live.Manageable(o):
			b.Unmanaged = append(b.Unmanaged, o)
		}
	}
	// Tokens go before roles, and roles before policies, so that their links do not keep those.
	var prunedKinds []acl.Kind
	for _, kind := range slices.Backward(acl.Kinds) {
		if b.prune(unwanted[kind]) > 0 {
			prunedKinds = append(prunedKinds, kind)
		}
	}
	b.limitRemovals(prunedKinds)
	b.reportUnmanaged()
}

func (b *builder) disownAnonymous(live *acl.Token) {
	if live.Count() > 0 {
		b.warn(nil, "the anonymous token is no longer listed, but is never pruned and keeps its access; "+
			"list {name: anonymous} with no links to take that away")
		return
	}
	disowned := *live
	disowned.Marker.Owner = ""
	if live.Marker.Owner != "" {
		b.record(acl.Change{Before: live, After: &disowned})
	}
}

// prune removes those of the objects that nothing links to, and counts them.
func (b *builder) prune(unwanted []acl.Object) (removed int) {
	if len(unwanted) == 0 {
		return 0
	}
	users := usersOf(b.After)
	for _, o := range unwanted {
		if users[o] != nil {
			b.warn(nil, "%s is no longer listed, but is kept because %s", acl.Title(o), describeUsers(users[o]))
			continue
		}
		b.record(acl.Change{Before: o})
		removed++
	}
	return removed
}

// usersOf maps each object that something links to, to the objects that link to it.
func usersOf(estate *acl.Estate) map[acl.Object][]acl.Object {
	users := map[acl.Object][]acl.Object{}
	for _, user := range acl.All[acl.Object](estate) {
		for _, used := range estate.Uses(user) {
			users[used] = append(users[used], user)
		}
	}
	return users
}

// describeUsers gives the accessors of the tokens of logins, because those have no names to find them by.
func describeUsers(users []acl.Object) string {
	var logins, others []acl.Object
	for _, user := range users {
		if token, ok := user.(*acl.Token); ok && token.AuthMethod != "" {
			logins = append(logins, user)
		} else {
			others = append(others, user)
		}
	}
	var reasons []string
	if len(others) > 0 {
		reasons = append(reasons, acl.Title(others[0])+" still uses it")
	}
	if len(logins) > 0 {
		reasons = append(reasons, fmt.Sprintf("the tokens of logins still use it (accessors %s); wait until they expire, "+
			"or revoke each with consul_token, giving its accessor_id and state: absent", Abridge(logins, accessorAndPlace)))
	}
	return strings.Join(reasons, ", and ")
}

func accessorAndPlace(token acl.Object) string {
	if datacenter := token.Base().Elsewhere; datacenter != "" {
		return token.Base().ID + " in " + datacenter
	}
	return token.Base().ID
}

// limitRemovals refuses a plan that removes more than the task has said that it may.
func (b *builder) limitRemovals(prunedKinds []acl.Kind) {
	var removed []acl.Object
	for _, change := range b.Changes {
		if change.After == nil {
			removed = append(removed, change.Before)
		}
	}
	sync := b.request.Sync
	limit := DefaultMaxDeletes
	if sync.MaxDeletes != nil {
		limit = *sync.MaxDeletes
	}
	const option = diag.Option("max_deletes")
	raiseLimit := diag.Set(option.Is(len(removed)))
	if len(removed) > limit {
		b.veto(diag.Path{option}, "the plan removes %d objects, and the limit is %d: %s; if that is meant, %s",
			len(removed), limit, Abridge(removed, acl.Title), raiseLimit)
		return
	}
	for _, kind := range prunedKinds {
		if sync.MaxDeletes == nil && !b.ownerKeepsAny(kind) {
			b.veto(diag.Path{kind.ListKey()}, "the plan prunes all %s of the owner %q that exist (an empty variable, "+
				"or another estate with the same owner?); if that is meant, %s", kind.ListKey(), sync.Owner, raiseLimit)
		}
	}
}

// ownerKeepsAny reports whether the sync still lists, and keeps, any of its owner's live objects of a kind.
func (b *builder) ownerKeepsAny(kind acl.Kind) bool {
	for o := range b.listed {
		if o == nil || o.Kind() != kind || acl.BuiltIn(o) {
			continue
		}
		isLive := b.Live.Get(kind, o.Base().ID) == o
		if isLive && b.isPrunedOwners(o) && !b.After.WasRemoved(kind, o.Base().ID) {
			return true
		}
	}
	return false
}

func (b *builder) reportUnmanaged() {
	if len(b.Unmanaged) == 0 {
		return
	}
	const format = "no owner has %s; list and adopt them, or delete them"
	switch at, titles := (diag.Path{diag.Option("unmanaged")}), Abridge(b.Unmanaged, acl.Title); b.request.Sync.Unmanaged {
	case Warn:
		b.warn(at, format, titles)
	case Fail:
		b.veto(at, format, titles)
	}
}
