package acl

import (
	"maps"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"keyward/internal/option"
)

// ServiceIdentity stands for the rules that a service needs. Without datacenters, it applies in all of them.
type ServiceIdentity struct {
	Name        string   `json:"service_name"`
	Datacenters []string `json:"datacenters,omitempty"`
}

var serviceIdentities valueType[[]ServiceIdentity] = newGrantList(
	option.PlainStruct(serviceIdentityOptions), decodeServiceIdentity, mergeServiceIdentities)

func serviceIdentityOptions(s *ServiceIdentity) []option.Option {
	return []option.Option{
		{
			Name: "service_name", Aliases: []string{"name"}, Value: option.Into(&s.Name, option.Text),
			Required: true, IfEmpty: "name a service",
			Doc: "The name of the service.",
		},
		scopeOption(&s.Datacenters),
	}
}

func scopeOption(list *[]string) option.Option {
	scope := datacentersOption("datacenters")
	scope.Value = option.Into(list, textList)
	return scope
}

func decodeServiceIdentity(j gjson.Result) ServiceIdentity {
	return ServiceIdentity{Name: j.Get("ServiceName").Str, Datacenters: datacenters.decode(j.Get("Datacenters"))}
}

func (s ServiceIdentity) String() string { return s.Name + describeScope(s.Datacenters...) }
func (s ServiceIdentity) export() any    { return s }

func (s ServiceIdentity) encode() jsonObject {
	return jsonObject{"ServiceName": s.Name, "Datacenters": s.Datacenters}
}

// key lets a task remove an identity by its name, whichever datacenters it has.
func (s ServiceIdentity) key(mode LinkMode) string {
	if mode == RemoveLinks {
		return s.Name
	}
	return s.String()
}

// mergeServiceIdentities leaves one identity for each name. Releases differ in how
// they would merge them, so a write never leaves that to the server.
func mergeServiceIdentities(list []ServiceIdentity) []ServiceIdentity {
	name := func(s ServiceIdentity) string { return s.Name }
	return mergeScopes(list, name, func(s *ServiceIdentity) *[]string { return &s.Datacenters })
}

// NodeIdentity stands for the rules that an agent needs.
type NodeIdentity struct {
	Name       string `json:"node_name"`
	Datacenter string `json:"datacenter"`
}

var nodeIdentities valueType[[]NodeIdentity] = newGrantList(
	option.PlainStruct(nodeIdentityOptions), decodeNodeIdentity, unmerged)

func nodeIdentityOptions(n *NodeIdentity) []option.Option {
	return []option.Option{
		{
			Name: "node_name", Aliases: []string{"name"}, Value: option.Into(&n.Name, option.Text),
			Required: true, IfEmpty: "name a node",
			Doc: "The name of the node.",
		},
		{
			Name: "datacenter", Value: option.Into(&n.Datacenter, option.Text),
			Required: true, IfEmpty: "name a datacenter",
			Doc: "The datacenter in which it applies.",
		},
	}
}

func decodeNodeIdentity(j gjson.Result) NodeIdentity {
	return NodeIdentity{Name: j.Get("NodeName").Str, Datacenter: j.Get("Datacenter").Str}
}

func (n NodeIdentity) String() string      { return n.Name + describeScope(n.Datacenter) }
func (n NodeIdentity) key(LinkMode) string { return n.String() }
func (n NodeIdentity) export() any         { return n }

func (n NodeIdentity) encode() jsonObject {
	return jsonObject{"NodeName": n.Name, "Datacenter": n.Datacenter}
}

func describeScope(list ...string) string {
	if len(list) == 0 {
		return ""
	}
	return " (in " + strings.Join(Sorted(list), ", ") + ")"
}

// mergeScopes joins the elements that have the same key into one that has the datacenters of them all.
// An element without datacenters applies everywhere, and then so does the result. The result is sorted by key.
func mergeScopes[T any](list []T, key func(T) string, scopeOf func(*T) *[]string) []T {
	groups := map[string][]T{}
	for _, element := range list {
		groups[key(element)] = append(groups[key(element)], element)
	}
	var merged []T
	for _, groupKey := range slices.Sorted(maps.Keys(groups)) {
		var scope []string
		for _, element := range groups[groupKey] {
			own := *scopeOf(&element)
			if len(own) == 0 {
				scope = nil
				break
			}
			scope = append(scope, own...)
		}
		first := groups[groupKey][0]
		*scopeOf(&first) = Sorted(scope)
		merged = append(merged, first)
	}
	return merged
}
