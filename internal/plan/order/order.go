// Package order decides in which order the changes of a plan are written. It is pure.
//
// Consul has no ACL transactions, so every state between two writes is one that clients see, and
// one that stays if the run is cut short. An order is safe if in none of those states a token has
// an access that it has neither before nor after. Only a name for which a token's access depends
// on two or more of the changes has such states at all, so most writes need no search.
package order

import (
	"slices"

	"keyward/internal/access"
	"keyward/internal/access/diff"
	"keyward/internal/access/expect"
	"keyward/internal/acl"
)

// Input is a plan that has yet to be ordered.
type Input struct {
	Existing, Desired *acl.Estate
	// Changes must be sorted by Compare.
	Changes []acl.Change
	Cluster acl.ClusterConfig
	// Expect has the assertions. No order may break a "cannot" or an "only" that a token meets at both ends.
	Expect []expect.Expectation
	// LocksOut reports whether the caller could no longer write with an access. It is nil if that does not matter.
	LocksOut func(*access.Access) bool
}

// Stage is a group of changes that may be written at the same time, because every interleaving of them is as safe.
type Stage []acl.Change

// Order is the sequence in which a plan is written.
type Order struct {
	Stages []Stage
	// AfterUnlock has the one change that locks the caller out, if there is one. It is
	// written after the lock is released, which the caller could not do afterwards.
	AfterUnlock Stage

	// Transient has the access that tokens have only between two writes, because no safe order was found.
	Transient []diff.Change
	// Broken has the assertions that every order that was found would break. The order must then not be used.
	Broken []expect.Expectation
	// StrandsCaller is true if in every order that was found, the caller is locked out before the last write.
	StrandsCaller bool
}

// Of returns the safest order that its search finds. What the touched tokens
// and the RoleHolders depend on must have been read.
func Of(in Input) Order {
	g := newGraph(in.withRestrictedRoles())
	var staying, going []*subproblem
	for _, sub := range g.findSubproblems() {
		if sub.removal == nil {
			staying = append(staying, sub)
		} else {
			going = append(going, sub)
		}
	}
	groups := g.independentGroups(staying)
	orderAll(groups)

	// No token can tell when a neutral step is taken, and none of them depends on a step that is not neutral.
	sequence := g.stepsWhere(func(s *step) bool { return s.neutral })
	sequence = append(sequence, g.stepsWhere(func(s *step) bool { return s.isDetached && s.removesTokens() })...)
	var result Order
	var last *step
	for _, group := range groups {
		sequence = append(sequence, group.ordered...)
		locksOut, strands := group.lockout()
		if locksOut {
			last = group.ordered[len(group.ordered)-1]
		}
		result.StrandsCaller = result.StrandsCaller || strands
	}
	sequence = append(sequence, g.stepsWhere(func(s *step) bool { return s.isDetached && s.makesToken() })...)

	position := positions(sequence)
	removeInTime(going, position)
	result.Transient, result.Broken = consequences(staying, position)
	if last != nil {
		result.AfterUnlock = Stage{last.Change}
		sequence = slices.DeleteFunc(sequence, func(s *step) bool { return s == last })
	}
	result.Stages = stagesOf(sequence)
	return result
}

func (g *graph) stepsWhere(isWanted func(*step) bool) []*step {
	return slices.DeleteFunc(slices.Clone(g.steps), func(s *step) bool { return !isWanted(s) })
}

// removeInTime lets the first step that would give a token more wait for the removal of that token.
func removeInTime(going []*subproblem, position map[*step]int) {
	for _, sub := range going {
		for s, state := range sub.along(position) {
			if v, _ := sub.evaluate(state); len(v.Gains)+len(v.unreadable)+len(v.broken) > 0 {
				s.needs = append(s.needs, sub.removal)
				break
			}
		}
	}
}

// RoleHolders returns made-up tokens that hold each changed role, one for each of the two estates.
// Between two writes, a token can hold a version of a role that no token holds at either end.
func RoleHolders(changes []acl.Change) (before, after *acl.Token) {
	before, after = &acl.Token{}, &acl.Token{}
	for _, change := range changes {
		if len(changes) > 1 && change.Operation() == acl.Update && change.After.Kind() == acl.RoleKind && !isNeutral(change) {
			before.Roles = append(before.Roles, acl.LinkTo(change.Before))
			after.Roles = append(after.Roles, acl.LinkTo(change.After))
		}
	}
	return before, after
}

// consequences replays a sequence for each subproblem.
func consequences(subproblems []*subproblem, position map[*step]int) ([]diff.Change, []expect.Expectation) {
	var transient diff.Collector
	var broken []expect.Expectation
	for _, sub := range subproblems {
		for _, state := range sub.along(position) {
			verdict, _ := sub.evaluate(state)
			for _, delta := range slices.Concat(verdict.Gains, verdict.unreadable) {
				transient.Add(delta, sub.tokens...)
			}
			for _, expectation := range verdict.broken {
				isSame := func(other expect.Expectation) bool { return slices.Equal(other.At, expectation.At) }
				if !slices.ContainsFunc(broken, isSame) {
					broken = append(broken, expectation)
				}
			}
		}
	}
	return transient.Changes(), broken
}

func positions(sequence []*step) map[*step]int {
	position := make(map[*step]int, len(sequence))
	for i, s := range sequence {
		position[s] = i
	}
	return position
}
