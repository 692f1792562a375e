// Package plan turns a request and a snapshot of a cluster into ordered changes, and holds every
// guard that can refuse them. It is pure. It reads and writes nothing, and it leaves its input as it
// is. Where it needs to know more, it says what is missing, and package engine fetches that.
package plan

import (
	"keyward/internal/access"
	"keyward/internal/acl"
	"keyward/internal/diag"
	"keyward/internal/option"
)

// Request is what a task wants.
type Request struct {
	Specs []Spec
	// Sync is nil for a task about single objects.
	Sync   *Sync
	Expect []access.Expectation
	// Check is true if the plan is not going to be applied.
	Check        bool
	AllowLockout bool
	// OutsideLinks lets an offline plan link to objects that it cannot see.
	OutsideLinks bool
	// Preliminary is true if the plan will be made again before it is applied.
	// Its access changes and its order, which can take long to work out, are then left out.
	Preliminary bool
}

// Sync holds the terms of a request that declares a whole estate.
type Sync struct {
	Owner        string
	Prune, Adopt bool
	// MaxDeletes is nil for DefaultMaxDeletes.
	MaxDeletes *int
	Unmanaged  UnmanagedMode
	// Checksum, if it is set, must be that of the plan.
	Checksum string
	// ReturnSecrets asks for the secret of every listed token.
	ReturnSecrets bool
}

// DefaultMaxDeletes is how many objects a sync may remove unless it says otherwise.
const DefaultMaxDeletes = 10

// UnmanagedMode says what to do about objects that are not listed and have no owner. By default they are ignored.
type UnmanagedMode string

// The modes that report such objects.
const (
	WarnOfUnmanaged UnmanagedMode = "warn"
	FailOnUnmanaged UnmanagedMode = "fail"
)

// Spec is what a task says about one object.
type Spec interface {
	Base() Header
	kind() acl.Kind
	// description is the one that the spec gives, if any.
	description() string
	// kindsToLoad lists the kinds that must be loaded to plan the spec, its own included.
	kindsToLoad() []acl.Kind
	validate(v *validator)
	plan(b *builder) Subject
}

// Header is what every Spec has.
type Header struct {
	option.Source
	// Given lists the fields that the task gives. The others keep their live values.
	Given  acl.FieldSet
	Absent bool
	// SecretFile is the path of the file for a token's secret, if there is one.
	SecretFile string
}

// Base gives access to the common part of any Spec.
func (h Header) Base() Header { return h }

func (h Header) at(steps ...any) diag.Path { return h.At.To(steps...) }
