package calls

import (
	"github.com/tidwall/gjson"

	"keyward/internal/rules"
)

// queryRoutes are those of prepared queries.
func queryRoutes() []Route {
	return []Route{
		route("GET", "query", listsAll(rules.Query)),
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
	name := field(query, "Name").Str
	if name != "" || field(query, "Template", "Type").Str != "" {
		m.Needs = append(m.Needs, Need{Resource: rules.Query, Name: name, Level: level})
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
	if query := m.renderedQuery(); m.resolved(query, "query") {
		m.query(query, rules.Read)
	}
}

// executeQuery needs nothing if the query has a token of its own.
func executeQuery(m *mapper) {
	if query := m.renderedQuery(); m.resolved(query, "query") && query.Get("Token").Str == "" {
		m.shows(rules.Service, query.Get("Service.Service").Str)
		m.lists(rules.Node)
	}
}
