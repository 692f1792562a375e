package access

import (
	"iter"
	"slices"
	"strings"

	"keyward/internal/acl/rules"
)

// FirstOf looks for each verdict in turn, and returns the first decision that has it.
// If no decision has any of them, it returns the first decision and false.
func FirstOf(cases []Decision, verdicts ...Verdict) (Decision, bool) {
	for _, verdict := range verdicts {
		if i := slices.IndexFunc(cases, func(d Decision) bool { return d.Verdict() == verdict }); i >= 0 {
			return cases[i], true
		}
	}
	return cases[0], false
}

// Example returns a name under a prefix that no narrower rule of some accesses covers.
func Example(resource rules.Resource, prefix NameMatch, of ...*Access) string {
	resource = Governing(resource)
	var readings []*Access
	for _, a := range of {
		readings = append(readings, a.readings()...)
	}
	for suffix := 'x'; ; suffix++ {
		name := prefix.Name + string(suffix)
		covered := slices.ContainsFunc(readings, func(reading *Access) bool {
			return reading.find(resource, NameMatch{Name: name}) != reading.find(resource, prefix)
		})
		if !covered {
			return name
		}
	}
}

// Cases answers a question for every name that it matches. It returns one decision,
// with an example name, for each rule that applies there.
func (a *Access) Cases(q Question) []Decision {
	return slices.Collect(a.casesIn(q, func() []NameMatch { return boundariesWithin(q.Resource, q.Name, a) }))
}

// OpenCases has the first of the Cases, and all that may be allowed.
// It passes over the denies, of which there can be many.
func (a *Access) OpenCases(q Question) []Decision { return slices.Collect(a.openCases(q)) }

func (a *Access) openCases(q Question) iter.Seq[Decision] {
	return a.casesIn(q, func() []NameMatch {
		list := []NameMatch{q.NameMatch}
		for _, reading := range a.readings() {
			list = appendMatches(list, reading.allowingWithin(q.Target()), q)
		}
		return sortMatches(list)
	})
}

func (a *Access) casesIn(q Question, matchesWithin func() []NameMatch) iter.Seq[Decision] {
	return func(yield func(Decision) bool) {
		if !q.Prefix {
			yield(a.Decide(q.Resource, q.Name, q.Level))
			return
		}
		for _, match := range matchesWithin() {
			d := a.DecideMatch(Question{q.Resource, match, q.Level})
			if match.Prefix {
				d.Name = Example(q.Resource, match, a)
			}
			if !yield(d) {
				return
			}
		}
	}
}

// MayHave returns a decision by which the token has, or may have, access to some name that a question matches.
func (a *Access) MayHave(q Question) (Decision, bool) {
	var others []Decision
	for d := range a.openCases(q) {
		if d.Verdict() == Allowed {
			return d, true
		}
		others = append(others, d)
	}
	return FirstOf(others, Unknown)
}

// HasEverywhere reports whether the token is known to have an access on every name that a question matches.
func (a *Access) HasEverywhere(q Question) bool {
	if !q.Prefix {
		return a.Decide(q.Resource, q.Name, q.Level).Verdict() == Allowed
	}
	allows := func(match NameMatch) bool {
		return a.DecideMatch(Question{q.Resource, match, q.Level}).Verdict() == Allowed
	}
	if !allows(q.NameMatch) {
		return false
	}
	for _, reading := range a.readings() {
		for e := range reading.entriesWithin(q) {
			if !allows(targetOf(e.rule.Target).NameMatch) {
				return false
			}
		}
	}
	return true
}

// entriesWithin yields the entries for names under a question's prefix.
func (a *Access) entriesWithin(q Question) iter.Seq[*entry] {
	return a.entriesWhere(q.contains, a.shared.byResource[Governing(q.Resource)])
}

func (q Question) contains(e *entry) bool {
	return e.rule.Resource == Governing(q.Resource) && strings.HasPrefix(e.rule.Name, q.Name)
}

// Boundaries lists the names and prefixes at which an answer about a resource can change for any of some accesses.
// Each comes after those that contain it. DecideMatch on each of them covers every name.
func Boundaries(resource rules.Resource, of ...*Access) []NameMatch {
	if !IsNamed(resource) {
		return []NameMatch{{}}
	}
	return boundariesWithin(resource, "", of...)
}

// boundariesWithin lists a prefix and the names and prefixes of the rules within it, each after those that contain it.
func boundariesWithin(resource rules.Resource, prefix string, of ...*Access) []NameMatch {
	q := Question{Resource: resource, NameMatch: NameMatch{prefix, true}}
	list := []NameMatch{q.NameMatch}
	for _, a := range of {
		for _, reading := range a.readings() {
			list = appendMatches(list, reading.entriesWithin(q), q)
		}
	}
	return sortMatches(list)
}

func appendMatches(list []NameMatch, entries iter.Seq[*entry], within Question) []NameMatch {
	for e := range entries {
		if within.contains(e) {
			list = append(list, targetOf(e.rule.Target).NameMatch)
		}
	}
	return list
}

func sortMatches(list []NameMatch) []NameMatch {
	slices.SortFunc(list, NameMatch.Compare)
	return slices.Compact(list)
}
