package modules_test

import (
	"fmt"
	"maps"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/google/uuid"

	h "keyward/tests/harness"
)

func TestTheOptionURL(t *testing.T) {
	t.Parallel()
	c := h.Start(t, h.Options{})
	closed := h.FreePort(t)
	c.Env = []string{fmt.Sprint("CONSUL_HTTP_ADDR=127.0.0.1:", closed)}
	for _, args := range []string{
		fmt.Sprintf("url: '127.0.0.1:%d'", c.Port),
		fmt.Sprintf("url: 'http://127.0.0.1:%d/'", c.Port),
		fmt.Sprintf("url: 'https://127.0.0.1:%d', scheme: http", c.Port),
		fmt.Sprintf("url: 'http://127.0.0.1:%d', port: %d", closed, c.Port),
		fmt.Sprintf("url: 'http://127.0.0.2:%d', host: 127.0.0.1", c.Port),
	} {
		task := c.Task("consul_policy", "{name: p, state: absent, timeout: 2}")
		delete(task.Args, "host")
		delete(task.Args, "port")
		maps.Copy(task.Args, h.YAML(t, "{"+args+"}"))
		task.Holds()
	}
	c.Task("consul_policy", "{name: p, url: 'ftp://x'}").Refuses("url is not an address")
}

func TestWhatAResultCallsThings(t *testing.T) {
	h.EachServer(t, func(t *testing.T, c *h.Consul) {
		c.Task("consul_acl", "{name: web, rules: [{key: a, policy: read}]}").Run().Changed()
		diff := c.Task("consul_acl", "{name: web, rules: [{key: a, policy: write}]}").Converges().Get("diff")
		h.Equal(t, "the header", diff.Get("after_header").Str, `token "web"`)
		h.Lacks(t, diff.Raw, "keyward-acl-")

		c.Task("consul_token", "{name: api, service_identities: [api]}").Run().Changed()
		read := c.Task("consul_token", "{name: api, mgmt_token: %s}", c.TokenWith("reader", `acl = "read"`)).Holds()
		h.Equal(t, "the secret for a reader", read.Get("token.SecretID").Raw, "null")
	})
}

func TestAFilterFindsAnIdentityByItsName(t *testing.T) {
	t.Parallel()
	c := h.Start(t, h.Options{})
	c.Task("consul_acl_sync", `{tokens: [{name: a, service_identities: [web]}, {name: b, service_identities: [{service_name: web, datacenters: [dc1]}]},
		{name: c, service_identities: [webshop], node_identities: [{node_name: n1, datacenter: dc1}]}]}`).Run().Changed()
	for filter, want := range map[string]string{
		`"web" in service_identities`:                                       `["a","b"]`,
		`"web" not in service_identities and node_identities contains "n1"`: `["c"]`,
		`any service_identities as s { s.service_name == "webshop" }`:       `["c"]`,
	} {
		h.Equal(t, filter, c.Task("consul_acl_info", "{filter: %q}", filter).Holds().Get("estate.tokens.#.name").Raw, want)
	}
	c.Keyward("help", "nonsense").Exits(2, "unknown command")
	c.Keyward("help", "consul_acl").Exits(2, "ansible-doc")
}

func TestAWriteIsRepeatedWhileTheLeaderIsNotFound(t *testing.T) {
	t.Parallel()
	c := h.Start(t, h.Options{})
	var writes atomic.Int32
	c.Meddle(func(w http.ResponseWriter, r *http.Request, server http.Handler) {
		if r.Method == http.MethodPut && writes.Add(1)%2 == 1 {
			http.Error(w, "Raft leader not found in server lookup mapping", http.StatusInternalServerError)
			return
		}
		server.ServeHTTP(w, r)
	})
	c.Verdicts(c.Task("consul_acl", "{name: web, rules: [{key: a, policy: read}]}").Run().Changed().Text("token"), "can read key a")
}

func TestKeysThatCannotBeFetchedHoldUpOnlyTheirAuthMethod(t *testing.T) {
	t.Parallel()
	c := h.Start(t, h.Options{})
	c.Folder = t.TempDir()
	for i, source := range []string{"jwks_url", "oidc_discovery_url"} {
		task := c.Task("consul_acl_sync", `{%s, auth_methods: [{name: ci, type: jwt, config: {%s: "http://127.0.0.1:%d/keys"}}],
			binding_rules: [{name: all, auth_method: ci, bind_type: service, bind_name: ci}]}`, h.Services(fmt.Sprint("web", i)), source, h.FreePort(t))
		task.Args["use"] = h.YAML(t, fmt.Sprintf("{use: [{recipe: keyward/dns, with: {name: dns%d, secret_file: dns%[1]d}}]}", i))["use"]
		before := c.Count("tokens")
		task.Run().Fails(`auth method "ci"`).Has("changed", "true")
		h.Equal(t, "the tokens that were made", c.Count("tokens")-before, 2)
		c.Verdicts(strings.TrimSpace(c.Read(fmt.Sprint("dns", i))), "can read service a")
		h.Lacks(t, task.Run().Fails("connection refused").Has("changed", "false").Text("msg"), "gave up")
	}
}

func TestARealRunRefusesWhatCheckModeMadeUp(t *testing.T) {
	h.EachServer(t, func(t *testing.T, c *h.Consul) {
		policy := c.Task("consul_policy", "{name: p}").Check().Changed().Text("policy.ID")
		token := c.Task("consul_token", "{name: t}").Check().Changed()
		accessor, secret := token.Text("token.AccessorID"), token.Text("token.SecretID")
		for _, task := range []h.Task{
			c.Task("consul_role", "{name: r, policies: [{id: %q}]}", policy),
			c.Task("consul_acl_sync", "{tokens: [{name: s, policies: [{id: %q}]}]}", policy),
			c.Task("consul_token", "{accessor_id: %q, state: absent}", accessor),
			c.Task("consul_token", "{secret_id: %q}", secret),
			c.Task("consul_acl", "{token: %q, state: absent}", secret),
			c.Task("consul_policy", "{name: q, state: absent, mgmt_token: %q}", secret),
			c.Task("consul_acl_access", "{expect: [{token: %q, can: read, key: a}]}", accessor),
			c.Task("consul_acl_audit", "{mgmt_token: %q}", secret),
		} {
			task.Check().Changed().Warns("yet to be made")
			c.Silently("a refused run", func() { task.Run().Fails("yet") })
		}
		c.Task("consul_policy", "{name: q, rules: 'kye = 1', mgmt_token: %q}", secret).Check().Fails("kye")
	})
}

func TestAGivenSecretMayBeThatOfABootstrapToCome(t *testing.T) {
	h.EachServerWith(t, h.Options{Empty: true}, func(t *testing.T, c *h.Consul) {
		task := c.Task("consul_policy", "{name: p, state: absent, mgmt_token: %s}", uuid.NewString())
		if c.Since("1.15") {
			task.Check().Changed().Warns("cannot know")
		} else {
			task.Check().Fails("not bootstrapped yet")
		}
		task.Run().Fails("not known")
	})
}
