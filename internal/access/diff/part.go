package diff

import (
	"cmp"
	"math"
	"slices"

	"keyward/internal/access"
	"keyward/internal/access/cachekey"
	"keyward/internal/acl"
	"keyward/internal/acl/rules"
)

// part stands for all the sources that are the same to a comparison.
type part struct {
	*access.Source
	id      int
	ruleIDs []int
	// isPlain is true if the source is the token's own, applies everywhere and has no rule that is uncertain.
	// Only then can some of its rules be left out.
	isPlain bool
}

// origin is what tells a source's rules without a look at them.
type origin struct {
	policyRules *acl.Rules
	kind        access.SourceKind
	name        string
}

// placedRule is a rule together with, unless its part is plain, that part's number.
type placedRule struct {
	rules.Rule
	part int
}

func (n *narrower) partsOf(state *access.TokenState) []*part {
	parts := make([]*part, len(state.Sources()))
	for i, source := range state.Sources() {
		from := origin{kind: source.Kind, name: source.Name}
		if source.Kind == access.PolicySource || source.Kind == access.LegacySource {
			from.policyRules = source.Rules
		}
		parts[i] = n.byOrigin[from]
		if parts[i] == nil || len(source.Datacenters()) > 0 || source.IsDefault {
			parts[i] = n.partOf(source)
		}
		if parts[i].isPlain {
			n.byOrigin[from] = parts[i]
		}
	}
	return distinct(parts)
}

// distinct puts the plain parts in one order.
// The others stay in theirs, since the first unknown is the one that is shown.
func distinct(parts []*part) []*part {
	rank := func(p *part) int {
		if p.isPlain {
			return p.id
		}
		return math.MaxInt
	}
	slices.SortStableFunc(parts, func(a, b *part) int { return cmp.Compare(rank(a), rank(b)) })
	return slices.Compact(parts)
}

// plainPart merges rules that come from plain parts.
func (n *narrower) plainPart(list []rules.Rule) *part {
	return n.partOf(&access.Source{Kind: access.PolicySource, Rules: acl.NewRules("", rules.NewSet(list...))})
}

func rulesOf(parts []*part) (list []rules.Rule) {
	for _, p := range parts {
		list = append(list, p.Rules.Set().Rules...)
	}
	return rules.NewSet(list...).Rules
}

func (n *narrower) partOf(source *access.Source) *part {
	list := source.Rules.Set().Rules
	isPlain := len(source.Datacenters()) == 0 && !source.IsDefault && !slices.ContainsFunc(list, isUncertain)
	var k cachekey.Key
	k.Flag(isPlain)
	if !isPlain { // an unknown names its source
		source.AddSourceTo(&k)
	}
	for _, rule := range list {
		k.Rule(rule)
	}
	if known := n.parts[string(k)]; known != nil {
		return known
	}

	p := &part{Source: source, id: len(n.parts) + 1, isPlain: isPlain}
	for _, rule := range list {
		placed := placedRule{Rule: rule}
		if !isPlain {
			placed.part = p.id
		}
		if _, isKnown := n.ruleIDs[placed]; !isKnown {
			n.ruleIDs[placed] = len(n.ruleIDs)
		}
		p.ruleIDs = append(p.ruleIDs, n.ruleIDs[placed])
	}
	n.parts[string(k)] = p
	return p
}

func isUncertain(rule rules.Rule) bool {
	return rule.Scope != rules.Scope{} || rule.Sentinel || !rule.IsCanonical()
}
