package acl

import (
	"cmp"
	"errors"
	"strings"
)

// This file has what check mode returns in place of the IDs of an object that has yet to be made.

// PendingSecret stands for a secret that check mode cannot have. Consul reserves it, so no token has it.
const PendingSecret = reservedIDs + "00"

const pendingIDs = "not-yet-made:"

// PendingID stands for the ID or accessor of an object. It holds the name, by which a later task can link to that.
func PendingID(o Object) string { return pendingIDs + cmp.Or(o.Base().Name, o.Kind().Key()) }

// IsPending reports whether an ID is such a one.
func IsPending(id string) bool { return strings.HasPrefix(id, pendingIDs) }

// ByName returns a link by name in place of one that has a pending ID.
func (l Link) ByName() Link {
	if name, isPending := strings.CutPrefix(l.ID, pendingIDs); isPending {
		return Link{Name: name}
	}
	return l
}

// ErrCallerToCome is in the error for a caller that Consul does not know, and that an earlier task may yet make.
var ErrCallerToCome = errors.New("the caller's token may have yet to be made")
