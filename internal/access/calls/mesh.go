package calls

import (
	"strings"

	"github.com/tidwall/gjson"

	"keyward/internal/acl/rules"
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
		route("POST", "connect/intentions", writeIntention).withBody().judgedInPrimary(),
		route("GET", "connect/intentions/match", matchIntentions),
		route("GET", "connect/intentions/check", func(m *mapper) { m.read(rules.Service, m.destination()) }),
		route("GET", "connect/intentions/exact", readExactIntention).since("1.9"),
		route("PUT DELETE", "connect/intentions/exact", writeExactIntention).since("1.9").judgedInPrimary(),
		route("GET", "connect/intentions/ID", readIntentionByID),
		route("PUT", "connect/intentions/ID", updateIntention).withBody().judgedInPrimary(),
		route("DELETE", "connect/intentions/ID", writeIntentionByID).judgedInPrimary(),

		route("PUT", "config", putEntry).withBody().judgedInPrimary(),
		route("GET", "config/ENTRY", getEntry),
		route("DELETE", "config/ENTRY", deleteEntry).judgedInPrimary(),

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

func updateIntention(m *mapper) {
	writeIntentionByID(m)
	writeIntention(m)
}
