package diff

import (
	"slices"

	"keyward/internal/access"
	"keyward/internal/access/cachekey"
	"keyward/internal/acl"
	"keyward/internal/acl/rules"
)

// A change of some rules can move only the answers under their names, and only the rules above and below
// those names bear on such an answer. So a comparison leaves all others out, and it goes by what the sources say
// and not by what they are called. Many tokens are then alike, although each has a policy of its own,
// a large policy costs little, and a policy that is renamed costs nothing.

// narrower cuts the states of a token down to the rules that bear on their differences.
type narrower struct {
	cluster acl.ClusterConfig
	// parts has each distinct one by its key. byOrigin saves working that out again.
	parts    map[string]*part
	byOrigin map[origin]*part
	// ruleIDs numbers the distinct rules of the parts.
	ruleIDs map[placedRule]int
	focuses map[string]*focus
}

// focus is the targets whose rules differ between some states.
type focus struct {
	// targets has a rule with no level for each, in the order of a set.
	targets []rules.Rule
	// narrowed holds what is left of each part, which is nil if that is nothing.
	narrowed map[*part]*part
}

// maxFocuses bounds the memory for changes in which no two tokens are alike.
const maxFocuses = 100

func newNarrower(cluster acl.ClusterConfig) *narrower {
	return &narrower{cluster, map[string]*part{}, map[origin]*part{}, map[placedRule]int{}, map[string]*focus{}}
}

// comparison is some states of one token, with what is left of the sources of each.
type comparison struct {
	whole []*access.TokenState
	// held is nil if the states cannot be narrowed.
	held [][]*part
}

// narrow returns what compares as the given states do.
func (n *narrower) narrow(states ...*access.TokenState) comparison {
	c := comparison{whole: states}
	if slices.ContainsFunc(states, func(m *access.TokenState) bool { return !m.IsDivisible() }) {
		return c
	}
	for _, state := range states {
		c.held = append(c.held, n.partsOf(state))
	}
	if !c.comesOrGoes() {
		f := n.focusOf(c.held)
		for i := range c.held {
			c.held[i] = n.within(f, c.held[i])
		}
	}
	return c
}

// comesOrGoes is true for a token that is missing in some state, and so changes for every name.
func (c comparison) comesOrGoes() bool {
	return slices.ContainsFunc(c.whole, func(m *access.TokenState) bool { return m.Token() == nil })
}

// key is equal for comparisons that are alike. It is empty if they cannot be narrowed.
func (c comparison) key() string {
	var k cachekey.Key
	for i, parts := range c.held {
		k.Place(c.whole[i].Token())
		addParts(&k, parts)
	}
	return string(k)
}

func (c comparison) states() (narrowed []*access.TokenState) {
	if c.held == nil {
		return c.whole
	}
	for i, parts := range c.held {
		var sources []*access.Source
		for _, p := range parts {
			sources = append(sources, p.Source)
		}
		narrowed = append(narrowed, c.whole[i].WithSources(sources))
	}
	return narrowed
}

func addParts(k *cachekey.Key, list []*part) {
	k.Number(len(list))
	for _, p := range list {
		k.Number(p.id)
	}
}

// focusOf takes the parts of each state.
func (n *narrower) focusOf(held [][]*part) *focus {
	changing := notInAll(held)
	var k cachekey.Key
	for _, parts := range changing {
		addParts(&k, parts)
	}
	if known := n.focuses[string(k)]; known != nil {
		return known
	}

	var targets []rules.Rule
	inAll := commonTo(changing, func(p *part) []int { return p.ruleIDs })
	for _, p := range slices.Concat(changing...) {
		for i, rule := range p.Rules.Set().Rules {
			if !inAll[p.ruleIDs[i]] {
				targets = append(targets, rules.Rule{Target: reachOf(n.cluster, p.Source, rule)})
			}
		}
	}
	if len(n.focuses) == maxFocuses {
		clear(n.focuses)
	}
	n.focuses[string(k)] = &focus{targets: rules.NewSet(targets...).Rules, narrowed: map[*part]*part{}}
	return n.focuses[string(k)]
}

// reachOf returns the names on which a rule has any bearing.
// One whose place is unknown makes its whole resource unknown.
func reachOf(cluster acl.ClusterConfig, source *access.Source, rule rules.Rule) rules.Target {
	if source.Counts(cluster, rule) && rule.Scope == (rules.Scope{}) {
		return rule.Target
	}
	return rules.Target{Resource: rule.Resource, Prefix: rule.Resource.IsNamed()}
}

// commonTo returns the numbers that every list of parts has.
func commonTo(held [][]*part, numbersOf func(*part) []int) map[int]bool {
	var common map[int]bool
	for i, parts := range held {
		soFar := map[int]bool{}
		for _, p := range parts {
			for _, number := range numbersOf(p) {
				if i == 0 || common[number] {
					soFar[number] = true
				}
			}
		}
		common = soFar
	}
	return common
}

// notInAll leaves out of each list the parts that every list has.
func notInAll(held [][]*part) (changing [][]*part) {
	inAll := commonTo(held, func(p *part) []int { return []int{p.id} })
	for _, parts := range held {
		changing = append(changing, slices.DeleteFunc(slices.Clone(parts), func(p *part) bool { return inAll[p.id] }))
	}
	return changing
}

// within returns what bears on a focus of some parts.
func (n *narrower) within(f *focus, parts []*part) (kept []*part) {
	if len(f.targets) == 0 {
		return nil
	}
	for _, p := range parts {
		narrowed, isKnown := f.narrowed[p]
		if !isKnown {
			narrowed = n.narrowPart(f, p)
			f.narrowed[p] = narrowed
		}
		if narrowed != nil {
			kept = append(kept, narrowed)
		}
	}
	return distinct(kept)
}

func (n *narrower) narrowPart(f *focus, p *part) *part {
	if !p.isPlain {
		return p
	}
	switch kept := f.bearingOn(p.Rules.Set().Rules); len(kept) {
	case 0:
		return nil
	case len(p.ruleIDs):
		return p
	default:
		source := *p.Source
		source.Rules = acl.NewRules("", rules.Set{Rules: kept})
		return n.partOf(&source)
	}
}

// bearingOn returns those of a set's rules that are for one of the targets, or above or below one.
// It goes through the shorter of the two lists, and searches the other.
func (f *focus) bearingOn(all []rules.Rule) (kept []rules.Rule) {
	if len(all) <= len(f.targets) {
		return slices.DeleteFunc(slices.Clone(all), func(r rules.Rule) bool { return !rules.Overlaps(f.targets, r.Target) })
	}
	var indexes []int
	for _, changed := range f.targets {
		indexes = slices.AppendSeq(indexes, rules.Overlapping(all, changed.Target))
	}
	slices.Sort(indexes)
	for _, i := range slices.Compact(indexes) {
		kept = append(kept, all[i])
	}
	return kept
}
