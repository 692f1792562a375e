package calls

import (
	"strings"

	"github.com/tidwall/gjson"

	"keyward/internal/rules"
)

// meshRoutes are those of the service mesh, and of config entries.
func meshRoutes() []Route {
	return []Route{
		route("GET", "agent/connect/ca/roots", nothing),
		route("GET", "agent/connect/ca/leaf/SERVICE", writes(rules.Service)),
		route("POST", "agent/connect/authorize", authorize).withBody(),
		route("GET", "connect/ca/roots", nothing),
		route("GET PUT", "connect/ca/configuration", writes(rules.Operator)),
		route("GET POST", "discovery-chain/SERVICE", reads(rules.Service)),

		route("GET", "connect/intentions", listsAll(rules.Intention)),
		route("POST", "connect/intentions", writeIntention).withBody(),
		route("GET", "connect/intentions/match", matchIntentions),
		route("GET", "connect/intentions/check", func(m *mapper) { m.read(rules.Service, m.destination()) }),
		route("GET", "connect/intentions/exact", readExactIntention).since("1.9"),
		route("PUT DELETE", "connect/intentions/exact", writeExactIntention).since("1.9"),
		route("GET", "connect/intentions/ID", readIntentionByID),
		route("PUT", "connect/intentions/ID", func(m *mapper) { writeIntentionByID(m); writeIntention(m) }).withBody(),
		route("DELETE", "connect/intentions/ID", writeIntentionByID),

		route("PUT", "config", putEntry).withBody(),
		route("GET", "config/ENTRY", getEntry),
		route("DELETE", "config/ENTRY", deleteEntry),

		route("GET", "peerings", reads(rules.Peering)).since("1.14"),
		route("GET", "peering/NAME", reads(rules.Peering)).since("1.14"),
		route("DELETE", "peering/NAME", writes(rules.Peering)).since("1.14"),
		route("POST", "peering/token", writes(rules.Peering)).since("1.14").onlyRead(),
		route("POST", "peering/establish", writes(rules.Peering)).since("1.14").onlyRead(),
		route("GET", "exported-services", reads(rules.Mesh)).since("1.18").onlyRead(),
	}
}

func authorize(m *mapper) { m.write(rules.Service, field(m.body, "Target").Str) }

// serviceIn drops the namespace from a name such as "default/web".
func serviceIn(name string) string { return name[strings.LastIndex(name, "/")+1:] }

func (m *mapper) destination() string { return serviceIn(m.Query.Get("destination")) }

func writeIntention(m *mapper)      { m.write(rules.Intention, field(m.body, "DestinationName").Str) }
func writeExactIntention(m *mapper) { m.write(rules.Intention, m.destination()) }

func readExactIntention(m *mapper) {
	m.readIntention(serviceIn(m.Query.Get("source")), m.destination())
}

// readIntention is allowed to those who may read the intentions of either end.
func (m *mapper) readIntention(source, destination string) {
	other := &Need{Resource: rules.Intention, Name: source, Level: rules.Read}
	m.add(Need{Resource: rules.Intention, Name: destination, Level: rules.Read, Or: other})
}

func matchIntentions(m *mapper) {
	for _, name := range m.Query["name"] {
		m.read(rules.Intention, serviceIn(name))
	}
}

func (m *mapper) intention() gjson.Result { return m.get("/v1/connect/intentions/" + m.rest) }

func readIntentionByID(m *mapper) {
	if found := m.intention(); m.resolved(found, "intention") {
		m.readIntention(found.Get("SourceName").Str, found.Get("DestinationName").Str)
	}
}

func writeIntentionByID(m *mapper) {
	if found := m.intention(); m.resolved(found, "intention") {
		m.write(rules.Intention, found.Get("DestinationName").Str)
	}
}

// entryKind says which resources govern a kind of config entry. Anybody may read one that has no resource to read.
type entryKind struct {
	read, write rules.Resource
	// targets are the paths at which an entry names other services, which its writer must be able to read.
	targets []string
	// onlyRead is as for a Route.
	onlyRead bool
}

var entryKinds = map[string]entryKind{
	"service-defaults":    {read: rules.Service, write: rules.Service},
	"service-router":      {read: rules.Service, write: rules.Service, targets: []string{"Routes.*.Destination.Service"}},
	"service-splitter":    {read: rules.Service, write: rules.Service, targets: []string{"Splits.*.Service"}},
	"service-resolver":    {read: rules.Service, write: rules.Service, targets: resolverTargets},
	"service-intentions":  {read: rules.Intention, write: rules.Intention},
	"proxy-defaults":      {write: rules.Mesh},
	"mesh":                {write: rules.Mesh},
	"ingress-gateway":     {read: rules.Service, write: rules.Mesh},
	"terminating-gateway": {read: rules.Service, write: rules.Mesh},
	"api-gateway":         {read: rules.Service, write: rules.Mesh, onlyRead: true},
	"exported-services":   {read: rules.Mesh, write: rules.Mesh, onlyRead: true},
	"http-route":          {read: rules.Mesh, write: rules.Mesh, onlyRead: true},
	"tcp-route":           {read: rules.Mesh, write: rules.Mesh, onlyRead: true},
	"inline-certificate":  {read: rules.Mesh, write: rules.Mesh, onlyRead: true},
}

var resolverTargets = []string{"Redirect.Service", "Failover.*.Service", "Failover.*.Targets.*.Service"}

func (m *mapper) entryKind(name string) (entryKind, bool) {
	kind, isKnown := entryKinds[name]
	if !isKnown {
		m.unknown("that kind of config entry is not in Keyward's table")
	}
	m.OnlyRead = kind.onlyRead
	return kind, isKnown
}

// nameFor drops an entry's name where its resource has none.
func nameFor(resource rules.Resource, name string) string {
	if resource == rules.Mesh {
		return ""
	}
	return name
}

func getEntry(m *mapper) {
	kindName, name, _ := strings.Cut(m.rest, "/")
	switch kind, _ := m.entryKind(kindName); {
	case kind.read == "":
	case name != "":
		m.read(kind.read, nameFor(kind.read, name))
	case kind.read == rules.Mesh:
		m.shows(rules.Mesh, "")
	default:
		m.lists(kind.read)
	}
}

func deleteEntry(m *mapper) {
	kindName, name, _ := strings.Cut(m.rest, "/")
	if kind, isKnown := m.entryKind(kindName); isKnown {
		m.write(kind.write, nameFor(kind.write, name))
	}
}

func putEntry(m *mapper) {
	kind, isKnown := m.entryKind(field(m.body, "Kind").Str)
	if !isKnown {
		return
	}
	m.write(kind.write, nameFor(kind.write, field(m.body, "Name").Str))
	for _, path := range kind.targets {
		m.readTargets(m.body, strings.Split(path, "."))
	}
}

// readTargets follows a path in which * stands for every element.
func (m *mapper) readTargets(j gjson.Result, path []string) {
	switch {
	case len(path) == 0 && j.Str != "":
		m.read(rules.Service, j.Str)
	case len(path) == 0:
	case path[0] == "*":
		j.ForEach(func(_, element gjson.Result) bool {
			m.readTargets(element, path[1:])
			return true
		})
	default:
		m.readTargets(field(j, path[0]), path[1:])
	}
}
