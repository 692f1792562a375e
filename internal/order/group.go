package order

import "slices"

// group is a set of steps whose order has no bearing on that of any other group.
type group struct {
	// steps are in the usual order.
	steps    []*step
	subjects []*subject
}

// independentGroups joins the steps that share a subject, or of which one needs the other.
func (g *graph) independentGroups(subjects []*subject) []*group {
	leaders := make([]int, len(g.steps))
	for i := range leaders {
		leaders[i] = i
	}
	leaderOf := func(s *step) int {
		i := s.index
		for leaders[i] != i {
			leaders[i] = leaders[leaders[i]]
			i = leaders[i]
		}
		return i
	}
	join := func(a, b *step) { leaders[leaderOf(a)] = leaderOf(b) }
	for _, subject := range subjects {
		for _, s := range subject.steps {
			join(s, subject.steps[0])
		}
	}
	for _, s := range g.steps {
		for _, needed := range s.needs {
			if !needed.neutral {
				join(s, needed)
			}
		}
	}

	var groups []*group
	byLeader := map[int]*group{}
	for _, s := range g.steps {
		if s.neutral {
			continue
		}
		if byLeader[leaderOf(s)] == nil {
			byLeader[leaderOf(s)] = &group{}
			groups = append(groups, byLeader[leaderOf(s)])
		}
		own := byLeader[leaderOf(s)]
		own.steps = append(own.steps, s)
	}
	for _, subject := range subjects {
		own := byLeader[leaderOf(subject.steps[0])]
		own.subjects = append(own.subjects, subject)
	}
	return groups
}

// order tries one standard after another, from the highest down.
func (g *group) order() []*step {
	if len(g.subjects) == 0 {
		return g.steps
	}
	everyone := func(*subject) bool { return true }
	if ordered := g.search(standard{noLoss: true, noGain: everyone, keepGuards: true}); ordered != nil {
		return ordered
	}
	if ordered := g.search(standard{noGain: everyone, keepGuards: true}); ordered != nil {
		return ordered
	}
	// A token for which no order is safe must not take the safety of the others with it.
	hopeless := g.hopelessSubjects()
	hasHope := func(s *subject) bool { return !hopeless[s.judgements] }
	nobody := func(*subject) bool { return false }
	for _, lower := range []standard{
		{noGain: hasHope, keepGuards: true},
		{noGain: nobody, keepGuards: true},
		{noGain: nobody},
	} {
		if ordered := g.search(lower); ordered != nil {
			return ordered
		}
	}
	return g.steps
}

// hopelessSubjects returns those that have no safe order even when no other token counts.
func (g *group) hopelessSubjects() map[*judgements]bool {
	hopeless := map[*judgements]bool{}
	for _, s := range g.subjects {
		if _, known := hopeless[s.judgements]; known {
			continue
		}
		steps := slices.SortedFunc(slices.Values(s.steps), func(a, b *step) int { return a.index - b.index })
		alone := &group{steps: steps, subjects: []*subject{s}}
		hopeless[s.judgements] = alone.search(standard{noGain: func(*subject) bool { return true }}) == nil
	}
	return hopeless
}

func (g *group) caller() *subject {
	if i := slices.IndexFunc(g.subjects, func(s *subject) bool { return s.isCaller }); i >= 0 {
		return g.subjects[i]
	}
	return nil
}

// locksOutCaller reports whether the caller can no longer write once all the group's steps have been taken.
func (g *group) locksOutCaller() bool {
	caller := g.caller()
	return caller != nil && caller.judge(caller.stateOf(func(*step) bool { return true })).locksOut
}

// strandsCaller reports whether an order locks the caller out before its last step.
func (g *group) strandsCaller(ordered []*step) bool {
	caller := g.caller()
	if caller == nil {
		return false
	}
	position := positions(ordered)
	for _, s := range caller.steps {
		after := caller.stateOf(func(other *step) bool { return position[other] <= position[s] })
		if position[s] < len(ordered)-1 && caller.judge(after).locksOut {
			return true
		}
	}
	return false
}
