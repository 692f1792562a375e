package modules_test

import (
	"strings"
	"sync/atomic"
	"testing"

	"github.com/google/uuid"

	h "keyward/tests/harness"
)

const fooRules = `[{key: foo, policy: read}, {service: "", policy: write}, {service: secret-, policy: deny}]`

func TestACLBareNamesArePrefixes(t *testing.T) {
	h.EachServer(t, func(t *testing.T, c *h.Consul) {
		secret := "some_client_token"
		if c.Since("1.11") {
			c.Task("consul_acl", "{name: Foo access, token: %s}", secret).Refuses("not a UUID", "Consul 1.11", "give a UUID")
			secret = uuid.NewString()
		}
		c.Task("consul_acl", "{name: Foo access, token: %s, rules: %s}", secret, fooRules).Converges().
			Has("token", secret).Has("operation", "create").
			Has("rules", `{"key":{"foo":{"policy":"read"}},"service":{"":{"policy":"write"},"secret-":{"policy":"deny"}}}`)
		c.Verdicts(secret, "can read key foo/bar", "cannot write key foo/bar", "can write service web", "cannot read service secret-db")
		for service, want := range map[string]int{"web": 200, "secret-db": 403} {
			status, _ := c.Try(secret, "PUT", "/v1/agent/service/register", "{Name: "+service+"}")
			h.Equal(t, "registering "+service, status, want)
		}
	})
}

func TestACLPrefixesInEveryForm(t *testing.T) {
	h.EachServer(t, func(t *testing.T, c *h.Consul) {
		secret := c.Task("consul_acl", `{name: a, rules: [{key: a, policy: write}, {key: ab, match: exact, policy: deny}]}`).Converges().
			Has("rules.key.ab", `{"match":"exact","policy":"deny"}`).Text("token")
		c.Verdicts(secret, "can write key abc", "cannot read key ab")
		c.Task("consul_acl", `{name: a, rules: {key: {a: {policy: write}, ab: {policy: deny, match: exact}}}}`).Holds()
		c.Task("consul_acl", `{name: a, rules: 'key "a" { policy = "write" } key "ab" { policy = "deny", match = "exact" }'}`).Holds()
	})
}

func TestACLDetectsEachChange(t *testing.T) {
	h.EachServer(t, func(t *testing.T, c *h.Consul) {
		secret := c.Task("consul_acl", "{name: a, rules: %s}", fooRules).Converges().Text("token")
		c.Task("consul_acl", `{name: a, rules: [{service: secret-, policy: deny}, {key: foo, policy: read}, {service: "", policy: write}]}`).Holds().Has("token", secret)

		const fewer = `[{service: "", policy: write}, {service: secret-, policy: deny}]`
		c.Task("consul_acl", "{name: a, rules: %s}", fewer).Converges().Has("operation", "update").
			Has("access_changes.#.text", `["token a LOSES read on keys under \"foo\" (also list)"]`)
		c.Verdicts(secret, "cannot read key foo")

		accessor := c.Task("consul_acl", "{name: b, token: %s, rules: %s}", secret, fewer).Converges().Text("accessor_id")
		c.Task("consul_acl", "{token: %s, rules: %s}", secret, fewer).Holds()
		h.Equal(t, "description", c.Get("token/"+accessor).Get("Description").Str, "b")

		c.Task("consul_acl", "{name: b, token_type: management, rules: %s}", fewer).Converges().Warns("do not bind a management token")
		c.Verdicts(secret, "can write acl", "can write service secret-db")
		c.Task("consul_acl", "{name: b, rules: []}").Converges()
		c.Verdicts(secret, "cannot write acl", "cannot read service web")
	})
}

func TestACLRemovesLinksAddedByHand(t *testing.T) {
	h.EachServer(t, func(t *testing.T, c *h.Consul) {
		task := c.Task("consul_acl", "{name: a, rules: %s}", fooRules)
		made := task.Converges()
		id := made.Text("accessor_id")
		c.Put("token/"+id, "{Description: a, Policies: [{Name: global-management}, {Name: keyward-acl-%s}], ServiceIdentities: [{ServiceName: x}]}", id)
		task.Converges()
		c.Verdicts(made.Text("token"), "cannot write acl", "cannot read node n", "can read key foo")
	})
}

func TestACLIdentityRefusals(t *testing.T) {
	h.EachServer(t, func(t *testing.T, c *h.Consul) {
		c.Task("consul_acl", "{name: known}").Converges()
		first, second := c.Put("token", "{Description: twin}"), c.Put("token", "{Description: twin}")
		admin := c.Put("token", "{Description: admin, Policies: [{Name: global-management}]}")
		c.Task("consul_acl_sync", "{owner: team, tokens: [{name: synced}]}").Converges()
		before := c.State()

		c.Task("consul_acl", "{name: known, token: %s}", uuid.NewString()).Refuses("another secret", "choose another name")
		for _, state := range []string{"present", "absent"} {
			c.Task("consul_acl", "{name: twin, state: %s}", state).Refuses(first.Get("AccessorID").Str, second.Get("AccessorID").Str)
			c.Task("consul_acl", "{name: admin, state: %s}", state).Refuses("did not make it", "adopt: true")
			c.Task("consul_acl", "{name: synced, adopt: true, state: %s}", state).Refuses(`owner "team"`)
		}
		h.Equal(t, "the server's state", c.State(), before)

		c.Task("consul_acl", "{name: admin, adopt: true, rules: []}").Converges().Has("token", admin.Get("SecretID").Str)
	})
}

func TestACLAbsentTakesItsPolicy(t *testing.T) {
	h.EachServer(t, func(t *testing.T, c *h.Consul) {
		secret := c.Task("consul_acl", "{name: a, rules: %s}", fooRules).Converges().Text("token")
		c.Task("consul_acl", "{name: a, state: absent}").Converges().Has("operation", "remove")
		h.Equal(t, "the secret works", c.Knows(secret), false)
		h.Equal(t, "objects left", c.Count("tokens")+c.Count("policies"), 0)
	})
}

func TestEmptySecretsAreRefused(t *testing.T) {
	t.Parallel()
	c := h.Start(t, h.Options{})
	for option, module := range map[string]string{"token": "consul_acl", "mgmt_token": "consul_acl", "secret_id": "consul_token", "accessor_id": "consul_token"} {
		c.Task(module, `{name: a, %s: ""}`, option).Refuses(option+": is empty", "default token")
	}
}

func TestACLUpperCaseSecret(t *testing.T) {
	h.EachServer(t, func(t *testing.T, c *h.Consul) {
		secret := strings.ToUpper(uuid.NewString())
		c.Task("consul_acl", "{name: a, token: %s, rules: %s}", secret, fooRules).Converges().Has("token", secret)
		c.Verdicts(secret, "can read key foo")
	})
}

func TestACLAnonymous(t *testing.T) {
	h.EachServer(t, func(t *testing.T, c *h.Consul) {
		c.Task("consul_acl", "{token: anonymous, rules: %s}", fooRules).Converges()
		c.Verdicts("", "can read key foo")
		c.Task("consul_acl", "{token: anonymous, state: absent}").Converges().Has("operation", "remove")
		c.Verdicts("", "cannot read key foo")
		h.Equal(t, "policies left", c.Count("policies"), 0)
	})
}

func TestACLRuleInput(t *testing.T) {
	h.EachServer(t, func(t *testing.T, c *h.Consul) {
		made := c.Task("consul_acl", `{name: a, rules: [{session: "", policy: READ}, {session_prefix: "", policy: " read"}, {key: 8080, policy: write}]}`).
			Converges().Warns("rules[2].key", `"8080"`)
		h.Equal(t, "stored rules", c.Get("policy/name/keyward-acl-"+made.Text("accessor_id")).Get("Rules").Str,
			"key_prefix \"8080\" {\n  policy = \"write\"\n}\nsession_prefix \"\" {\n  policy = \"read\"\n}\n")

		for rules, words := range map[string][]string{
			`{session: "", policy: read}, {session_prefix: "", policy: write}`: {"rules[1]", "match: exact"},
			`{key: 1.10, policy: read}`:                                        {"rules[0].key", "quote it"},
			`{key: true, policy: read}`:                                        {"rules[0].key", "quote it"},
			`{key: null, policy: read}`:                                        {"rules[0].key", `write "" for everything`},
			`{key: a, service: b, policy: read}`:                               {"rules[0]", "key and service"},
			`{operator: read}, {key: a}`:                                       {"rules[1]", "has no policy"},
			`{key: a, polcy: read}, x, {service: s, policy: list}`:             {"rules[0].polcy", `did you mean "policy"`, "rules[1]", "rules[2].policy"},
		} {
			c.Task("consul_acl", "{name: a, rules: [%s]}", rules).Refuses(words...)
		}
	})
}

func TestNamesCannotInjectRules(t *testing.T) {
	h.EachServer(t, func(t *testing.T, c *h.Consul) {
		for _, name := range []string{`a"b`, `a\b`, "a\nb", "a${", "a${x\"}", `a" { policy = "write" } key "`, "é😀\uE123"} {
			secret := c.Task("consul_acl", "{name: a, rules: [{key: %s, match: exact, policy: write}]}", h.JSON(name)).Converges().
				Has("access_changes.#(direction==gains)#.name", h.JSON([]string{name})).Text("token")
			c.Verdicts(secret, "can write key "+name, "cannot read key "+name+"x", "cannot read key a", "cannot read key ")
		}
	})
}

func TestACLUpgradesLegacyTokenWithoutAGap(t *testing.T) {
	h.WithLegacyAPI(t, func(t *testing.T, c *h.Consul) {
		const secret = "free text/secret?"
		accessor := c.Legacy(secret, "old", "client", `key "foo" { policy = "read" }`)
		var probes atomic.Int32
		c.Meddle(h.AfterEachWrite(func() {
			probes.Add(1)
			c.Verdicts(secret, "can read key foobar")
		}))
		c.Task("consul_acl", "{name: old, rules: [{key: foo, policy: read}]}").Converges().
			Has("token", secret).Has("accessor_id", accessor).Has("operation", "update").Has("access_changes", "[]")
		h.Equal(t, "probed between the writes", probes.Load() >= 2, true)
		h.Equal(t, "embedded rules", c.Get("token/"+accessor).Get("Rules").Str, "")
	})
}

func TestACLUpgradesLegacyManagementToken(t *testing.T) {
	h.WithLegacyAPI(t, func(t *testing.T, c *h.Consul) {
		c.Legacy("boss", "boss of all", "management", "")
		c.Task("consul_acl", "{name: boss of all, token_type: management}").Converges()
		c.Verdicts("boss", "can write acl")
	})
}

func TestACLIgnoresOthersOddRules(t *testing.T) {
	h.EachServer(t, func(t *testing.T, c *h.Consul) {
		if !c.Since("1.9") || c.StandIn != nil { // on later servers, storing this breaks the connection
			c.TokenWith("odd", `{"key":{"\ud83d\ude00":{"policy":"write"}}}`)
		}
		c.TokenWith("odder", `key { policy = "write" } keys "a" { x = [1] }`)
		c.Task("consul_acl", "{name: a, rules: %s}", fooRules).Converges().Has("warnings", "")
	})
}

func TestACLWrongManagementToken(t *testing.T) {
	h.EachServer(t, func(t *testing.T, c *h.Consul) {
		secret := c.Task("consul_acl", "{name: a}").Converges().Text("token")
		for _, state := range []string{"present", "absent"} {
			c.Task("consul_acl", "{name: a, state: %s, mgmt_token: %s}", state, uuid.NewString()).Refuses("mgmt_token is not known")
			c.Task("consul_acl", "{name: a, state: %s, mgmt_token: %s}", state, secret).Refuses("mgmt_token", "Permission denied")
			c.Task("consul_acl", "{name: a, state: %s, mgmt_token: null}", state).Refuses("without a token", "set mgmt_token")
		}
	})
}

func TestACLKeepsItsCaller(t *testing.T) {
	h.EachServer(t, func(t *testing.T, c *h.Consul) {
		c.Task("consul_acl", "{token: %s}", c.Root).Refuses("lock out", "allow_lockout")
		c.Task("consul_acl", "{token: %s, state: absent, allow_lockout: true}", c.Root).Refuses("delete its own mgmt_token")

		// Demoting itself to a token that still writes ACLs is no lock-out, at any moment.
		secret := c.Task("consul_acl", "{name: a, token_type: management}").Converges().Text("token")
		c.Task("consul_acl", "{token: %s, mgmt_token: %[1]s, rules: [{acl: write}]}", secret).Run().Changed()
		c.Verdicts(secret, "can write acl", "cannot read key a")
		c.Task("consul_acl", "{token: %s, mgmt_token: %[1]s, rules: [], allow_lockout: true}", secret).Run().Changed()
		c.Verdicts(secret, "cannot write acl")
		h.Equal(t, "policies, so no claim is left", c.Count("policies"), 1)
	})
}
