package plan

import (
	"keyward/internal/acl"
	"keyward/internal/diag/redact"
)

// Most tasks change nothing. If a task's one object can be read directly, that can
// be shown without the lists, whose size grows with the cluster.

// DirectRef returns the key of the request's one object. ok is false if planning the request needs the lists anyway.
// A token's name is no key, because Consul cannot search for it.
func DirectRef(request Request) (key acl.ObjectRef, ok bool) {
	if !request.IsOneObject() || len(request.Specs) != 1 || request.Specs[0].Base().Absent {
		return key, false
	}
	switch spec := request.Specs[0].(type) {
	case PolicySpec:
		return acl.ObjectRef{Kind: acl.PolicyKind, Name: spec.Policy.Name}, true
	case RoleSpec:
		return acl.ObjectRef{Kind: acl.RoleKind, Name: spec.Role.Name}, true
	case TokenSpec:
		token := spec.withAnonymousResolved().Token
		key = acl.ObjectRef{Kind: acl.TokenKind, Accessor: token.ID, Secret: token.Secret}
		return key, token.Name == "" && token.ID+token.Secret != ""
	case TokenWithRulesSpec:
		return acl.ObjectRef{Kind: acl.TokenKind, Secret: spec.Secret}, spec.Secret != ""
	}
	return key, false
}

// Around returns an estate that has one object and the targets of its links. A plan against it is
// good only if it has no change and no problem. It returns nil if the object could show another token's secret,
// which only the list of tokens would let us mask.
func Around(o acl.Object) *acl.Estate {
	if o.Kind() == acl.TokenKind && redact.UUID.MatchString(o.Base().Name+" "+o.Base().Description) {
		return nil
	}
	// Only the list shows its other generations.
	if token, isToken := o.(*acl.Token); isToken && token.IsNamelessGeneration() {
		return nil
	}
	estate := acl.NewEstate()
	for _, kind := range acl.AccessKinds {
		estate.Loaded[kind] = true
	}
	estate.Put(o)
	for _, link := range acl.GrantsOf(o).Policies {
		estate.Put(&acl.Policy{Meta: acl.Meta{ID: link.ID, Name: link.Name, IsListEntry: true, Raw: "{}"}})
	}
	for _, link := range acl.GrantsOf(o).Roles {
		estate.Put(&acl.Role{Meta: acl.Meta{ID: link.ID, Name: link.Name, IsListEntry: true, Raw: "{}"}})
	}
	return estate
}

// MayBeUnchanged reports whether nothing is missing that only a plan with changes asks for.
func (m Missing) MayBeUnchanged() bool {
	m.Objects, m.Secrets, m.Features = nil, nil, nil
	return m.IsEmpty()
}
