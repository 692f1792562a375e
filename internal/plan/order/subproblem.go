package order

import (
	"iter"
	"slices"

	"keyward/internal/access"
	"keyward/internal/access/diff"
	"keyward/internal/access/expect"
	"keyward/internal/acl"
)

// subproblem is a holder together with one set of the steps that it depends on. It is judged
// with its other steps not taken, since those have no bearing on the names that these change.
type subproblem struct {
	*holder
	// steps are in the usual order.
	steps []*step
	// decidesCaller is true if they are the ones that decide whether the caller may write.
	decidesCaller bool
	// end is the state in which all its steps have been taken. It is nil until it is needed.
	end      *access.TokenState
	verdicts map[state]*verdict
}

// state has a byte for each of a subproblem's steps, which says whether that step has been taken.
type state string

const (
	notTaken = '0'
	taken    = '1'
)

// verdict is what a state means for a subproblem.
type verdict struct {
	diff.IntermediateState
	// unreadable says that the state may give more than IntermediateState knows.
	unreadable []diff.Delta
	broken     []expect.Expectation
	locksOut   bool
}

// stateOf returns the state in which exactly those of the subproblem's steps have been taken for which isTaken is true.
func (s *subproblem) stateOf(isTaken func(*step) bool) state {
	bytes := make([]byte, len(s.steps))
	for i, step := range s.steps {
		bytes[i] = notTaken
		if isTaken(step) {
			bytes[i] = taken
		}
	}
	return state(bytes)
}

func (s *subproblem) finalState() state { return s.stateOf(func(*step) bool { return true }) }

// along yields each of the subproblem's steps with the state after it, if they go in the order of their positions.
func (s *subproblem) along(position map[*step]int) iter.Seq2[*step, state] {
	return func(yield func(*step, state) bool) {
		byPosition := func(a, b *step) int { return position[a] - position[b] }
		for _, latest := range slices.SortedFunc(slices.Values(s.steps), byPosition) {
			if !yield(latest, s.stateOf(func(step *step) bool { return position[step] <= position[latest] })) {
				return
			}
		}
	}
}

// costOfAState is what judging a state counts for in the budget, besides the rules that are merged for it.
const costOfAState = 50

// evaluate returns the verdict on a state, and the work that it took unless it was known.
func (s *subproblem) evaluate(at state) (v *verdict, work int) {
	if known := s.verdicts[at]; known != nil {
		return known, 0
	}
	v = &verdict{}
	if s.verdicts == nil {
		s.verdicts = map[state]*verdict{}
	}
	s.verdicts[at] = v
	middle := s.tokenState(at)
	v.locksOut = s.decidesCaller && s.LocksOut(middle.Access())
	if at == s.finalState() && s.removal == nil {
		return v, costOfAState
	}

	if s.removal != nil {
		s.end = s.ends.After
	} else if s.end == nil {
		s.end = s.tokenState(s.finalState())
	}
	own := diff.Transition{Before: s.ends.Before, After: s.end}
	v.IntermediateState, work = s.intermediates.Compare(own, middle)
	v.unreadable = own.Unreadable(middle)
	for _, prohibition := range s.prohibitions.atRisk(s.tokens[0], middle, v.Gains) {
		if prohibition.IsBrokenBy(middle, s.ends) {
			v.broken = append(v.broken, prohibition)
		}
	}
	return v, costOfAState + work
}

func (s *subproblem) tokenState(at state) *access.TokenState {
	v := view{s, at}
	token, _ := v.Get(acl.TokenKind, s.tokens[0].ID).(*acl.Token)
	if v.hasTaken(s.removalOfMethod(s.tokens[0])) {
		token = nil
	}
	return access.At(v, s.Cluster, token)
}

// view is the objects as they are in one state of a subproblem. The neutral steps count as taken.
type view struct {
	*subproblem
	state
}

func (v view) hasTaken(s *step) bool {
	if s == nil || s.neutral {
		return s != nil
	}
	i, isOwn := slices.BinarySearchFunc(v.steps, s.index, func(own *step, index int) int { return own.index - index })
	return isOwn && v.state[i] == taken
}

// Get returns an object, or nil.
func (v view) Get(kind acl.Kind, id string) acl.Object {
	if s := v.stepOf(kind, id); v.hasTaken(s) {
		return s.After
	}
	return v.Existing.Get(kind, id)
}

// WasRemoved reports whether a step that has been taken has removed an object.
func (v view) WasRemoved(kind acl.Kind, id string) bool {
	s := v.stepOf(kind, id)
	return v.hasTaken(s) && s.After == nil
}
