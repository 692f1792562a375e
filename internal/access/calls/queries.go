package calls

import (
	"slices"

	"github.com/tidwall/gjson"

	"keyward/internal/acl/rules"
)

// queryRoutes are those of prepared queries.
func queryRoutes() []Route {
	return []Route{
		route("GET", "query", listQueries),
		route("POST", "query", func(m *mapper) { m.query(m.body, rules.Write) }).withBody(),
		route("GET", "query/ID", func(m *mapper) { m.storedQuery(rules.Read) }),
		route("PUT", "query/ID", func(m *mapper) { m.storedQuery(rules.Write); m.query(m.body, rules.Write) }).withBody(),
		route("DELETE", "query/ID", func(m *mapper) { m.storedQuery(rules.Write) }),
		route("GET", "query/NAME/explain", explainQuery),
		route("GET", "query/NAME/execute", executeQuery),
	}
}

// query adds nothing for a query that has no name and is no template. Its ID is then all that guards it.
func (m *mapper) query(query gjson.Result, level rules.Level) {
	need := Need{Resource: rules.Query, Name: field(query, "Name").Str, Level: level}
	if level == rules.Read {
		need.Or = &administrator
	}
	if isNamed(query) {
		m.Needs = append(m.Needs, need)
	}
}

func isNamed(query gjson.Result) bool {
	return field(query, "Name").Str != "" || field(query, "Template", "Type").Str != ""
}

// administrator may list and explain every query, and nobody else may do that with one that has no name.
var administrator = Need{Resource: rules.ACL, Level: rules.Write, Unadvised: true}

func listQueries(m *mapper) {
	seesAll := administrator
	seesAll.Quiet = true
	m.add(Need{Resource: rules.Query, Prefix: true, Level: rules.Read, Quiet: true, Gate: true, Or: &seesAll})
	if slices.ContainsFunc(m.get("/v1/query").Array(), func(query gjson.Result) bool { return !isNamed(query) }) {
		m.add(seesAll)
	} else {
		m.Assumes = `there is no query without a name, which only a token with acl = "write" can list`
	}
}

func (m *mapper) storedQuery(level rules.Level) {
	if query := m.get("/v1/query/" + m.rest).Get("0"); m.resolved(query, "query") {
		m.query(query, level)
	}
}

// renderedQuery finds a query by its ID or name, or by the template that matches that.
func (m *mapper) renderedQuery() gjson.Result {
	return m.get("/v1/query/" + m.rest + "/explain").Get("Query")
}

func explainQuery(m *mapper) {
	switch query := m.renderedQuery(); {
	case !m.resolved(query, "query"):
	case isNamed(query):
		m.query(query, rules.Read)
	default:
		m.add(administrator)
	}
}

// executeQuery needs nothing if the query has a token of its own. Its answer is then the same for every caller.
func executeQuery(m *mapper) {
	switch query := m.renderedQuery(); {
	case !m.resolved(query, "query"):
	case query.Get("Token").Str != "":
		if m.get("/v1/query/"+m.rest+"/execute").Get("Nodes.#").Int() == 0 {
			m.unknown("the query runs with a token of its own, and its answer is empty; " +
				"that token may be gone, or may not read the service or its nodes")
		}
	default:
		service := query.Get("Service.Service").Str
		if query.Get("Service.Connect").Bool() || m.Query.Get("connect") == "true" {
			m.showsProxies(service)
		} else {
			m.showsService(service)
		}
		m.lists(rules.Node)
	}
}
