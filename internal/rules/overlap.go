package rules

import (
	"iter"
	"slices"
)

// Overlapping yields the indexes of the rules that can decide about some name of a target, perhaps more than once.
// The rules must be those of a set, and in no namespace or partition block.
func Overlapping(sorted []Rule, t Target) iter.Seq[int] {
	if !t.Resource.IsNamed() {
		return unnamed(sorted)
	}
	overlaps := func(other Target) bool {
		return other.Resource == t.Resource && other.Name == t.Name || other.Covers(t) || t.Covers(other)
	}
	return func(yield func(int) bool) {
		// Such a rule is for a start of the target's name, or else follows the rules for that name.
		for end := range len(t.Name) + 1 {
			first := Rule{Target: Target{Resource: t.Resource, Name: t.Name[:end], Prefix: true}}
			i, _ := slices.BinarySearchFunc(sorted, first, Rule.compare)
			for ; i < len(sorted) && overlaps(sorted[i].Target); i++ {
				isLonger := len(sorted[i].Name) > end && end < len(t.Name)
				if isLonger {
					break
				}
				if !yield(i) {
					return
				}
			}
		}
	}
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
