// Package acl is the model. It has the five kinds of ACL object, each described by one table
// of fields, the estate that holds them, and the marker that records who manages an object.
//
// An object that is in an estate is never modified. Code that wants a different one makes a copy.
package acl

import (
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/google/uuid"
	"github.com/tidwall/gjson"
)

// Object is a Policy, Role, Token, AuthMethod or BindingRule.
// Switch over its Kind and not over its type, because the linter checks that such a switch has all five.
type Object interface {
	Kind() Kind
	Base() *Meta
	// Label is what people call the object.
	Label() string
	// IsLocal reports whether the object lives in one datacenter, and is not replicated.
	IsLocal() bool
	// StoredDescription is the description as Consul has it, with all that Keyward keeps in it.
	StoredDescription() string

	// uses returns the objects that this one links to, with nil for those that the estate lacks.
	uses(e *Estate) []Object
	// valueFeatures lists what a server needs for particular values. The field table says what it needs for a field.
	valueFeatures() []Feature
	// finishDecoding fills in what does not come from a single field of Consul's JSON.
	finishDecoding(j gjson.Result)
}

// Meta is what every kind has.
type Meta struct {
	// ID is the server's key, which is a UUID, an accessor, or the name of an auth method.
	ID   string
	Name string
	// Description is the user's part of the description, without the marker.
	Description string
	Marker      Marker
	// MarkerIsDisplaced is true if the stored description has text after the marker. An update puts that right.
	MarkerIsDisplaced bool
	// IsListEntry is true if only the object's list entry has been read.
	IsListEntry bool
	// OtherDatacenter is set on a local object of another datacenter than the task's, and names that one.
	// Such an object counts as a user of global ones, but no task can refer to it.
	OtherDatacenter string
	// Raw is the server's JSON, from which an update keeps the fields that we do not know.
	// It is empty for an object that has yet to be created.
	Raw string
}

// Base gives access to the common part of any Object.
func (m *Meta) Base() *Meta { return m }

// Label is the object's name.
func (m *Meta) Label() string { return m.Name }

// IsStored reports whether the server has the object, perhaps in an earlier state.
func (m *Meta) IsStored() bool { return m.Raw != "" }

// StoredDescription is the description followed by the marker.
func (m *Meta) StoredDescription() string { return m.Marker.Join(m.Description) }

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

// Anonymous is the secret of the anonymous token, and also our name for that token.
const Anonymous = "anonymous"

// AnonymousDescription is the description that Consul gives the anonymous token.
const AnonymousDescription = "Anonymous Token"

// LockName is the name of the policy that exists while some run is writing.
const LockName = "keyward-claim"

// IsReserved reports whether an ID is one that Consul keeps for built-in objects.
func IsReserved(id string) bool { return strings.HasPrefix(id, reservedIDs) }

// BuiltIn reports whether an object is one that Consul made and will not delete.
func BuiltIn(o Object) bool { return IsReserved(o.Base().ID) }

// PlannedID returns a temporary ID for an object that has yet to be created.
func PlannedID(unique string) string { return plannedIDs + unique }

// IsPlanned reports whether an ID is missing or temporary.
func IsPlanned(id string) bool { return id == "" || strings.HasPrefix(id, plannedIDs) }

// IsUUID reports whether a text has the one form of UUID that Consul accepts.
func IsUUID(text string) bool { return len(text) == 36 && uuid.Validate(text) == nil }

// Title names an object in a sentence, such as `policy "web"`.
func Title(o Object) string {
	if token, ok := o.(*Token); ok && token.Issuer != "" {
		return fmt.Sprintf("issuer %q", token.Issuer)
	}
	title := fmt.Sprintf("%s %q", o.Kind(), o.Label())
	if token, ok := o.(*Token); ok && token.Generation() > 1 {
		title += fmt.Sprintf(" (generation %d)", token.Generation())
	}
	if datacenter := o.Base().OtherDatacenter; datacenter != "" {
		title += " in " + datacenter
	}
	return title
}

// New returns an object of a kind that has no field set.
func New(kind Kind) Object { return kinds[kind].newObject() }

// Copy returns an object that shares its lists with o, and whose fields may be replaced.
func Copy(o Object) Object {
	copied := kinds[o.Kind()].newObject()
	reflect.ValueOf(copied).Elem().Set(reflect.ValueOf(o).Elem())
	return copied
}

// Sorted returns the strings in order and without repeats. It returns nil for none.
func Sorted(list []string) []string {
	return slices.Compact(slices.Sorted(slices.Values(list)))
}
