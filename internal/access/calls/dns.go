package calls

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"keyward/internal/acl/rules"
)

// DNS is the method of a call that is a DNS query.
const DNS = "DNS"

// dnsName is a name such as primary.db.service.dc1.consul.
type dnsName struct {
	// before are the labels before the kind, and after those between the kind and the domain.
	before, after []string
	kind          string
}

var dnsKinds = []string{"service", "connect", "ingress", "virtual", "node", "query", "addr"}

func parseDNS(name string) (Call, error) {
	name = strings.TrimSuffix(strings.ToLower(strings.TrimSpace(name)), ".")
	if _, ok := splitDNS(name); !ok {
		return Call{}, errors.New("that is no name of a service, a node or a query; " +
			"one looks like web.service.consul or n1.node.consul")
	}
	return Call{Method: DNS, Path: name}, nil
}

// splitDNS takes the last label for the domain. It reads _web._tcp.consul as Consul does for the type SRV.
func splitDNS(name string) (parsed dnsName, ok bool) {
	labels := strings.Split(name, ".")
	for i := len(labels) - 1; i > 0; i-- {
		after := labels[i+1 : max(i+1, len(labels)-1)]
		switch {
		case slices.Contains(dnsKinds, labels[i]):
			return dnsName{labels[:i], after, labels[i]}, !slices.Contains(labels, "")
		case strings.HasPrefix(labels[i], "_"):
			return dnsName{labels[:i+1], after, "service"}, !slices.Contains(labels, "")
		}
	}
	return dnsName{}, false
}

// serviceAndTag returns the name of the service and the tag that is asked for, if any.
func (n dnsName) serviceAndTag() (service, tag string) {
	last := len(n.before) - 1
	if last == 1 && strings.HasPrefix(n.before[0], "_") && strings.HasPrefix(n.before[1], "_") {
		if n.before[1] != "_tcp" {
			tag = n.before[1][1:]
		}
		return n.before[0][1:], tag
	}
	return n.before[last], strings.Join(n.before[:last], ".")
}

// query returns the name of a prepared query, which may be written as in _geo._tcp.
func (n dnsName) query() string {
	last := len(n.before) - 1
	if last > 0 && strings.HasPrefix(n.before[0], "_") && strings.HasPrefix(n.before[last], "_") {
		return strings.Join(n.before[:last], ".")[1:]
	}
	return strings.Join(n.before, ".")
}

func (m *mapper) dns() {
	name, _ := splitDNS(m.Path)
	m.Label = DNS + " " + name.kind
	switch after := name.after; {
	case len(after) == 2 && after[1] == "peer", len(after) == 1 && name.kind == "virtual":
		m.unknown("Consul takes the label %s for a peer, and Keyward does not evaluate what a peer exports", after[0])
		return
	case len(after) == 2 && name.kind == "query":
		m.unknown("the name of a query takes a datacenter as one label, as in geo.query.dc1.consul")
		return
	case len(after) == 1, len(after) == 2 && after[1] == "dc":
		m.Datacenter = after[0]
	case len(after) > 1:
		m.unknown("%s, or its domain has several labels; for such a domain, write consul in its place", Scoped)
		return
	}

	service, tag := name.serviceAndTag()
	switch name.kind {
	case "service":
		m.healthyInstances(service, tag)
	case "connect":
		m.rest = service
		healthOfProxies(m)
	case "ingress":
		m.rest, m.OnlyRead = service, true
		gateways(m)
	case "virtual":
		m.Datacenter = "" // the agent asks its own
		m.read(rules.Service, service)
	case "node":
		node := strings.Join(name.before, ".")
		stored := m.catalogNode(node).Get("Node")
		m.shows(rules.Node, cmp.Or(stored.Get("Node").Str, node))
		m.follow(stored.Get("Address").Str)
	case "query":
		if m.rest = name.query(); m.rest != strings.Join(name.before, ".") {
			m.Assumes = "the agent is Consul 1.15 or later, since an older one takes the underscores as a part of the name"
		}
		executeQuery(m)
		for _, row := range m.get("/v1/query/" + m.rest + "/execute").Get("Nodes").Array() {
			m.follow(addressOf(row))
		}
	}
	if len(m.followed) > 0 && !m.WhyUnknown.IsEmpty() { // no rule is sure to help
		m.Needs = nil
	}
}

func addressOf(row gjson.Result) string {
	return cmp.Or(row.Get("Service.Address").Str, row.Get("Node.Address").Str)
}

// mostAliases is how many further names in a row the agent resolves itself.
const mostAliases = 2

// follow adds the needs of an address that is another of Consul's names, which the agent resolves with the same token.
func (m *mapper) follow(address string) {
	call, err := parseDNS(address)
	if err != nil || !strings.HasSuffix(call.Path, ".consul") || m.followed[call.Path] {
		return
	}
	if m.aliases == mostAliases {
		m.unknown("that leads to %s, which is more names in a row than the agent resolves", call.Path)
		return
	}
	m.followed[call.Path] = true
	alias := newMapper(call, m.cluster)
	alias.aliases, alias.followed = m.aliases+1, m.followed
	alias.dns()
	if alias.Datacenter != "" && alias.Datacenter != m.get(SelfPath).Get("Config.Datacenter").Str {
		alias.unknown("it may be in another datacenter")
	}
	if !alias.WhyUnknown.IsEmpty() {
		m.unknown("the name leads to %s, and %s", call.Path, alias.WhyUnknown)
		return
	}
	m.Assumes = cmp.Or(m.Assumes, alias.Assumes)
	for _, need := range alias.Needs {
		need.Quiet, need.Gate = true, false
		m.add(need)
	}
}

// healthyInstances goes by the nodes that have the service today, if the catalog shows any.
func (m *mapper) healthyInstances(service, tag string) {
	hasTag := func(other gjson.Result) bool { return strings.EqualFold(other.Str, tag) }
	for _, row := range m.get("/v1/health/service/" + service).Array() {
		isCritical := row.Get(`Checks.#(Status=="critical")`).Exists()
		if isCritical || tag != "" && !slices.ContainsFunc(row.Get("Service.Tags").Array(), hasTag) {
			continue
		}
		m.add(Need{Resource: rules.Service, Name: row.Get("Service.Service").Str, Level: rules.Read, Quiet: true})
		m.add(Need{Resource: rules.Node, Name: row.Get("Node.Node").Str, Level: rules.Read, Quiet: true, Wide: true})
		m.follow(addressOf(row))
	}
	if len(m.Needs) == 0 {
		m.shows(rules.Service, service)
		m.lists(rules.Node)
		m.Assumes = "the name has a healthy instance. Keyward sees none, and without one the answer is empty for any token"
	}
}
