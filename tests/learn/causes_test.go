package learn_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/google/uuid"

	h "keyward/tests/harness"
)

func (c cluster) explainLog(log string, flags ...string) string {
	return c.KeywardWithInput(log, append([]string{"why", "--log", "-"}, flags...)...).Exits(0).Stdout
}

func (c cluster) awaitLog(words string) {
	h.Eventually(c.t, words+" in the log", func() bool { return strings.Contains(c.Log(), words) })
}

func TestAnAgentWithNoTokenIsToldToGetOne(t *testing.T) {
	t.Parallel()
	c := cluster{Consul: h.Start(t, h.Options{}), t: t}
	c.awaitLog("update blocked by ACLs")
	explained := c.explainLog(c.Log())
	h.Contains(t, explained, "The agent has no token of its own", "That token needs:", fmt.Sprintf("{node: %q, policy: write}", c.Node()))
	h.Lacks(t, explained, "To allow it, add")
	c.Keyward("why", "--as", "tokenless", "PUT", "/v1/kv/a").Exits(0, "No token was sent", "That token needs:", `{key: "a", policy: write}`)
}

func TestAnAgentWhoseTokenIsGone(t *testing.T) {
	t.Parallel()
	c := start(t, h.Options{})
	c.must(`PUT /v1/agent/token/agent {"Token": "` + uuid.NewString() + `"}`)
	c.awaitLog("ACL not found")
	h.Contains(t, c.explainLog(c.Log()), "the agent's own token, which Consul does not know")
}

func TestTheCausesOfARefusedLogin(t *testing.T) {
	t.Parallel()
	c, issuer := start(t, h.Options{}), h.NewKey(t, nil, "issuer")
	c.Task("consul_acl_sync", `{auth_methods: [{name: sso, type: jwt, config: %s}],
		binding_rules: [{name: b, auth_method: sso, bind_type: role, bind_name: "${value.team}"}]}`, h.JSON(issuer.JWTConfig("team"))).Run().Changed()
	claims := map[string]any{"team": "gone", "exp": time.Now().Add(time.Hour).Unix()}
	h.Equal(t, "the logins' secrets", c.LogIn("sso", issuer, claims)+c.LogIn("typo", issuer, claims), "")
	h.Eventually(t, "the log", func() bool { return strings.Count(c.Log(), "/v1/acl/login") >= 2 })
	h.Contains(t, c.explainLog(c.Log()), "no binding rule matches it, or those that do name a role or policy that does not exist", "has no auth method of that name")
	c.KeywardWithInput(issuer.JWT(claims), "why", "--login", "sso", "--claims", "-").Exits(0, "DENIED", `there is no role "gone"`)
}

func TestIDsInALogAreLookedUp(t *testing.T) {
	t.Parallel()
	for _, inJSON := range []bool{false, true} {
		c := start(t, h.Options{}, fmt.Sprintf("log_json = %t\nlog_level = \"debug\"", inJSON))
		weak := c.TokenWith("weak", `service "web" { policy = "write" }`)
		c.send(weak, `PUT /v1/agent/service/register {"ID": "web-1", "Name": "web"}`)
		h.Eventually(t, "the service", func() bool { return strings.Contains(c.send(c.Root, "GET /v1/health/service/web").body, "web-1") })
		c.Task("consul_policy", "{name: weak, rules: [{node: n1, policy: read}]}").Run().Changed()
		c.send(weak, "GET /v1/health/service/web")
		c.send(weak, "GET /v1/agent/services")
		c.awaitLog("dropping service")
		explained := c.explainLog(c.Log(), "--as", "weak")
		h.Contains(t, explained, `- {service: "web", policy: read}`)
		h.Lacks(t, explained, "web-1")

		c.must(`PUT /v1/agent/token/agent {"Token": "` + weak + `"}`)
		c.must("PUT /v1/agent/service/deregister/web-1")
		c.awaitLog("Service deregistration blocked")
		h.Contains(t, c.explainLog(c.Log(), "--as", "weak"), `the agent's removal of a service or check, by token "weak"`, `- {service: "web", policy: write}`)
	}
}

func TestOnlyAnAdministratorSeesQueriesWithoutAName(t *testing.T) {
	t.Parallel()
	c := start(t, h.Options{})
	session := c.must(`PUT /v1/session/create {"Checks": [], "NodeChecks": []}`)
	id := c.must(`POST /v1/query {"Session": "` + session + `", "Service": {"Service": "db"}}`)
	for name, rules := range map[string]string{"reader": `query_prefix "" { policy = "read" }`, "admin": `acl = "write"`} {
		secret := c.TokenWith(name, rules)
		for _, call := range []string{"GET /v1/query", "GET /v1/query/" + id + "/explain"} {
			explained := c.why(name, call)
			h.Equal(t, call+" by "+name, explained.Get("outcome").Str, c.happens(secret, call))
			h.Equal(t, "it is allowed", explained.Get("outcome").Str == "allowed", name == "admin")
			h.Equal(t, "the fix", explained.Get("fix").Raw, "[]")
		}
	}
}

func TestThePrimaryJudgesConfigEntries(t *testing.T) {
	t.Parallel()
	wan := h.FreePort(t)
	primary := start(t, h.Options{}, fmt.Sprintf("primary_datacenter = \"dc1\"\nports { serf_wan = %d }", wan))
	agent := h.StartAgent(t, h.Options{Root: primary.Root, Empty: true, Peers: 1, HCL: fmt.Sprintf(`
		datacenter = "dc2"
		encrypt = "`+gossipKey+`"
		primary_datacenter = "dc1"
		ports { serf_wan = %d }
		retry_join_wan = ["127.0.0.1:%d"]
		acl { enable_token_replication = true, tokens { replication = %q, agent = %[3]q } }`, h.FreePort(t), wan, primary.Root)})
	c := cluster{Consul: h.Behind(agent), t: t, address: fmt.Sprint("127.0.0.1:", agent.HTTPPort)}
	for where, want := range map[string]string{"dc1": "allowed", "dc2": "denied"} {
		primary.Task("consul_policy", "{name: %s, valid_datacenters: [%[1]s], rules: [{service: web, policy: write}]}", where).Run().Changed()
		secret := primary.Put("token", "{Description: %s, Policies: [{Name: %[1]s}]}", where).Get("SecretID").Str
		h.Eventually(t, "the token in dc2", func() bool { return c.Knows(secret) })
		const call = `PUT /v1/config {"Kind": "service-defaults", "Name": "web"}`
		h.Equal(t, "the prediction for a policy of "+where, c.why(where, call).Get("outcome").Str, want)
		h.Equal(t, "the call with a policy of "+where, c.happens(secret, call), want)
	}
}
