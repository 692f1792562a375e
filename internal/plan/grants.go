package plan

import (
	"slices"
	"strings"

	"keyward/internal/acl"
)

// LinkMode says how a task's lists relate to the live ones.
type LinkMode string

// The link modes.
const (
	Exact  LinkMode = "exact"
	Add    LinkMode = "add"
	Unlink LinkMode = "remove"
)

// GrantsSpec is what a task says about links and identities.
type GrantsSpec struct {
	acl.Grants
	Mode LinkMode
}

func (s GrantsSpec) apply(b *builder, h Header, live acl.Grants) acl.Grants {
	linkKey := func(l acl.Link) string { return strings.ToLower(l.String()) }
	// An identity is removed by its name, whatever datacenters it has.
	serviceKey, templateKey := acl.ServiceIdentity.String, acl.Template.String
	if s.Mode == Unlink {
		serviceKey, templateKey = func(i acl.ServiceIdentity) string { return i.Name }, acl.Template.Call
	}
	return acl.Grants{
		Policies:  combine(s.Mode, live.Policies, s.links(b, h, acl.PolicyKind, s.Policies), linkKey),
		Roles:     combine(s.Mode, live.Roles, s.links(b, h, acl.RoleKind, s.Roles), linkKey),
		Services:  acl.MergeServices(combine(s.Mode, live.Services, s.Services, serviceKey)),
		Nodes:     combine(s.Mode, live.Nodes, s.Nodes, acl.NodeIdentity.String),
		Templates: acl.MergeTemplates(combine(s.Mode, live.Templates, s.Templates, templateKey)),
	}
}

// links gives each link its target's ID and stored name.
func (s GrantsSpec) links(b *builder, h Header, kind acl.Kind, given []acl.Link) []acl.Link {
	links := slices.Clone(given)
	for i, link := range links {
		var found acl.Object
		if s.Mode != Unlink {
			found = b.resolve(h.at(kind.ListKey(), i), kind, link)
		} else if found = lookup(b.Live, kind, link); found == nil {
			b.warn(h.at(kind.ListKey(), i), "%s %q does not exist, so there is no link to remove; check its spelling", kind, link)
		}
		if found != nil {
			links[i] = acl.Link{ID: found.Base().ID, Name: found.Base().Name}
		}
	}
	return links
}

func combine[T any](mode LinkMode, live, given []T, key func(T) string) []T {
	if given == nil {
		return live
	}
	skip := map[string]bool{}
	all := given
	switch mode {
	case Add:
		all = slices.Concat(live, given)
	case Unlink:
		all = live
		for _, element := range given {
			skip[key(element)] = true
		}
	}
	var result []T
	for _, element := range all {
		if !skip[key(element)] {
			skip[key(element)] = true
			result = append(result, element)
		}
	}
	return result
}

// RoleSpec is what a task says about a role.
type RoleSpec struct {
	Header
	Grants GrantsSpec
}

func (RoleSpec) kinds() []acl.Kind { return []acl.Kind{acl.PolicyKind, acl.RoleKind} }

func (s RoleSpec) plan(b *builder) Subject {
	live, subject, ok := find[*acl.Role](b, acl.RoleKind, s.Header)
	if !ok {
		return subject
	}
	if live == nil && s.Grants.Mode == Unlink {
		b.warn(s.at("name"), "role %q does not exist, so there is no link to remove; check its spelling", s.Name)
		return subject
	}
	before, want := draft(b, s.Header, live)
	want.Grants = s.Grants.apply(b, s.Header, want.Grants)
	return b.settle(s.Header, before, want)
}
