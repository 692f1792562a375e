package plan

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"keyward/internal/access/login"
	"keyward/internal/acl"
	"keyward/internal/diag"
)

// This file says what a sync does not prune, and why.

// Kept is an object that a sync no longer lists, and yet does not prune.
type Kept struct {
	acl.Object
	Reason diag.Text
}

func (b *builder) keep(objects []acl.Object) {
	if len(objects) == 0 {
		return
	}
	users := usersOf(b.Desired)
	for _, o := range objects {
		b.noteKept(o, b.whyKept(o, users[o]))
	}
}

func (p *Plan) noteKept(o acl.Object, reason diag.Text) {
	p.Kept = append(p.Kept, Kept{o, reason})
	p.Problems.Warnf(nil, "%s is no longer listed, but is kept because %s", acl.Title(o), reason)
}

// whyKept gives the accessors of the tokens of logins, because those have no names to find them by.
func (b *builder) whyKept(o acl.Object, users []acl.Object) diag.Text {
	logins, others := splitUsers(users)
	byLogins := fmt.Sprintf("the tokens of logins still use it (accessors %s)", diag.Abridge(logins, accessorAndPlace))
	const removeIt = "to remove it all the same, list it with state: absent"
	switch {
	case len(others) > 0 && len(logins) > 0:
		return diag.Textf("%s still uses it, and %s", acl.Title(others[0]), byLogins)
	case len(others) > 0:
		return diag.Textf("%s still uses it", acl.Title(others[0]))
	case b.mayHaveUnseenUsers(o):
		datacenters := strings.Join(slices.Sorted(maps.Keys(b.Existing.Unreached)), " and ")
		return diag.Textf("the local tokens of %s could not be listed, and may use it; %s", datacenters, removeIt)
	case o.Kind() == acl.AuthMethodKind:
		return diag.Textf("%s; %s, which revokes them", byLogins, removeIt)
	case b.Request.IsAuthoritative():
		return diag.Textf("%s, and one of them may gain access without it; %s", byLogins, removeIt)
	}
	return diag.Textf("%s, and new logins may get it too; %s, or %s", byLogins, removeIt, setAuthoritative)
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

func splitUsers(users []acl.Object) (logins []*acl.Token, others []acl.Object) {
	for _, user := range users {
		if token, ok := user.(*acl.Token); ok && isOfLogin(token) {
			logins = append(logins, token)
		} else {
			others = append(others, user)
		}
	}
	return logins, others
}

func accessorAndPlace(token *acl.Token) string {
	if token.OtherDatacenter != "" {
		return token.ID + " in " + token.OtherDatacenter
	}
	return token.ID
}

// warnOfUnseenLogins is for a comparison of two estates, which prunes what a sync may have to keep.
func (b *builder) warnOfUnseenLogins() {
	if !b.Request.IsComparison() {
		return
	}
	bindable := sync.OnceValue(func() map[acl.Object]bool { return login.Bindable(b.Existing) })
	for _, change := range b.Changes {
		switch o := change.Before; {
		case change.After != nil, b.listed[o]:
		case o.Kind() == acl.AuthMethodKind:
			b.warn(nil, "a sync keeps %s while any token of its logins lives, which the diff cannot know; "+
				"to be sure, list it with state: absent", acl.Title(o))
		case !bindable()[o]:
		case b.Request.IsAuthoritative():
			b.warn(nil, "a sync keeps %s if the token of a login would gain access without it, which the diff cannot know",
				acl.Title(o))
		default:
			b.warn(nil, "a sync keeps %s while the token of a login holds it, which the diff cannot know, and new logins "+
				"may then get it too; to be sure, list it with state: absent, or %s", acl.Title(o), setAuthoritative)
		}
	}
}
