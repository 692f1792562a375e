package modules

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"keyward/internal/acl"
	"keyward/internal/ansible"
	"keyward/internal/plan"
)

func linksOption(kind acl.Kind) ansible.Option {
	return ansible.Option{
		Name: kind.ListKey(), Type: ansible.List, Elements: ansible.Dict, Shorthand: "name",
		Doc: "The " + kind.ListKey() + " to link, each a plain name or a mapping.",
		Options: []ansible.Option{
			{Name: "name", IfEmpty: "give a name", Doc: "The " + kind.String() + "'s name."},
			{Name: "id", IfEmpty: "give an ID", Doc: "Its ID, in place of the name."},
		},
	}
}

func datacentersOption(name string) ansible.Option {
	return ansible.Option{Name: name, Type: ansible.List, IfEmpty: "name a datacenter", Doc: "The datacenters that it holds in. An empty list is all."}
}

// identityOptions are what roles and tokens have besides links.
func identityOptions() []ansible.Option {
	list := func(name, shorthand, doc string, options ...ansible.Option) ansible.Option {
		return ansible.Option{Name: name, Type: ansible.List, Elements: ansible.Dict, Shorthand: shorthand, Doc: doc, Options: options}
	}
	return []ansible.Option{
		list("service_identities", "service_name", "Service identities, each a plain name or a mapping.",
			ansible.Option{Name: "service_name", Aliases: []string{"name"}, Required: true, Doc: "The service."},
			datacentersOption("datacenters")),
		list("node_identities", "", "Node identities. They need Consul 1.8.1.",
			ansible.Option{Name: "node_name", Aliases: []string{"name"}, Required: true, Doc: "The node."},
			ansible.Option{Name: "datacenter", Required: true, IfEmpty: "name a datacenter", Doc: "The datacenter that it holds in."}),
		list("templated_policies", "template_name", "Templated policies. They need Consul 1.17.",
			ansible.Option{Name: "template_name", Required: true, IfEmpty: "name a template", Doc: "The template, such as `builtin/dns`."},
			ansible.Option{Name: "template_variables", Type: ansible.Dict, Doc: "Its variables, such as `name`."},
			datacentersOption("datacenters")),
		{Name: "links", Choices: []string{"exact", "add", "remove"}, Default: "exact",
			Doc: "Whether the lists of links and identities replace the live ones, are added to them, or are taken from them."},
	}
}

func (r reader) grants(v ansible.Values) plan.GrantsSpec {
	return plan.GrantsSpec{Mode: plan.LinkMode(v.String("links")), Grants: acl.Grants{
		Policies: eachOf(r, v, "policies", r.link),
		Roles:    eachOf(r, v, "roles", r.link),
		Services: eachOf(r, v, "service_identities", func(v ansible.Values) acl.ServiceIdentity {
			return acl.ServiceIdentity{Name: r.name(v, "service_name", acl.IdentityNames), Datacenters: v.Strings("datacenters")}
		}),
		Nodes: eachOf(r, v, "node_identities", func(v ansible.Values) acl.NodeIdentity {
			return acl.NodeIdentity{Name: r.name(v, "node_name", acl.IdentityNames), Datacenter: v.String("datacenter")}
		}),
		Templates: eachOf(r, v, "templated_policies", func(v ansible.Values) acl.Template {
			return acl.Template{Name: v.String("template_name"), Variables: r.variables(v, "template_variables"), Datacenters: v.Strings("datacenters")}
		}),
	}}
}

// eachOf keeps an omitted list (nil) apart from an empty one.
func eachOf[T any](r reader, v ansible.Values, option string, read func(ansible.Values) T) []T {
	if !v.Has(option) {
		return listed[T](r, nil)
	}
	list := []T{}
	for _, element := range v.Objects(option) {
		list = append(list, read(element))
	}
	return list
}

func (r reader) link(v ansible.Values) acl.Link {
	if v.Has("name") == v.Has("id") && !v.Faulty {
		r.Addf(v.At, "needs name or id, and not both")
	}
	return acl.Link{ID: v.String("id"), Name: v.String("name")}
}

// variables returns nil for an omitted option.
func (r reader) variables(v ansible.Values, option string) map[string]string {
	if !v.Has(option) {
		return nil
	}
	given, values := v.Mapping(option), map[string]string{}
	for _, name := range slices.Sorted(maps.Keys(given)) {
		switch value := given[name]; value.(type) {
		case nil:
		case string, json.Number:
			if value != "" {
				values[strings.ToLower(name)] = fmt.Sprint(value)
			}
		default:
			r.Addf(v.At.To(option, name), "must be text; quote it")
		}
	}
	return values
}
