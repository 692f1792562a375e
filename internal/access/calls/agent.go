package calls

import (
	"cmp"
	"regexp"

	"github.com/tidwall/gjson"

	"keyward/internal/acl/release"
	"keyward/internal/acl/rules"
)

// agentRoutes are those that an agent answers itself.
func agentRoutes() []Route {
	return []Route{
		route("GET", "agent/self", reads(rules.Agent)),
		route("GET", "agent/metrics", reads(rules.Agent)),
		route("GET", "agent/metrics/stream", reads(rules.Agent)).since("1.11").onlyRead(),
		route("GET", "agent/monitor", reads(rules.Agent)),
		route("GET", "agent/host", reads(rules.Operator)),
		route("GET", "agent/version", nothing).since("1.16"),
		route("GET", "agent/members", listsAll(rules.Node)),
		route("PUT", "agent/token/TYPE", writes(rules.Agent)),
		route("PUT", "agent/reload", writes(rules.Agent)),
		route("PUT", "agent/join/ADDRESS", writes(rules.Agent)),
		route("PUT", "agent/leave", writes(rules.Agent)).onlyRead(),
		route("PUT", "agent/force-leave/NODE", writes(rules.Operator)).onlyRead(),
		route("PUT", "agent/maintenance", func(m *mapper) { m.write(rules.Node, m.ownNode()) }),

		route("GET", "agent/services", listsAll(rules.Service)),
		route("GET", "agent/service/ID", readAgentService),
		route("GET", "agent/health/service/id/ID", readAgentService),
		route("GET", "agent/health/service/name/SERVICE", reads(rules.Service)),
		route("PUT", "agent/service/register", registerService).withBody(),
		route("PUT", "agent/service/deregister/ID", changeAgentService),
		route("PUT", "agent/service/maintenance/ID", changeAgentService),

		route("GET", "agent/checks", listAgentChecks),
		route("PUT", "agent/check/register", registerCheck).withBody(),
		route("PUT", "agent/check/deregister/ID", changeAgentCheck),
		route("PUT", "agent/check/pass/ID", changeAgentCheck),
		route("PUT", "agent/check/warn/ID", changeAgentCheck),
		route("PUT", "agent/check/fail/ID", changeAgentCheck),
		route("PUT", "agent/check/update/ID", changeAgentCheck),

		route("PUT", "event/fire/NAME", writes(rules.Event)),
		route("GET", "event/list", listEvents),
	}
}

const sidecarSuffix = "-sidecar-proxy"

func (m *mapper) agentService(id string) gjson.Result { return entry(m.get("/v1/agent/services"), id) }
func (m *mapper) agentCheck(id string) gjson.Result   { return entry(m.get("/v1/agent/checks"), id) }

func readAgentService(m *mapper) {
	if service := m.agentService(m.rest); m.resolved(service, "service") {
		m.read(rules.Service, service.Get("Service").Str)
	}
}

func changeAgentService(m *mapper) { m.writeAgentService(m.rest) }

func (m *mapper) writeAgentService(id string) {
	if service := m.agentService(id); m.resolved(service, "service") {
		m.write(rules.Service, service.Get("Service").Str)
	}
}

func registerService(m *mapper) {
	name := field(m.body, "Name").Str
	m.write(rules.Service, name)
	m.proxyDestination(m.body)
	if sidecar := field(m.body, "Connect", "SidecarService"); sidecar.IsObject() {
		m.write(rules.Service, cmp.Or(field(sidecar, "Name").Str, name+sidecarSuffix))
		m.proxy(field(sidecar, "Proxy"), name)
		sidecarID := cmp.Or(field(sidecar, "ID").Str, cmp.Or(field(m.body, "ID").Str, name)+sidecarSuffix)
		if replaced := m.agentService(sidecarID); replaced.IsObject() {
			m.write(rules.Service, replaced.Get("Service").Str)
		}
	}
	id := cmp.Or(field(m.body, "ID").Str, name)
	m.replacesService(m.agentService(id), id, name)
}

// replacesService adds what it takes to register over the service that has an ID now.
func (m *mapper) replacesService(found gjson.Result, id, name string) {
	if found.IsObject() {
		m.write(rules.Service, found.Get("Service").Str)
	} else if id != name {
		m.Assumes = "no service that Keyward cannot read has that ID; replacing one would take write on its name too"
	}
}

// proxyDestination adds what it takes to stand in for another service, if a registration is that of a proxy.
func (m *mapper) proxyDestination(service gjson.Result) {
	if field(service, "Kind").Str == "connect-proxy" {
		m.proxy(field(service, "Proxy"), "")
	}
}

// runsCode matches the keys of a proxy's configuration that replace a part of Envoy's own.
var runsCode = regexp.MustCompile(`(?i)^envoy_(bootstrap_json_tpl|(extra_static_listeners|public_listener|listener|` +
	`cluster|local_cluster|extra_static_clusters|extra_stats_sinks|tracing|stats_config|listener_tracing)_json)$`)

func (m *mapper) proxy(proxy gjson.Result, defaultDestination string) {
	m.write(rules.Service, cmp.Or(field(proxy, "DestinationServiceName").Str, defaultDestination))
	for _, holder := range append(field(proxy, "Upstreams").Array(), proxy) {
		for key := range field(holder, "Config").Map() {
			if runsCode.MatchString(key) {
				m.writesSince(&release.CodeNeedsMesh, rules.Mesh, "")
			}
		}
	}
}

func listAgentChecks(m *mapper) {
	m.alsoLists(rules.Service)
	m.add(Need{Resource: rules.Node, Name: m.ownNode(), Level: rules.Read, Quiet: true})
}

func registerCheck(m *mapper) {
	if id := field(m.body, "ServiceID").Str; id != "" {
		m.writeAgentService(id)
	} else {
		m.write(rules.Node, m.ownNode())
	}
	id := cmp.Or(field(m.body, "ID").Str, field(m.body, "CheckID").Str, field(m.body, "Name").Str)
	if replaced := m.agentCheck(id); replaced.IsObject() {
		m.writeCheck(replaced)
	}
}

func changeAgentCheck(m *mapper) {
	if check := m.agentCheck(m.rest); m.resolved(check, "check") {
		m.writeCheck(check)
	}
}

func (m *mapper) writeCheck(check gjson.Result) {
	if service := check.Get("ServiceName").Str; service != "" {
		m.write(rules.Service, service)
	} else {
		m.write(rules.Node, check.Get("Node").Str)
	}
}

func listEvents(m *mapper) {
	if name := m.Query.Get("name"); name != "" {
		m.shows(rules.Event, name)
	} else {
		m.lists(rules.Event)
	}
}
