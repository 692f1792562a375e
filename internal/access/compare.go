package access

import (
	"maps"
	"slices"
)

// This file says whether two answers rest on the same things. Where they do, even an unknown answer has not changed.

// HasSameRule reports whether the same rule decides both, on every release.
func (d Decision) HasSameRule(other Decision) bool {
	return sameRule(d.by, other.by) && sameRule(d.byOnOlderReleases, other.byOnOlderReleases)
}

// HasSameUnknowns reports whether the same things, if any, keep both from being known.
func (d Decision) HasSameUnknowns(other Decision) bool {
	return sameUnknowns(d.unknowns, other.unknowns)
}

// HasSameRules reports whether both have the same merged rules, and the same sources that cannot be read.
func (a *Access) HasSameRules(other *Access) bool {
	sameEntries := func(x, y *Access) bool { return maps.EqualFunc(x.entries, y.entries, sameRule) }
	return slices.EqualFunc(a.readings(), other.readings(), sameEntries) &&
		sameUnknowns(a.unknowns[""], other.unknowns[""])
}

func sameRule(a, b *entry) bool { return a == b || a != nil && b != nil && a.rule == b.rule }

func sameUnknowns(a, b []unknown) bool {
	within := func(a, b []unknown) bool {
		return !slices.ContainsFunc(a, func(d unknown) bool { return !slices.Contains(b, d) })
	}
	return within(a, b) && within(b, a)
}
