package order

import "slices"

// group is a set of steps whose order has no bearing on that of any other group.
type group struct {
	// steps are in the usual order.
	steps       []*step
	subproblems []*subproblem
	// ordered is the best order that has been found.
	ordered []*step
}

// independentGroups joins the steps that share a subproblem, or of which one needs the other.
func (g *graph) independentGroups(subproblems []*subproblem) []*group {
	sets := newDisjointSets(len(g.steps))
	for _, sub := range subproblems {
		for _, s := range sub.steps {
			sets.join(s.index, sub.steps[0].index)
		}
	}
	placed := slices.DeleteFunc(slices.Clone(g.steps), func(s *step) bool { return !s.needsPlace() })
	for _, s := range placed {
		for _, needed := range s.needs {
			if needed.needsPlace() {
				sets.join(s.index, needed.index)
			}
		}
	}

	var groups []*group
	byLeader := map[int]*group{}
	for _, s := range placed {
		leader := sets.leaderOf(s.index)
		if byLeader[leader] == nil {
			byLeader[leader] = &group{}
			groups = append(groups, byLeader[leader])
		}
		byLeader[leader].steps = append(byLeader[leader].steps, s)
	}
	for _, sub := range subproblems {
		own := byLeader[sets.leaderOf(sub.steps[0].index)]
		own.subproblems = append(own.subproblems, sub)
	}
	return groups
}

func everyone(*subproblem) bool { return true }

func nobody(*subproblem) bool { return false }

// orderAll spends the budget on safety before it spends any on keeping access, and on the small groups first.
func orderAll(groups []*group) {
	left := budget(searchBudget)
	groups = slices.SortedStableFunc(slices.Values(groups), func(a, b *group) int { return len(a.steps) - len(b.steps) })
	var improvable []*group
	for _, g := range groups {
		if mayImprove := g.orderSafely(&left); mayImprove {
			improvable = append(improvable, g)
		}
	}
	best := standard{noLoss: true, noGain: everyone, keepProhibitions: true}
	for _, g := range improvable {
		if len(g.hopelessSubproblems(best, &left)) > 0 {
			continue
		}
		if ordered := g.search(best, &left); ordered != nil {
			g.ordered = ordered
		}
	}
}

// orderSafely tries one standard after another, from the highest down.
// It reports whether the order is safe, but may cost a token some access for a moment.
func (g *group) orderSafely(left *budget) (mayImprove bool) {
	safe := standard{noGain: everyone, keepProhibitions: true}
	if s := g.newSearch(safe); s.goStraight(left) {
		g.ordered = s.sequence
		return s.hasHarmed
	}

	// A token for which no order is safe must not take the safety of the others with it.
	hopeless := g.hopelessSubproblems(standard{noGain: everyone}, left)
	hasHope := func(s *subproblem) bool { return !hopeless[s] }
	if g.ordered = g.search(standard{noGain: hasHope, keepProhibitions: true}, left); g.ordered != nil {
		return len(hopeless) == 0
	}
	for _, lower := range []standard{{noGain: nobody, keepProhibitions: true}, {noGain: nobody}} {
		if g.ordered = g.search(lower, left); g.ordered != nil {
			return false
		}
	}
	g.ordered = g.steps
	return false
}

// hopelessSubproblems returns those for which no order meets a standard, even when no other counts.
func (g *group) hopelessSubproblems(required standard, left *budget) map[*subproblem]bool {
	hopeless := map[*subproblem]bool{}
	bySize := func(a, b *subproblem) int { return len(a.steps) - len(b.steps) }
	for _, s := range slices.SortedStableFunc(slices.Values(g.subproblems), bySize) {
		alone := &group{steps: s.steps, subproblems: []*subproblem{s}}
		if alone.search(required, left) == nil {
			hopeless[s] = true
		}
	}
	return hopeless
}

// lockout reports whether the group's order takes the caller's access to write, and whether it does so before its end.
func (g *group) lockout() (atTheEnd, tooEarly bool) {
	i := slices.IndexFunc(g.subproblems, func(s *subproblem) bool { return s.decidesCaller })
	if i < 0 {
		return false, false
	}
	for latest, state := range g.subproblems[i].along(positions(g.ordered)) {
		v, _ := g.subproblems[i].evaluate(state)
		atTheEnd = v.locksOut
		tooEarly = tooEarly || v.locksOut && latest != g.ordered[len(g.ordered)-1]
	}
	return atTheEnd, tooEarly
}
