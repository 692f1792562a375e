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

// Template is a templated policy. Variable names are in lower case.
type Template struct {
	Name        string            `json:"template_name"`
	Variables   map[string]string `json:"template_variables,omitempty"`
	Datacenters []string          `json:"datacenters,omitempty"`
}

// Call is the template with its variables, which together settle its rules.
func (t Template) Call() string { return strings.TrimSpace(t.Name + " " + variables(t.Variables)) }

func (t Template) String() string { return t.Call() + in(t.Datacenters...) }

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

// MergeServices does what the server does on a write: one identity a name, in which
// an entry for all datacenters absorbs the others.
func MergeServices(list []ServiceIdentity) []ServiceIdentity {
	return merge(list, func(s *ServiceIdentity) (string, *[]string) { return s.Name, &s.Datacenters })
}

// MergeTemplates does the same for templated policies. Of two that differ only in
// their datacenters, the server would drop the second.
func MergeTemplates(list []Template) []Template {
	return merge(list, func(t *Template) (string, *[]string) { return t.Call(), &t.Datacenters })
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
