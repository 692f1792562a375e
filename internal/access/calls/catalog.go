package calls

import (
	"slices"

	"github.com/tidwall/gjson"

	"keyward/internal/acl/release"
	"keyward/internal/acl/rules"
)

// catalogRoutes are those of the catalog, of health and of coordinates.
func catalogRoutes() []Route {
	return []Route{
		route("PUT", "catalog/register", register).withBody(),
		route("PUT", "catalog/deregister", deregister).withBody(),
		route("GET", "catalog/datacenters", nothing),
		route("GET", "catalog/nodes", listsAll(rules.Node)),
		route("GET", "catalog/services", allServices),
		route("GET", "catalog/service/SERVICE", instances),
		route("GET", "catalog/connect/SERVICE", proxies),
		route("GET", "catalog/node/NODE", servicesOfNode),
		route("GET", "catalog/node-services/NODE", servicesOfNode),
		route("GET", "catalog/gateway-services/SERVICE", behindGateway),

		route("GET", "health/node/NODE", servicesOfNode),
		route("GET", "health/checks/SERVICE", instances),
		route("GET", "health/service/SERVICE", instances),
		route("GET", "health/connect/SERVICE", healthOfProxies),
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
		route("GET", "internal/ui/gateway-intentions/SERVICE", intentionsOfGateway).onlyRead(),
		route("GET", "internal/ui/metrics-proxy/PATH", readAllOfTheCatalog).since("1.9").onlyRead(),
		route("GET", "internal/ui/catalog-overview", reads(rules.Operator)).since("1.12"),
		route("PUT", "internal/service-virtual-ip", writes(rules.Mesh)).since("1.16").onlyRead(),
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
	m.showsService(m.rest)
	m.lists(rules.Node)
}

// showsService goes by the names that are stored, which match the given one in any case.
func (m *mapper) showsService(name string) {
	stored := m.namesAt("/v1/catalog/service/"+name, "#.ServiceName", name)
	for _, each := range stored {
		m.add(Need{Resource: rules.Service, Name: each, Level: rules.Read, Quiet: true, Gate: len(stored) == 1})
	}
}

// namesAt returns the distinct texts in an answer, or else one name.
func (m *mapper) namesAt(path, query, otherwise string) (names []string) {
	for _, name := range m.get(path).Get(query).Array() {
		names = append(names, name.Str)
	}
	if len(names) == 0 {
		return []string{otherwise}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

func allServices(m *mapper) {
	m.lists(rules.Service)
	nodes := Need{Resource: rules.Node, Prefix: true, Level: rules.Read, Quiet: true, Gate: true}
	nodes.Since = &release.ServicesNeedNodes
	m.add(nodes)
}

func healthOfProxies(m *mapper) {
	m.add(Need{Resource: rules.Service, Name: m.rest, Level: rules.Read, Since: &release.RefusesConnectHealth})
	proxies(m)
}

func intentionsOfGateway(m *mapper) {
	m.read(rules.Service, m.rest)
	m.lists(rules.Intention)
}

func readAllOfTheCatalog(m *mapper) {
	m.add(Need{Resource: rules.Node, Prefix: true, Level: rules.Read})
	m.add(Need{Resource: rules.Service, Prefix: true, Level: rules.Read})
}

func proxies(m *mapper) {
	m.shows(rules.Service, m.rest)
	m.showsProxies(m.rest)
	m.lists(rules.Node)
}

// showsProxies takes the usual name of a sidecar if it finds no proxy.
func (m *mapper) showsProxies(service string) {
	for _, name := range m.namesAt("/v1/catalog/connect/"+service, "#.ServiceName", service+sidecarSuffix) {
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
