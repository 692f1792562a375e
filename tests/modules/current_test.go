package modules_test

import (
	"testing"

	h "keyward/tests/harness"
)

// No release that has these features can be run, so a stand-in stores them.

func TestANativeTokenNameIsFoundKeptAndExported(t *testing.T) {
	t.Parallel()
	c := h.Start(t, h.Options{StandIn: true, Release: "2.1.0"})
	accessor := c.AsTasksSeeIt("PUT", "token", map[string]string{"Name": "billing", "Description": "by hand"}).Get("AccessorID").Str
	c.Keyward("why", "--as", "billing", "GET", "/v1/kv/a").Exits(0, `by token "billing"`)
	c.Keyward("export").Exits(0, "name: billing")
	c.Task("consul_token", "{name: billing, service_identities: [billing]}").Converges().Has("token.AccessorID", accessor)
	h.Equal(t, "the tokens", c.Count("tokens"), 1)
	h.Equal(t, "the native name", c.AsTasksSeeIt("GET", "token/"+accessor, nil).Get("Name").Str, "billing")
}

func TestTheNewSettingsOfAuthMethodsAreOptionsLikeAnyOther(t *testing.T) {
	t.Parallel()
	const method = `{name: sso, type: oidc, token_name_format: "${auth_method_name}", namespace_rules: [{selector: "value.team == a", bind_namespace: a}],
		config: {oidc_discovery_url: "https://127.0.0.1", oidc_client_id: id, oidc_client_secret: s3cret, allowed_redirect_uris: ["https://127.0.0.1/back"],
		claim_mappings: {team: team}, oidc_logout_url: "https://127.0.0.1/out", oidc_post_logout_redirect_uris: ["https://127.0.0.1/bye"]}}`
	c := h.Start(t, h.Options{Enterprise: true, Release: "2.1.0"})
	h.Contains(t, c.Task("consul_auth_method", method).Converges().Text("diff"), "127.0.0.1/out", "127.0.0.1/bye", "token_name_format", "namespace_rules")
	c.Keyward("export").Exits(0, "token_name_format:", "bind_namespace: a", "127.0.0.1/out", "127.0.0.1/bye")
	h.Start(t, h.Options{Enterprise: true, Release: "1.21.0"}).Task("consul_auth_method", method).Refuses("token_name_format", "1.22.7", "2.1")
}

func TestANamespacesDefaultsCountOnlyWhereATokensOwnRulesAreSilent(t *testing.T) {
	t.Parallel()
	c := h.Start(t, h.Options{Enterprise: true})
	const rules = `key_prefix "secret/" { policy = "deny" } service "db" { policy = "read" }`
	c.StandIn.AddNamespaceDefault(c.API("PUT", "policy", map[string]string{"Name": "shared", "Rules": rules}).Get("ID").Str, "shared", rules)
	c.TokenWith("t", `key_prefix "" { policy = "read" }`)
	c.Task("consul_acl_access", "{expect: [{token: t, cannot: read, key: secret/a}]}").Refuses(`allowed by key_prefix ""`)
	c.Task("consul_acl_access", "{expect: [{token: t, can: read, service: db}]}").Holds()
}
