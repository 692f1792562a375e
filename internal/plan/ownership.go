package plan

import (
	"slices"

	"keyward/internal/acl"
	"keyward/internal/diag"
)

// SetAdopt is the advice to take over what has no owner.
var SetAdopt = diag.Set(diag.Option("adopt").Is(true))

// AdoptFrom is the option for taking over what another owner has.
const AdoptFrom = diag.Option("adopt_from")

// CanHaveOwner is false for the built-in policies.
func CanHaveOwner(o acl.Object) bool { return o.Kind() != acl.PolicyKind || !acl.BuiltIn(o) }

// MayHave reports whether the objects of an owner are the sync's own, or are handed over to it.
func (s Sync) MayHave(owner string) bool {
	return owner != "" && (owner == s.Owner || slices.Contains(s.AdoptFrom, owner))
}

// isUnmanaged takes an object that is not listed. A project answers for all the access in its cluster, and so also
// for what somebody has given to the anonymous token, or to the token of a login.
func (b *builder) isUnmanaged(o acl.Object) bool {
	token, isToken := o.(*acl.Token)
	switch {
	case o.Base().Marker.Owner != "", isToken && b.Desired.IsIssued(token):
		return false
	case b.Existing.Manageable(o):
		return true
	case !isToken || b.Request.Project == nil:
		return false
	case token.ID == acl.AnonymousID:
		return token.Count() > 0 || token.HasLegacyAccess()
	}
	return isOfLogin(token) && token.WasEdited()
}

// noteUnmanaged takes an object that is not listed and has no owner.
func (b *builder) noteUnmanaged(o acl.Object) {
	except := b.Request.Sync().UnmanagedExcept
	if except == nil {
		b.Unmanaged = append(b.Unmanaged, o)
		return
	}
	switch selected, isKnown, err := except.Selects(o); {
	case !isKnown:
		b.requireFullRead(o)
	case !b.excepts(selected, err):
		b.Unmanaged = append(b.Unmanaged, o)
	}
}

// excepts takes the answer of the filter in unmanaged_except, and reports the first error of that.
func (b *builder) excepts(selected bool, err error) bool {
	if err != nil && !b.Problems.HasErrors() {
		b.fail(b.Request.PlaceOf("unmanaged_except"), "%v", err)
	}
	return selected
}

// UnmanagedTitles names all that is unmanaged.
func (p *Plan) UnmanagedTitles() (titles []string) {
	for _, o := range p.Unmanaged {
		titles = append(titles, acl.Title(o))
	}
	for _, i := range p.Mesh.Unmanaged {
		titles = append(titles, i.Title())
	}
	return titles
}
