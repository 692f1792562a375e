package modules_test

import (
	"net/http"
	"strings"
	"testing"

	h "keyward/tests/harness"
)

// These tests are about what decides access besides the estate: the release, and the servers' configuration.

const scopedIdentity = `roles: [{name: far, service_identities: [{name: web, datacenters: [dc2]}]}],
	tokens: [{name: t, service_identities: [web], roles: [far]}]`

// addScopedIdentity prepares a task that gives a token with the identity web a role that has it in dc2 only.
func addScopedIdentity(c *h.Consul) (task h.Task, secret string) {
	secret = c.Task("consul_token", "{name: t, service_identities: [web]}").Converges().Text("token.SecretID")
	c.Task("consul_role", "{name: far, service_identities: [{name: web, datacenters: [dc2]}]}").Converges()
	return c.Task("consul_token", "{name: t, roles: [far]}"), secret
}

func TestScopedIdentityOnARealServer(t *testing.T) {
	t.Parallel()
	c := h.Start(t, h.Options{})
	task, secret := addScopedIdentity(c)
	changes := task.Converges().Lines("access_changes.#.text")
	if c.Since("1.16") {
		h.Contains(t, changes, `token t LOSES write on service "web" in dc1`)
		c.Verdicts(secret, "cannot write service web")
	} else {
		h.Equal(t, "access changes", changes, "")
		c.Verdicts(secret, "can write service web")
	}
}

func TestScopedIdentityByRelease(t *testing.T) {
	t.Parallel()
	for version, want := range map[string]string{"1.9.0": "MAY GAIN OR LOSE", "1.15.10": "MAY GAIN OR LOSE", "1.16.4": "LOSES", "1.22.0": "LOSES"} {
		task, _ := addScopedIdentity(h.Start(t, h.Options{StandIn: true, Release: version}))
		h.Contains(t, task.Check().Lines("access_changes.#.text"), "token t "+want+` write on service "web"`)
	}

	offline := func(args string) h.Result {
		return h.Offline(t, "consul_acl_access", "{estate: {%s}, datacenter: dc1, %s}", scopedIdentity, args).Run()
	}
	const can, cannot = "expect: [{token: t, can: write, service: web}]", "expect: [{token: t, cannot: write, service: web}]"
	offline(can + ", consul_version: 1.8.7").OK()
	offline(cannot + ", consul_version: '1.16'").OK()
	for _, assertion := range []string{can, cannot} {
		offline(assertion).Fails("is unknown", "set consul_version")
		offline(assertion+", consul_version: 1.12.3").Fails("is unknown", "releases of Consul differ")
	}
	offline("expect: [{token: t, cannot: write, service: db}]").OK()
	offline(can+", consul_version: latest").Fails("consul_version", "is not a release")
}

const keyReader = `policies: [{name: p, rules: [{key_prefix: s/, policy: read}]}], tokens: [{name: t, policies: [p]}]`

const cannotList = "expect: [{token: t, cannot: list, key_prefix: s/}]"

func TestReadIsEnoughToList(t *testing.T) {
	h.EachServer(t, func(t *testing.T, c *h.Consul) {
		secret := c.Task("consul_acl_sync", "{return_secrets: true, %s}", keyReader).Run().Text("secrets.t")
		c.PutKey("s/a")
		h.Equal(t, "the token lists the key", c.Lists(secret, "s/", "s/a"), true)
		for _, caller := range []string{c.Root, c.TokenWith("reader", `acl = "read"`)} {
			c.Task("consul_acl_access", "{%s, mgmt_token: %s}", cannotList, caller).Refuses("read is enough to list without enable_key_list_policy")
		}
	})
}

func TestKeyListPolicy(t *testing.T) {
	h.EachServerWith(t, h.Options{HCL: "acl { enable_key_list_policy = true }"}, func(t *testing.T, c *h.Consul) {
		secret := c.Task("consul_acl_sync", "{return_secrets: true, %s}", keyReader).Run().Text("secrets.t")
		c.PutKey("s/a")
		h.Equal(t, "the token lists the key", c.Lists(secret, "s/", "s/a"), false)
		for _, caller := range []string{c.Root, c.TokenWith("reader", `acl = "read"`)} {
			c.Task("consul_acl_access", "{%s, mgmt_token: %s}", cannotList, caller).Holds()
		}
	})
}

func TestKeyListingOffline(t *testing.T) {
	t.Parallel()
	h.Offline(t, "consul_acl_access", "{estate: {%s}, %s}", keyReader, cannotList).Run().Fails("read is enough to list")
	h.Offline(t, "consul_acl_access", "{estate: {%s}, %s, enable_key_list_policy: true}", keyReader, cannotList).Run().OK()
}

const anonymousCannotWrite = "expect: [{token: anonymous, cannot: write, key: a}]"

func TestDefaultAllow(t *testing.T) {
	h.EachServerWith(t, h.Options{DefaultAllow: true}, func(t *testing.T, c *h.Consul) {
		c.Task("consul_acl_access", "{expect: [{token: anonymous, can: write, key: a}, {token: anonymous, cannot: read, resource: acl}]}").Holds()
		c.Task("consul_acl_access", "{default_policy: deny, %s}", anonymousCannotWrite).Holds()

		blind := c.TokenWith("blind", `acl = "write" agent_prefix "" { policy = "deny" }`)
		question := c.Task("consul_acl_access", "{%s, mgmt_token: %s}", anonymousCannotWrite, blind)
		made := c.Task("consul_acl", "{name: a, rules: [{key: a, policy: deny}], mgmt_token: %s}", blind).Converges()
		if c.Since("1.12") {
			question.Refuses("allowed by the default policy")
			made.Has("warnings", "")
		} else {
			question.Refuses("is unknown", "set default_policy")
			made.Warns("default policy could not be learned")
		}
		// Where a rule decides, the default does not matter.
		c.Task("consul_acl_access", "{expect: [{token: a, cannot: read, key: a}], mgmt_token: %s}", blind).Holds()
	})
}

func TestRefusedCallerWithNoAgentRuleProvesDefaultDeny(t *testing.T) {
	h.EachServer(t, func(t *testing.T, c *h.Consul) {
		c.Task("consul_acl_access", "{%s, mgmt_token: %s}", anonymousCannotWrite, c.TokenWith("reader", `acl = "read"`)).
			Holds().Has("default_policy", "deny").Has("warnings", "")
	})
}

// A client without the setting says that it allows by default, whatever its servers do.
func TestDefaultPolicyThroughAClient(t *testing.T) {
	t.Parallel()
	for policy, allow := range map[string]bool{"allow": true, "deny": false} {
		t.Run(policy, func(t *testing.T) {
			t.Parallel()
			server := h.StartAgent(t, h.Options{DefaultAllow: allow})
			c := h.Start(t, h.Options{ClientOf: server})
			status, _ := c.Try("", "PUT", "/v1/kv/a", nil)
			h.Equal(t, "anonymous writes through the client", status == http.StatusOK, allow)

			c.Task("consul_acl_access", "{who_can: {access: write, key: a}}").Holds().Has("default_policy", policy)
			h.Equal(t, "the assertion fails", c.Task("consul_acl_access", "{%s}", anonymousCannotWrite).Run().Get("failed").Bool(), allow)
		})
	}
}

func TestNamespaceDefaults(t *testing.T) {
	t.Parallel()
	c := h.Start(t, h.Options{Enterprise: true})
	const rules = `key_prefix "shared/" { policy = "read" }`
	c.Task("consul_token", "{name: t}").Converges()
	question := c.Task("consul_acl_access", "{expect: [{token: t, cannot: read, key: shared/a}]}")
	question.Holds()

	id := c.API("PUT", "policy", map[string]string{"Name": "shared", "Rules": rules}).Get("ID").Str
	c.StandIn.AddNamespaceDefault(id, "shared", rules)
	question.Refuses(`allowed by key_prefix "shared/"`, `the namespace's default policy "shared"`)
	changes := c.Task("consul_policy", "{name: shared, rules: [{key_prefix: shared/, policy: write}]}").Converges().Get("access_changes.0")
	h.Contains(t, changes.Get("text").Str, `GAINS write on keys under "shared/"`)
	h.Contains(t, changes.Get("tokens").Raw, `"t"`)

	c.StandIn.AddNamespaceDefault("5d0c7a1e-0000-4000-8000-000000000001", "elsewhere", `service "db" { policy = "write" }`)
	c.Task("consul_acl_access", "{expect: [{token: t, cannot: write, service: db}]}").Refuses("is unknown", "lives in another namespace")
}

// A gateway that lets only the ACL routes through must not make an answer wrong.
func TestTheConfigBehindAGatewayIsUnknown(t *testing.T) {
	t.Parallel()
	c := h.Start(t, h.Options{Old: true, DefaultAllow: true})
	c.Task("consul_acl_sync", "{%s}", keyReader).Run().Changed()
	c.Meddle(func(w http.ResponseWriter, r *http.Request, server http.Handler) {
		if strings.HasPrefix(r.URL.Path, "/v1/acl/") {
			server.ServeHTTP(w, r)
		} else {
			http.Error(w, "not through this gateway", http.StatusForbidden)
		}
	})
	c.Task("consul_acl_access", "{%s}", anonymousCannotWrite).Refuses("is unknown", "set default_policy")
	c.Task("consul_acl_access", "{%s}", cannotList).Refuses("is unknown", "set enable_key_list_policy")
}
