package rules

import (
	"cmp"
	"slices"
	"strings"
)

// Set is the meaning of a policy's rules. They are merged and sorted, and have no layout or comments.
type Set struct {
	Rules []Rule
	// Unreadable is the whole text when it could not be parsed.
	Unreadable string
	unknown    []fragment
}

// fragment is an item that is no rule of ours, kept so that it compares and renders.
type fragment struct {
	scope Scope
	hcl   string
}

// NewSet merges rules as Consul does.
func NewSet(list ...Rule) Set {
	list = slices.Clone(list)
	slices.SortFunc(list, Rule.compare)
	merged := list[:0]
	for _, r := range list {
		if n := len(merged); n > 0 {
			last := &merged[n-1]
			if *last == r {
				continue
			}
			if last.Target == r.Target && last.Extra == r.Extra && last.IsCanonical() && r.IsCanonical() {
				last.Policy = Stronger(last.Policy, r.Policy)
				last.Intentions = Stronger(last.Intentions, r.Intentions)
				continue
			}
		}
		merged = append(merged, r)
	}
	return Set{Rules: merged}
}

func (s Set) withUnknown(fragments []fragment) Set {
	slices.SortFunc(fragments, func(a, b fragment) int {
		return cmp.Or(a.scope.compare(b.scope), strings.Compare(a.hcl, b.hcl))
	})
	s.unknown = slices.Compact(fragments)
	return s
}

// Equal reports whether two sets mean the same.
func (s Set) Equal(o Set) bool {
	return s.Unreadable == o.Unreadable && slices.Equal(s.Rules, o.Rules) && slices.Equal(s.unknown, o.unknown)
}

// Empty reports whether the set says nothing at all.
func (s Set) Empty() bool { return s.Equal(Set{}) }

// Scoped reports whether the set has a namespace or partition block.
func (s Set) Scoped() bool {
	return slices.ContainsFunc(s.Rules, func(r Rule) bool { return r.Scope != Scope{} }) ||
		slices.ContainsFunc(s.unknown, func(f fragment) bool { return f.scope != Scope{} })
}

// Mentions reports whether any rule is about the resource.
func (s Set) Mentions(resource Resource) bool {
	return slices.ContainsFunc(s.Rules, func(r Rule) bool { return r.Resource == resource })
}

// Stored reads a policy's text as the server does, and never fails.
func Stored(text string) Set {
	return readStored(text, false)
}

// Names returns those of the resources, namespaces and partitions that the rules are about, some of them repeatedly.
func (s Set) Names() (names []string) {
	for _, rule := range s.Rules {
		names = append(names, rule.Name, rule.Scope.Namespace.Name, rule.Scope.Partition.Name)
	}
	return names
}

// IgnoredInLegacy returns the rules in a legacy token's text that Legacy leaves out.
func IgnoredInLegacy(text string) []Rule {
	counts := func(r Rule) bool { return !r.Prefix && !isUnknownToLegacy(r) }
	return slices.DeleteFunc(Stored(text).Rules, counts)
}

func isUnknownToLegacy(r Rule) bool {
	return slices.Contains([]Resource{ACL, Mesh, Peering, Identity}, r.Resource) || r.Scope != Scope{}
}

// Legacy reads the rules of a legacy token. Every name there is a prefix, and words
// that came with the current syntax have no effect, so they are left out.
func Legacy(text string) Set {
	set := readStored(text, true)
	if set.Unreadable != "" {
		return set
	}
	return NewSet(slices.DeleteFunc(set.Rules, isUnknownToLegacy)...)
}

func readStored(text string, legacy bool) Set {
	items, err := parseText(text, false)
	if err != nil {
		return Set{Unreadable: text}
	}
	r := reader{collector: collector{stored: true, Options: Options{BareIsPrefix: legacy}}}
	r.body(items, Scope{})
	if r.problems.HasErrors() {
		return Set{Unreadable: text}
	}
	if legacy {
		r.written = slices.DeleteFunc(r.written, func(w written) bool { return w.Prefix && !w.bare })
	}
	return r.set()
}
