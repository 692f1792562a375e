package learn_test

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	h "keyward/tests/harness"
)

func TestAClaimsFileIsRefusedWithItsCause(t *testing.T) {
	t.Parallel()
	c := start(t, h.Options{})
	config, _ := h.Kubernetes(t)
	c.Task("consul_acl_sync", `{auth_methods: [{name: k8s, type: kubernetes, config: %s}], binding_rules: [{auth_method: k8s, bind_type: service, bind_name: web}]}`, config).Run().Changed()
	why := func(claims string) h.Printed {
		return c.KeywardWithInput(claims, "why", "--login", "k8s", "--claims", "-")
	}
	why("```json\n{}\n```").Exits(1, "line 1 is a fence")
	why("{\n\"a\": 1 // b\n}").Exits(1, "line 2 has a comment")
	why("{\n\"a\": 1,\n}").Exits(1, "line 2 has a comma")

	const account = `{"kubernetes.io": {"namespace": "n", "serviceaccount": {"name": "web"}}, "exp": %d}`
	why(fmt.Sprintf(account, time.Now().Add(time.Hour).Unix())).Exits(0, "ALLOWED")
	why(fmt.Sprintf(account, time.Now().Add(-time.Hour).Unix())).Exits(0, "DENIED", "expired")
}

func TestAQueryWithATokenOfItsOwn(t *testing.T) {
	t.Parallel()
	c := start(t, h.Options{})
	c.stock()
	for name, rules := range map[string]string{"blind": `operator = "read"`, "seeing": `service "a" { policy = "read" } node "a" { policy = "read" }`} {
		c.must(fmt.Sprintf(`POST /v1/query {"Name": %q, "Token": %q, "Service": {"Service": "a"}}`, name, c.TokenWith(name, rules)))
		call := "GET /v1/query/" + name + "/execute"
		hasRows := gjson.Get(c.send("", call).body, "Nodes.#").Int() > 0
		h.Equal(t, "the query has rows", hasRows, name == "seeing")
		h.Equal(t, "the outcome", c.why("anonymous", call).Get("outcome").Str, map[bool]string{true: "allowed", false: "unknown"}[hasRows])
	}
	for i := range 3 {
		c.must(fmt.Sprintf(`PUT /v1/catalog/register {"Node": "a", "Address": "x", "Service": {"Service": "c%d", "Address": "c%d.service.consul"}}`, i, i+1))
	}
	c.Keyward("why", "DNS", "c0.service.consul").Exits(0, "UNKNOWN", "more names in a row")
	for _, name := range []string{"a.service.east.peer.consul", "a.virtual.east.consul"} {
		c.Keyward("why", "DNS", name).Exits(0, "UNKNOWN", "for a peer")
	}
}

func TestAServiceWhoseTokenIsGoneIsRegisteredAgain(t *testing.T) {
	t.Parallel()
	c := start(t, h.Options{})
	secret := c.TokenWith("web", `service "web" { policy = "write" }`)
	c.send(secret, `PUT /v1/agent/service/register {"Name": "web", "Check": {"CheckID": "ttl", "TTL": "1h"}}`)
	c.Task("consul_token", "{secret_id: %s, state: absent}", secret).Run().Changed()
	c.must("PUT /v1/agent/check/pass/ttl")
	c.awaitLog("Check registration blocked")
	explained := c.explainLog(c.Log())
	h.Contains(t, explained, "register the service or check again")
	h.Lacks(t, explained, `{service: "web"`)

	c.send(c.TokenWith("new", `service "web" { policy = "write" }`), `PUT /v1/agent/service/register {"Name": "web", "Check": {"CheckID": "ttl", "TTL": "1h", "Status": "passing"}}`)
	h.Eventually(t, "the check in the catalog", func() bool { return strings.Contains(c.send(c.Root, "GET /v1/health/checks/web").body, "passing") })
}

func TestAdviceNamesTheOtherCureAndTheRisk(t *testing.T) {
	t.Parallel()
	c := start(t, h.Options{})
	c.stock()
	c.TokenWith("weak", `operator = "read"`)
	const removal = `{"Node": "a", "ServiceID": "i1"}`
	c.Keyward("why", "--as", "weak", "--data", removal, "PUT", "/v1/catalog/deregister").Exits(0, `{service: "a", policy: write}`, `also be enough to write node "a"`)
	h.Equal(t, "the removal with write on the node", c.send(c.TokenWith("node", `node "a" { policy = "write" }`), "PUT /v1/catalog/deregister "+removal).status, http.StatusOK)
	c.Keyward("why", "--as", "weak", "GET", "/v1/snapshot").Exits(0, "{acl: write}", "makes a token an administrator")
}

func TestFurtherFormsOfRefusals(t *testing.T) {
	t.Parallel()
	c := start(t, h.Options{}, `log_level = "debug"`)
	weak := c.TokenWith("weak", `operator = "read"`)
	accessor := gjson.Get(c.send(weak, "GET /v1/acl/token/self").body, "AccessorID").Str
	c.send(weak, "GET /v1/connect/intentions/match?by=destination&name=db")
	c.awaitLog("intention prefix denied")
	h.Contains(t, c.explainLog(c.Log()), `a read of the intentions that match a service, by token "weak"`, `{service: "db", policy: read}`)

	for line, want := range map[string]string{
		`{"message": "Coordinate update blocked by ACLs", "attributes": {"agent": {"accessorID": "` + accessor + `"}}}`:                          `by token "weak"`,
		"rpc error: code = Unauthenticated desc = An ACL token must be provided (via the `x-consul-token` metadata field) to call this endpoint": "it sent no token",
		`[ERROR] agent.client: RPC failed to server: method=Intention.Match error="Permission denied"`:                                           "read on the intentions of the service",
		`Permission denied: anonymous token lacks permission 'service:read' on "db"`:                                                             "No token was sent",
	} {
		h.Contains(t, c.explainLog(line), want)
	}
}

// The lines are those that the server under test has logged and answered, and those of a current release.
func TestNoFixForACutOrWrappedLineIsWider(t *testing.T) {
	t.Parallel()
	var lines []string
	var c cluster
	for _, inJSON := range []bool{true, false} {
		c = start(t, h.Options{}, fmt.Sprintf("log_json = %t", inJSON))
		weak := c.TokenWith("weak", `operator = "read"`)
		for _, call := range []string{"PUT /v1/kv/app/config 1", "PUT /v1/kv/app/ 1", "DELETE /v1/kv/tmp/?recurse", "GET /v1/kv/a%20b", `PUT /v1/agent/service/register {"Name": "web"}`, "GET /v1/acl/tokens"} {
			if body := c.send(weak, call).body; strings.Contains(body, "lacks permission") {
				lines = append(lines, body)
			}
		}
		c.awaitLog("/v1/acl/tokens")
		for line := range strings.Lines(c.Log()) {
			if strings.Contains(line, "Request error") && strings.Contains(line, "Permission denied") {
				lines = append(lines, strings.TrimSpace(line))
			}
		}
	}
	const current = `Permission denied: anonymous token lacks permission 'key:write' on "app/". The anonymous token is used implicitly when a request does not specify a token.`
	lines = append(lines, current, fmt.Sprintf("level=error msg=%q", "Unexpected response code: 403 ("+current+")"), h.JSON(map[string]string{"err": current}),
		fmt.Sprintf("[ERROR] agent.http: Request error: method=PUT url=/v1/kv/app/ from=127.0.0.1:1 error=%q", current))
	h.Equal(t, fmt.Sprint("there are enough lines: ", len(lines)), len(lines) >= 16, true)

	fixes := func(log string) (rules []string) {
		for _, rule := range gjson.Get(c.explainLog(log, "--format", "json"), "refusals.#.fix|@flatten").Array() {
			rules = append(rules, h.JSON(rule.Value()))
		}
		return rules
	}
	for _, line := range lines {
		var pieces strings.Builder
		for i := range len(line) {
			pieces.WriteString(line[:i] + "\n" + line[i:] + "\n")
		}
		whole := fixes(line)
		h.Equal(t, "there is a fix for "+line, len(whole) > 0, true)
		for _, rule := range fixes(pieces.String()) {
			isPart := slices.Contains(whole, strings.NewReplacer(`"key"`, `"key_prefix"`, `"match":"exact",`, "").Replace(rule))
			if !slices.Contains(whole, rule) && !isPart {
				t.Errorf("a piece of %s gives %s, and the whole gives %s", line, rule, whole)
			}
		}
	}
}

func TestLintSaysWhatAFileIs(t *testing.T) {
	t.Parallel()
	c := h.Start(t, h.Options{})
	c.Folder = t.TempDir()
	for _, file := range [][3]string{
		{"a.hcl", "Kind = \"service-intentions\"\nName = \"db\"\nSources = [{Name = \"web\", Action = \"allow\"}]", "a config entry of intentions"},
		{"b.json", `{"Kind": "service-intentions", "Name": "db", "Sources": []}`, "a config entry of intentions"},
		{"c.yml", "- {source: web, destination: db, action: allow}", "an intention"},
		{"g.json", `{"SourceName": "web", "DestinationName": "db", "Action": "allow"}`, "an intention"},
		{"h.json", `{"ID": "web1", "Name": "web", "Port": 80}`, "the definition of a service"},
		{"d.hcl", "service {\n  name = \"web\"\n  port = 80\n}", "the definition of a service"},
		{"e.json", `{"service": {"name": "web", "port": 80}}`, "the definition of a service"},
	} {
		c.Write(file[0], "%s", file[1])
		c.Keyward("lint", file[0]).Exits(1, "the file holds "+file[2])
	}
	c.Write("damaged.yml", "intentions:\n  - source: *\n    destination: db")
	c.Keyward("lint", "damaged.yml").Exits(1, "damaged.yml:2", "quote a value")
	c.Write("f.json", `{"service": {"name": {"policy": "read"}}}`)
	c.Write("i.hcl", "# Kind = \"service-intentions\", and {\"service\": {\"name\": \"web\"}}\nservice \"web\" { policy = \"write\" }")
	c.Keyward("lint", "f.json", "i.hcl").Exits(0)
}
