package modules_test

import (
	"net/http"
	"path/filepath"
	"testing"

	h "keyward/tests/harness"
)

// Each of these is stored, or passed over, and then does nothing. The task works, and says so.
func TestMistakesDrawAWarning(t *testing.T) {
	t.Parallel()
	c := h.Start(t, h.Options{})
	const folded = "rules: >\n  key_prefix \"\" { policy = \"read\" }\n  # the fence\n  key_prefix \"secret/\" { policy = \"deny\" }\n"
	for options, words := range map[string][]string{
		folded: {`this comment holds a rule (key_prefix "secret/")`, "rules: |"},
		"rules: [{key_prefix: “secret/”, policy: deny}]":       {"the curly quote “ (U+201C)"},
		`rules: [{key_prefix: "secret/\u00a0", policy: deny}]`: {"ends with a no-break space (U+00A0)"},
		`rules: [{service: " web", policy: deny}]`:             {"starts with a space (U+0020)"},
		`rules: "key \"\u200bsecret\" { policy = \"deny\" }"`:  {"an invisible character (U+200B)"},
		`rules: {operator: null, keyring: ""}`:                 {"operator", "keyring", "has no level"},
		`valid_datacenters: [DC1, "dc1,dc2"]`:                  {`"DC1"`, `"dc1,dc2"`, "no datacenter can have the name"},
		`rules: [{key_prefix: 秘密/, policy: deny}, {key: тайна, policy: deny}, {key: "می\u200cخواهم", policy: deny}]`: nil,
		"rules: |\n  # key \"old\" { policy = \"deny\" }\n  key \"new\" { policy = \"deny\" } # as agreed\n":         nil,
	} {
		result := c.Task("consul_policy", "name: p\n"+options).Converges().Warns(words...)
		h.Equal(t, "there are warnings about "+options, result.Get("warnings").Exists(), words != nil)
		c.Task("consul_policy", "{name: p, state: absent}").Run().Changed()
	}
}

func TestAddingLinksToAMisspeltNameSuggestsTheRightOne(t *testing.T) {
	h.EachServer(t, func(t *testing.T, c *h.Consul) {
		for _, module := range []string{"consul_role", "consul_token"} {
			c.Task(module, "{name: frontend, links: add}").Converges().Has("warnings", "")
			c.Task(module, "{name: frontnd, links: add}").Converges().Warns("so links: add creates it", `did you mean "frontend"`)
		}
	})
}

func TestIdentitySurvivesAnEditedDescription(t *testing.T) {
	h.EachServer(t, func(t *testing.T, c *h.Consul) {
		edit := func(secret string) {
			_, token := c.Try(secret, "GET", "/v1/acl/token/self", nil)
			c.API("PUT", "token/"+token.Get("AccessorID").Str, map[string]any{
				"Description": token.Get("Description").Str + " - ticket 42", "Policies": token.Get("Policies").Value(),
			})
		}
		sync := c.Task("consul_acl_sync", "{owner: o, return_secrets: true, tokens: [{name: synced}]}")
		secret := sync.Converges().Text("secrets.synced")
		edit(secret)
		sync.Converges().Has("changes.#.operation", `["update"]`).Has("secrets.synced", secret)
		h.Equal(t, "tokens", c.Count("tokens"), 1)
		edit(secret)
		c.Task("consul_acl_sync", "{owner: o, prune: true, max_deletes: 1}").Converges()
		h.Equal(t, "the pruned token lives", c.Knows(secret), false)

		for module, secretPath := range map[string]string{"consul_token": "token.SecretID", "consul_acl": "token"} {
			secret := c.Task(module, "{name: single}").Converges().Text(secretPath)
			edit(secret)
			c.Task(module, "{name: single}").Converges().Has(secretPath, secret)
			edit(secret)
			c.Task(module, "{name: single, state: absent}").Converges()
			h.Equal(t, "the token that "+module+" removed lives", c.Knows(secret), false)
		}
	})
}

func TestAHiddenSecretIsExplained(t *testing.T) {
	h.EachServer(t, func(t *testing.T, c *h.Consul) {
		c.Task("consul_acl_sync", "{tokens: [{name: web}]}").Converges()
		c.Task("consul_acl_sync", "{tokens: [{name: web}], return_secrets: true, mgmt_token: %s}", c.TokenWith("reader", `acl = "read"`)).
			Holds().Has("secrets", `{"web":null}`).Warns(`the secret of token "web" is null, because Consul hides it`)
	})
}

func TestRetiringAGenerationNamesItsServices(t *testing.T) {
	h.EachServer(t, func(t *testing.T, c *h.Consul) {
		path := filepath.Join(t.TempDir(), "secret")
		token := func(terms string) h.Task {
			return c.Task("consul_acl_sync", "{tokens: [{name: t, service_identities: [shop], secret_file: %s, %s}]}", path, terms)
		}
		token("").Converges()
		status, _ := c.Try(h.ReadFile(t, path), "PUT", "/v1/agent/service/register", "{Name: shop}")
		h.Equal(t, "the registration's status", status, http.StatusOK)
		h.Eventually(t, "the service to reach the catalog", func() bool {
			_, services := c.Try(c.Root, "GET", "/v1/catalog/services", nil)
			return services.Get("shop").Exists()
		})
		token("generation: 2").Converges().Has("warnings", "")
		retired := token("generation: 2, retire_before: 2").Converges().Warns(`may have registered the services "shop".`, "register them again")
		h.Lacks(t, retired.Raw, "both makes")
		token("generation: 3, retire_before: 3").Converges().Warns("this run both makes generation 3 and retires")
	})
}

func TestPruneNamesTheLoginsThatKeepARole(t *testing.T) {
	t.Parallel()
	c := h.Start(t, h.Options{})
	key := h.NewKey(t, nil, "issuer")
	c.Task("consul_auth_method", "{name: m, type: jwt, config: {jwt_validation_pub_keys: [%q], jwt_supported_algs: [ES256]}}", key.Public).Converges()
	c.Task("consul_acl_sync", "{owner: o, roles: [{name: r}], binding_rules: [{name: b, auth_method: m, bind_type: role, bind_name: r}]}").Converges()
	_, login := c.Try("", "POST", "/v1/acl/login", map[string]string{"AuthMethod": "m", "BearerToken": key.JWT(map[string]any{"sub": "a"})})
	accessor := login.Get("AccessorID").Str

	prune := c.Task("consul_acl_sync", "{owner: o, prune: true, max_deletes: 2}")
	prune.Converges().Has("changes.#.kind", `["binding_rule"]`).Warns("(accessors "+accessor+")", "list it with state: absent")
	c.Task("consul_token", "{accessor_id: %s, state: absent}", accessor).Converges()
	prune.Converges().Has("changes.#.kind", `["role"]`)
}
