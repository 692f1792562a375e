// Package plan is the one engine. Build turns a live estate and a request into ordered
// changes, without side effects; Converge loads, builds, guards and applies.
package plan

import (
	"fmt"
	"slices"

	"keyward/internal/access"
	"keyward/internal/acl"
	"keyward/internal/secretfile"
)

// Request is what a task wants.
type Request struct {
	Specs []Spec
	// Sync is nil for a task about single objects.
	Sync         *Sync
	Expect       []access.Expectation
	Check        bool
	AllowLockout bool
	// OutsideLinks lets an offline plan link to what it cannot see.
	OutsideLinks bool
}

// Sync holds the terms on which a request speaks for a whole estate.
type Sync struct {
	Owner        string
	Prune, Adopt bool
	// MaxDeletes is nil for DefaultMaxDeletes.
	MaxDeletes *int
	// Unmanaged is ignore, warn or fail.
	Unmanaged string
	// Checksum, when set, must be that of the plan.
	Checksum string
	// Secrets asks for the secret of every listed token.
	Secrets bool
}

// DefaultMaxDeletes is how many objects a sync may remove unless it says otherwise.
const DefaultMaxDeletes = 10

// Spec is what a task says about one object. In every Spec, a nil field was not
// mentioned and keeps its live value, and an empty list clears it.
type Spec interface {
	// kinds lists what must be loaded; the last is the spec's own.
	kinds() []acl.Kind
	plan(b *builder) Subject
}

// Header is what every Spec has.
type Header struct {
	// At is where the spec stands in the task.
	At          []any
	Name        string
	Description *string
	Absent      bool
}

// Subject is what becomes of a Spec's object.
type Subject struct {
	// Before and After are nil where the object does not exist.
	Before, After acl.Object
	// Operation is "" if nothing changes.
	Operation acl.Operation
}

// Problem is a refusal, or a warning, with its place in the task.
type Problem struct {
	At []any
	// Line and Column are set when the problem lies within the text at At.
	Line, Column int
	Message      string
	Warning      bool
}

// Delivery puts a token's secret into its file, or with no Token removes the file.
type Delivery struct {
	File  *secretfile.File
	Token *acl.Token
}

func (d Delivery) String() string {
	if d.Token == nil {
		return fmt.Sprintf("the secret file %s is removed", d.File.Path)
	}
	return fmt.Sprintf("the secret of %s goes to %s", acl.Title(d.Token), d.File.Path)
}

// Plan is the way from a live estate to the requested one.
type Plan struct {
	Live, After *acl.Estate
	// Changes are in the order of writing: creates and updates by kind, then removals in reverse.
	Changes    []acl.Change
	Deliveries []Delivery
	// Subjects has an element for each of the request's Specs.
	Subjects  []Subject
	Unmanaged []acl.Object
	Problems  []Problem
	// Access and Checksum are set by Converge.
	Access   []access.Change
	Checksum string

	// needs and writes are what the server is checked for.
	needs  []need
	writes []write
	// givenConfigs holds each planned auth method's config with its keys as the task spelt them.
	givenConfigs map[acl.Object]acl.Config
	// unread and unasked are what must be fetched before the plan can be trusted:
	// objects to read whole, and secrets to find the tokens of.
	unread  []acl.Object
	unasked []string
	// careful and late hold the changes that the caller's own access rests on.
	careful, late map[acl.Change]bool
	locksOut      bool
	// drawn is the random accessor of a new consul_acl token.
	drawn string
}

// Refused reports whether any problem is more than a warning.
func (p *Plan) Refused() bool {
	return slices.ContainsFunc(p.Problems, func(problem Problem) bool { return !problem.Warning })
}

func (p *Plan) refuse(at []any, format string, args ...any) {
	p.Problems = append(p.Problems, Problem{At: at, Message: fmt.Sprintf(format, args...)})
}

func (p *Plan) warn(at []any, format string, args ...any) {
	p.Problems = append(p.Problems, Problem{At: at, Message: fmt.Sprintf(format, args...), Warning: true})
}

func (h Header) at(option ...any) []any { return append(slices.Clip(h.At), option...) }

func set[T any](field *T, value *T) {
	if value != nil {
		*field = *value
	}
}
