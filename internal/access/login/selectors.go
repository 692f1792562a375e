package login

import (
	"slices"

	"keyward/internal/acl"
)

// BySelector is an auth method's rules in a form in which a login need not be tried against them all.
type BySelector struct {
	all MethodBindings
	// indexes has those of the rules for each selector.
	indexes map[string][]int
}

// BySelector indexes the rules.
func (m MethodBindings) BySelector() BySelector {
	b := BySelector{m, map[string][]int{}}
	for i, rule := range m.Rules {
		b.indexes[SelectorOf(rule)] = append(b.indexes[SelectorOf(rule)], i)
	}
	return b
}

// TokenFor returns the same token as the method of MethodBindings.
func (b BySelector) TokenFor(l ConditionSet, datacenter string) *acl.Token {
	indexes := slices.Clone(b.indexes[""])
	for _, condition := range l {
		indexes = append(indexes, b.indexes[condition.Selector]...)
	}
	slices.Sort(indexes)
	matching := b.all
	matching.Rules = nil
	for _, i := range slices.Compact(indexes) {
		matching.Rules = append(matching.Rules, b.all.Rules[i])
	}
	return matching.TokenFor(l, datacenter)
}

// SharedPatterns returns the bind names with attributes that the rules of several selectors have.
func SharedPatterns(list []*acl.BindingRule) map[string]bool {
	selectors, isShared := map[string]string{}, map[string]bool{}
	for _, rule := range list {
		pattern := patternOf(rule)
		if other, isKnown := selectors[pattern]; isKnown && other != SelectorOf(rule) && attribute.MatchString(pattern) {
			isShared[pattern] = true
		}
		selectors[pattern] = SelectorOf(rule)
	}
	return isShared
}
