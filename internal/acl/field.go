package acl

import (
	"cmp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"keyward/internal/acl/release"
	"keyward/internal/option"
)

// Field is one entry in a kind's table. The option, comparison, diffs, the export, the plan's
// checksum, Consul's JSON and the release check all follow from it.
type Field struct {
	// Option names the field, and says how a task gives it. Its Value is left out here.
	// A field without a Doc has a name, but it is no option and it is not exported.
	Option option.Option
	// JSON is Consul's name for the field. It is empty for what Keyward keeps in the description.
	JSON string
	// Since is the first release that has the field.
	Since release.Behaviour
	// AlwaysSent keeps an empty value in the JSON. Other empty values are left out,
	// because an older server refuses a field that it does not know.
	AlwaysSent bool
	// CreateOnly marks a field that an update leaves as it is.
	CreateOnly bool
	// Unlisted marks a field that only identifies the object. It is not compared, shown or exported.
	Unlisted bool
	// Cosmetic marks a field that has no bearing on anybody's access.
	Cosmetic bool
	// Sensitive marks a selector, a lifetime or a locality, which must not stay or go unnoticed.
	Sensitive bool
	// Value gives the field's type, and says where an object keeps it.
	Value fieldValue
}

// fieldValue is a valueType joined to a variable in an object.
type fieldValue interface {
	bind(o Object, given func()) option.Value
	decode(o Object, j gjson.Result)
	encode(o Object) any
	isEmpty(o Object) bool
	equal(a, b Object) bool
	describe(o, previous Object) display
	export(o Object) any
	update(o, given Object, mode LinkMode)
	isList() bool
}

// stored joins a type to the variable that a function finds in an object. The two must agree on V.
func stored[O, V any](t valueType[V], variable func(O) *V) fieldValue {
	return storedValue[V]{t, func(o Object) *V { return variable(o.(O)) }}
}

type storedValue[V any] struct {
	t  valueType[V]
	in func(Object) *V
}

func (s storedValue[V]) bind(o Object, given func()) option.Value {
	store := func(value V) {
		*s.in(o) = value
		given()
	}
	return option.Call(store, s.t.option())
}

func (s storedValue[V]) decode(o Object, j gjson.Result) { *s.in(o) = s.t.decode(j) }
func (s storedValue[V]) encode(o Object) any             { return s.t.encode(*s.in(o)) }
func (s storedValue[V]) isEmpty(o Object) bool           { return s.t.isEmpty(*s.in(o)) }
func (s storedValue[V]) equal(a, b Object) bool          { return s.t.equal(*s.in(a), *s.in(b)) }
func (s storedValue[V]) export(o Object) any             { return s.t.export(*s.in(o)) }
func (s storedValue[V]) isList() bool                    { return s.t.option().Type == option.ListName }

func (s storedValue[V]) describe(o, previous Object) display {
	var earlier V
	if previous != nil {
		earlier = *s.in(previous)
	}
	return s.t.describe(*s.in(o), earlier)
}

func (s storedValue[V]) update(o, given Object, mode LinkMode) {
	*s.in(o) = s.t.update(*s.in(o), *s.in(given), mode)
}

func (f *Field) isOption() bool { return f.Option.Doc != "" }

func fieldsOf(o Object) []*Field { return kinds[o.Kind()].fields }

// FieldSet lists the fields that a task gives. That keeps an omitted field apart from an empty one.
type FieldSet []*Field

// Has reports whether the set has a field.
func (s FieldSet) Has(field *Field) bool { return slices.Contains(s, field) }

// Options returns the options of an object's kind. Decoding them fills in the object, and adds to given.
func Options(o Object, given *FieldSet) []option.Option { return optionsOf(o, given, fieldsOf(o)) }

func optionsOf(o Object, given *FieldSet, fields []*Field) (options []option.Option) {
	for _, field := range fields {
		if !field.isOption() {
			continue
		}
		bound := field.Option
		bound.Value = field.Value.bind(o, func() { *given = append(*given, field) })
		options = append(options, bound)
	}
	return options
}

// WithLists adds every list of a kind to a set. In an estate, an omitted list is an empty one.
func (s FieldSet) WithLists(kind Kind) FieldSet {
	all := slices.Clip(s)
	for _, field := range kinds[kind].fields {
		if field.Value.isList() && !s.Has(field) {
			all = append(all, field)
		}
	}
	return all
}

// Initialize sets the given fields of a new object to their values in another.
func Initialize(o, values Object, given FieldSet, mode LinkMode) {
	for _, field := range given {
		field.Value.update(o, values, mode)
	}
}

// Modify is Initialize for the copy of an existing object, whose CreateOnly fields stay as they are.
func Modify(o, values Object, given FieldSet, mode LinkMode) {
	for _, field := range given {
		if !field.CreateOnly {
			field.Value.update(o, values, mode)
		}
	}
}

// Unstated returns the options that an object has a value for, and that a task does not give.
func Unstated(o Object, given FieldSet) (unstated FieldSet) {
	for _, field := range fieldsOf(o) {
		if field.isOption() && !field.Unlisted && !given.Has(field) && !field.Value.isEmpty(o) {
			unstated = append(unstated, field)
		}
	}
	return unstated
}

// Reset gives some fields of an object their defaults. Its CreateOnly fields stay as they are.
func Reset(o Object, fields FieldSet) { Modify(o, kinds[o.Kind()].newObject(), fields, ExactLinks) }

// Same reports whether two objects of one kind mean the same.
func Same(a, b Object) bool {
	for _, field := range fieldsOf(a) {
		if !field.Unlisted && !field.Value.equal(a, b) {
			return false
		}
	}
	return true
}

// CanChangeAccess is false for an update of only cosmetic fields.
func (c Change) CanChangeAccess() bool {
	if c.Operation() != Update {
		return true
	}
	return slices.ContainsFunc(fieldsOf(c.After), func(field *Field) bool {
		return !field.Unlisted && !field.Cosmetic && !field.Value.equal(c.Before, c.After)
	})
}

// Export returns the options that would declare an object, apart from its rules and what identifies it.
func Export(o Object) map[string]any {
	options := map[string]any{}
	for _, field := range fieldsOf(o) {
		if field.isOption() && !field.Unlisted && !field.Value.isEmpty(o) {
			options[field.Option.Name] = field.Value.export(o)
		}
	}
	return options
}

// Compared returns the value of each field that Same compares, as plain data that has no secret. It may be hashed.
// Of a credential, it says only whether that differs from the one in previous. Either object may be nil.
func Compared(o, previous Object) map[string]any {
	if o == nil {
		return nil
	}
	values := map[string]any{}
	for _, field := range fieldsOf(o) {
		if !field.Unlisted && !field.Value.isEmpty(o) {
			values[field.Option.Name] = field.Value.export(o)
		}
	}
	if method, isMethod := o.(*AuthMethod); isMethod {
		earlier, _ := previous.(*AuthMethod)
		values["config"] = method.Config.compared(cmp.Or(earlier, method).Config)
	}
	return values
}

// Describe renders an object for a diff. It shows rules as HCL and links by name, and it shows no
// secret. If previous is not nil, it says which credentials have changed since that state.
func Describe(o, previous Object) string {
	if o == nil {
		return ""
	}
	return Title(o) + "\n" + DescribeFields(o, previous)
}

// DescribeFields is Describe without the line that names the object.
func DescribeFields(o, previous Object) string {
	if o == nil {
		return ""
	}
	var text strings.Builder
	for _, field := range fieldsOf(o) {
		name := field.Option.Name
		inTitle := name == "name" && o.Kind().HasUniqueNames()
		if field.Unlisted || inTitle || field.Value.isEmpty(o) {
			continue
		}
		for _, line := range field.Value.describe(o, previous).under(name) {
			text.WriteString("  " + line + "\n")
		}
	}
	return text.String()
}

// The fields that every kind has.
var (
	DescriptionField = &Field{
		Option:   option.Option{Name: "description", Doc: "A description in free text."},
		Cosmetic: true,
		Value:    stored(text, func(o Object) *string { return &o.Base().Description }),
	}
	ownerField = &Field{
		Option:   option.Option{Name: "owner"},
		Cosmetic: true,
		Value:    stored(text, func(o Object) *string { return &o.Base().Marker.Owner }),
	}
	displacedField = &Field{
		Option:   option.Option{Name: "marker_is_displaced"},
		Cosmetic: true,
		Value:    stored(boolean, func(o Object) *bool { return &o.Base().MarkerIsDisplaced }),
	}
)

func nameOf(o Object) *string { return &o.Base().Name }

// uniqueNameField is the name of a kind that Consul finds by name. An update keeps its stored spelling.
func uniqueNameField(kind string) *Field {
	return &Field{
		Option: option.Option{
			Name: "name", Required: true, IfEmpty: "give a name",
			Doc: "The name of the " + kind + ". Consul ignores its case.",
		},
		JSON:       "Name",
		CreateOnly: true,
		Value:      stored(text, nameOf),
	}
}
