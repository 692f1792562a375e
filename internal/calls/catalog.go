package calls

import (
	"cmp"
	"maps"
	"slices"

	"github.com/tidwall/gjson"

	"keyward/internal/rules"
)

// catalogRoutes are those of the catalog, of health and of coordinates.
func catalogRoutes() []Route {
	return []Route{
		route("PUT", "catalog/register", register).withBody(),
		route("PUT", "catalog/deregister", deregister).withBody(),
		route("GET", "catalog/datacenters", nothing),
		route("GET", "catalog/nodes", listsAll(rules.Node)),
		route("GET", "catalog/services", listsAll(rules.Service)),
		route("GET", "catalog/service/SERVICE", instances),
		route("GET", "catalog/connect/SERVICE", proxies),
		route("GET", "catalog/node/NODE", servicesOfNode),
		route("GET", "catalog/node-services/NODE", servicesOfNode),
		route("GET", "catalog/gateway-services/SERVICE", behindGateway),

		route("GET", "health/node/NODE", servicesOfNode),
		route("GET", "health/checks/SERVICE", instances),
		route("GET", "health/service/SERVICE", instances),
		route("GET", "health/connect/SERVICE", proxies),
		route("GET", "health/ingress/SERVICE", gateways).onlyRead(),
		route("GET", "health/state/STATE", everything),

		route("GET", "coordinate/datacenters", nothing),
		route("GET", "coordinate/nodes", listsAll(rules.Node)),
		route("GET", "coordinate/node/NODE", reads(rules.Node)),
		route("PUT", "coordinate/update", func(m *mapper) { m.write(rules.Node, field(m.body, "Node").Str) }).withBody(),

		route("GET", "internal/ui/nodes", everything),
		route("GET", "internal/ui/node/NODE", servicesOfNode),
		route("GET", "internal/ui/services", func(m *mapper) { m.lists(rules.Service); m.lists(rules.Node) }).onlyRead(),
		route("GET", "internal/ui/service-topology/SERVICE", gateways).since("1.9").onlyRead(),
		route("GET", "internal/ui/gateway-services-nodes/SERVICE", gateways).onlyRead(),
	}
}

func (m *mapper) catalogNode(name string) gjson.Result { return m.get("/v1/catalog/node/" + name) }

func (m *mapper) catalogCheck(node, id string) gjson.Result {
	checks := m.get("/v1/health/node/" + node).Array()
	if i := slices.IndexFunc(checks, func(check gjson.Result) bool { return check.Get("CheckID").Str == id }); i >= 0 {
		return checks[i]
	}
	return gjson.Result{}
}

// instances can be on any node, today or tomorrow.
func instances(m *mapper) {
	m.shows(rules.Service, m.rest)
	m.lists(rules.Node)
}

// proxies takes the usual name of a sidecar if it finds no proxy.
func proxies(m *mapper) {
	m.shows(rules.Service, m.rest)
	m.lists(rules.Node)
	names := []string{m.rest + sidecarSuffix}
	if found := m.get("/v1/catalog/connect/" + m.rest).Get("#.ServiceName").Array(); len(found) > 0 {
		names = nil
		for _, name := range found {
			names = append(names, name.Str)
		}
	}
	for _, name := range names {
		m.add(Need{Resource: rules.Service, Name: name, Level: rules.Read, Quiet: true})
	}
}

func servicesOfNode(m *mapper) {
	m.shows(rules.Node, m.rest)
	m.alsoLists(rules.Service)
}

func behindGateway(m *mapper) {
	m.read(rules.Service, m.rest)
	m.lists(rules.Service)
}

func gateways(m *mapper) {
	behindGateway(m)
	m.lists(rules.Node)
}

func everything(m *mapper) {
	m.lists(rules.Node)
	m.alsoLists(rules.Service)
}

func register(m *mapper) {
	node := field(m.body, "Node").Str
	live := m.catalogNode(node)
	if !live.IsObject() {
		const perhaps = "the node is new, or may not be read, and only a new or changed node takes node write"
		m.add(Need{Resource: rules.Node, Name: node, Level: rules.Write, Perhaps: perhaps})
	} else if changesNode(m.body, live.Get("Node")) {
		m.write(rules.Node, node)
	}
	service := field(m.body, "Service")
	serviceID := cmp.Or(field(service, "ID").Str, field(service, "Service").Str)
	if service.IsObject() {
		m.write(rules.Service, field(service, "Service").Str)
		m.proxyDestination(service)
		m.replacesService(entry(live.Get("Services"), serviceID), serviceID, field(service, "Service").Str)
	}
	for _, check := range append(field(m.body, "Checks").Array(), field(m.body, "Check")) {
		switch id := field(check, "ServiceID").Str; {
		case !check.IsObject():
		case id == "":
			m.write(rules.Node, node)
		case id != serviceID:
			if other := entry(live.Get("Services"), id); m.resolved(other, "service") {
				m.write(rules.Service, other.Get("Service").Str)
			}
		}
	}
}

func changesNode(given, live gjson.Result) bool {
	sameText := func(a, b gjson.Result) bool { return a.Str == b.Str }
	isSame := sameText(field(given, "ID"), live.Get("ID")) && sameText(field(given, "Address"), live.Get("Address")) &&
		maps.EqualFunc(field(given, "TaggedAddresses").Map(), live.Get("TaggedAddresses").Map(), sameText) &&
		maps.EqualFunc(field(given, "NodeMeta").Map(), live.Get("Meta").Map(), sameText)
	return !isSame && !field(given, "SkipNodeUpdate").Bool()
}

func deregister(m *mapper) {
	node := field(m.body, "Node").Str
	serviceID, checkID := field(m.body, "ServiceID").Str, field(m.body, "CheckID").Str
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
