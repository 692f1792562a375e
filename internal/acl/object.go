// Package acl is the model: the five kinds of ACL object, the estate that holds
// them, and the marker that records who manages one.
package acl

import (
	"fmt"
	"slices"
	"strings"

	"github.com/google/uuid"
)

// Kind is one of the five kinds of object.
type Kind int

// The kinds, in dependency order: an object links only to kinds before its own.
const (
	PolicyKind Kind = iota
	AuthMethodKind
	RoleKind
	TokenKind
	BindingRuleKind
)

// Kinds lists every kind in dependency order.
var Kinds = []Kind{PolicyKind, AuthMethodKind, RoleKind, TokenKind, BindingRuleKind}

// Key is the kind's name in results, such as auth_method.
func (k Kind) Key() string {
	return [...]string{"policy", "auth_method", "role", "token", "binding_rule"}[k]
}

// ListKey is the name of the kind's list in an estate.
func (k Kind) ListKey() string {
	if k == PolicyKind {
		return "policies"
	}
	return k.Key() + "s"
}

func (k Kind) String() string { return strings.ReplaceAll(k.Key(), "_", " ") }

// Object is a Policy, Role, Token, AuthMethod or BindingRule.
type Object interface {
	Kind() Kind
	Base() *Meta
	// Label is what people call the object.
	Label() string
	// Fields drives comparison, diffs, export and the plan checksum.
	Fields() []Field
}

// Meta is what every kind has.
type Meta struct {
	// ID is the server's key: a UUID, an accessor, or an auth method's name.
	ID   string
	Name string
	// Description is the user's part, without the marker.
	Description string
	Marker      Marker
	// Partial is true while only the object's list entry has been read.
	Partial bool
	// Raw is the server's JSON, from which an update keeps the fields we do not know.
	Raw string
}

// Base gives access to the common part of any Object.
func (m *Meta) Base() *Meta { return m }

// Label is the object's name.
func (m *Meta) Label() string { return m.Name }

func (m *Meta) fields(own ...Field) []Field {
	return append([]Field{{"name", m.Name}, {"description", m.Description}, {"owner", m.Marker.Owner}}, own...)
}

const (
	reservedIDs = "00000000-0000-0000-0000-0000000000"
	plannedIDs  = "planned:"
)

// IDs of the built-in objects.
const (
	ManagementID = reservedIDs + "01"
	ReadOnlyID   = reservedIDs + "02"
	AnonymousID  = reservedIDs + "02"
)

// Anonymous is the anonymous token's secret, and our name for it.
const Anonymous = "anonymous"

// ClaimName is the policy whose existence says that some run is writing.
const ClaimName = "keyward-claim"

// IsReserved reports whether an ID is one that Consul keeps for built-in objects.
func IsReserved(id string) bool { return strings.HasPrefix(id, reservedIDs) }

// PlannedID stands in for the ID of an object that has yet to be created.
func PlannedID(unique string) string { return plannedIDs + unique }

// IsPlanned reports whether the server has yet to give this ID's object its real one.
func IsPlanned(id string) bool { return id == "" || strings.HasPrefix(id, plannedIDs) }

// IsUUID reports whether text has the one form of UUID that Consul takes.
func IsUUID(text string) bool { return len(text) == 36 && uuid.Validate(text) == nil }

// Title names an object in a sentence, such as `policy "web"`.
func Title(o Object) string {
	if token, ok := o.(*Token); ok && token.Generation() > 1 {
		return fmt.Sprintf("token %q (generation %d)", o.Label(), token.Generation())
	}
	return fmt.Sprintf("%s %q", o.Kind(), o.Label())
}

// Sorted returns the strings in order, without repeats, and nil for none.
func Sorted(list []string) []string {
	return slices.Compact(slices.Sorted(slices.Values(list)))
}
