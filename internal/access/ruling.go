package access

import (
	"cmp"
	"maps"
	"slices"

	"keyward/internal/acl/rules"
	"keyward/internal/diag"
)

// Ruling is the decision about one name or prefix, as far as no narrower Ruling covers that.
// With all of a token's rulings, a question about a name takes only a search for that name or its longest prefix.
type Ruling struct {
	Resource rules.Resource
	NameMatch
	// Verdicts has one for each of the resource's Levels.
	Verdicts [3]Verdict
	// Rule is the deciding one, as Source has it. Source is nil where the default policy decides.
	Rule   rules.Rule
	Source *Source
	// WhyUnknown is the reason if some verdict is unknown.
	WhyUnknown diag.Text
}

// SharedRulings are those of large policies, which are the same for many tokens.
type SharedRulings struct {
	// Key is equal for equal ones.
	Key string
	// List works them out.
	List func() []Ruling
}

// Rulings returns a token's decisions. Where both have a name or prefix, its own ruling counts and not the shared one.
func (a *Access) Rulings() (own []Ruling, shared SharedRulings) {
	entries := slices.Collect(maps.Values(a.entries))
	alone := &Access{Token: a.Token, defaultAllow: a.defaultAllow, keyListPolicy: a.keyListPolicy, shared: a.shared}
	if len(a.unknowns) > 0 || a.onOlderReleases != nil { // these bear on the shared rules too
		entries, alone.shared = append(entries, a.shared.all...), noLayer
	}
	if a.onOlderReleases != nil {
		entries = slices.AppendSeq(entries, maps.Values(a.onOlderReleases.entries))
	}
	var whole []target
	for _, resource := range Resources {
		whole = append(whole, target{resource, AnyName(resource, "").NameMatch})
	}
	own = append(a.rulingsOn(entries, whole), a.rulingOnWildcard())
	return own, SharedRulings{alone.shared.key, func() []Ruling { return alone.rulingsOn(alone.shared.all, nil) }}
}

// rulingsOn has those about some targets, and about the names of some entries.
func (a *Access) rulingsOn(entries []*entry, targets []target) []Ruling {
	for _, e := range entries {
		t := targetOf(e.rule.Target)
		if t.resource.IsNamed() && slices.Contains(Resources, t.resource) {
			targets = append(targets, t)
		}
		if t.resource == rules.Service && t.NameMatch != wildcard {
			targets = append(targets, target{Intention, t.NameMatch})
		}
	}
	slices.SortFunc(targets, func(a, b target) int {
		return cmp.Or(cmp.Compare(a.resource, b.resource), a.Compare(b.NameMatch))
	})
	var list []Ruling
	for _, t := range slices.Compact(targets) {
		list = append(list, newRuling(t, func(level rules.Level) Decision {
			return a.DecideMatch(Question{t.resource, t.NameMatch, level})
		}))
	}
	return list
}

// wildcard is the name of the intentions that are for every service.
var wildcard = NameMatch{Name: "*"}

// rulingOnWildcard has what Decide says: it can be read if any intention can, and written only if all can.
func (a *Access) rulingOnWildcard() Ruling {
	return newRuling(target{Intention, wildcard}, func(level rules.Level) Decision {
		// Decide goes through all the denies, of which there can be many, so it is asked only if it has to be.
		if d, found := a.MayHave(AnyName(Intention, level)); !found || level == rules.Read {
			return d
		}
		return a.Decide(Intention, wildcard.Name, level)
	})
}

func newRuling(t target, decide func(rules.Level) Decision) Ruling {
	r := Ruling{Resource: t.resource, NameMatch: t.NameMatch}
	for i, level := range slices.Backward(Levels(t.resource)) {
		d := decide(level)
		if r.Verdicts[i] = d.Verdict(); r.Verdicts[i] == Unknown {
			r.WhyUnknown = d.unknowns[0].reason
		}
		if _, r.Source = d.Rule(); r.Source != nil {
			merged, _ := d.by.merged()
			r.Rule = merged.RuleOf(r.Source)
		}
	}
	return r
}
