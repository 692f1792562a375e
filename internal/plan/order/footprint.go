package order

import (
	"slices"

	"keyward/internal/access/diff"
	"keyward/internal/acl"
)

// footprints works out on which names each step can change anything. It keeps
// each part once, so that tokens whose steps have the same parts are split only once.
type footprints struct {
	*graph
	parts  []diff.Footprint
	ofStep map[*step][]int
	// ofObject has the part for the rules of a policy, or for the identities of a role, in one version.
	ofObject map[acl.Object]int
}

// totalPart is the first of the parts.
const totalPart = 0

func newFootprints(g *graph) *footprints {
	return &footprints{g, []diff.Footprint{totalPart: {IsTotal: true}}, map[*step][]int{}, map[acl.Object]int{}}
}

func (f *footprints) add(part diff.Footprint) int {
	f.parts = append(f.parts, part)
	return len(f.parts) - 1
}

// of returns the indexes of a step's parts.
func (f *footprints) of(s *step) []int {
	if _, isKnown := f.ofStep[s]; !isKnown {
		f.ofStep[s] = f.find(s)
	}
	return f.ofStep[s]
}

func (f *footprints) find(s *step) (parts []int) {
	before, isPolicy := s.Before.(*acl.Policy)
	switch {
	case s.makesToken(), s.removesTokens(), hasLegacyRules(s.Before), hasLegacyRules(s.After):
		return []int{totalPart}
	case s.After == nil:
		return f.reachOf(s.Before)
	case isPolicy:
		return []int{f.add(diff.FootprintOfUpdate(f.Cluster, before, s.After.(*acl.Policy)))}
	}

	existing, desired := acl.GrantsOf(s.Before), acl.GrantsOf(s.After)
	if !existing.SameIdentities(desired) {
		parts = append(parts, f.partOf(s.Before), f.partOf(s.After))
	}
	// Of equal templates the first counts, so even the order of the roles can matter.
	sameRoles := slices.EqualFunc(existing.Roles, desired.Roles, func(a, b acl.Link) bool { return a.ID == b.ID })
	for _, link := range slices.Concat(existing.Roles, desired.Roles) {
		if !sameRoles {
			parts = append(parts, f.templatesOf(link)...)
		}
	}
	parts = append(parts, f.behind(acl.PolicyKind, inOnlyOne(existing.Policies, desired.Policies))...)
	return append(parts, f.behind(acl.RoleKind, inOnlyOne(existing.Roles, desired.Roles))...)
}

func hasLegacyRules(o acl.Object) bool {
	token, isToken := o.(*acl.Token)
	return isToken && token.Legacy != nil
}

// inOnlyOne returns the links that one list has, and the other lacks.
func inOnlyOne(a, b []acl.Link) []acl.Link {
	inA, inB := map[string]bool{}, map[string]bool{}
	for _, link := range a {
		inA[link.ID] = true
	}
	for _, link := range b {
		inB[link.ID] = true
	}
	return slices.DeleteFunc(slices.Concat(a, b), func(link acl.Link) bool { return inA[link.ID] && inB[link.ID] })
}

// versions returns what a link can lead to during the apply.
func (f *footprints) versions(kind acl.Kind, link acl.Link) []acl.Object {
	versions := slices.Compact([]acl.Object{f.Existing.Get(kind, link.ID), f.Desired.Get(kind, link.ID)})
	return slices.DeleteFunc(versions, func(o acl.Object) bool { return o == nil })
}

// behind returns the parts for all that some links can give.
func (f *footprints) behind(kind acl.Kind, links []acl.Link) (parts []int) {
	for _, link := range links {
		versions := f.versions(kind, link)
		if len(versions) == 0 {
			parts = append(parts, totalPart)
		}
		for _, o := range versions {
			parts = append(parts, f.reachOf(o)...)
		}
	}
	return parts
}

// reachOf returns the parts for all that one version of a policy or role gives.
func (f *footprints) reachOf(o acl.Object) []int {
	return append(f.behind(acl.PolicyKind, acl.GrantsOf(o).Policies), f.partOf(o))
}

func (f *footprints) templatesOf(role acl.Link) (parts []int) {
	for _, o := range f.versions(acl.RoleKind, role) {
		if len(acl.GrantsOf(o).Templates) > 0 {
			parts = append(parts, f.partOf(o))
		}
	}
	return parts
}

func (f *footprints) partOf(o acl.Object) int {
	if known, isKnown := f.ofObject[o]; isKnown {
		return known
	}
	if policy, isPolicy := o.(*acl.Policy); isPolicy {
		f.ofObject[o] = f.add(diff.FootprintOfPolicy(f.Cluster, policy))
	} else {
		f.ofObject[o] = f.add(diff.FootprintOfIdentities(f.Cluster, acl.GrantsOf(o)))
	}
	return f.ofObject[o]
}
