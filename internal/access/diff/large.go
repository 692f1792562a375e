package diff

import (
	"slices"

	"keyward/internal/access"
	"keyward/internal/acl/release"
	"keyward/internal/acl/rules"
)

// Tokens that share a large policy, and that each have some rules of their own, are not alike. This file keeps
// the large policy from being compared, and its rules from being listed as exceptions, once for each of them.

// manyRules is the number from which a policy is large.
const manyRules = 100

// comparer finds the deltas of tokens between two states.
type comparer struct {
	*narrower
	leaves map[string]*leaves
}

// bySize returns the large parts of each state, and the merged rules of the others.
// It returns false if there is no large part, or if any is not plain.
func (c comparison) bySize() (large [][]*part, own [][]rules.Rule, ok bool) {
	isLarge := func(p *part) bool { return len(p.ruleIDs) >= manyRules }
	all := slices.Concat(c.held...)
	if !slices.ContainsFunc(all, isLarge) || slices.ContainsFunc(all, func(p *part) bool { return !p.isPlain }) {
		return nil, nil, false
	}
	for _, parts := range c.held {
		large = append(large, slices.DeleteFunc(slices.Clone(parts), func(p *part) bool { return !isLarge(p) }))
		own = append(own, rulesOf(slices.DeleteFunc(slices.Clone(parts), isLarge)))
	}
	return large, own, true
}

// divide parts the own rules of a token that comes or goes from its large policies, as far as they share no name.
// The deltas of the results, taken together, are those of the whole.
func (n *comparer) divide(c comparison) []comparison {
	large, own, ok := c.bySize()
	if !ok || !c.comesOrGoes() || n.cluster.DefaultAllow != release.No {
		return []comparison{c}
	}
	shared, rest := comparison{whole: c.whole}, comparison{whole: c.whole}
	for i := range c.held {
		touching, apart := byOverlap(own[i], large[i])
		shared.held = append(shared.held, append(large[i], n.plainPart(touching)))
		rest.held = append(rest.held, []*part{n.plainPart(apart)})
	}
	return []comparison{shared, rest}
}

// byOverlap sorts the rules of a set by whether the widest one that covers them shares a name with some parts.
func byOverlap(list []rules.Rule, parts []*part) (touching, apart []rules.Rule) {
	var widest rules.Target
	var touches bool
	for _, rule := range list {
		if !widest.Covers(rule.Target) {
			widest = rule.Target
			touches = slices.ContainsFunc(parts, func(p *part) bool { return rules.Overlaps(p.Rules.Set().Rules, widest) })
		}
		if touches {
			touching = append(touching, rule)
		} else {
			apart = append(apart, rule)
		}
	}
	return touching, apart
}

// deltas compares the states without their leaves, and then adds those as exceptions.
func (n *comparer) deltas(c comparison) []Delta {
	large, own, ok := c.bySize()
	if !ok {
		return c.deltas()
	}
	f := n.leavesOf(c, large)
	needed, areSteady := f.above(own, c.comesOrGoes())
	if !areSteady {
		return c.deltas()
	}

	reduced := comparison{whole: c.whole}
	for i, state := range c.whole {
		var parts []*part
		if state.Token() != nil {
			parts = []*part{f.others[i], n.plainPart(slices.Concat(own[i], needed))}
		}
		reduced.held = append(reduced.held, parts)
	}
	deltas := reduced.deltas()
	for i := range deltas {
		f.addTo(&deltas[i])
	}
	return deltas
}

func (c comparison) deltas() []Delta {
	states := c.states()
	return transition{states[0], states[1]}.deltas()
}

// leaves are the rules of some large parts under which no answer moves, and which have no other rule of those
// parts below them. All that such a rule does is to be an exception to a delta above it.
type leaves struct {
	sorted []rules.Rule
	// others has the rest of the rules for each state.
	others []*part
	// under has the leaves below each prefix that has been asked about.
	under map[rules.Target]*SharedExceptions
}

func (n *comparer) leavesOf(c comparison, large [][]*part) *leaves {
	key := comparison{c.whole, large}.key()
	if known := n.leaves[key]; known != nil {
		return known
	}
	merged := [][]rules.Rule{rulesOf(large[0]), rulesOf(large[1])}
	f := &leaves{under: map[rules.Target]*SharedExceptions{}}
	all := rules.NewSet(slices.Concat(merged...)...).Rules
	for i, rule := range all {
		isLeaf := i+1 == len(all) || rule.Target != all[i+1].Target && !rule.Covers(all[i+1].Target)
		isSteady := isInBoth(merged, rule) || c.comesOrGoes() && rule.Policy == rules.Deny && rule.Intentions == ""
		if rule.Resource.IsNamed() && isLeaf && isSteady && (i == 0 || all[i-1].Target != rule.Target) {
			f.sorted = append(f.sorted, rule)
		}
	}
	for _, list := range merged {
		isSetAside := func(rule rules.Rule) bool { return has(f.sorted, rule) }
		f.others = append(f.others, n.plainPart(slices.DeleteFunc(list, isSetAside)))
	}
	if len(n.leaves) == maxFocuses {
		clear(n.leaves)
	}
	n.leaves[key] = f
	return f
}

func search(sorted []rules.Rule, t rules.Target) (index int, found bool) {
	return slices.BinarySearchFunc(sorted, t, rules.Rule.Compare)
}

func has(sorted []rules.Rule, rule rules.Rule) bool {
	i, found := search(sorted, rule.Target)
	return found && sorted[i] == rule
}

func isInBoth(sets [][]rules.Rule, rule rules.Rule) bool {
	return has(sets[0], rule) && has(sets[1], rule)
}

// above returns the leaves that cover some of a token's own rules, and so bear on their deltas.
// It returns false if one of those rules can move the answers of a leaf itself.
func (f *leaves) above(own [][]rules.Rule, comesOrGoes bool) (needed []rules.Rule, areSteady bool) {
	for _, rule := range slices.Concat(own...) {
		switch i, found := search(f.sorted, rule.Target); {
		case found && !isInBoth(own, rule) && (!comesOrGoes || rule.Intentions != ""):
			return nil, false
		case found:
			needed = append(needed, f.sorted[i])
		case i > 0 && f.sorted[i-1].Covers(rule.Target):
			needed = append(needed, f.sorted[i-1])
		}
	}
	return needed, true
}

// addTo makes the leaves below a delta exceptions to it.
func (f *leaves) addTo(delta *Delta) {
	root := delta.Target()
	if f.under[root] == nil {
		var names []access.NameMatch
		for i, _ := search(f.sorted, root); i < len(f.sorted) && root.Covers(f.sorted[i].Target); i++ {
			names = append(names, access.NameMatch{Name: f.sorted[i].Name, Prefix: f.sorted[i].Prefix})
		}
		f.under[root] = newSharedExceptions(root.Resource, names)
	}
	delta.share(f.under[root])
}
