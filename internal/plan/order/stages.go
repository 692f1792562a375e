package order

import (
	"cmp"
	"slices"
)

// stagesOf turns a sequence into stages that keep each subproblem's steps in their order, and apart.
// Whatever happens within a stage, each subproblem then passes only through states of the sequence.
//
// The stages come in rounds, each of which goes through the ranks in the usual order. A plan
// that needs no special order has one round, with a stage for each kind of change.
func stagesOf(sequence []*step) []Stage {
	predecessors := predecessorsIn(sequence)
	round := make(map[*step]int, len(sequence))
	lastRound := 0
	for _, s := range sequence {
		for _, earlier := range predecessors[s] {
			round[s] = max(round[s], round[earlier]+roundsBetween(earlier, s))
		}
		lastRound = max(lastRound, round[s])
	}

	// A removal cannot be undone, so it waits for as long as it can.
	latest := map[*step]int{}
	for _, s := range slices.Backward(sequence) {
		if limit, isLimited := latest[s]; s.After == nil && isLimited {
			round[s] = limit
		} else if s.After == nil {
			round[s] = lastRound
		}
		for _, earlier := range predecessors[s] {
			limit := round[s] - roundsBetween(earlier, s)
			if current, isLimited := latest[earlier]; !isLimited || limit < current {
				latest[earlier] = limit
			}
		}
	}

	compareStage := func(a, b *step) int { return cmp.Or(round[a]-round[b], rank(a.Change)-rank(b.Change)) }
	sorted := slices.SortedFunc(slices.Values(sequence), func(a, b *step) int {
		return cmp.Or(compareStage(a, b), a.index-b.index)
	})
	var stages []Stage
	for i, s := range sorted {
		if i == 0 || compareStage(sorted[i-1], s) != 0 {
			stages = append(stages, nil)
		}
		last := len(stages) - 1
		stages[last] = append(stages[last], s.Change)
	}
	return stages
}

// predecessorsIn returns, for each step, those that it needs and the previous step of each of its subproblems.
func predecessorsIn(sequence []*step) map[*step][]*step {
	predecessors := make(map[*step][]*step, len(sequence))
	previous := map[*subproblem]*step{}
	for _, s := range sequence {
		predecessors[s] = slices.Clone(s.needs)
		for _, sub := range s.subproblems {
			if previous[sub] != nil {
				predecessors[s] = append(predecessors[s], previous[sub])
			}
			previous[sub] = s
		}
	}
	return predecessors
}

// roundsBetween is 0 if a step comes before another within one round anyway, and otherwise 1.
func roundsBetween(earlier, later *step) int {
	if rank(earlier.Change) < rank(later.Change) {
		return 0
	}
	return 1
}
