package order

import (
	"cmp"
	"math/rand/v2"
	"slices"
)

// standard is what an order must meet. Every order must also let the caller write until the last step.
type standard struct {
	// noLoss means that each token keeps the access that it has at both ends.
	noLoss bool
	// noGain is true for the subjects that must not gain any.
	noGain func(*subject) bool
	// keepGuards means that no assertion is broken.
	keepGuards bool
}

// backtrackBudget bounds the work of a search from its first dead end on, to about a second.
// That is enough to try every order of a dozen steps.
const backtrackBudget = 1_000_000

// search is a depth-first search over the sets of steps that have been taken.
type search struct {
	*group
	standard
	members  map[*subject]bool
	taken    map[*step]bool
	sequence []*step

	// Each step has a random key, and the XOR of the keys of the taken steps stands for the set of them.
	keys       map[*step]uint64
	currentKey uint64
	deadEnds   map[uint64]bool
	work       int
}

// search returns an order that meets a standard, or nil if it finds none.
func (g *group) search(required standard) []*step {
	s := &search{
		group:    g,
		standard: required,
		members:  map[*subject]bool{},
		taken:    map[*step]bool{},
		keys:     map[*step]uint64{},
		deadEnds: map[uint64]bool{},
	}
	for _, subject := range g.subjects {
		s.members[subject] = true
	}
	random := rand.NewPCG(1, 1) // check mode and the real run must find the same order
	for _, step := range g.steps {
		s.keys[step] = random.Uint64()
	}
	if !s.complete() {
		return nil
	}
	return s.sequence
}

// complete tries to take all the remaining steps. It takes the first one that harms nobody,
// and turns to the others, the least harmful first, only if that leads nowhere.
func (s *search) complete() bool {
	if len(s.sequence) == len(s.steps) {
		return true
	}
	if s.deadEnds[s.currentKey] {
		return false
	}
	var harmful []candidate
	for _, next := range s.steps {
		if s.work > backtrackBudget {
			return false
		}
		if !s.isReady(next) {
			continue
		}
		switch c, allowed := s.weigh(next); {
		case !allowed:
		case c.gains > 0 || c.losses > 0:
			harmful = append(harmful, c)
		case s.try(next):
			return true
		}
	}
	slices.SortStableFunc(harmful, func(a, b candidate) int { return cmp.Or(a.gains-b.gains, a.losses-b.losses) })
	for _, c := range harmful {
		if s.try(c.step) {
			return true
		}
	}
	s.deadEnds[s.currentKey] = true
	return false
}

// isReady reports whether a step is still to be taken, and has all that it needs from within the group.
func (s *search) isReady(next *step) bool {
	s.spend(1)
	isPending := func(needed *step) bool {
		_, isMember := s.keys[needed]
		return isMember && !s.taken[needed]
	}
	return !s.taken[next] && !slices.ContainsFunc(next.needs, isPending)
}

func (s *search) try(next *step) bool {
	s.taken[next] = true
	s.currentKey ^= s.keys[next]
	s.sequence = append(s.sequence, next)
	if s.complete() {
		return true
	}
	s.taken[next] = false
	s.currentKey ^= s.keys[next]
	s.sequence = s.sequence[:len(s.sequence)-1]
	return false
}

// candidate is a possible next step, with the numbers of tokens that it would briefly give or cost access.
type candidate struct {
	step          *step
	gains, losses int
}

func (s *search) weigh(next *step) (c candidate, allowed bool) {
	c.step = next
	isLast := len(s.sequence) == len(s.steps)-1
	isTaken := func(step *step) bool { return step == next || s.taken[step] }
	for _, subject := range next.subjects {
		if !s.members[subject] {
			continue
		}
		v := subject.judge(subject.stateOf(isTaken))
		s.spend(1)
		if v.wasComputed {
			s.spend(v.Work)
		}
		gains := len(v.Gains) > 0
		if v.locksOut && !isLast || gains && s.noGain(subject) || v.Loses && s.noLoss || len(v.broken) > 0 && s.keepGuards {
			return c, false
		}
		if gains {
			c.gains += len(subject.tokens)
		}
		if v.Loses {
			c.losses += len(subject.tokens)
		}
	}
	return c, true
}

// spend counts no work until the first dead end, so that a large plan that needs no backtracking always succeeds.
func (s *search) spend(work int) {
	if len(s.deadEnds) > 0 {
		s.work += work
	}
}
