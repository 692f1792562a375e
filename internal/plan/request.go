// Package plan turns a request and a snapshot of a cluster into ordered changes, and holds every
// guard that can refuse them. It is pure. It reads and writes nothing, and it leaves its input as it
// is. Where it needs to know more, it says what is missing, and package engine fetches that.
package plan

import (
	"keyward/internal/access/expect"
	"keyward/internal/acl"
	"keyward/internal/diag"
	"keyward/internal/option"
	"keyward/internal/secretfile"
)

// Request is what a task wants.
type Request struct {
	Specs []Spec
	// Sync is nil for a task about single objects.
	Sync   *Sync
	Expect []expect.Expectation
	Limits []Limit
	// Files are those of the estate, which its limits refer to.
	Files []*diag.File
	// Authoritative has each place that asks for omitted options to mean their defaults.
	Authoritative []diag.Path
	// Strict makes an indirect way of access fail an expectation.
	Strict bool
	// Check is true if the plan is not going to be applied.
	Check        bool
	AllowLockout bool
	// ForReview is true for a plan that somebody else will apply, with another token and on another host.
	// The state of the secret files is then assumed.
	ForReview bool
	// OutsideLinks lets an offline plan link to objects that it cannot see.
	OutsideLinks bool
	// Preliminary is true if the plan will be made again before it is applied.
	// Its access changes and its order, which can take long to work out, are then left out.
	Preliminary bool
}

func (r Request) isAuthoritative() bool { return len(r.Authoritative) > 0 }

// isComparison is true for a plan against the cluster that an older estate would make.
func (r Request) isComparison() bool { return r.Sync != nil && r.Sync.PruneAll }

// SecretFiles returns the files that the request's secrets go to.
func (r Request) SecretFiles() (targets []secretfile.Target) {
	for _, spec := range r.Specs {
		if target := spec.Base().SecretFile; target.IsSet() {
			targets = append(targets, target)
		}
	}
	return targets
}

// Sync holds the terms of a request that declares a whole estate.
type Sync struct {
	Owner        string
	Prune, Adopt bool
	// AdoptFrom has the other owners whose objects the sync may take over.
	AdoptFrom []string
	// PruneAll prunes whoever the owner is. It is for a cluster that is known to hold one estate and nothing else.
	PruneAll bool
	// MaxDeletes is nil for DefaultMaxDeletes.
	MaxDeletes *int
	// Unmanaged is about objects that are not listed and have no owner.
	Unmanaged Reaction
	// UnmanagedExcept, unless it is nil, selects those of them that other tasks keep.
	UnmanagedExcept Filter
	// Gains is about access that an existing token or a login gains.
	Gains Reaction
	// Checksum, if it is set, must be that of the plan.
	Checksum string
	// ReturnSecrets asks for the secret of every listed token.
	ReturnSecrets bool
}

// Filter selects objects.
type Filter interface {
	// Selects returns isKnown false if it can tell only once the object has been read in full.
	Selects(o acl.Object) (selected, isKnown bool, err error)
}

// DefaultMaxDeletes is how many objects a sync may remove unless it says otherwise.
const DefaultMaxDeletes = 10

// Reaction says what a sync does about something that it finds. By default it does nothing.
type Reaction string

// The reactions that report what was found.
const (
	Warn Reaction = "warn"
	Fail Reaction = "fail"
)

// Reports is true for Warn and Fail.
func (r Reaction) Reports() bool { return r == Warn || r == Fail }

// Spec is what a task says about one object.
type Spec interface {
	Base() Header
	kind() acl.Kind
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

// Header is what every Spec has.
type Header struct {
	option.Source
	// Given lists the fields that the task gives. The others keep their live values.
	Given  acl.FieldSet
	Absent bool
	// RenamedFrom is an earlier name of a policy, role or token.
	RenamedFrom string
	// RulesFile is set for a policy whose rules come from another file.
	RulesFile *diag.File
	// SecretFile is the file for a token's secret, if there is one.
	SecretFile secretfile.Target
	// BuiltInUse is set for an object of a built-in recipe.
	BuiltInUse *BuiltInUse
}

// BuiltInUse is one use of a built-in recipe. The specs of its objects share the pointer.
type BuiltInUse struct{ Recipe string }

// Base gives access to the common part of any Spec.
func (h Header) Base() Header { return h }

func (h Header) at(steps ...any) diag.Path { return h.At.To(steps...) }
