package access

import (
	"iter"
	"maps"
	"slices"

	"keyward/internal/acl/release"
	"keyward/internal/acl/rules"
)

// Index finds, among many accesses, the few that may allow what a question asks.
// It makes a table for each resource and level when that is first asked about.
type Index struct {
	accesses []*Access
	// open has those that may have access outside their rules.
	open []int
	// tables have the accesses by the targets of their rules that may give one level.
	tables map[Question]rules.Index[int]
}

// NewIndex takes nil for an access that is always to be found. What the accesses
// can borrow must have been lent to them before the first question about a service.
func NewIndex(accesses []*Access) *Index {
	x := &Index{accesses: accesses, tables: map[Question]rules.Index[int]{}}
	for i, a := range accesses {
		if a == nil || a.defaultAllow != release.No || !a.IsCertain() {
			x.open = append(x.open, i)
		}
	}
	return x
}

// Candidates returns the indexes of all that may allow any of some questions, and perhaps of more, in their order.
func (x *Index) Candidates(questions ...Question) []int {
	found := slices.Clone(x.open)
	for _, q := range questions {
		if q.Resource == Intention && q.NameMatch == wildcard {
			q.NameMatch = NameMatch{Prefix: true}
		}
		found = append(found, x.tableFor(Question{Resource: q.Resource, Level: q.Level}).Overlapping(q.Target())...)
	}
	slices.Sort(found)
	return slices.Compact(found)
}

func (x *Index) tableFor(kind Question) rules.Index[int] {
	if known, isKnown := x.tables[kind]; isKnown {
		return known
	}
	byTarget := map[rules.Target][]int{}
	add := func(entries iter.Seq[*entry], holders ...int) {
		for e := range entries {
			if e.mayGrant(kind) {
				byTarget[e.rule.Target] = appendOrShare(byTarget[e.rule.Target], holders)
			}
		}
	}
	sharing := map[*layer][]int{}
	for i, a := range x.accesses {
		if a != nil {
			add(maps.Values(a.entries), i)
			sharing[a.shared] = append(sharing[a.shared], i)
		}
	}
	for shared, holders := range sharing {
		add(slices.Values(shared.allowing), holders...)
	}

	x.tables[kind] = rules.NewIndex(byTarget)
	return x.tables[kind]
}

// appendOrShare does not copy the holders of a large policy for each of its rules.
func appendOrShare(list, more []int) []int {
	if list == nil {
		return slices.Clip(more)
	}
	return append(list, more...)
}

// mayGrant is false for an entry that cannot give a question's level on its resource under any settings.
func (e *entry) mayGrant(q Question) bool {
	fallback, fallsBack := q.Resource.Fallback()
	if e.rule.Resource != Governing(q.Resource) && (!fallsBack || e.rule.Resource != fallback) {
		return false
	}
	listsByRead := q.Level == rules.List && e.rule.Policy == rules.Read
	return e.unknown != nil || len(e.loans) > 0 || listsByRead || e.grants(q.Resource, q.Level)
}
