package modules_test

import (
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/tidwall/gjson"

	h "keyward/tests/harness"
)

// handMade fills a cluster as people do, oddities included, and returns its tokens' secrets.
func handMade(t *testing.T, c *h.Consul) (secrets []string, credential string) {
	t.Helper()
	for name, text := range map[string]string{
		"plain":    "# why\nkey \"app/\" { policy = \"write\" }\nservice_prefix \"a\" { policy = \"read\" intentions = \"write\" }",
		"json":     `{"operator": "read"}`,
		"misspelt": `key_prefx "a" { policy = "deny" }`,
		"shouting": `key "a" { policy = "WRITE" }`,
		"scoped":   `namespace "default" { key_prefix "" { policy = "write" } }`,
		"twice":    "operator = \"deny\"\noperator = \"write\"",
		"nothing":  "",
	} {
		secrets = append(secrets, c.TokenWith(name, text))
	}
	c.Put("policy", `{Name: far, Description: "[x]", Rules: 'acl = "read"', Datacenters: [dc2, dc1, dc2]}`)
	c.Put("role", "{Name: Ops, Policies: [{Name: far}, {Name: global-management}], ServiceIdentities: [{ServiceName: b, Datacenters: [dc1]}]}")
	for _, body := range []string{"{Roles: [{Name: Ops}]}", "{Description: twin, Local: true}", "{Description: twin, ExpirationTTL: 1h, ServiceIdentities: [{ServiceName: a}]}"} {
		secrets = append(secrets, c.Put("token", body).Get("SecretID").Str)
	}
	c.Put("token/00000000-0000-0000-0000-000000000002", "{Description: Anonymous Token, Policies: [{Name: json}]}")
	named := c.Task("consul_token", "{name: named, policies: [plain]}").Converges()
	secrets = append(secrets, "", named.Text("token.SecretID"), c.Put("token/"+named.Text("token.AccessorID")+"/clone", "{}").Get("SecretID").Str,
		c.Task("consul_acl", "{name: bundle, rules: %s}", fooRules).Converges().Text("token"))
	credential = withMethod(t, c)
	for _, description := range []string{"", "", "free text", "k8s: one", "k8s: two", "own: name"} {
		c.Put("binding-rule", "{AuthMethod: m, BindType: role, BindName: Ops, Description: %q}", description)
	}
	return secrets, credential
}

func TestExportFedBackChangesNothing(t *testing.T) {
	h.EachServer(t, func(t *testing.T, c *h.Consul) {
		secrets, credential := handMade(t, c)
		export := c.Task("consul_acl_info", "{}").Holds().
			Has("estate.policies.#(name==json).rules", `[{"operator":"read"}]`).
			Has("estate.policies.#(name==misspelt).[rules,verbatim]", `["key_prefx \"a\" { policy = \"deny\" }",true]`).
			Has("estate.policies.#(name==global-management)", "")
		for _, secret := range append(secrets, credential, c.Get("token/self").Get("AccessorID").Str) {
			if secret != "" {
				h.Lacks(t, export.Raw, secret)
			}
		}
		c.Task("consul_acl_sync", export.Get("estate").Raw).Holds().Has("unmanaged", "[]")

		adoption := c.Task("consul_acl_sync", export.Get("estate").Raw)
		adoption.Args["owner"], adoption.Args["adopt"], adoption.Args["prune"] = "o", true, true
		adoption.Converges().Has("access_changes", "[]").Has("summary.[create,remove]", "[0,0]")
	})
}

func TestExportRebuildsTheCluster(t *testing.T) {
	h.EachServer(t, func(t *testing.T, c *h.Consul) {
		secrets, credential := handMade(t, c)
		export := c.Task("consul_acl_info", "{return_secrets: true}").Holds().Get("estate").Raw
		rebuilt := h.Start(t, h.Options{})
		rebuilt.Task("consul_acl_sync", export).Converges()
		for _, secret := range secrets {
			if diff := cmp.Diff(c.Judge(secret, h.AllQuestions()), rebuilt.Judge(secret, h.AllQuestions())); diff != "" {
				t.Errorf("the access of %s differs:\n%s", secret, diff)
			}
		}
		h.Equal(t, "the credential", rebuilt.Get("auth-method/m").Get("Config.ServiceAccountJWT").Str, credential)
		h.Equal(t, "binding rules", rebuilt.Count("binding-rules"), c.Count("binding-rules"))
	})
}

func TestExportUpgradesLegacyTokens(t *testing.T) {
	h.WithLegacyAPI(t, func(t *testing.T, c *h.Consul) {
		accessor := c.Legacy("old secret", "old", "client", `key "a" { policy = "write" } key "ab" { policy = "deny" } key_prefix "b" { policy = "write" } acl = "write"`)
		c.Legacy("boss secret", "boss", "management", "")
		c.Legacy("idle secret", "idle", "client", "")
		verdicts := func(c *h.Consul) string {
			return h.JSON([][]bool{c.Judge("old secret", h.AllQuestions()), c.Judge("boss secret", h.AllQuestions()), c.Judge("idle secret", h.AllQuestions())})
		}
		c.Put("policy", `{Name: legacy-%s, Rules: 'acl = "write"'}`, accessor) // as from an earlier export, cut short
		before := verdicts(c)
		export := c.Task("consul_acl_info", "{return_secrets: true}").Holds().
			Has("estate.policies.0.rules", `[{"key_prefix":"a","policy":"write"},{"key_prefix":"ab","policy":"deny"}]`).Get("estate").Raw
		c.Task("consul_acl_sync", export).Converges().Has("access_changes", "[]")
		h.Equal(t, "the verdicts", verdicts(c), before)
		h.Equal(t, "legacy tokens left", c.Get("list").Get(`#(Name%"*")#`).Get(`#(ID%"* secret")#|#`).Int(), 0)
		h.Equal(t, "the secret", c.Get("token/"+accessor).Get("SecretID").Str, "old secret")

		rebuilt := h.Start(t, h.Options{Old: true})
		rebuilt.Task("consul_acl_sync", export).Run().Changed()
		rebuilt.Task("consul_acl_sync", export).Holds()
		h.Equal(t, "the rebuilt cluster's verdicts", verdicts(rebuilt), before)
	})
}

func TestInfoFilters(t *testing.T) {
	h.EachServer(t, func(t *testing.T, c *h.Consul) {
		syncOf(c, "", "web", "webhook", "db").Converges()
		c.Put("token", "{Description: hand, Roles: [{Name: web}]}")
		for args, want := range map[string]string{
			`kinds: [roles]`: `[[],["db","web","webhook"],[]]`,
			`filter: 'name matches "^web" and not (kind == "role" or name == "webhook")'`: `[["web"],[],["web"]]`,
			`filter: '"db" in roles or "db" in policies'`:                                 `[[],["db"],["db"]]`,
			`filter: 'any rules as rule { rule.service == "db" }'`:                        `[["db"],[],[]]`,
		} {
			c.Task("consul_acl_info", "{%s}", args).Holds().Has("estate.[policies.#.name,roles.#.name,tokens.#.name]", want)
		}
		unowned := c.Task("consul_acl_info", `{filter: 'owner == ""'}`).Holds().Get("estate.tokens")
		h.Equal(t, "the unowned tokens' fields", gjson.Get(unowned.Raw, "#.@keys").Raw, `[["accessor_id","description","roles"]]`)
		c.Task("consul_acl_info", `{filter: 'nmae == "x"'}`).Refuses(`did you mean "name"`)
		c.Task("consul_acl_info", `{filter: 'name = x'}`).Refuses("filter: is not an expression")
	})
}
