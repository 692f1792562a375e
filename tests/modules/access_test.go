package modules_test

import (
	"testing"

	h "keyward/tests/harness"
)

const shopEstate = `
	policies: [
		{name: app, rules: [{key_prefix: app/, policy: write}, {key: app/root, policy: deny}]},
		{name: all-read, rules: [{key_prefix: "", policy: read}]}],
	roles: [{name: web, policies: [app], service_identities: [web]}],
	tokens: [{name: web, roles: [web]}, {name: audit, policies: [all-read]}]`

func TestWhoCanAndShow(t *testing.T) {
	h.EachServer(t, func(t *testing.T, c *h.Consul) {
		c.Task("consul_acl_sync", "{%s}", shopEstate).Converges()
		for _, task := range []func(string) h.Result{
			func(args string) h.Result { return c.Task("consul_acl_access", "{%s}", args).Check() },
			func(args string) h.Result {
				return h.Offline(t, "consul_acl_access", "{estate: {%s}, %s}", shopEstate, args).Run()
			},
		} {
			const ours = `allowed.#(name!%"*Token")#.`
			task("who_can: {access: write, key: app/x}").Has(ours+"name", `["web"]`).Has("default_policy", "deny").
				Has(`allowed.#(name==web).reason`, `allowed by key_prefix "app/" { policy = "write" } in role "web", policy "app"`)
			task("who_can: {access: read, key_prefix: app/}").Has(ours+"[name,everywhere]", `[["audit",true],["web",false]]`)
			task("who_can: {access: write, key: app/root}").Has(ours+"name", "[]")
			task("show: audit").Has("effective", `[{"key_prefix":"","policy":"read"}]`)
			task("show: wep").Fails("show", `did you mean "web"`)
		}
	})
}

func TestExpectations(t *testing.T) {
	t.Parallel()
	c := h.Start(t, h.Options{})
	c.Task("consul_acl_sync", "{%s}", shopEstate).Converges()
	root := c.Get("token/self").Get("AccessorID").Str
	c.Task("consul_acl_access", `{expect: [
		{token: web, can: write, key_prefix: app/web/}, {token: anonymous, cannot: read, key_prefix: ""},
		{only: [web, %s], can: write, key_prefix: app/}, {token: web, cannot: write, resource: acl}, {token: web, can: read, intention: web}]}`, root).Holds()
	c.Task("consul_acl_access", `{expect: [
		{token: web, can: write, key_prefix: app/}, {token: audit, cannot: read, key_prefix: secret/}, {only: [%s], can: write, service: web}]}`, root).
		Refuses("expect[0]", `write key "app/root" is denied by key "app/root"`,
			"expect[1]", `read key "secret/x" is allowed by key_prefix ""`, "expect[2]", `service identity "web"`)
	c.Task("consul_acl_access", "{expect: [{token: web, can: list, service: a}, {token: web, can: read}, {can: read, key: a}]}").
		Refuses("expect[0].can", "expect[1]: needs exactly one subject", "expect[2]: needs token or only")
	c.Task("consul_acl_access", "{expect: []}").Refuses("asks nothing")
	c.Task("consul_acl_access", "{expect: [{token: web, cannot: read, key: /app/a}]}").Holds().Warns("leave the slash out")
	c.Task("consul_acl_sync", "{policies: [{name: all-read}], expect: [{token: audit, can: read, key: a}]}").Refuses("expect[0]", "denied by the default policy")
}

func TestWhatCannotBeKnownFailsAnAssertion(t *testing.T) {
	t.Parallel()
	c := h.Start(t, h.Options{StandIn: true})
	c.TokenWith("shouting", `key "a" { policy = "DENY" }`)
	c.TokenWith("scoped", `namespace "n" { key "a" { policy = "write" } }`)
	c.TokenWith("unparsable", `{"key":{"\ud83d\ude00":{"policy":"write"}}}`)
	c.Task("consul_token", "{name: templated, templated_policies: [%s]}", h.FutureTemplate).Converges().Has("access_changes.0.direction", "unknown")
	for _, token := range []string{"shouting", "scoped", "unparsable", "templated"} {
		for _, verb := range []string{"can", "cannot"} {
			c.Task("consul_acl_access", "{expect: [{token: %s, %s: read, key: a}]}", token, verb).Refuses("is unknown")
		}
	}
	c.Task("consul_acl_access", "{who_can: {access: read, key: a}}").Holds().Has("unknown.#", "4").Warns("is incomplete")

	// The server's own account of a template beats ours, which has no mesh rule.
	c.Task("consul_token", "{name: nomad, templated_policies: [builtin/nomad-server]}").Converges()
	c.Task("consul_acl_access", "{expect: [{token: nomad, can: write, resource: mesh}]}").Holds()
}

func TestRemovalThatGrants(t *testing.T) {
	h.EachServer(t, func(t *testing.T, c *h.Consul) {
		secret := c.Task("consul_acl_sync", `{return_secrets: true, tokens: [{name: batch, policies: [broad, narrow]}], policies: [
			{name: broad, rules: [{key_prefix: "", policy: write}]}, {name: narrow, rules: [{key_prefix: pay/, policy: read}]}]}`).Run().Text("secrets.batch")
		c.Verdicts(secret, "cannot write key pay/x")
		for _, task := range []h.Task{
			c.Task("consul_acl_sync", "{policies: [{name: narrow, state: absent}]}"), c.Task("consul_policy", "{name: narrow, state: absent}"),
		} {
			predicted := task.Check().Has("access_changes.#.[direction,access,name]", `[["gains",["write"],"pay/"]]`)
			h.Contains(t, predicted.Get("diff").Raw, `token batch GAINS write on keys under \"pay/\"`)
		}
		c.Task("consul_policy", "{name: narrow, state: absent}").Converges()
		c.Verdicts(secret, "can write key pay/x")
	})
}

func TestSharedPolicyReadsAsOneLine(t *testing.T) {
	t.Parallel()
	c := h.Start(t, h.Options{})
	c.Put("policy", "{Name: shared}")
	for i := range 1000 {
		c.Put("token", "{Description: t%d, Policies: [{Name: shared}]}", i)
	}
	task := c.Task("consul_policy", "{name: shared, rules: [{key: a, policy: read}]}")
	task.Converges().Has("access_changes.#", "1").Has("access_changes.0.tokens.#", "1000").
		Has("diff.prepared", "each of 1000 tokens (t0, t1, t10, t100, t101, ...) GAINS read on key \"a\" (also list)\n"+
			"  All 1000 tokens are named in the result access_changes (ansible -v).\n")

	task.Run().Unchanged()
	for _, r := range c.Requests() {
		h.Lacks(t, r.URL.Path, "/tokens", "/roles", "/agent")
	}
}

func TestLockOutThroughWhatTheCallerDependsOn(t *testing.T) {
	h.EachServer(t, func(t *testing.T, c *h.Consul) {
		secret := c.Task("consul_acl_sync", `{return_secrets: true, policies: [{name: acl, rules: [{acl: write}]}, {name: other}],
			roles: [{name: ops, policies: [acl, other]}], tokens: [{name: me, roles: [ops]}]}`).Run().Text("secrets.me")
		for _, task := range [][2]string{
			{"consul_policy", "name: acl, rules: [{acl: read}]"}, {"consul_policy", "name: acl, state: absent"},
			{"consul_policy", "name: acl, valid_datacenters: [dc2]"}, {"consul_policy", "name: other, rules: [{acl: deny}]"},
			{"consul_role", "name: ops, policies: [other]"}, {"consul_role", "name: ops, state: absent"},
			{"consul_token", "name: me, roles: []"}, {"consul_acl_sync", "roles: [{name: ops}]"},
		} {
			c.Task(task[0], "{%s, mgmt_token: %s}", task[1], secret).Refuses("lock out", "allow_lockout")
		}
		// Moving the right from one policy to another must never leave a gap.
		c.Task("consul_acl_sync", "{policies: [{name: acl, rules: []}, {name: other, rules: [{acl: write}]}], mgmt_token: %s}", secret).Converges()
		c.Task("consul_role", "{name: ops, state: absent, allow_lockout: true, mgmt_token: %s}", secret).Run().Changed()
		c.Verdicts(secret, "cannot write acl")
	})
}

func TestOfflineEstateProblems(t *testing.T) {
	t.Parallel()
	h.Offline(t, "consul_acl_access", "{estate: {owner: o, policies: [{name: a}, {name: A}], tokens: [{name: t, policies: [global-management, b]}]}}").Run().
		Fails("estate.policies[1].name", "listed twice", "estate.tokens[0].policies[1]", "does not exist")
	h.Offline(t, "consul_acl_access", "{estate: {%s, expect: [{token: audit, can: write, key: a}]}}", shopEstate).Run().Fails("estate.expect[0]")
}
