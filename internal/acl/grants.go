package acl

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// Link points to a policy or role. ID is empty when the target does not exist.
type Link struct{ ID, Name string }

func (l Link) String() string { return cmp.Or(l.Name, l.ID) }

// ServiceIdentity stands for the rules that a service needs. No datacenters means all.
type ServiceIdentity struct {
	Name        string   `json:"service_name"`
	Datacenters []string `json:"datacenters,omitempty"`
}

func (s ServiceIdentity) String() string { return s.Name + in(s.Datacenters...) }

// NodeIdentity stands for the rules that an agent needs.
type NodeIdentity struct {
	Name       string `json:"node_name"`
	Datacenter string `json:"datacenter"`
}

func (n NodeIdentity) String() string { return n.Name + in(n.Datacenter) }

func variables(values map[string]string) string {
	var pairs []string
	for _, name := range slices.Sorted(maps.Keys(values)) {
		pairs = append(pairs, fmt.Sprintf("%s=%q", name, values[name]))
	}
	return strings.Join(pairs, " ")
}

func in(datacenters ...string) string {
	if len(datacenters) == 0 {
		return ""
	}
	return " (in " + strings.Join(Sorted(datacenters), ", ") + ")"
}

// Grants is everything through which a role or token gets access.
type Grants struct {
	Policies  []Link
	Roles     []Link
	Services  []ServiceIdentity
	Nodes     []NodeIdentity
	Templates []Template
}

// GrantsOf returns a role's or token's grants, and none for any other object.
func GrantsOf(o Object) Grants {
	switch v := o.(type) {
	case *Role:
		return v.Grants
	case *Token:
		return v.Grants
	}
	return Grants{}
}

// Count is the number of links and identities.
func (g Grants) Count() int {
	return len(g.Policies) + len(g.Roles) + len(g.Services) + len(g.Nodes) + len(g.Templates)
}

// fields is sorted and merged, because order and repeats grant nothing.
func (g Grants) fields() []Field {
	return []Field{
		{"policies", Texts(g.Policies)},
		{"roles", Texts(g.Roles)},
		{"service_identities", MergeServices(g.Services)},
		{"node_identities", distinct(g.Nodes)},
		{"templated_policies", MergeTemplates(g.Templates)},
	}
}

// Texts gives the sorted, distinct texts of a list.
func Texts[T fmt.Stringer](list []T) []string {
	texts := make([]string, len(list))
	for i, element := range list {
		texts[i] = element.String()
	}
	return Sorted(texts)
}

func distinct[T fmt.Stringer](list []T) []T {
	list = slices.SortedFunc(slices.Values(list), func(a, b T) int { return strings.Compare(a.String(), b.String()) })
	return slices.CompactFunc(list, func(a, b T) bool { return a.String() == b.String() })
}

// MergeServices leaves one identity a name, in which an entry for all datacenters absorbs
// the others. Releases differ in how they would merge them, so a write never leaves it to the server.
func MergeServices(list []ServiceIdentity) []ServiceIdentity {
	return merge(list, func(s *ServiceIdentity) (string, *[]string) { return s.Name, &s.Datacenters })
}

// MergeTemplates does the same for templated policies. Of two that differ only in
// their datacenters, the server would drop the second.
func MergeTemplates(list []Template) []Template {
	return merge(list, func(t *Template) (string, *[]string) { return t.Identity(), &t.Datacenters })
}

func merge[T any](list []T, parts func(*T) (key string, datacenters *[]string)) (merged []T) {
	byKey := map[string]*T{}
	for _, element := range list {
		key, datacenters := parts(&element)
		if byKey[key] == nil {
			byKey[key], *datacenters = &element, Sorted(*datacenters)
		} else if _, first := parts(byKey[key]); len(*first) == 0 || len(*datacenters) == 0 {
			*first = nil
		} else {
			*first = Sorted(slices.Concat(*first, *datacenters))
		}
	}
	for _, key := range slices.Sorted(maps.Keys(byKey)) {
		merged = append(merged, *byKey[key])
	}
	return merged
}

// Role is a named set of policies and identities.
type Role struct {
	Meta
	Grants
}

// Kind is RoleKind.
func (*Role) Kind() Kind { return RoleKind }

// Fields lists what a role says.
func (r *Role) Fields() []Field { return r.Meta.fields(r.Grants.fields()...) }
