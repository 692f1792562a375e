package learn_test

import (
	"fmt"
	"net/http"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/uuid"
	"github.com/tidwall/gjson"

	h "keyward/tests/harness"
)

func TestExplainAndAssertCalls(t *testing.T) {
	t.Parallel()
	c := start(t, h.Options{})
	c.TokenWith("web", `service "db" { policy = "read" } key_prefix "a/" { policy = "write" } key_prefix "a/b/" { policy = "deny" } key "c" { policy = "deny" }`)
	explain := func(call string) h.Result {
		return c.Task("consul_acl_access", "{explain: {token: web, call: %s}}", call).Holds()
	}
	explain("GET /v1/health/service/db").Has("outcome", "filtered").Has("fix", `[{"node_prefix":"","policy":"read"}]`).Has("needs.#.verdict", `["allowed","denied"]`)
	explain("GET /v1/kv/a/b/x").Has("outcome", "denied").Has("overrides.0", `the fix overrides key_prefix "a/b/" { policy = "deny" } in policy "web"`)
	h.Contains(t, explain("GET /v1/kv/c").Text("overrides.0"), "only if you also remove")
	explain(`"DELETE /v1/kv/a/?recurse"`).Has("fix", `[{"key_prefix":"a/b/","policy":"write"}]`)
	explain("PUT /v1/agent/service/register, data: {Name: api}").Has("fix", `[{"policy":"write","service":"api"}]`)
	for _, call := range []string{"GET /v1/new/route", "PUT /v1/session/renew/" + uuid.NewString(), `"GET /v1/kv/a/x?dc=dc2"`, `"GET /v1/kv/a/x?ns=team"`, "PUT /v1/txn"} {
		explain(call).Has("outcome", "unknown").Has("fix", "[]")
	}

	c.Task("consul_acl", "{name: own, rules: [{key: a, policy: read}]}").Run().Changed()
	c.Task("consul_acl_access", "{explain: {token: own, call: PUT /v1/kv/b}}").Holds().Has("fix", `[{"key":"b","match":"exact","policy":"write"}]`)
	c.Task("consul_acl_access", `{expect: [{token: web, cannot: read, key_prefix: "a/b/*"}]}`).Refuses("no glob", `key_prefix: "a/b/"`)

	expect := func(module, assertion string) h.Task {
		return c.Task(module, "{expect: [{token: web, %s}]}", assertion)
	}
	for _, module := range []string{"consul_acl_access", "consul_acl_sync"} {
		expect(module, "can_call: PUT /v1/kv/a/x").Holds()
		expect(module, "cannot_call: GET /v1/agent/self").Holds()
		expect(module, "cannot_call: GET /v1/health/service/db").Holds()
		expect(module, "can_call: GET /v1/health/service/db").Refuses("expected that web can call GET /v1/health/service/db", "it is filtered: it needs to read all nodes")
		expect(module, "cannot_call: GET /v1/catalog/services").Refuses("some rows can come")
		expect(module, "cannot_call: GET /v1/new/route").Refuses("unknown", "not in Keyward's table")
		expect(module, "can_call: FETCH /v1/kv/a").Refuses("the method must be")
		expect(module, "can_call: GET /v1/kv/a, key: a").Refuses("has a call")
	}
}

func TestWhyWithAnEstate(t *testing.T) {
	t.Parallel()
	file := h.WriteFile(t, filepath.Join(t.TempDir(), "acl.yml"),
		"tokens: [{name: web, service_identities: [web]}]\nexpect: [{token: web, can_call: GET /v1/health/service/db}, {token: web, cannot_call: PUT /v1/session/create, agent_node: n1}]")
	run := func(args ...string) string {
		return h.Output(t, h.Command(t, append([]string{h.Binary(t)}, args...)...))
	}
	h.Equal(t, "what lint says", run("lint", file), "")
	secret := uuid.NewString()
	output := run("why", "--estate", file, "--as", "web", "put", "http://localhost:8500/v1/kv/a?token="+secret)
	h.Contains(t, output, `DENIED: PUT /v1/kv/a, by token "web"`, `- {key: "a", policy: write}`)
	h.Lacks(t, output+run("why", "--estate", file, "--as", "web", "/v1/acl/info/"+secret), secret)
	h.Contains(t, run("why", "--estate", file, "--as", "web", "GET /v1/agent/self"), "UNKNOWN", "--agent-node")
	h.Contains(t, run("why", "--estate", file, "--as", "web", "--format", "markdown", "PUT /v1/agent/leave", "--agent-node", "n1"), "```\nDENIED", "read from Consul's source")
}

// Whatever rules a token has, the fix makes the call work, and it changes nothing but what the call needs.
func TestAFixIsEnoughAndNoMore(t *testing.T) {
	t.Parallel()
	c, d := start(t, h.Options{}), h.NewDice(14, 1)
	fixed := 0
	for range 120 {
		held := gjson.Parse(h.JSON(d.Rules(8, true))).Array()
		name, secret := c.tokenWith(held)
		subject := h.Pick(d, "a", "ab", "abb")
		call := h.Pick(d, "PUT /v1/kv/"+subject, "DELETE /v1/kv/"+subject+"?recurse", "GET /v1/discovery-chain/"+subject,
			`PUT /v1/config {"Kind": "service-defaults", "Name": "`+subject+`"}`, "GET /v1/connect/intentions/match?by=destination&name="+subject,
			`POST /v1/connect/intentions {"SourceName": "`+name+`", "DestinationName": "`+h.Pick(d, subject, subject, "*")+`", "Action": "deny"}`)
		explained := c.why(name, call)
		h.Equal(t, fmt.Sprint(call, held), c.send(secret, call).status == http.StatusOK, explained.Get("outcome").Str == "allowed")
		if explained.Get("outcome").Str == "allowed" || strings.Contains(explained.Get("overrides").Raw, "also remove") {
			continue
		}
		fixed++
		_, repaired := c.tokenWith(slices.Concat(held, explained.Get("fix").Array()))
		h.Equal(t, fmt.Sprint("the status of ", call, held, explained.Get("fix")), c.send(repaired, call).status, http.StatusOK)
		before, after := c.Judge(secret, h.AllQuestions()), c.Judge(repaired, h.AllQuestions())
		for i, q := range h.AllQuestions() {
			if before[i] && !after[i] || before[i] != after[i] && !strings.HasPrefix(q.Segment, subject) && q.Segment != "*" && !strings.Contains(call, "*") {
				t.Errorf("the fix %s for %s with %v changes %v", explained.Get("fix"), call, held, q)
			}
		}
	}
	h.Equal(t, "many calls were fixed", fixed > 50, true)
}

func TestWhyReadsARealLog(t *testing.T) {
	t.Parallel()
	for _, inJSON := range []bool{false, true} {
		c := start(t, h.Options{}, fmt.Sprintf("log_json = %t\nlog_level = \"debug\"", inJSON))
		c.must(`PUT /v1/catalog/register {"Node": "hidden", "Address": "127.0.0.9"}`)
		secret := c.TokenWith("web", `node "n1" { policy = "read" }`)
		var said strings.Builder // what an application would log
		for _, call := range []string{"PUT /v1/kv/a/b", "PUT /v1/kv/a/b", "DELETE /v1/kv/old/?recurse", `PUT /v1/agent/service/register {"Name": "api"}`, "GET /v1/catalog/nodes"} {
			fmt.Fprintf(&said, "app: error=%q\n", "Unexpected response code: 403 ("+strings.Join(strings.Fields(c.send(secret, call).body), " ")+")")
		}
		c.send(uuid.NewString(), "GET /v1/kv/last")
		h.Eventually(t, "the log", func() bool { return strings.Contains(c.Log(), "ACL not found") })
		journal := "Dec 26 10:00:00 host consul[7]: " + strings.ReplaceAll(c.Log(), "\n", "\r\nDec 26 10:00:00 host consul[7]: ")

		stdout, _, status := c.keyward(c.Root, journal, "why", "--as", "web", "--log", "-")
		h.Equal(t, "the status", status, 0)
		h.Contains(t, stdout, `DENIED: PUT /v1/kv/KEY, by token "web" (2 lines)`, `- {key: "a/b", policy: write}`, `- {key_prefix: "old/", policy: write}`,
			`- {service: "api", policy: write}`, `- {node: "hidden", policy: read}`, "a token that Consul does not know")
		h.Lacks(t, stdout, secret)
		stdout, _, _ = c.keyward(c.Root, said.String(), "why", "--format", "json", "--log", "-")
		h.Contains(t, stdout, `{"policy":"write","service":"api"}`)
		h.Equal(t, "the token is named", strings.Contains(stdout, `token \"web\"`), c.Since("1.12"))
	}
}

func TestWhatACallerCannotSeeIsNoOK(t *testing.T) {
	t.Parallel()
	c := start(t, h.Options{})
	c.must(`PUT /v1/catalog/register {"Node": "ext", "Address": "127.0.0.9"}`)
	c.must(`PUT /v1/agent/service/register {"ID": "i1", "Name": "db"}`)
	c.TokenWith("web", `service "web" { policy = "write" }`)
	reader := c.TokenWith("reader", `acl = "read"`)
	expect := func(assertion string) h.Task {
		return c.Task("consul_acl_access", "{mgmt_token: %s, expect: [{token: web, %s}]}", reader, assertion)
	}
	expect("cannot_call: PUT /v1/catalog/register, data: {Node: ext, SkipNodeUpdate: true, Service: {Service: web}}").Refuses("unknown", "may not be read")
	expect("can_call: PUT /v1/agent/service/register, data: {ID: i1, Name: web}").Holds().Warns("holds if no service that Keyward cannot read")
	expect("can_call: POST /v1/query").Refuses("give it as data")
}
