package plan

import "keyward/internal/acl"

// RoleSpec is what a task says about a role.
type RoleSpec struct {
	Header
	Role  acl.Role
	Links acl.LinkMode
}

func (s RoleSpec) name() string           { return s.Role.Name }
func (s RoleSpec) description() string    { return s.Role.Description }
func (s RoleSpec) declared() []acl.Object { return []acl.Object{&s.Role} }
func (RoleSpec) Kind() acl.Kind           { return acl.RoleKind }
func (RoleSpec) kindsToLoad() []acl.Kind  { return []acl.Kind{acl.PolicyKind, acl.RoleKind} }

func (s RoleSpec) validate(v *validator) {
	v.namedObject(s.Header, s.Role.Meta, acl.RoleNames)
	v.identities(s.Header, s.Role.Grants)
	v.links(s.Header, s.Role.Grants)
}

func (s RoleSpec) plan(b *builder) Effect {
	return planByName(b, s.Header, &s.Role, func(existing *acl.Role) Effect {
		if existing == nil && s.Links == acl.RemoveLinks {
			b.warn(s.at("name"), "role %q does not exist, so there is no link to remove; check its spelling", s.Role.Name)
			return Effect{}
		}
		if existing == nil && s.Links == acl.AddLinks {
			b.warnOfSimilarName(s.Header, &s.Role, namesOf(b.Existing, acl.RoleKind))
		}
		given := s.Role
		given.Grants = b.resolveLinks(s.Header, given.Grants, s.Links)
		return b.settle(s.Header, orNil(existing), draft(b, s.Header, existing, &given, s.Links))
	})
}
