package rules

import (
	"iter"
	"maps"
	"slices"
	"sort"
)

// Overlapping yields the indexes of the rules that can decide about some name of a target, in their order.
// The rules must be those of a set, and in no namespace or partition block.
func Overlapping(sorted []Rule, t Target) iter.Seq[int] {
	if !t.Resource.IsNamed() {
		return unnamed(sorted)
	}
	return func(yield func(int) bool) {
		// Such a rule is for a start of the target's name, or else follows the rules for that name.
		i := 0
		for end := range len(t.Name) + 1 {
			start := Target{Resource: t.Resource, Name: t.Name[:end], Prefix: true}
			i += sort.Search(len(sorted)-i, func(j int) bool { return sorted[i+j].Compare(start) >= 0 })
			if i == len(sorted) || !start.Covers(sorted[i].Target) {
				return // no rule's name starts so
			}
			for ; i < len(sorted) && sorted[i].Target == start && end < len(t.Name); i++ {
				if !yield(i) {
					return
				}
			}
		}
		isSameName := func(other Target) bool { return other.Resource == t.Resource && other.Name == t.Name }
		for ; i < len(sorted) && (isSameName(sorted[i].Target) || t.Covers(sorted[i].Target)); i++ {
			if !yield(i) {
				return
			}
		}
	}
}

// Overlaps reports whether Overlapping yields any.
func Overlaps(sorted []Rule, t Target) bool {
	for range Overlapping(sorted, t) {
		return true
	}
	return false
}

// unnamed yields all the rules that have no name, because some of them fall back on others. They come first.
func unnamed(sorted []Rule) iter.Seq[int] {
	return func(yield func(int) bool) {
		for i := 0; i < len(sorted) && !sorted[i].Resource.IsNamed(); i++ {
			if !yield(i) {
				return
			}
		}
	}
}

// Index finds values by the targets that they stand for. Those must be in no namespace or partition block.
type Index[T any] struct {
	targets []Rule
	values  [][]T
}

// NewIndex takes the values of each target.
func NewIndex[T any](byTarget map[Target][]T) (x Index[T]) {
	for _, target := range slices.SortedFunc(maps.Keys(byTarget), Target.Compare) {
		x.targets = append(x.targets, Rule{Target: target})
		x.values = append(x.values, byTarget[target])
	}
	return x
}

// Overlapping returns the values of the targets that the function Overlapping finds.
func (x Index[T]) Overlapping(t Target) (values []T) {
	for i := range Overlapping(x.targets, t) {
		values = append(values, x.values[i]...)
	}
	return values
}

// All returns the values of every target.
func (x Index[T]) All() []T { return slices.Concat(x.values...) }
