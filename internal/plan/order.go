package plan

import (
	"cmp"

	"keyward/internal/acl"
)

// Stage is a group of changes that never refer to each other, so they may be written at the same time.
type Stage []acl.Change

// Order is the sequence in which a plan is written.
type Order struct {
	// Writes come first. New secret files follow them, so a new secret is in place before an old one is retired.
	Writes []Stage
	// Removals come next, followed by the removal of secret files.
	Removals []Stage
	// AfterUnlock has the changes that lock the caller out, after which it could not release the lock.
	AfterUnlock []Stage
}

func compareChanges(a, b acl.Change) int {
	return cmp.Or(cmp.Compare(rank(a), rank(b)), acl.Compare(a.Object(), b.Object()))
}

// rank puts creates and updates in the order of the kinds, and then removals in reverse order.
func rank(change acl.Change) int {
	if change.After == nil {
		return 2*len(acl.Kinds) - int(change.Before.Kind())
	}
	return int(change.After.Kind())
}

// orderOf groups sorted changes, so that the caller keeps acl:write for as long as it needs it.
func orderOf(changes []acl.Change, caller callerImpact) Order {
	var writes, deferredWrites, removals, afterUnlock []acl.Change
	for _, change := range changes {
		switch {
		case caller.deferred[change] && caller.lockedOut:
			afterUnlock = append(afterUnlock, change)
		case change.After == nil:
			removals = append(removals, change)
		case caller.deferred[change]:
			deferredWrites = append(deferredWrites, change)
		default:
			writes = append(writes, change)
		}
	}
	return Order{
		Writes:      stagesOf(append(writes, deferredWrites...), caller),
		Removals:    stagesOf(removals, caller),
		AfterUnlock: stagesOf(afterUnlock, caller),
	}
}

// stagesOf groups neighbours of the same rank. A change that the caller's access depends on gets a stage of its own.
func stagesOf(changes []acl.Change, caller callerImpact) []Stage {
	mayOverlap := func(a, b acl.Change) bool {
		return rank(a) == rank(b) && !caller.dependsOn[a] && !caller.dependsOn[b]
	}
	var stages []Stage
	for i, change := range changes {
		if i == 0 || !mayOverlap(changes[i-1], change) {
			stages = append(stages, nil)
		}
		last := len(stages) - 1
		stages[last] = append(stages[last], change)
	}
	return stages
}
