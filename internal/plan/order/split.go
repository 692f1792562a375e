package order

import (
	"fmt"
	"slices"

	"keyward/internal/access/diff"
	"keyward/internal/access/expect"
	"keyward/internal/acl/rules"
)

// A token's answer for a name depends only on the rules that cover that name. So if no name is covered both by
// a rule that one step changes and by a rule that another changes, the order of the two makes no difference to it.

// splitter divides the steps of a holder into sets that are independent in that way.
type splitter struct {
	*footprints
	// ofProhibition and ofCaller are the parts for the names that count only together.
	ofProhibition map[*expect.ExpectedCall]int
	ofCaller      int
	// known has the result of leadersOf for each list of members.
	known map[string][]int
}

func newSplitter(g *graph) *splitter {
	s := &splitter{footprints: newFootprints(g), ofProhibition: map[*expect.ExpectedCall]int{}, known: map[string][]int{}}
	s.ofCaller = s.add(diff.Footprint{Edits: []diff.Edit{{Target: rules.Target{Resource: rules.ACL}}}})
	return s
}

// split returns a subproblem for each set.
func (s *splitter) split(h *holder, steps []*step) []*subproblem {
	if !h.ends.Before.IsDivisible() || !h.ends.After.IsDivisible() {
		return []*subproblem{{holder: h, steps: steps, decidesCaller: h.isCaller}}
	}

	// A member is a list of parts. After the steps come the ties, which only join the steps that they overlap.
	var members [][]int
	for _, step := range steps {
		members = append(members, s.of(step))
	}
	if h.isCaller {
		members = append(members, []int{s.ofCaller})
	}
	for _, prohibition := range h.prohibitions.tying(h.tokens[0]) {
		members = append(members, s.tieOf(prohibition))
	}
	leaders := s.leadersOf(members, h.removal != nil)

	var subproblems []*subproblem
	byLeader := map[int]*subproblem{}
	for i, step := range steps {
		own := byLeader[leaders[i]]
		if own == nil {
			own = &subproblem{holder: h, decidesCaller: h.isCaller && leaders[i] == leaders[len(steps)]}
			byLeader[leaders[i]] = own
			subproblems = append(subproblems, own)
		}
		own.steps = append(own.steps, step)
	}
	return subproblems
}

// tieOf returns the part for an assertion that is about several names at once.
func (s *splitter) tieOf(prohibition expect.Expectation) []int {
	// All the assertions that have no call have the same tie, which is that of the wildcard intention.
	if _, isKnown := s.ofProhibition[prohibition.Call]; !isKnown {
		s.ofProhibition[prohibition.Call] = s.add(prohibition.Footprint())
	}
	return []int{s.ofProhibition[prohibition.Call]}
}

// leadersOf returns a number for each member, which is equal for those that are connected.
// A token that is removed must not get even the last answer for a name, so for that no edits are interchangeable.
func (s *splitter) leadersOf(members [][]int, isRemoved bool) []int {
	key := fmt.Sprint(members, isRemoved)
	if s.known[key] == nil {
		sets := s.connect(members, isRemoved)
		for i := range members {
			s.known[key] = append(s.known[key], sets.leaderOf(i))
		}
	}
	return s.known[key]
}

// ownedEdit is an edit with the index of the member that makes it.
type ownedEdit struct {
	diff.Edit
	member int
}

func (s *splitter) connect(members [][]int, isRemoved bool) disjointSets {
	sets := newDisjointSets(len(members))
	var edits []ownedEdit
	for member, parts := range members {
		for _, part := range parts {
			if s.parts[part].IsTotal {
				return make(disjointSets, len(members)) // the first leads them all
			}
			for _, edit := range s.parts[part].Edits {
				if fallback, exists := edit.Resource.Fallback(); exists {
					edit = diff.Edit{Target: rules.Target{Resource: fallback}}
				}
				edits = append(edits, ownedEdit{edit, member})
			}
		}
	}

	// In this order, the edits that a prefix covers follow it.
	slices.SortFunc(edits, func(a, b ownedEdit) int { return a.Compare(b.Target) })
	for len(edits) > 0 {
		first, end := edits[0], 1
		for end < len(edits) && (edits[end].Target == first.Target || first.Covers(edits[end].Target)) {
			end++
		}
		if isRemoved || !changeEachNameOnce(edits[:end]) {
			for _, other := range edits[:end] {
				sets.join(first.member, other.member)
			}
		}
		edits = edits[end:]
	}
	return sets
}
