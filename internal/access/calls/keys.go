package calls

import (
	"cmp"

	"github.com/tidwall/gjson"

	"keyward/internal/acl/release"
	"keyward/internal/acl/rules"
)

// keyRoutes are those of keys, transactions and sessions.
func keyRoutes() []Route {
	return []Route{
		route("GET", "kv/KEY", getKey),
		route("PUT", "kv/KEY", writes(rules.Key)),
		route("DELETE", "kv/KEY", deleteKey),
		route("PUT", "txn", transaction).withBody(),

		route("PUT", "session/create", createSession).withOptionalBody(),
		route("PUT", "session/renew/ID", changeSession),
		route("PUT", "session/destroy/ID", changeSession),
		route("GET", "session/info/ID", showSession),
		route("GET", "session/node/NODE", func(m *mapper) { m.shows(rules.Session, m.rest) }),
		route("GET", "session/list", listsAll(rules.Session)),
	}
}

func getKey(m *mapper) {
	if !m.Query.Has("recurse") && !m.Query.Has("keys") {
		m.read(rules.Key, m.rest)
		return
	}
	// The need for list counts only on servers that have enable_key_list_policy.
	m.Needs = append(m.Needs, Need{Resource: rules.Key, Name: m.rest, Level: rules.List})
	m.add(Need{Resource: rules.Key, Name: m.rest, Prefix: true, Level: rules.Read, Quiet: true, Gate: true})
}

func deleteKey(m *mapper) {
	m.add(Need{Resource: rules.Key, Name: m.rest, Prefix: m.Query.Has("recurse"), Level: rules.Write})
}

func transaction(m *mapper) {
	if !m.body.IsArray() {
		m.unknown("the body of a transaction must be a list")
	}
	for _, operation := range m.body.Array() {
		kv, node := field(operation, "KV"), field(operation, "Node")
		service, check := field(operation, "Service"), field(operation, "Check")
		switch {
		case kv.IsObject():
			m.keyOperation(field(kv, "Verb").Str, field(kv, "Key").Str)
		case node.IsObject():
			m.catalogOperation(node, rules.Node, field(node, "Node", "Node").Str)
		case service.IsObject():
			m.serviceOperation(service)
		case check.IsObject():
			m.checkOperation(check)
		default:
			m.unknown("an operation of the transaction is not in Keyward's table")
		}
	}
}

func (m *mapper) keyOperation(verb, key string) {
	switch verb {
	case "set", "cas", "lock", "unlock", "delete", "delete-cas", "check-not-exists":
		m.write(rules.Key, key)
	case "delete-tree":
		m.add(Need{Resource: rules.Key, Name: key, Prefix: true, Level: rules.Write})
	case "check-index", "check-session":
		m.read(rules.Key, key)
	case "get", "get-or-empty", "get-tree":
		m.add(Need{Resource: rules.Key, Name: key, Prefix: verb == "get-tree", Level: rules.Read, Quiet: true})
	default:
		m.unknown("a verb of the transaction is not in Keyward's table")
	}
}

func (m *mapper) catalogOperation(operation gjson.Result, resource rules.Resource, name string) {
	if field(operation, "Verb").Str == "get" {
		m.OnlyRead = true
		m.add(Need{Resource: resource, Name: name, Level: rules.Read, Quiet: true})
	} else {
		m.write(resource, name)
	}
}

func (m *mapper) serviceOperation(operation gjson.Result) {
	service := field(operation, "Service")
	name := field(service, "Service").Str
	found := entry(m.catalogNode(field(operation, "Node").Str).Get("Services"), cmp.Or(field(service, "ID").Str, name))
	stored := cmp.Or(found.Get("Service").Str, name)
	if field(operation, "Verb").Str == "get" {
		name = stored
	} else {
		m.proxyDestination(service)
	}
	if stored != name {
		m.writesSince(&release.TransactionsUseStoredNames, rules.Service, stored)
	}
	m.catalogOperation(operation, rules.Service, name)
}

func (m *mapper) checkOperation(operation gjson.Result) {
	check := field(operation, "Check")
	node, serviceID := field(check, "Node").Str, field(check, "ServiceID").Str
	if field(operation, "Verb").Str == "get" {
		found := m.catalogCheck(node, field(check, "CheckID").Str)
		if !m.resolved(found, "check") {
			return
		}
		serviceID = found.Get("ServiceID").Str
	}
	if serviceID == "" {
		m.catalogOperation(operation, rules.Node, node)
		return
	}
	service := entry(m.catalogNode(node).Get("Services"), serviceID)
	if !m.resolved(service, "service") {
		return
	}
	stored, given := service.Get("Service").Str, field(check, "ServiceName").Str
	if field(operation, "Verb").Str == "get" || given == stored {
		m.catalogOperation(operation, rules.Service, stored)
		return
	}
	// Earlier releases go by the name in the body, even if that is empty.
	byBody := Need{Resource: rules.Service, Name: given, Level: rules.Write, Until: &release.TransactionsUseStoredNames}
	m.Needs = append(m.Needs, byBody)
	m.writesSince(&release.TransactionsUseStoredNames, rules.Service, stored)
}

func createSession(m *mapper) {
	node := field(m.body, "Node").Str
	if node == "" {
		node = m.ownNode()
	}
	m.write(rules.Session, node)
}

func (m *mapper) session() gjson.Result { return m.get("/v1/session/info/" + m.rest).Get("0") }

func changeSession(m *mapper) {
	if session := m.session(); m.resolved(session, "session") {
		m.write(rules.Session, session.Get("Node").Str)
	}
}

func showSession(m *mapper) {
	if session := m.session(); m.resolved(session, "session") {
		m.shows(rules.Session, session.Get("Node").Str)
	}
}
