package access

import (
	"sync"

	"keyward/internal/acl"
	"keyward/internal/acl/rules"
)

// fixedTemplates have had the same rules in every release. For the others, a
// server's own preview comes before our table.
var fixedTemplates = []string{"builtin/service", "builtin/node", "builtin/dns"}

// SidecarSuffix ends the name of the second service that a service identity may write.
const SidecarSuffix = "-sidecar-proxy"

func all(resource rules.Resource, level rules.Level) rules.Rule {
	return rules.Rule{Target: rules.Target{Resource: resource, Prefix: resource.IsNamed()}, Policy: level}
}

func writeOn(resource rules.Resource, name string) rules.Rule {
	return rules.Rule{Target: rules.Target{Resource: resource, Name: name}, Policy: rules.Write}
}

// builtIn returns the rules of one of Consul's templates, or nil for another name.
func builtIn(template, name string) *acl.Rules {
	nodes, services := all(rules.Node, rules.Read), all(rules.Service, rules.Read)
	var list []rules.Rule
	switch template {
	case "builtin/service":
		list = []rules.Rule{writeOn(rules.Service, name), writeOn(rules.Service, name+SidecarSuffix), nodes, services}
	case "builtin/node":
		list = []rules.Rule{writeOn(rules.Node, name), services}
	case "builtin/dns":
		list = []rules.Rule{nodes, services, all(rules.Query, rules.Read)}
	case "builtin/api-gateway":
		list = []rules.Rule{writeOn(rules.Service, name), all(rules.Mesh, rules.Read), nodes, services}
	case "builtin/nomad-server":
		list = []rules.Rule{all(rules.ACL, rules.Write), all(rules.Agent, rules.Read), nodes, all(rules.Service, rules.Write)}
	case "builtin/nomad-client":
		list = []rules.Rule{all(rules.Agent, rules.Read), all(rules.Key, rules.Read), nodes, all(rules.Service, rules.Write)}
	default:
		return nil
	}
	return acl.NewRules("", rules.NewSet(list...))
}

func serviceSource(via LinkPath, name string) *Source {
	if name == acl.AnyService {
		set := rules.NewSet(all(rules.Service, rules.Write), all(rules.Node, rules.Read))
		return via.to(ServiceSource, name, acl.NewRules("", set))
	}
	return via.to(ServiceSource, name, builtIn("builtin/service", name))
}

func nodeSource(via LinkPath, name string) *Source {
	return via.to(NodeSource, name, builtIn("builtin/node", name))
}

// templateSource has no rules if neither the server nor we know the template.
func templateSource(via LinkPath, cluster acl.ClusterConfig, template acl.Template) *Source {
	text := cluster.Templates[template.Call()]
	if text == nil {
		text = builtIn(template.Name, template.Variables["name"])
	}
	return via.to(TemplateSource, template.Call(), text)
}

// everything gives one level on every resource, as the built-in policies do.
func everything(level rules.Level) rules.Set {
	var list []rules.Rule
	for _, resource := range Resources {
		rule := all(resource, level)
		if resource == rules.Service {
			rule.Intentions = level
		}
		if resource != Intention {
			list = append(list, rule)
		}
	}
	return rules.NewSet(list...)
}

// managementRules are those of global-management, whatever text the server shows for it.
var managementRules = sync.OnceValue(func() *acl.Rules { return acl.NewRules("", everything(rules.Write)) })

// EmptyCluster returns what a new cluster holds, for questions asked without a server.
func EmptyCluster() *acl.Estate {
	estate := acl.NewEstate()
	add := func(id, name string, level rules.Level) {
		set := everything(level)
		estate.Put(&acl.Policy{Meta: acl.Meta{ID: id, Name: name}, Rules: acl.NewRules(set.Render(), set)})
	}
	add(acl.ManagementID, "global-management", rules.Write)
	add(acl.ReadOnlyID, "builtin/global-read-only", rules.Read)
	anonymous := acl.Meta{ID: acl.AnonymousID, Description: acl.AnonymousDescription}
	estate.Put(&acl.Token{Meta: anonymous, Secret: acl.Anonymous})
	return estate
}
