package estates

import (
	"strings"
	"testing"

	"github.com/google/uuid"

	h "keyward/tests/harness"
)

// These are faults that operators have met. The scripts of internal/cli have those that need no server.

func withLogins(t *testing.T) (*h.Consul, *h.Key, string) {
	t.Parallel()
	issuer := h.NewKey(t, nil, "issuer")
	return h.Start(t, h.Options{}), issuer, "name: sso, type: jwt, config: " + h.JSON(issuer.JWTConfig("team"))
}

func TestARevertOfASelectorAndALifetime(t *testing.T) {
	c, issuer, method := withLogins(t)
	sync := func(top, ofMethod, ofRule string) h.Task {
		return c.Task("consul_acl_sync", "{owner: us, %s auth_methods: [{%s %s}], binding_rules: [{name: r, auth_method: sso, bind_type: service, bind_name: web %s}]}",
			top, method, ofMethod, ofRule)
	}
	sync("", ", max_token_ttl: 1h", ", selector: value.team == web").Converges()
	sync("", "", "").Holds().Warns("keeps the selector", "keeps the max_token_ttl", "set authoritative: true")
	h.Equal(t, "another team's login", c.LogIn("sso", issuer, object{"team": "db"}), "")

	sync("authoritative: true, gains: fail,", "", "").Refuses(`GAIN write on service "web"`, "no longer expire")
	sync("authoritative: true,", "", "").Converges().Warns("has the selector", "has the max_token_ttl", "is reset")
	c.Verdicts(c.LogIn("sso", issuer, object{"team": "db"}), "can write service web")
	h.Equal(t, "the lifetime", c.Get("auth-method/sso").Get("MaxTokenTTL").Str, "")
}

func TestOffboardingATeamWhoseLoginIsLive(t *testing.T) {
	c, issuer, method := withLogins(t)
	const team = "policies: [{name: web, rules: [{key: web, policy: write}]}], roles: [{name: web-dev, policies: [web]}]"
	write := func(more string) {
		c.Write("acl.yml", "{auth_methods: [{%s}], binding_rules: [{name: r, auth_method: sso, bind_type: role, bind_name: '${value.team}-dev'}], %s}", method, more)
	}
	for _, way := range []string{"authoritative: true", "roles: [{name: web-dev, state: absent}]"} {
		write(team)
		sync := c.Task("consul_acl_sync", syncOptions, "acl.yml")
		sync.Converges()
		secret := c.LogIn("sso", issuer, object{"team": "web"})

		write("")
		kept := sync.Holds().Has("kept.#.[kind,name]", `[["role","web-dev"],["policy","web"]]`)
		h.Contains(t, kept.Text("kept.0.reason"), "new logins may get it too", "state: absent")
		plan(c, "--exit-code", "acl.yml").Exits(3, "Kept, although no longer listed: 2")
		c.Verdicts(secret, "can write key web")

		write(way)
		sync.Converges().Has("kept", "[]")
		plan(c, "--exit-code", "acl.yml").Exits(0)
		c.Verdicts(secret, "cannot write key web")
		h.Equal(t, "a new login", c.LogIn("sso", issuer, object{"team": "web"}), "")
	}
}

func TestADenyThatALoginNeedsIsKept(t *testing.T) {
	c, issuer, method := withLogins(t)
	const estate = `{authoritative: true, owner: us, prune: true, auth_methods: [{%s}],
		policies: [{name: all, rules: [{key_prefix: "", policy: read}]}, {name: fence, rules: [{key: secret, policy: deny}]}],
		roles: [{name: all, policies: [all]}, %s], binding_rules: [{name: all, auth_method: sso, bind_type: role, bind_name: all}, %s]}`
	c.Task("consul_acl_sync", estate, method, "{name: fence, policies: [fence]}", "{name: fence, auth_method: sso, bind_type: role, bind_name: fence}").Converges()
	secret := c.LogIn("sso", issuer, object{})
	c.Task("consul_acl_sync", estate, method, "", "").Converges().Has("kept.#.name", `["fence"]`).Warns("may gain access without it")
	c.Verdicts(secret, "cannot read key secret")
}

func TestTheReaderOfASecretFileGains(t *testing.T) {
	t.Parallel()
	c := h.Start(t, h.Options{})
	const estate = "{policies: [{name: pay, rules: [{key: pay, policy: write}]}], tokens: [%s]}"
	for newer, gain := range map[string]string{
		"{name: weak, secret_file: b}, {name: strong, policies: [pay], secret_file: a}":                   `the reader of a, who gets token "strong" in place of token "weak", GAINS write on key "pay"`,
		"{name: wider, policies: [pay], secret_file: a}, {name: strong, policies: [pay], secret_file: b}": `the reader of a, who gets token "wider" in place of token "weak", GAINS write on key "pay"`,
	} {
		c.Write("old.yml", estate, "{name: weak, secret_file: a}, {name: strong, policies: [pay], secret_file: b}")
		c.Write("new.yml", estate, newer)
		c.Task("consul_acl_sync", syncOptions, "old.yml").Run().OK()

		c.Keyward("diff", "--gains", "fail", "old.yml", "new.yml").Exits(1, gain)
		c.Task("consul_acl_sync", "{src: new.yml, owner: us, prune: true, gains: fail}").Refuses(gain)
		c.Verdicts(strings.TrimSpace(c.Read("a")), "cannot write key pay")

		checksum := plan(c, "--gains", "warn", "--format", "json", "new.yml").Exits(0, "cannot see the secret files").JSON().Text("checksum")
		applied := c.Task("consul_acl_sync", "{src: new.yml, owner: us, prune: true, max_deletes: 99, plan_checksum: %s}", checksum).Run().Changed()
		h.Contains(t, applied.Lines("remarks.#.text"), gain)
		h.Contains(t, applied.Lines("diff.#.prepared"), gain)
		c.Verdicts(strings.TrimSpace(c.Read("a")), "can write key pay")
	}
}

func TestATokenThatReturnsUnderItsAccessor(t *testing.T) {
	t.Parallel()
	c := h.Start(t, h.Options{})
	c.Write("acl.yml", "tokens: [{accessor_id: %s}]", c.Put("token", "{}").Get("AccessorID").Str)
	c.Task("consul_acl_sync", "{src: acl.yml, owner: us, adopt: true}").Converges().Has("warnings", "")
	c.Task("consul_acl_sync", "{owner: us, prune: true, max_deletes: 1}").Converges()
	plan(c, "acl.yml").Exits(0, "one is created with a new secret")
}

func TestAnExportAndATokenThatExpires(t *testing.T) {
	t.Parallel()
	c := h.Start(t, h.Options{})
	c.Put("token", "{Description: on call, ExpirationTTL: 1h, Policies: [{Name: global-management}]}")
	h.Lacks(t, c.Keyward("export").Exits(0, `token "on call" expires, so it is left out`).Stdout, "global-management")
	c.Task("consul_acl_info", "{}").Holds().Has("estate.tokens.#", "1").Has("estate.@keys.#", "5").Warns(`token "on call" expires`)
}

func TestBracesInADescriptionCanBeReadBack(t *testing.T) {
	t.Parallel()
	c := h.Start(t, h.Options{})
	c.Put("policy", "{Name: p, Description: 'for {{ team }}'}")
	c.Write("acl.json", c.Task("consul_acl_info", "{}").Holds().Get("estate").Raw)
	c.Task("consul_acl_sync", "{src: acl.json}").Holds()
}

func TestATaskWarnsWhenRequestsWithoutATokenLoseAccess(t *testing.T) {
	t.Parallel()
	c := h.Start(t, h.Options{DefaultAllow: true})
	c.Task("consul_acl", "{name: anonymous, token: anonymous, rules: [{service: '', policy: read}]}").Converges().
		Warns("requests without a token lose access", "LOSES write on all services")
	c.Verdicts("", "cannot write service web")
}

func TestUnmanagedExcept(t *testing.T) {
	t.Parallel()
	c := h.Start(t, h.Options{})
	c.Task("consul_token", "{name: agent-n1, node_identities: [{node_name: n1, datacenter: dc1}]}").Run().OK()
	c.Put("policy", `{Name: dns, Rules: 'node_prefix "" { policy = "read" }'}`)
	c.Write("acl.yml", "{}")
	const others = `name matches "^agent-" or "global-management" in policies`
	c.Task("consul_acl_sync", "{owner: us, unmanaged: fail, unmanaged_except: '%s'}", others).Refuses(`no owner has policy "dns";`)
	plan(c, "--unmanaged", "fail", "--unmanaged-except", others+" or rules is not empty", "acl.yml").Exits(0)
	plan(c, "--unmanaged-except", "namee == a", "acl.yml").Exits(2, `did you mean "name"`)
}

func TestLimitsAreEnforcedOnFilesThatHaveNotChanged(t *testing.T) {
	t.Parallel()
	c := h.Start(t, h.Options{})
	c.Task("consul_policy", "{name: shared, rules: [{key: web/a, policy: read}]}").Run().OK()
	c.Write("acl/web/a.yml", "tokens: [{name: web, policies: [shared]}]")
	c.Write("acl/org.yml", "limits: [{files: web, at_most: [{key_prefix: web/, policy: write}]}]")
	c.Task("consul_acl_sync", "{src: acl, owner: us}").Converges()
	c.Task("consul_policy", "{name: shared, rules: [{key: pay, policy: read}]}").Run().OK()
	c.Task("consul_acl_sync", "{src: acl, owner: us}").Refuses("acl/web/a.yml", `token "web" exceeds`, `read key "pay"`, `in policy "shared"`)
	c.Keyward("plan", "--owner", "us", "acl").Exits(1, `token "web" exceeds`)
}

func TestAReadOnlyExportHasNoSecret(t *testing.T) {
	t.Parallel()
	c := h.Start(t, h.Options{})
	c.Env = []string{"CONSUL_HTTP_TOKEN=" + c.TokenWith("reader", `acl = "read"`)}
	secret, harmless := c.TokenWith("web", ""), uuid.NewString()
	c.Put("role", "{Name: a, Description: copy of %s}", secret)
	c.Put("role", "{Name: b, Description: ticket %s}", harmless)
	printed := c.Keyward("export").Exits(0, "ticket "+harmless, "holds a secret, so it is left out")
	h.Lacks(t, printed.Stdout+printed.Stderr+c.Task("consul_acl_info", "{}").Holds().Raw, secret)

	c.Put("policy", "{Name: for-%s}", secret)
	printed = c.Keyward("export").Exits(1, "has a secret in its name")
	h.Lacks(t, printed.Stdout+printed.Stderr, secret)
}
