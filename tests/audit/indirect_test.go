package audit_test

import (
	"testing"

	h "keyward/tests/harness"
)

func TestAdministratorsAreAnIndirectWay(t *testing.T) {
	h.EachServer(t, func(t *testing.T, c *h.Consul) {
		c.TokenWith("nomad", `acl = "write"`)
		const expect = "expect: [{token: nomad, cannot: read, key_prefix: vault/}]"
		c.Task("consul_acl_access", "{%s}", expect).Holds().Warns("holds, but", "an administrator can get any access", "strict: true")
		c.Task("consul_acl_access", "{strict: true, %s}", expect).Refuses("expected that nomad cannot read", `acl = "write"`)
		c.Task("consul_acl_sync", "{strict: true, policies: [{name: new}], %s}", expect).Refuses("an administrator can get any access")
		c.Task("consul_acl_sync", "{policies: [{name: new}], %s}", expect).Converges().Warns("holds, but")
		c.Task("consul_acl_access", "{who_can: {access: read, key: vault/x}}").Holds().
			Has("allowed.#", "1").Has("indirect.#.[name,way,certain]", `[["nomad","administrator",true]]`)
	})
}

func TestRequestsWithoutAToken(t *testing.T) {
	h.EachServer(t, func(t *testing.T, c *h.Consul) {
		s := scene{Consul: c, t: t}
		setDefault := func(secret string) {
			s.works(c.Root, "PUT", "/v1/agent/token/default", map[string]string{"Token": secret})
		}
		cannot := func(subject, strict string) h.Task {
			return c.Task("consul_acl_access", "{strict: %s, expect: [{token: %s, cannot: write, key: a}]}", strict, subject)
		}
		cannot("tokenless", "true").Holds()
		h.Lacks(t, cannot("anonymous", "true").Holds().Raw, "warnings")

		secret := c.TokenWith("lax", `key "a" { policy = "write" }`)
		setDefault(secret)
		h.Equal(t, "a request without a token writes", s.writes("", "a"), true)
		cannot("anonymous", "false").Holds().Warns("requests without a token", `default token "lax"`)
		cannot("anonymous", "true").Refuses("requests without a token")
		cannot("tokenless", "false").Refuses(`expected that tokenless cannot write key "a", but for token "lax"`)
		h.Lacks(t, c.Task("consul_acl_access", "{who_can: {access: write, key: a}}").Holds().Has("indirect.#.way", `["tokenless"]`).Raw, secret)
		only := func(others string) h.Task {
			return c.Task("consul_acl_access", "{strict: true, expect: [{only: [%s, %s], can: write, key: a}]}", c.Get("token/self").Get("AccessorID").Str, others)
		}
		only("lax").Refuses("requests without a token")
		only("tokenless").Holds()
		c.Task("consul_policy", "{name: lax, rules: [{key_prefix: a, policy: write}]}").Converges().Warns("the agent's default token")

		c.Task("consul_acl", "{name: anonymous, token: anonymous, rules: [{key: a, policy: write}]}").Run().Changed()
		setDefault("00000000-0000-4000-8000-000000000009")
		h.Equal(t, "a request without a token writes", s.writes("", "a"), false)
		cannot("tokenless", "true").Holds()
	})
}

func TestLoginsAreAnIndirectWay(t *testing.T) {
	t.Parallel()
	s := newScene(t, h.Options{})
	root := s.Get("token/self").Get("AccessorID").Str
	s.Put("role", "{Name: admins, Policies: [{Name: global-management}]}")
	s.bind("value.kind == job", "service", "job-${value.team}")
	only := func(strict, others, subject string) h.Task {
		return s.Task("consul_acl_access", "{strict: %s, expect: [{only: [%s%s], can: write, %s}]}", strict, root, others, subject)
	}
	only("true", "", "service: web").Holds()
	only("false", "", "service: job-db").Holds().Warns(`logins to "sso" where (value.kind == job) and (job-${value.team} is "job-db")`)
	only("true", "", "service_prefix: job-d").Refuses(`logins to "sso"`)
	s.Verdicts(s.logIn(map[string]any{"kind": "job", "team": "db"}), "can write service job-db")
	only("true", ", login:sso", "service: job-db").Holds()
	only("true", ", login:ss", "service: web").Refuses(`did you mean "login:sso"`)

	r := s.Task("consul_binding_rule", "{name: all, auth_method: sso, bind_type: role, bind_name: admins}").Converges()
	h.Contains(t, r.Lines("login_changes.#.text"), `logins to "sso" GAIN write on acl`)
	h.Contains(t, r.Text("diff"), `GAIN write on acl`)
	s.Task("consul_acl_access", "{who_can: {access: read, key: vault/x}}").Holds().Has("indirect.#.[way,auth_method,conditions]", `[["login","sso",[]]]`)
	h.Contains(t, s.Task("consul_role", "{name: admins, policies: []}").Converges().Lines("login_changes.#.text"), `logins to "sso" LOSE write on acl`)
}

func TestAssertionsAboutARole(t *testing.T) {
	t.Parallel()
	c := h.Start(t, h.Options{})
	sync := func(a, b, expect string) h.Task {
		return c.Task("consul_acl_sync", "{policies: [{name: a, rules: [%s]}, {name: b, rules: [%s]}], roles: [{name: web, policies: [a, b]}], expect: [%s]}", a, b, expect)
	}
	const allow, deny, guard = "{key_prefix: s/, policy: read}", "{key_prefix: s/, policy: deny}", "{role: web, cannot: read, key_prefix: s/}"
	sync(allow, "", guard).Refuses(`expected that role web cannot read keys under "s/", but for role "web"`)
	sync(allow, deny, "{role: wbe, can: read, key: a}").Refuses(`did you mean "web"`)
	sync(allow, deny, "{role: web, token: web, can: read, key: a}").Refuses("keep one")
	sync(deny, allow, guard).Converges()
	// No token holds the role, so only the assertion keeps the deny from being absent between the writes.
	sync(allow, deny, guard).Converges().Has("changes.#.name", `["b","a"]`)
	c.Task("consul_acl_access", "{expect: [%s]}", guard).Holds()
}
