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

// example returns a name under a prefix that no narrower rule of some accesses covers.
func example(resource rules.Resource, prefix Region, of ...*Access) string {
	var readings []*Access
	for _, a := range of {
		readings = append(readings, a.readings()...)
	}
	for suffix := 'x'; ; suffix++ {
		name := prefix.Name + string(suffix)
		covered := slices.ContainsFunc(readings, func(reading *Access) bool {
			return reading.find(resource, Region{Name: name}) != reading.find(resource, prefix)
		})
		if !covered {
			return name
		}
	}
}

// Cases answers a question for every name in its region. It returns one decision,
// with an example name, for each rule that applies there.
func (a *Access) Cases(q Question) []Decision {
	return a.casesIn(q, func() []Region { return regions(governing(q.Resource), q.Name, a) })
}

// OpenCases has the first of the Cases, and all that may be allowed.
// It passes over the denies, of which there can be many.
func (a *Access) OpenCases(q Question) []Decision {
	return a.casesIn(q, func() []Region {
		list := []Region{q.Region}
		for _, reading := range a.readings() {
			list = appendRegions(list, reading.entriesWhere((*entry).mayAllow, reading.shared.allowing), q)
		}
		return sortRegions(list)
	})
}

func (a *Access) casesIn(q Question, regionsWithin func() []Region) (cases []Decision) {
	if !q.Prefix {
		return []Decision{a.Decide(q.Resource, q.Name, q.Level)}
	}
	for _, region := range regionsWithin() {
		d := a.withAllDoubts(a.decide(Question{q.Resource, region, q.Level}))
		if region.Prefix {
			d.Name = example(governing(q.Resource), region, a)
		}
		cases = append(cases, d)
	}
	return cases
}

// MayHave returns a decision by which the token has, or may have, access to some name in a region.
func (a *Access) MayHave(q Question) (Decision, bool) {
	return FirstOf(a.OpenCases(q), Allowed, Unknown)
}

// HasEverywhere reports whether the token is known to have an access on every name in a region.
func (a *Access) HasEverywhere(q Question) bool {
	if !q.Prefix {
		return a.Decide(q.Resource, q.Name, q.Level).Verdict() == Allowed
	}
	allows := func(region Region) bool {
		return a.withAllDoubts(a.decide(Question{q.Resource, region, q.Level})).Verdict() == Allowed
	}
	for _, reading := range a.readings() {
		for e := range reading.entriesWithin(q) {
			if !allows(targetOf(e.rule.Target).Region) {
				return false
			}
		}
	}
	return allows(q.Region)
}

// entriesWithin yields the entries for names under a question's prefix.
func (a *Access) entriesWithin(q Question) iter.Seq[*entry] {
	return a.entriesWhere(q.contains, a.shared.byResource[governing(q.Resource)])
}

func (q Question) contains(e *entry) bool {
	return e.rule.Resource == governing(q.Resource) && strings.HasPrefix(e.rule.Name, q.Name)
}

// regions lists a prefix and the rules' regions within it, each after those that contain it.
func regions(resource rules.Resource, prefix string, of ...*Access) []Region {
	q := Question{Resource: resource, Region: Region{prefix, true}}
	list := []Region{q.Region}
	for _, a := range of {
		for _, reading := range a.readings() {
			list = appendRegions(list, reading.entriesWithin(q), q)
		}
	}
	return sortRegions(list)
}

func appendRegions(list []Region, entries iter.Seq[*entry], within Question) []Region {
	for e := range entries {
		if within.contains(e) {
			list = append(list, targetOf(e.rule.Target).Region)
		}
	}
	return list
}

func sortRegions(list []Region) []Region {
	slices.SortFunc(list, Region.compare)
	return slices.Compact(list)
}
