package defaults_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/uuid"
	"github.com/tidwall/gjson"

	h "keyward/tests/harness"
)

func TestLimitsOnFilesNeedAnOwner(t *testing.T) {
	c := start(t)
	c.TokenWith("theirs", `key_prefix "pay/" { policy = "deny" }`)
	c.Task("consul_token", "{name: by-hand}").Run().Changed()
	c.Write("acl/org.yml", webLimit, ".")
	c.Write("acl/web/team.yml", "policies: [{name: theirs, state: absent}]\ntokens: [{name: by-hand, secret_file: token}]")
	c.Task("consul_acl_sync", "{src: acl}").Refuses(`the limit on "web" needs an owner`)
	c.Keyward("plan", "acl").Exits(1, "give --owner")
	c.Task("consul_acl_sync", "{src: acl, owner: us}").Refuses(`policy "theirs" exists and has no owner`, `token "by-hand" exists and has no owner`)
	c.Keyward("lint", "acl").Exits(0)
	c.Task("consul_acl_sync", "{limits: [{at_most: []}], tokens: [{name: a}]}").Converges()
}

func TestALimitedRenameTakesNothingWider(t *testing.T) {
	c := start(t)
	c.Task("consul_acl_sync", `{owner: us, policies: [{name: pay, rules: [{key: pay, policy: write}]}, {name: web, rules: [{key: web/a, policy: read}]}],
		roles: [{name: pay, policies: [pay]}], tokens: [{name: pay, policies: [pay]}, {name: web, policies: [web]}]}`).Run().Changed()
	c.Write("acl/org.yml", webLimit, ".")
	sync := func(team string) h.Task {
		c.Write("acl/web/team.yml", team)
		return c.Task("consul_acl_sync", "{src: acl, owner: us}")
	}
	sync("tokens: [{name: mine, renamed_from: pay, secret_file: token}]").Refuses("renamed_from", `token "pay" exceeds the limit on "web"`)
	sync("tokens: [{name: mine, renamed_from: pay, state: absent}]").Refuses(`token "pay" exceeds`)
	sync("roles: [{name: mine, renamed_from: pay}]").Refuses(`role "pay" exceeds`)
	sync("policies: [{name: mine, renamed_from: pay, rules: []}]").Refuses(`policy "pay" exceeds`)
	sync("tokens: [{name: mine, renamed_from: web, policies: [web]}]").Converges()
}

func TestOnlyASecretIsMaskedAndThatWarns(t *testing.T) {
	c := start(t)
	names := []string{"platform/root-ca/key", "oauth/client_secret/production-payments"}
	c.Write("old.yml", "tokens: [{name: t}]")
	c.Write("new.yml", "# secret_id: %s\npolicies: [{name: p, rules: [{key: %[1]s, policy: read}, {key: %s, policy: read}]}]\ntokens: [{name: t, policies: [p]}]", names[0], names[1])
	secret := uuid.NewString()
	c.Write("leak.yml", "policies: [{name: p, description: for %s}]\ntokens: [{name: t, secret_id: %[1]s}]", secret)
	for _, format := range []string{"text", "markdown", "json"} {
		for gains, status := range map[string]int{"allow": 0, "fail": 1} {
			printed := c.Keyward("diff", "--format", format, "--gains", gains, "old.yml", "new.yml").Exits(status, names...)
			h.Lacks(t, printed.Stdout+printed.Stderr, "****", "masked")
		}
	}
	h.Lacks(t, c.Task("consul_acl_sync", "{src: new.yml}").Check().Changed().Raw, "****")

	c.Keyward("diff", "/dev/null", "leak.yml").Exits(0, "for ********", "a secret is masked")
	h.Contains(t, c.Keyward("diff", "--format", "markdown", "/dev/null", "leak.yml").Stdout, "for ********", "a secret is masked")
	c.Task("consul_acl_sync", "{src: leak.yml}").Check().Warns("is masked in diff")
}

func TestAMatchOnAClaimThatALoginLacks(t *testing.T) {
	c, issuer := start(t), h.NewKey(t, nil, "issuer")
	write := func(selector string) h.Task {
		c.Write("acl.json", h.JSON(object{
			"auth_methods":  []object{{"name": "sso", "type": "jwt", "config": issuer.JWTConfig("team", "env")}},
			"binding_rules": []object{{"name": "pay", "auth_method": "sso", "selector": selector, "bind_type": "service", "bind_name": "pay"}},
		}))
		return c.Task("consul_acl_sync", "{src: acl.json}")
	}
	const cure = `"team" in value and before`
	write(`value.team matches "^pay-"`).Converges().Warns(cure)
	c.Verdicts(c.LogIn("sso", issuer, object{}), "can write service pay")
	c.Keyward("lint", "acl.json").Exits(0, cure)
	c.Keyward("diff", "/dev/null", "acl.json").Exits(0, `(also if they have no value.team) GAIN write on service "pay"`, cure)
	c.Keyward("audit").Exits(0, "login-open", cure)
	c.Keyward("audit", "acl.json").Exits(0, "login-open", cure)

	// The warning comes exactly where the server lets in a login that has no team, and keeps out one of another team.
	for _, selector := range []string{
		`"team" in value and value.team matches "^pay-"`, `value.team matches "^pay-" and "pay" in value.team`,
		`value.env == "prod" and value.team matches "^pay-"`, `value.env == "test" or value.team matches "^pay-"`,
		`not (value.team not matches "^pay-")`, `not ("team" not in value or value.team not matches "^pay-")`, `value.team == "pay"`,
	} {
		isWarned := strings.Contains(write(selector).Run().Changed().Lines("warnings"), cure)
		h.Equal(t, "the warning for "+selector, isWarned, c.LogIn("sso", issuer, object{"env": "prod"}) != "")
		h.Equal(t, "a login of another team", c.LogIn("sso", issuer, object{"env": "prod", "team": "web"}), "")
	}
}

func TestAnAssertionThatKeepsItsWords(t *testing.T) {
	c := start(t)
	const estate = "tokens: [{name: a}, {name: b}]\nexpect: [{only: [%s], can: read, key: k}, {token: a, cannot_call: PUT /v1/agent/service/register, data: '{\"Name\": \"%s\"}'}]"
	c.Write("old.yml", estate, "a, b", "pay")
	c.Write("same.yml", estate, "b, a", "pay")
	c.Write("new.yml", estate, "a, b", "other")
	h.Equal(t, "the warnings", c.Keyward("diff", "old.yml", "same.yml").Exits(0).Stderr, "")
	c.Keyward("diff", "old.yml", "new.yml").Exits(0, "expect[1]: the new estate no longer expects", "with the data")
}

func TestAnAssertionAboutAGlob(t *testing.T) {
	c := start(t)
	c.TokenWith("app", `key_prefix "secret/db/" { policy = "read" }`)
	for _, assertion := range []string{"token: app, cannot: read", "only: [anonymous], can: read"} {
		c.Task("consul_acl_access", "{expect: [{%s, key: secret/*}]}", assertion).Refuses(`no glob`, `key_prefix: "secret/"`)
	}
}

func TestAnEmptyValueWhereItWidensALogin(t *testing.T) {
	c := start(t)
	for _, key := range []string{"boundIssuer", "BoundIssuer", "bound_issuer", "BOUND_ISSUER", "boundissuer"} {
		c.Write("acl.yml", `{use: [{recipe: r}], recipes: [{name: r, parameters: {iss: ""},
			auth_methods: [{name: m, type: jwt, config: {jwks_url: "http://127.0.0.1:1", %s: "${var.iss}"}}]}]}`, key)
		c.Task("consul_acl_sync", "{src: acl.yml}").Refuses(key, "the value of iss is empty")
	}
}

func TestWhatIsNotFilledInAFileOfRules(t *testing.T) {
	c := start(t)
	for name, form := range map[string]string{
		"r.hcl":  `key_prefix "%s/" { policy = "deny" }`,
		"r.json": `{"key_prefix": {"%s/": {"policy": "deny"}}}`,
		"r.yml":  `[{key_prefix: "%s/", policy: deny}]`,
		"m.yml":  `key_prefix: {"%s/": {policy: deny}}`,
	} {
		c.Write("acl.yml", "policies: [{name: p, rules_file: %s}]", name)
		c.Write("recipe.yml", "{use: [{recipe: r}], recipes: [{name: r, parameters: {env: prod}, policies: [{name: p, rules_file: %s}]}]}", name)
		c.Write(name, form, "${var.env}")
		c.Task("consul_acl_sync", "{src: acl.yml}").Check().Warns(name, "is replaced only in a recipe")
		c.Task("consul_acl_sync", "{src: recipe.yml}").Check().Changed().Has("warnings", "")
		c.Write(name, form, "{{ env }}")
		c.Task("consul_acl_sync", "{src: acl.yml}").Refuses(name, "the file is not templated")
		c.Task("consul_acl_sync", "{src: recipe.yml}").Refuses(name, "the file is not templated")
	}
	c.Write("acl.yml", "use:\n  - recipe: keyward/dns\n    for_each:\n")
	c.Task("consul_acl_sync", "{src: acl.yml}").Refuses("use[0].for_each", "has no value; write []")
}

func TestAnAuthMethodReturnsToItsBindingRules(t *testing.T) {
	t.Parallel()
	c, issuer := h.Start(t, h.Options{Pinned: true, OnDisk: true}), h.NewKey(t, nil, "issuer")
	sync := func(gains string) h.Task {
		return c.Task("consul_acl_sync", `{gains: %s, auth_methods: [{name: sso, type: jwt, config: %s}],
			binding_rules: [{name: r, auth_method: sso, bind_type: service, bind_name: pay}]}`, gains, h.JSON(issuer.JWTConfig()))
	}
	sync("allow").Converges()
	c.Task("consul_auth_method", "{name: first, type: jwt, config: %s}", h.JSON(issuer.JWTConfig())).Converges()
	c.Restore(c.Snapshot()) // a snapshot of this release has only the first auth method
	h.Equal(t, "auth methods and binding rules", fmt.Sprint(c.Count("auth-methods"), c.Count("binding-rules")), "1 1")
	h.Equal(t, "a login", c.LogIn("sso", issuer, object{}), "")
	sync("fail").Refuses(`logins to "sso" GAIN write on service "pay"`)
	sync("allow").Converges()
	c.Verdicts(c.LogIn("sso", issuer, object{}), "can write service pay")
}

func TestALegacyTokenWithADenyThatConsulIgnores(t *testing.T) {
	h.WithLegacyAPI(t, func(t *testing.T, c *h.Consul) {
		c.Legacy("an-old-secret", "old", "client", `key "" { policy = "read" } key_prefix "pay/" { policy = "deny" }`)
		c.Verdicts("an-old-secret", "can read key pay/x")
		c.Task("consul_acl_audit", "{}").Holds().Has(`findings.#(id=="ignored-rule")#.[subject,severity]`, `[["old","high"]]`)
		c.Keyward("export").Exits(0, `Consul ignores key_prefix "pay/" { policy = "deny" } in the legacy rules of token "old"`)
	})
}

func TestThePreCommitHookJudgesAnEstateWhole(t *testing.T) {
	c := start(t)
	hooks := h.YAML(t, "hooks:\n"+strings.TrimPrefix(h.ReadFile(t, h.Path(".pre-commit-hooks.yaml")), "---\n"))
	entry := strings.Fields(gjson.Get(h.JSON(hooks), "hooks.0.entry").Str)
	hook := func(changed ...string) h.Printed { return c.Keyward(append(entry[1:], changed...)...) }
	c.Write("acl/org.yml", "limits: [{files: web/, at_most: [{key_prefix: web/, policy: write}]}]")
	c.Write("acl/recipes.yml", "recipes: [{name: app, parameters: {key: null}, policies: [{name: app, rules: [{key: '${var.key}', policy: read}]}]}]")
	c.Write("acl/web/team.yml", "use: [{recipe: app, with: {key: web/a}}]\npolicies: [{name: own, rules_file: policies/own.hcl}]")
	c.Write("acl/web/policies/own.hcl", `key "web/b" { policy = "read" }`)
	h.Equal(t, "the problems", hook("acl/org.yml", "acl/web/team.yml", "acl/web/policies/own.hcl").Exits(0).Stdout, "")

	c.Write("acl/web/policies/own.hcl", `key "pay/b" { policy = "read" }`)
	h.Equal(t, "reports of the breach", strings.Count(hook("acl/web/policies/own.hcl", "acl/org.yml").Exits(1).Stdout, "exceeds"), 1)
	c.Write("acl/web/lift.yml", "$ANSIBLE_VAULT;1.1;AES256\n00")
	hook("acl/web/lift.yml").Exits(1, "is encrypted, so it cannot be held to the limit")

	// An export has its files of rules beside the estate, and a folder may hold nothing but such files.
	c.Write("site/estate.yml", "limits: [{at_most: []}]\npolicies: [{name: p, rules_file: policies/p.hcl}]")
	c.Write("site/policies/p.hcl", `operator = "read"`)
	hook("site/policies/p.hcl").Exits(1, "exceeds")
	c.Write("policies/good.yml", "[{key: a, policy: read}]")
	c.Write("policies/bad.hcl", `kee "a" { policy = "deny" }`)
	hook("policies/good.yml").Exits(0)
	hook("policies/bad.hcl").Exits(1, `unknown word "kee"`)
}

func TestANameThatIsAnotherTokensDescription(t *testing.T) {
	c := start(t)
	theirs := c.Task("consul_acl", "{name: pay, rules: [{key: pay, policy: write}]}").Run().Changed()
	lookup := c.Task("lookup:token", "{_terms: [pay]}")
	lookup.Holds().Has("_value.0", theirs.Text("token"))
	c.Task("consul_token", "{name: pay}").Run().Changed()
	lookup.Refuses(`"pay" is ambiguous`, theirs.Text("accessor_id"))
	c.Task("consul_acl_access", "{expect: [{token: pay, cannot: write, key: pay}]}").Refuses("is ambiguous")
	c.Task("lookup:token", "{_terms: [%s]}", theirs.Text("accessor_id")).Holds().Has("_value.0", theirs.Text("token"))

	c.Task("consul_token", "{name: tokenless}").Run().Changed()
	c.Task("consul_acl_access", "{expect: [{token: tokenless, cannot: write, key: pay}]}").Refuses("is ambiguous")
}

func TestAGuessHidesNoProblem(t *testing.T) {
	c := start(t)
	c.Write("acl/estate.yml", "policies: [{name: p, rules: [{key: a*, policy: deny}]}]")
	c.Write("acl/forgotten.hcl", `key "a" { policy = "deny" }`)
	printed := c.Keyward("audit", "acl").Exits(0, "ignored-rule", "forgotten.hcl:1:1: warning: no policy names this file")
	h.Lacks(t, printed.Stderr, "no glob") // the finding says that
	c.Task("consul_acl_audit", "{src: acl}").Run().Warns("no policy names this file")

	const broken = "\ntokens:\n  - name: a\n   roles: []\n"
	c.Write("space.yml", "policies: [{name: p, description: \"note:\u00a0this\"}]"+broken)
	c.Keyward("lint", "space.yml").Exits(1, "space.yml:4:", "check the indentation", "line 1", "no-break space")
	c.Write("fence.yml", "policies:\n  - name: p\n    description: |\n      ```\n      a: b\n      ```"+broken)
	c.Keyward("lint", "fence.yml").Exits(1, "fence.yml:9:", "check the indentation")
}

func TestTheHookJudgesTheOutermostEstate(t *testing.T) {
	c := start(t)
	c.Write("acl/org.yml", "limits: [{files: web/, at_most: [{key_prefix: web/, policy: write}]}]")
	c.Write("acl/web/acl/wide.yml", `policies: [{name: wide, rules: [{key_prefix: "", policy: write}]}]`)
	c.Keyward("lint", "--whole", "acl/web/acl/wide.yml").Exits(1, "exceeds the limit")
}
