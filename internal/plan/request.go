package plan

import (
	"keyward/internal/access/expect"
	"keyward/internal/acl"
	"keyward/internal/diag"
	"keyward/internal/mesh"
	"keyward/internal/option"
	"keyward/internal/secretfile"
)

// Request is what a task wants.
type Request struct {
	Run     Run
	Specs   []Spec
	Issuers []IssuerSpec
	Expect  []expect.Expectation
	Limits  []Limit
	// HasIntentions is true if that list is given, even if it is empty.
	HasIntentions     bool
	Intentions        []IntentionSpec
	ExpectConnections []mesh.Assertion
	// Unlimited is nil if that option is omitted.
	Unlimited []Unlimited
	// Files are those of the estate, which its limits refer to. Declaring leaves out those that have no effect.
	Files, Declaring []*diag.File
	// Authoritative has each place that asks for omitted options to mean their defaults.
	Authoritative []diag.Path
	// Strict makes an indirect way of access fail an expectation.
	Strict bool
	// Project is nil unless the request comes from a project file.
	Project *Project
	// Since is nil unless a sync has that option.
	Since *Since
}

// Project is the file that has all the terms of a request.
type Project struct{ At diag.Path }

// PlaceOf returns the place of an option that a project file can have.
func (r Request) PlaceOf(option diag.Option) diag.Path {
	if r.Project == nil {
		return diag.Path{option}
	}
	return r.Project.At.To(string(option))
}

// Set tells the reader to give such an option a value.
func (r Request) Set(option diag.Option, value any) diag.Text {
	if r.Project == nil {
		return diag.Set(option.Is(value))
	}
	return diag.Textf("set %s in the project file", option.Is(value).For(diag.Task))
}

// IsAboutMesh reports whether the request declares an intention, or asserts anything about connections.
func (r Request) IsAboutMesh() bool { return len(r.Intentions)+len(r.ExpectConnections) > 0 }

// ReadsMesh is false for an estate that says nothing of intentions, whose caller then needs no access to them.
func (r Request) ReadsMesh() bool { return r.IsAboutMesh() || r.HasIntentions || r.Project != nil }

// IsAuthoritative reports whether an omitted option means its default.
func (r Request) IsAuthoritative() bool { return len(r.Authoritative) > 0 }

// SecretFiles returns the files that the request's secrets go to.
func (r Request) SecretFiles() (targets []secretfile.Destination) {
	for _, spec := range r.Specs {
		if target := spec.Base().SecretFile; target.IsSet() {
			targets = append(targets, target)
		}
	}
	return targets
}

// Spec is what a task says about one object.
type Spec interface {
	Base() Header
	Kind() acl.Kind
	// name is the one that the spec gives, if any.
	name() string
	// description is the one that the spec gives, if any.
	description() string
	// declared returns the objects with the fields that the spec gives.
	declared() []acl.Object
	// kindsToLoad lists the kinds that must be loaded to plan the spec, its own included.
	kindsToLoad() []acl.Kind
	validate(v *validator)
	plan(b *builder) Effect
}

// NameOf returns the name that a spec gives, if any.
func NameOf(spec Spec) string { return spec.name() }

// Header is what every Spec has.
type Header struct {
	option.Origin
	// Given lists the fields that the task gives. The others keep their existing values.
	Given  acl.FieldSet
	Absent bool
	// RenamedFrom is an earlier name of a policy, role or token.
	RenamedFrom string
	// RulesFile is set for a policy whose rules come from another file.
	RulesFile *diag.File
	// SecretFile is the file for a token's secret, if there is one.
	SecretFile secretfile.Destination
	// BuiltInUse is set for an object of a built-in recipe.
	BuiltInUse *BuiltInUse
}

// BuiltInUse is one use of a built-in recipe. The specs of its objects share the pointer.
type BuiltInUse struct{ Recipe string }

// Base gives access to the common part of any Spec.
func (h Header) Base() Header { return h }

func (h Header) at(steps ...any) diag.Path { return h.At.To(steps...) }
