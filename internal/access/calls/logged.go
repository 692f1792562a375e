package calls

import (
	"cmp"

	"keyward/internal/acl/rules"
)

// This file has what an agent's log can tell of, and what is no call over HTTP.

// Deregistration returns what an agent needs to take one of its services or checks out of the catalog.
// It has dropped the ID itself by then, so only the catalog knows it.
func Deregistration(serviceID, checkID string, cluster Cluster) Mapping {
	m := newMapper(Call{}, cluster)
	if node := m.ownNode(); node != "" {
		m.deregisters(node, serviceID, checkID)
	}
	return m.Mapping
}

// Row returns what it takes to see one instance of a service in an answer. Without a node, the ID may be a name.
func Row(node, serviceID string, cluster Cluster) Mapping {
	m := newMapper(Call{}, cluster)
	if node == "" {
		m.shows(rules.Service, cmp.Or(m.agentService(serviceID).Get("Service").Str, serviceID))
		return m.Mapping
	}
	if service := entry(m.catalogNode(node).Get("Services"), serviceID); m.resolved(service, "service") {
		m.shows(rules.Service, service.Get("Service").Str)
	}
	m.shows(rules.Node, node)
	return m.Mapping
}
