package order

import (
	"cmp"
	"slices"
)

// standard is what an order must meet. Every order must also let the caller write until the last step.
type standard struct {
	// noLoss means that each token keeps the access that it has at both ends.
	noLoss bool
	// noGain is true for the subproblems that must not gain any.
	noGain func(*subproblem) bool
	// keepProhibitions means that no assertion is broken.
	keepProhibitions bool
}

// search builds a sequence of a group's steps that meets a standard.
type search struct {
	*group
	standard
	// subproblemsOf has an element for each of the group's steps, with those of its subproblems that are the group's.
	subproblemsOf map[*step][]*subproblem
	taken         map[*step]bool
	sequence      []*step
	// hasHarmed is true once a step has been taken that briefly gives or costs some token access.
	hasHarmed bool
	// work counts the steps that were looked at, the states that were judged and the rules that were merged.
	work int
}

func (g *group) newSearch(required standard) *search {
	s := &search{group: g, standard: required, subproblemsOf: map[*step][]*subproblem{}, taken: map[*step]bool{}}
	for _, step := range g.steps {
		s.subproblemsOf[step] = nil
	}
	for _, sub := range g.subproblems {
		for _, step := range sub.steps {
			s.subproblemsOf[step] = append(s.subproblemsOf[step], sub)
		}
	}
	return s
}

// search returns an order that meets a standard, or nil if it finds none.
func (g *group) search(required standard, left *budget) []*step {
	if s := g.newSearch(required); s.goStraight(left) {
		return s.sequence
	}
	return g.newSearch(required).backtrack(left)
}

// goStraight never takes a step back. It goes through the steps again and again, and takes each one that harms nobody.
// Where there is none, it takes the least harmful ones. Only that choice is paid for from the budget, and once its
// share is used up, any step that keeps to the standard will do.
func (s *search) goStraight(left *budget) (isComplete bool) {
	pending := slices.Clone(s.steps)
	share := left.share()
	for len(pending) > 0 {
		var harmful []candidate
		done, worked := len(s.sequence), s.work
		for _, next := range pending {
			switch c, allowed := s.weigh(next); {
			case !allowed:
			case c.isHarmful() && share > 0:
				harmful = append(harmful, c)
			default:
				s.hasHarmed = s.hasHarmed || c.isHarmful()
				s.take(next)
			}
		}
		if len(s.sequence) == done && len(harmful) == 0 {
			return false
		}
		if len(s.sequence) == done {
			s.takeLeastHarmful(harmful)
			left.spend(min(share, s.work-worked))
			share -= s.work - worked
		}
		pending = slices.DeleteFunc(pending, func(step *step) bool { return s.taken[step] })
	}
	return true
}

// takeLeastHarmful takes one step for each subproblem at most, because the others have then been weighed in vain.
func (s *search) takeLeastHarmful(harmful []candidate) {
	s.hasHarmed = true
	slices.SortStableFunc(harmful, candidate.compare)
	hasMoved := map[*subproblem]bool{}
	for _, c := range harmful {
		subproblems := s.subproblemsOf[c.step]
		isStale := func(own *subproblem) bool { return hasMoved[own] }
		if c.compare(harmful[0]) != 0 || slices.ContainsFunc(subproblems, isStale) {
			continue
		}
		s.take(c.step)
		for _, sub := range subproblems {
			hasMoved[sub] = true
		}
	}
}

func (s *search) take(next *step) {
	s.taken[next] = true
	s.sequence = append(s.sequence, next)
}

// candidate is a possible next step, with the numbers of tokens that it would briefly give or cost access.
type candidate struct {
	step          *step
	gains, losses int
}

func (c candidate) isHarmful() bool { return c.gains > 0 || c.losses > 0 }

func (c candidate) compare(other candidate) int {
	return cmp.Or(c.gains-other.gains, c.losses-other.losses)
}

// weigh allows a step that is still to be taken, that has all that it needs, and that keeps to the standard.
func (s *search) weigh(next *step) (c candidate, allowed bool) {
	s.work++
	isPending := func(needed *step) bool {
		_, isMember := s.subproblemsOf[needed]
		return isMember && !s.taken[needed]
	}
	if s.taken[next] || slices.ContainsFunc(next.needs, isPending) {
		return c, false
	}

	c.step = next
	isLast := len(s.sequence) == len(s.steps)-1
	isTaken := func(step *step) bool { return step == next || s.taken[step] }
	for _, sub := range s.subproblemsOf[next] {
		v, work := sub.evaluate(sub.stateOf(isTaken))
		s.work += 1 + work
		gains := len(v.Gains) > 0
		if v.locksOut && !isLast || gains && s.noGain(sub) || v.Loses && s.noLoss || len(v.broken) > 0 && s.keepProhibitions {
			return c, false
		}
		if gains {
			c.gains += len(sub.tokens)
		}
		if v.Loses {
			c.losses += len(sub.tokens)
		}
	}
	return c, true
}
