package calls

import (
	"cmp"
	"maps"
	"strings"

	"github.com/tidwall/gjson"

	"keyward/internal/acl/release"
	"keyward/internal/acl/rules"
	"keyward/internal/diag"
)

// This file has the writes to the catalog.

func register(m *mapper) {
	node := field(m.body, "Node").Str
	existing := m.catalogNode(node)
	switch {
	case !existing.IsObject():
		const perhaps = "the node is new, or may not be read, and only a new or changed node takes node write"
		m.add(Need{Resource: rules.Node, Name: node, Level: rules.Write, Perhaps: diag.Plain(perhaps)})
	case changesNode(m.body, existing.Get("Node")):
		m.write(rules.Node, node)
	case changesLocality(m.body, existing.Get("Node")):
		m.writesSince(&release.Localities, rules.Node, node)
	}
	if id := field(m.body, "ID").Str; id != "" && id != existing.Get("Node.ID").Str {
		m.takesNodeID(id)
	}
	service := field(m.body, "Service")
	serviceID := cmp.Or(field(service, "ID").Str, field(service, "Service").Str)
	if service.IsObject() {
		m.write(rules.Service, field(service, "Service").Str)
		m.proxyDestination(service)
		m.replacesService(entry(existing.Get("Services"), serviceID), serviceID, field(service, "Service").Str)
	}
	for _, check := range append(field(m.body, "Checks").Array(), field(m.body, "Check")) {
		m.replacesCheck(node, check)
		switch id := field(check, "ServiceID").Str; {
		case !check.IsObject():
		case id == "":
			m.write(rules.Node, node)
		case id != serviceID:
			if other := entry(existing.Get("Services"), id); m.resolved(other, "service") {
				m.write(rules.Service, other.Get("Service").Str)
			}
		}
	}
}

func changesNode(given, existing gjson.Result) bool {
	isSame := field(given, "ID").Str == existing.Get("ID").Str &&
		field(given, "Address").Str == existing.Get("Address").Str &&
		sameMapping(field(given, "TaggedAddresses"), existing.Get("TaggedAddresses")) &&
		sameMapping(field(given, "NodeMeta"), existing.Get("Meta"))
	return !isSame && !field(given, "SkipNodeUpdate").Bool()
}

// sameMapping tells an empty mapping from none, as the server does.
func sameMapping(a, b gjson.Result) bool {
	sameText := func(a, b gjson.Result) bool { return a.Str == b.Str }
	return a.IsObject() == b.IsObject() && maps.EqualFunc(a.Map(), b.Map(), sameText)
}

func changesLocality(body, node gjson.Result) bool {
	given, existing := field(body, "Locality"), node.Get("Locality")
	isSame := given.IsObject() == existing.IsObject() &&
		field(given, "Region").Str == existing.Get("Region").Str && field(given, "Zone").Str == existing.Get("Zone").Str
	return !isSame && !field(body, "SkipNodeUpdate").Bool()
}

func (m *mapper) takesNodeID(id string) {
	for _, other := range m.get("/v1/catalog/nodes").Array() {
		if strings.EqualFold(other.Get("ID").Str, id) {
			m.writesSince(&release.NodeIDsAreGuarded, rules.Node, other.Get("Node").Str)
		}
	}
}

func (m *mapper) replacesCheck(node string, check gjson.Result) {
	if !check.IsObject() {
		return
	}
	replaced := m.catalogCheck(node, cmp.Or(field(check, "CheckID").Str, field(check, "Name").Str))
	if !replaced.IsObject() || replaced.Get("ServiceID").Str == field(check, "ServiceID").Str {
		return
	}
	need := Need{Resource: rules.Node, Name: node, Level: rules.Write, Since: &release.CatalogChecksAreGuarded}
	need.Perhaps = diag.Plain("Consul Enterprise asks for that before it replaces a check")
	if service := replaced.Get("ServiceName").Str; service != "" {
		need.Resource, need.Name = rules.Service, service
	}
	m.add(need)
}

func deregister(m *mapper) {
	m.deregisters(field(m.body, "Node").Str, field(m.body, "ServiceID").Str, field(m.body, "CheckID").Str)
}

func (m *mapper) deregisters(node, serviceID, checkID string) {
	service := ""
	if serviceID != "" {
		found := entry(m.catalogNode(node).Get("Services"), serviceID)
		if !m.resolved(found, "service") {
			return
		}
		service = found.Get("Service").Str
	} else if checkID != "" {
		found := m.catalogCheck(node, checkID)
		if !m.resolved(found, "check") {
			return
		}
		service = found.Get("ServiceName").Str
	}
	writeNode := Need{Resource: rules.Node, Name: node, Level: rules.Write}
	if service == "" {
		m.add(writeNode)
	} else {
		m.add(Need{Resource: rules.Service, Name: service, Level: rules.Write, Or: &writeNode})
	}
}
