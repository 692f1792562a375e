package order

import (
	"math/rand/v2"
	"slices"
)

// searchBudget bounds the search of a whole plan. It counts work and not time, so that
// check mode and the real run find the same order. docs/guarantees.md says what it is enough for.
const searchBudget = 2_000_000

// budget is the work that is left.
type budget int

// share is what one search may use, so that some is left for the later ones.
func (b *budget) share() int { return int(*b) / 2 }

func (b *budget) spend(work int) { *b -= budget(work) }

// backtracker is a depth-first search over the sets of steps that have been taken.
type backtracker struct {
	*search
	limit int
	// Each step has a random key, and the XOR of the keys of the taken steps stands for the set of them.
	keys       map[*step]uint64
	currentKey uint64
	deadEnds   map[uint64]bool
}

// backtrack tries every order, as far as its share of the budget goes.
func (s *search) backtrack(left *budget) []*step {
	b := &backtracker{search: s, limit: left.share(), keys: map[*step]uint64{}, deadEnds: map[uint64]bool{}}
	random := rand.NewPCG(1, 1)
	for _, step := range s.steps {
		b.keys[step] = random.Uint64()
	}
	isComplete := b.complete()
	left.spend(s.work)
	if !isComplete {
		return nil
	}
	return s.sequence
}

// complete tries to take all the remaining steps. It takes the first one that harms nobody,
// and turns to the others, the least harmful first, only if that leads nowhere.
func (b *backtracker) complete() bool {
	if len(b.sequence) == len(b.steps) {
		return true
	}
	if b.deadEnds[b.currentKey] {
		return false
	}
	var harmful []candidate
	for _, next := range b.steps {
		if b.work > b.limit {
			return false
		}
		switch c, allowed := b.weigh(next); {
		case !allowed:
		case c.isHarmful():
			harmful = append(harmful, c)
		case b.try(next):
			return true
		}
	}
	slices.SortStableFunc(harmful, candidate.compare)
	for _, c := range harmful {
		if b.try(c.step) {
			return true
		}
	}
	b.deadEnds[b.currentKey] = true
	return false
}

func (b *backtracker) try(next *step) bool {
	b.take(next)
	b.currentKey ^= b.keys[next]
	if b.complete() {
		return true
	}
	b.taken[next] = false
	b.currentKey ^= b.keys[next]
	b.sequence = b.sequence[:len(b.sequence)-1]
	return false
}
