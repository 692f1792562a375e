package access

import (
	"iter"
	"slices"

	"keyward/internal/acl/rules"
)

// Merged is what all of a token's rules for one target come to.
type Merged struct {
	rules.Rule
	// From and IntentionsFrom are the sources of the levels that won.
	From, IntentionsFrom *Source
	// Contributions are the rules that were merged.
	Contributions []Contribution
}

// Contribution is one rule of one source.
type Contribution struct {
	Source *Source
	Rule   *rules.Rule
}

func (e *entry) merged() (Merged, bool) {
	if e == nil {
		return Merged{}, false
	}
	return Merged{e.rule, e.from, e.intentionsFrom, e.contributions}, true
}

// MergedAt returns the merged rule for exactly one target.
func (a *Access) MergedAt(t rules.Target) (Merged, bool) {
	if t.Scope != (rules.Scope{}) {
		return Merged{}, false
	}
	return a.entry(targetOf(t)).merged()
}

// MergedAbove returns the merged rule that would decide a target's names if there were none for the target itself.
func (a *Access) MergedAbove(t rules.Target) (Merged, bool) {
	longest := len(t.Name)
	if t.Prefix {
		longest--
	}
	if !t.Resource.IsNamed() || longest < 0 {
		return Merged{}, false
	}
	return a.find(t.Resource, NameMatch{t.Name[:longest], true}).merged()
}

// ExampleOf returns a name that the rule for a target decides.
func (a *Access) ExampleOf(t rules.Target) string {
	if !t.Prefix {
		return t.Name
	}
	return Example(t.Resource, NameMatch{t.Name, true}, a)
}

// allowingWithin yields the entries that allow anything, or that may, and that are for a target or below it.
func (a *Access) allowingWithin(t rules.Target) iter.Seq[*entry] {
	passes := func(e *entry) bool { return e.mayAllow() && (e.rule.Target == t || t.Covers(e.rule.Target)) }
	return a.entriesWhere(passes, a.shared.allowingWithin(t))
}

// Allowing returns the merged rules that allow anything of a resource, or that may.
func (a *Access) Allowing(resource rules.Resource) []Merged {
	return sortedMerged(a.allowingWithin(AnyName(resource, "").Target()))
}

// AllowsAny reports whether Allowing has any rule for a resource.
func (a *Access) AllowsAny(resource rules.Resource) bool {
	for range a.allowingWithin(AnyName(resource, "").Target()) {
		return true
	}
	return false
}

// AllowsNothing reports whether Allowing has no rule for any resource.
func (a *Access) AllowsNothing() bool {
	for range a.entriesWhere((*entry).mayAllow, a.shared.allowing) {
		return false
	}
	return true
}

// AllowingBelowDenies returns the merged rules that may allow below the deny of another source, and perhaps more.
func (a *Access) AllowingBelowDenies() []Merged {
	shared := slices.Clone(a.shared.belowDenies)
	for _, e := range a.entries {
		if e.rule.Denies() {
			shared = append(shared, a.shared.allowingWithin(e.rule.Target)...)
		}
	}
	return sortedMerged(a.entriesWhere((*entry).mayAllow, shared))
}

func sortedMerged(entries iter.Seq[*entry]) (list []Merged) {
	for _, e := range slices.Compact(slices.SortedFunc(entries, compareEntries)) {
		merged, _ := e.merged()
		list = append(list, merged)
	}
	return list
}

// RuleOf returns the rule that one of the sources has contributed.
func (m Merged) RuleOf(source *Source) rules.Rule {
	i := slices.IndexFunc(m.Contributions, func(c Contribution) bool { return c.Source == source })
	return *m.Contributions[i].Rule
}

// IsUnanimous reports whether all the rules that were merged have the same levels.
func (m Merged) IsUnanimous() bool {
	return !slices.ContainsFunc(m.Contributions, func(c Contribution) bool {
		return c.Rule.Policy != m.Policy || c.Rule.Intentions != m.Intentions
	})
}

// DenyingAbove returns the sources that have a deny for a prefix that is wider than a target.
func (a *Access) DenyingAbove(t rules.Target) (sources []*Source) {
	for above, found := a.MergedAbove(t); found; above, found = a.MergedAbove(above.Target) {
		if !above.Denies() {
			continue
		}
		for _, c := range above.Contributions {
			if c.Rule.Denies() {
				sources = append(sources, c.Source)
			}
		}
	}
	return sources
}

// Restricts reports whether the token would be able to do more without one of its merged rules.
func (a *Access) Restricts(rule rules.Rule) bool {
	above, found := a.MergedAbove(rule.Target)
	if fallback, exists := rule.Resource.Fallback(); exists {
		above, found = a.MergedAt(rules.Target{Resource: fallback})
	}
	isLower := above.Policy != rules.Deny && rules.Stronger(above.Policy, rule.Policy) != rule.Policy ||
		above.Intentions == rules.Write && rule.Intentions != rules.Write
	return rule.Denies() || found && isLower
}
