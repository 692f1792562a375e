package plan

import (
	"cmp"
	"fmt"

	"keyward/internal/acl"
	"keyward/internal/mesh"
)

// Run says what kind of run a request is for. It is a OneObject, a Sync, a Simulation or a Comparison.
// Each has only the terms that mean something for it.
type Run interface{ isRun() }

func (OneObject) isRun()  {}
func (Sync) isRun()       {}
func (Simulation) isRun() {}
func (Comparison) isRun() {}

// Mode says what becomes of a plan that is made against a server.
type Mode int

// The modes.
const (
	Apply Mode = iota
	// Check only shows the plan.
	Check
	// Review is Check for a plan that somebody else will apply, with another token and on another host.
	// The state of the secret files is then assumed.
	Review
)

// OneObject is the task of a module for one kind. It leaves all other objects alone.
type OneObject struct {
	Mode         Mode
	AllowLockout bool
	// Adopt lets it write an entry of intentions that the legacy API has made.
	Adopt bool
}

// Simulation makes an estate in an empty cluster, without a server.
type Simulation struct {
	// OutsideLinks lets the estate link to objects that it does not have.
	OutsideLinks bool
}

// Comparison plans an estate against the cluster that an older one has made, without a server.
// That cluster holds nothing else, so all that is not listed is pruned.
type Comparison struct {
	OutsideLinks bool
	Gains        Reaction
	// Owner and MaxDeletes are those of a project, which says what its sync would refuse.
	Owner      string
	MaxDeletes *int
	// Remarks say how the project file has changed.
	Remarks []Remark
	// IsBlind is true if the older estate could not be read, so that the newer one stands in for it.
	IsBlind bool
	// FileHolders has the token whose secret the older estate delivers to each file, by the file's resolved path.
	FileHolders map[string]*acl.Token
}

// Sync brings a server's objects to what a whole estate declares.
type Sync struct {
	Mode         Mode
	AllowLockout bool
	Owner        string
	Prune, Adopt bool
	// PruneIsOff is true if the option is given as false, which a project cannot honour.
	PruneIsOff bool
	// AdoptFrom has the other owners whose objects the sync may take over.
	AdoptFrom []string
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
	// IsAskedFirst is true if somebody is to see the plan before it is written. Shown is then the plan that they saw.
	IsAskedFirst bool
	Shown        *Plan
	// ReturnSecrets asks for the secret of every listed token.
	ReturnSecrets bool
}

// Filter selects objects.
type Filter interface {
	// Selects returns isKnown false if it can tell only once the object has been read in full.
	Selects(o acl.Object) (selected, isKnown bool, err error)
	SelectsIntention(i *mesh.Intention) (bool, error)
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

// IsOneObject is false if the request declares a whole estate.
func (r Request) IsOneObject() bool {
	_, isOneObject := r.Run.(OneObject)
	return isOneObject
}

// IsSync reports whether the run is a Sync.
func (r Request) IsSync() bool {
	_, isSync := r.Run.(Sync)
	return isSync
}

// IsComparison reports whether the run is a Comparison.
func (r Request) IsComparison() bool {
	_, isComparison := r.Run.(Comparison)
	return isComparison
}

// IsOffline is true if there is no server. The snapshot's estate is then complete.
func (r Request) IsOffline() bool {
	_, isSimulation := r.Run.(Simulation)
	return isSimulation || r.IsComparison()
}

// Sync returns the terms of a sync. For any other run it returns those of a sync that sets no option.
func (r Request) Sync() Sync {
	sync, _ := r.Run.(Sync)
	return sync
}

// Mode is Check if there is no server.
func (r Request) Mode() Mode {
	switch run := r.Run.(type) {
	case OneObject:
		return run.Mode
	case Sync:
		return run.Mode
	case Simulation, Comparison:
		return Check
	}
	panic(fmt.Sprintf("a request cannot have the run %T", r.Run))
}

// AllowsLockout reports whether the plan may take acl:write from the token that applies it.
func (r Request) AllowsLockout() bool {
	one, _ := r.Run.(OneObject)
	return one.AllowLockout || r.Sync().AllowLockout
}

// Adopts reports whether the run has the option adopt.
func (r Request) Adopts() bool {
	one, _ := r.Run.(OneObject)
	return one.Adopt || r.Sync().Adopt
}

// AllowsOutsideLinks reports whether a link may lead to an object that the plan cannot see.
func (r Request) AllowsOutsideLinks() bool {
	simulation, _ := r.Run.(Simulation)
	return simulation.OutsideLinks || r.Comparison().OutsideLinks
}

// Gains says what to do about access that an existing token or a login gains.
func (r Request) Gains() Reaction { return cmp.Or(r.Sync().Gains, r.Comparison().Gains) }

// Comparison returns the terms of a comparison. For any other run it returns the zero value.
func (r Request) Comparison() Comparison {
	comparison, _ := r.Run.(Comparison)
	return comparison
}
