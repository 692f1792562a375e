package mesh

import (
	"cmp"
	"errors"
	"maps"
	"slices"
	"strings"

	"keyward/internal/diag"
)

// ErrConflict is in the error of a write that somebody else's has made wrong.
var ErrConflict = errors.New("somebody has changed the intentions of that destination since the plan was made")

// Write changes one entry in one step.
type Write struct {
	Destination string
	Changes     []Change
	// before has that entry and the one for Any, as they are when it is written.
	before *Mesh
}

// Stages orders the writes, so that between any two, each connection is as it was or as it will be.
//
// Only the entry for Any bears on others. While that changes, every other entry has both its old and its new sources.
// A source that its destination names before or after is therefore decided there, by its old or its new intention.
// One that it never names falls to the entry for Any, which is either the old or the new one.
func Stages(existing *Mesh, changes []Change) (stages [][]Write) {
	isForAny := func(change Change) bool { return change.Intention().Destination == Any }
	changesAny := slices.ContainsFunc(changes, isForAny)
	var first, wildcard, last []Change
	for _, change := range changes {
		switch {
		case isForAny(change):
			wildcard = append(wildcard, change)
		case change.After == nil && changesAny:
			last = append(last, change)
		default:
			first = append(first, change)
		}
	}
	state := existing.Clone()
	for _, stage := range [][]Change{first, wildcard, last} {
		if len(stage) > 0 {
			stages = append(stages, writesOf(state.Clone(), stage))
		}
		for _, change := range stage {
			state.Apply(change)
		}
	}
	return stages
}

func writesOf(before *Mesh, changes []Change) (writes []Write) {
	byDestination := map[string][]Change{}
	for _, change := range changes {
		destination := change.Intention().Destination
		byDestination[destination] = append(byDestination[destination], change)
	}
	for _, destination := range slices.Sorted(maps.Keys(byDestination)) {
		writes = append(writes, Write{destination, byDestination[destination], before.with(destination, nil)})
	}
	return writes
}

// with returns a mesh that has only the entries for a destination and for Any. fresh, unless it is nil, is the former.
func (m *Mesh) with(destination string, fresh *Entry) *Mesh {
	small := *m
	small.entries = map[string]*Entry{}
	if e := m.Entry(Any); e != nil {
		small.entries[Any] = e
	}
	small.entries[strings.ToLower(destination)] = cmp.Or(fresh, m.Entry(destination), NoEntry(destination))
	return &small
}

// NoEntry stands for an entry that the server does not have.
func NoEntry(destination string) *Entry {
	return &Entry{Destination: destination, sources: map[Source]*Intention{}}
}

func (w Write) after() *Mesh {
	after := w.before.with(w.Destination, w.before.Entry(w.Destination).clone())
	for _, change := range w.Changes {
		after.Apply(change)
	}
	return after
}

// Entry is what is to be stored, with the index that the stored one must have. If it is empty, that one is deleted.
func (w Write) Entry() *Entry { return w.after().Entry(w.Destination) }

func (w Write) String() string { return diag.Abridge(w.Changes, Change.String) }

// Rebase returns the same changes for the entry as it is now, less those that it has already.
// It fails with ErrConflict if they would overwrite another's change, or open a connection that they were not to.
func (w Write) Rebase(fresh *Entry) (Write, error) {
	if fresh.Destination != w.Destination || fresh.IsLegacy && !w.before.Entry(w.Destination).IsLegacy {
		return w, ErrConflict
	}
	rebased := Write{Destination: w.Destination, before: w.before.with(w.Destination, fresh)}
	for _, change := range w.Changes {
		switch current := rebased.before.Get(change.Intention().Pair); {
		case sameAsStored(current, change.After):
		case sameAsStored(current, change.Before):
			rebased.Changes = append(rebased.Changes, Change{current, change.After.inPlaceOf(current)})
		default:
			return w, ErrConflict
		}
	}
	if rebased.opensMoreThan(w) {
		return w, ErrConflict
	}
	return rebased, nil
}

// inPlaceOf returns the intention with the unknown fields of a stored one. Either may be nil.
func (i *Intention) inPlaceOf(stored *Intention) *Intention {
	if i == nil || stored == nil {
		return i
	}
	copied := *i
	copied.raw, copied.position = stored.raw, stored.position
	return &copied
}

func (w Write) opensMoreThan(planned Write) bool {
	after, plannedAfter := w.after(), planned.after()
	for _, change := range w.Changes {
		for pair := range (Meshes{w.before, planned.before, after}).PairsUnder(change.Intention().Pair) {
			isAsPlanned := MayGain(planned.before, plannedAfter, pair) && !MayGain(plannedAfter, after, pair)
			if MayGain(w.before, after, pair) && !isAsPlanned {
				return true
			}
		}
	}
	return false
}
