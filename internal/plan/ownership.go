package plan

import (
	"fmt"
	"slices"
	"strings"

	"keyward/internal/acl"
)

// own puts a sync's owner on the planned object, if the sync may have it.
func (b *builder) own(h Header, c acl.Change) {
	sync := b.request.Sync
	if sync == nil || sync.Owner == "" || c.Object().Kind() == acl.PolicyKind && acl.BuiltIn(c.Object()) {
		return
	}
	if c.Before != nil {
		switch owner := c.Before.Base().Marker.Owner; {
		case owner != "" && owner != sync.Owner:
			b.refuse(h.At, "%s belongs to the owner %q; use another name, or remove it from that owner's estate first", acl.Title(c.Before), owner)
		case owner == "" && !sync.Adopt && !acl.BuiltIn(c.Before):
			b.refuse(h.At, "%s exists and has no owner; set adopt: true to take it over", acl.Title(c.Before))
		}
	}
	if c.After != nil {
		c.After.Base().Marker.Owner = sync.Owner
	}
}

// checkForeign judges a change to an owned object by a task that has no owner.
func (b *builder) checkForeign(h Header, live acl.Object) {
	if live == nil || live.Base().Marker.Owner == "" {
		return
	}
	switch owner := live.Base().Marker.Owner; {
	case b.request.Sync == nil:
		b.warn(h.At, "%s belongs to the owner %q, whose next consul_acl_sync may undo this change", acl.Title(live), owner)
	case b.request.Sync.Owner == "":
		b.refuse(h.At, "%s belongs to the owner %q; set owner to change it", acl.Title(live), owner)
	}
}

// willPrune reports whether o is the sync's, and no longer listed. It is sound for
// the kinds that have been planned.
func (b *builder) willPrune(o acl.Object) bool {
	sync := b.request.Sync
	return sync != nil && sync.Prune && !b.listed[o] && o.Base().Marker.Owner == sync.Owner && !acl.BuiltIn(o)
}

// sweep deals with the live objects that a sync does not list.
func (b *builder) sweep() {
	sync := b.request.Sync
	var unwanted []acl.Object
	// stays tells the kinds of which the owner keeps a listed object.
	stays := map[acl.Kind]bool{}
	for _, o := range acl.All[acl.Object](b.Live) {
		token, isToken := o.(*acl.Token)
		owner := o.Base().Marker.Owner
		switch {
		case b.listed[o]:
			stays[o.Kind()] = stays[o.Kind()] || owner == sync.Owner && !acl.BuiltIn(o) && !b.After.WasRemoved(o.Kind(), o.Base().ID)
		case b.willPrune(o) && (!isToken || token.AuthMethod == ""):
			unwanted = append(unwanted, o)
		case isToken && token.ID == acl.AnonymousID && sync.Prune && owner == sync.Owner:
			b.releaseAnonymous(token)
		case owner == "" && b.Live.Manageable(o):
			b.Unmanaged = append(b.Unmanaged, o)
		}
	}
	b.limitDeletes(b.prune(unwanted), stays)
	if len(b.Unmanaged) > 0 && sync.Unmanaged != "ignore" && sync.Unmanaged != "" {
		report := map[string]func([]any, string, ...any){"warn": b.warn, "fail": b.refuse}[sync.Unmanaged]
		report([]any{"unmanaged"}, "no owner has %s; list and adopt, or delete", titles(b.Unmanaged))
	}
}

func (b *builder) releaseAnonymous(live *acl.Token) {
	if live.Count() > 0 {
		b.warn(nil, "the anonymous token is no longer listed, but is never pruned and keeps its access; list {name: anonymous} with no links to take that away")
		return
	}
	released := *live
	released.Marker.Owner = ""
	b.record(acl.Change{Before: live, After: &released})
}

// prune removes what nothing else uses, and returns the kinds that lost an object.
func (b *builder) prune(unwanted []acl.Object) (kinds []acl.Kind) {
	for _, kind := range slices.Backward(acl.Kinds) {
		var users map[acl.Object]acl.Object
		for _, o := range unwanted {
			if o.Kind() != kind {
				continue
			}
			if users == nil {
				users = usersOf(b.After)
			}
			if user := users[o]; user != nil {
				b.warn(nil, "%s is no longer listed, but is kept because %s still uses it", acl.Title(o), acl.Title(user))
				continue
			}
			b.record(acl.Change{Before: o})
			kinds = append(kinds, kind)
		}
	}
	return slices.Compact(kinds)
}

// usersOf maps each object that is linked to one that links to it.
func usersOf(estate *acl.Estate) map[acl.Object]acl.Object {
	users := map[acl.Object]acl.Object{}
	for _, user := range acl.All[acl.Object](estate) {
		for _, used := range estate.Uses(user) {
			users[used] = user
		}
	}
	return users
}

func (b *builder) limitDeletes(pruned []acl.Kind, stays map[acl.Kind]bool) {
	var removed []acl.Object
	for _, change := range b.Changes {
		if change.After == nil {
			removed = append(removed, change.Before)
		}
	}
	sync, limit := b.request.Sync, DefaultMaxDeletes
	set(&limit, sync.MaxDeletes)
	if len(removed) > limit {
		b.refuse([]any{"max_deletes"}, "the plan removes %d objects, and the limit is %d: %s; if that is meant, set max_deletes: %d",
			len(removed), limit, titles(removed), len(removed))
		return
	}
	for _, kind := range pruned {
		if !stays[kind] && sync.MaxDeletes == nil {
			b.refuse([]any{kind.ListKey()}, "the plan prunes all %s of the owner %q that exist (an empty variable, or another estate with the same owner?); if that is meant, set max_deletes: %d",
				kind.ListKey(), sync.Owner, len(removed))
		}
	}
}

func titles(objects []acl.Object) string { return abridge(objects, acl.Title) }

// abridge lists things in a sentence, and counts those past the first few.
func abridge[T any](things []T, text func(T) string) string {
	const shown = 20
	var texts []string
	for _, thing := range things[:min(shown, len(things))] {
		texts = append(texts, text(thing))
	}
	if len(things) > shown {
		texts = append(texts, fmt.Sprintf("and %d more", len(things)-shown))
	}
	return strings.Join(texts, ", ")
}
