package diff

import (
	"maps"
	"slices"
	"sync"

	"keyward/internal/access"
	"keyward/internal/access/login"
	"keyward/internal/acl"
	"keyward/internal/acl/release"
	"keyward/internal/acl/rules"
)

// A login with the conditions of two cases can show a change that neither shows alone only at a name
// that a changed rule of the one covers, and for which the other brings a further rule.

// heldRule is one of the rules that the logins of some cases have.
type heldRule struct {
	id      int
	holders []int
}

// pairFinder finds the cases with one condition that are worth combining.
type pairFinder struct {
	*narrower
	// ends has the parts of each case. It has none for a case that is open, which may combine with any other.
	ends  [][][]*part
	open  []int
	rules rules.Index[*heldRule]
}

func newPairFinder(m *methodChange, cluster acl.ClusterConfig, singles []*loginCase) *pairFinder {
	f := &pairFinder{narrower: newNarrower(cluster), ends: make([][][]*part, len(singles))}
	byID, byTarget := map[int]*heldRule{}, map[rules.Target][]*heldRule{}
	// The name that one condition gives such a pattern also goes to the rules of the other, so neither case shows those.
	isShared := login.SharedPatterns(slices.Concat(m.existing.Rules, m.desired.Rules))
	for i, c := range singles {
		existing := access.At(m.existing.Estate, cluster, c.existing)
		desired := access.At(m.desired.Estate, cluster, c.desired)
		if isOpen(existing) || isOpen(desired) || isShared[c.ConditionSet[0].Pattern] {
			f.open = append(f.open, i)
			continue
		}
		f.ends[i] = [][]*part{f.partsOf(existing), f.partsOf(desired)}
		for _, p := range distinct(slices.Concat(f.ends[i]...)) {
			for j, id := range p.ruleIDs {
				if byID[id] == nil {
					byID[id] = &heldRule{id: id}
					target := reachOf(cluster, p.Source, p.Rules.Set().Rules[j])
					byTarget[target] = append(byTarget[target], byID[id])
				}
				byID[id].holders = append(byID[id].holders, i)
			}
		}
	}
	f.rules = rules.NewIndex(byTarget)
	return f
}

// isOpen is true for a state whose rules do not say where it has access.
// Those of a template may have yet to be read, and a login that is refused does not get what the default policy gives.
func isOpen(state *access.TokenState) bool {
	isTemplate := func(source *access.Source) bool { return source.Kind == access.TemplateSource }
	return !state.IsDivisible() || slices.ContainsFunc(state.Sources(), isTemplate) ||
		state.Token() == nil && state.Cluster().DefaultAllow != release.No
}

// partnersOf returns the cases that may bear on the changes of one, in their order.
func (f *pairFinder) partnersOf(i int) (partners []int) {
	if f.ends[i] == nil {
		for other := range f.ends {
			partners = append(partners, other)
		}
		return partners
	}
	partners = slices.Clone(f.open)
	isCounted := commonTo(f.ends[i], func(p *part) []int { return p.ruleIDs })
	for _, changed := range f.focusOf(f.ends[i]).targets {
		for _, rule := range f.rules.Overlapping(changed.Target) {
			if !isCounted[rule.id] {
				isCounted[rule.id] = true
				partners = append(partners, rule.holders...)
			}
		}
	}
	slices.Sort(partners)
	return slices.Compact(partners)
}

// pairsOf returns the indexes of the cases to combine, the later one first. It stops once it has more than most.
func (m *methodChange) pairsOf(cluster acl.ClusterConfig, singles []*loginCase, most int) [][2]int {
	finder := sync.OnceValue(func() *pairFinder { return newPairFinder(m, cluster, singles) })
	pairs := map[[2]int]bool{}
	for i, c := range singles {
		if !c.touched || len(pairs) > most || m.existing.Rules == nil || m.desired.Rules == nil {
			continue
		}
		for _, j := range finder().partnersOf(i) {
			if i != j && mayInteract(c, singles[j]) {
				pairs[[2]int{max(i, j), min(i, j)}] = true
			}
		}
	}
	return slices.SortedFunc(maps.Keys(pairs), func(a, b [2]int) int { return slices.Compare(a[:], b[:]) })
}

// mayInteract is false for two cases that no login has together, or that only come or only go.
func mayInteract(a, b *loginCase) bool {
	x, y := a.ConditionSet[0], b.ConditionSet[0]
	switch {
	case a.existing == nil && b.existing == nil, a.desired == nil && b.desired == nil:
		return false
	case x.Pattern != "" && x.Pattern == y.Pattern:
		return x.Name == y.Name // one login gives a pattern only one name
	}
	return x.Selector != y.Selector || x.Pattern != "" && y.Pattern != ""
}
