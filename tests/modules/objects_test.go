package modules_test

import (
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/google/uuid"

	h "keyward/tests/harness"
)

// withMethod makes the auth method m.
func withMethod(t *testing.T, c *h.Consul) (credential string) {
	t.Helper()
	config, credential := h.Kubernetes(t)
	c.Task("consul_auth_method", "{name: m, type: kubernetes, config: %s}", config).Converges()
	return credential
}

func TestAbsentWithBadCredentialFails(t *testing.T) {
	h.EachServer(t, func(t *testing.T, c *h.Consul) {
		revoked := c.Put("token", "{Policies: [{Name: global-management}]}")
		c.API("DELETE", "token/"+revoked.Get("AccessorID").Str, nil)
		for _, secret := range []string{uuid.NewString(), "not a uuid", revoked.Get("SecretID").Str} {
			for module, args := range map[string]string{
				"consul_policy": "", "consul_role": "", "consul_token": "", "consul_auth_method": "", "consul_binding_rule": "auth_method: m",
			} {
				c.Task(module, "{name: x, state: absent, mgmt_token: %s, %s}", secret, args).Refuses("mgmt_token", "wrong, expired or deleted")
			}
		}
	})
}

func TestCallerRevokedMidTaskIsNoSuccess(t *testing.T) {
	h.EachServer(t, func(t *testing.T, c *h.Consul) {
		c.Put("role", "{Name: r}")
		caller := c.Put("token", "{Policies: [{Name: global-management}]}")
		c.Meddle(func(w http.ResponseWriter, r *http.Request, server http.Handler) {
			if r.Method == http.MethodDelete {
				c.Try(c.Root, "DELETE", "/v1/acl/token/"+caller.Get("AccessorID").Str, nil)
			}
			server.ServeHTTP(w, r)
		})
		c.Task("consul_role", "{name: r, state: absent, mgmt_token: %s}", caller.Get("SecretID").Str).Run().Fails("mgmt_token is not known", "Nothing was written")
	})
}

// identitiesOf sorts the names, which current servers store in any order.
func identitiesOf(c *h.Consul, role string) string {
	var names []string
	for _, name := range c.Get("role/name/" + role).Get("ServiceIdentities.#.ServiceName").Array() {
		names = append(names, name.Str)
	}
	slices.Sort(names)
	return strings.Join(names, " ")
}

func TestRoleIsUnchangedOnItsSecondRun(t *testing.T) {
	h.EachServer(t, func(t *testing.T, c *h.Consul) {
		id := c.Put("policy", "{Name: p}").Get("ID").Str
		c.Task("consul_role", "{name: r, policies: [{name: p}]}").Converges().Has("role.Policies.0.ID", id)
		c.Task("consul_role", "{name: R, policies: [{id: %s}, P]}", id).Holds()
		c.Task("consul_role", "{name: r, policies: []}").Converges().Has("role.Policies", "")
		c.Task("consul_role", "{name: r, service_identities: [z, {name: b, datacenters: [dc2, dc1]}, {service_name: a, datacenters: [dc1]}, a]}").
			Converges()
		h.Equal(t, "identities", identitiesOf(c, "r"), "a b z")
		c.Task("consul_role", "{name: r, links: remove, service_identities: [b]}").Converges()
		h.Equal(t, "identities", identitiesOf(c, "r"), "a z")
	})
}

func TestLinkToNothing(t *testing.T) {
	h.EachServer(t, func(t *testing.T, c *h.Consul) {
		c.Put("policy", "{Name: web}")
		c.Task("consul_token", "{name: t, roles: [web], policies: [%s]}", c.Get("policy/name/web").Get("ID").Str).Run().Fails("list it under policies", "write {id: ...}")
		task := c.Task("consul_role", "{name: r, policies: [wep]}")
		task.Check().Changed().Warns("policies[0]", `did you mean "web"`)
		c.Silently("a dangling link", func() { task.Run().Fails("policies[0]", "does not exist") })
		c.Task("consul_acl_sync", "{roles: [{name: r, policies: [wep]}]}").Refuses("roles[0].policies[0]", "does not exist")
	})
}

func TestTokenIdentity(t *testing.T) {
	h.EachServer(t, func(t *testing.T, c *h.Consul) {
		c.Task("consul_token", "{name: a}").Converges()
		c.Task("consul_token", "{secret_id: %s}", uuid.NewString()).Converges()
		h.Equal(t, "tokens", c.Count("tokens"), 2)
		for range 2 {
			c.Task("consul_token", "{description: again}").Run().Changed().Warns("every run creates another")
		}
		h.Equal(t, "tokens", c.Count("tokens"), 4)
		c.Task("consul_token", "{name: b, expiration_ttl: ''}").Refuses("expiration_ttl: is empty")
		c.Task("consul_token", "{state: absent}").Refuses("nothing identifies the token")
	})
}

func TestAccessorAndSecretMixedUp(t *testing.T) {
	h.EachServer(t, func(t *testing.T, c *h.Consul) {
		token := c.Put("token", "{Description: hand}")
		accessor, secret := token.Get("AccessorID").Str, token.Get("SecretID").Str
		for _, state := range []string{"present", "absent"} {
			c.Task("consul_acl", "{token: %s, state: %s}", accessor, state).Refuses("token: is a token's accessor")
			c.Task("consul_token", "{secret_id: %s, state: %s}", accessor, state).Refuses("secret_id: is a token's accessor")
			h.Lacks(t, c.Task("consul_token", "{accessor_id: %s, state: %s}", secret, state).Check().Fails("is a token's secret").Raw, secret)
		}
		c.Task("consul_token", "{name: hand, state: absent}").Holds().Warns("give accessor_id")
	})
}

func TestOneChangedOptionLeavesTheRest(t *testing.T) {
	h.EachServer(t, func(t *testing.T, c *h.Consul) {
		c.Put("policy", "{Name: p}")
		c.Put("role", "{Name: r}")
		const rest = "token.[AccessorID,SecretID,Policies,Roles,ServiceIdentities,Local,ExpirationTime]"
		made := c.Task("consul_token", "{name: a, policies: [p], roles: [r], service_identities: [s], local: true, expiration_ttl: 1h}").Converges()
		c.Task("consul_token", "{accessor_id: %s, description: new}", made.Text("token.AccessorID")).Converges().Has(rest, made.Text(rest))
		h.Contains(t, c.Task("consul_token", "{name: a}").Holds().Text("token.Description"), "new [keyward name=a")

		withMethod(t, c)
		c.Task("consul_binding_rule", "{name: b, auth_method: m, description: d, bind_type: role, bind_name: r}").Converges()
		c.Task("consul_binding_rule", "{name: b, auth_method: m, selector: serviceaccount.name == x}").Converges().
			Has("binding_rule.[Description,BindType,BindName,Selector]", `["b: d","role","r","serviceaccount.name == x"]`)
	})
}

func TestLegacyTokenNeverLosesItsRules(t *testing.T) {
	h.WithLegacyAPI(t, func(t *testing.T, c *h.Consul) {
		accessor := c.Legacy("old-secret", "old", "client", `key "a" { policy = "read" }`)
		c.Task("consul_token", "{accessor_id: %s, description: new}", accessor).Refuses("legacy token", "consul_acl")
		c.Task("consul_acl_sync", "{policies: [{name: p}], tokens: [{secret_id: old-secret, links: add, policies: [p]}]}").Refuses("legacy token")
		c.Task("consul_token", "{secret_id: old-secret, description: old}").Holds()
		c.Verdicts("old-secret", "can read key ab")

		accessor = c.Legacy("boss-secret", "boss", "management", "")
		c.Task("consul_token", "{accessor_id: %s, description: new}", accessor).Converges()
		c.Verdicts("boss-secret", "can write acl")
	})
}

func TestImmutableFieldsAreRefused(t *testing.T) {
	h.EachServer(t, func(t *testing.T, c *h.Consul) {
		c.Task("consul_token", "{name: a}").Converges()
		c.Task("consul_token", "{name: a, secret_id: %s}", uuid.NewString()).Refuses("secret_id", "cannot change")
		c.Task("consul_token", "{name: a, accessor_id: %s}", uuid.NewString()).Refuses("accessor_id", "cannot change")
		c.Task("consul_token", "{name: a, local: true}").Refuses("local", "cannot change")
		c.Task("consul_token", "{accessor_id: anonymous, state: absent}").Refuses("built in")
		c.Task("consul_policy", "{name: global-management, rules: []}").Refuses("built in")
		withMethod(t, c)
		c.Task("consul_auth_method", "{name: m, type: jwt}").Refuses("type", "cannot change")
	})
}

func TestPolicyFields(t *testing.T) {
	h.EachServer(t, func(t *testing.T, c *h.Consul) {
		id := c.Put("policy", "{Name: Web}").Get("ID").Str
		c.Task("consul_policy", "{name: web, rules: []}").Holds().Has("policy", c.Task("consul_policy", "{name: web}").Holds().Has("policy.ID", id).Text("policy"))
		c.Task("consul_policy", "{name: web, valid_datacenters: [dc1]}").Converges().Has("policy.Name", "Web")
		h.Equal(t, "Datacenters", c.Get("policy/"+id).Get("Datacenters|@ugly").Raw, `["dc1"]`)
		c.Task("consul_policy", "{name: web, datacenters: [dc1]}").Refuses(`did you mean "valid_datacenters"`)
		c.Task("consul_policy", "{name: web, datacenter: dc9}").Refuses(`datacenter: `, `no path to "dc9"`)
		c.Task("consul_policy", `{name: "a b", description: "x [keyward owner=y]", stat: absent}`).
			Refuses(`name: "a b" is not a name`, "description: ends in", `stat: unknown option; did you mean "state"`)
	})
}

func TestAuthMethodAndRealLogin(t *testing.T) {
	h.EachServer(t, func(t *testing.T, c *h.Consul) {
		key := h.NewKey(t, nil, "issuer")
		method := func(ttl, claim string) h.Task {
			return c.Task("consul_auth_method", `{name: m, type: jwt, max_token_ttl: %s, display_name: M, config: {
				jwt_validation_pub_keys: [%s], JWTSupportedAlgs: [ES256], claim_mappings: {sub: service, %s: team}}}`, ttl, h.JSON(key.Public), claim)
		}
		if !c.Since("1.8") {
			method("1h", "team").Refuses("type: jwt needs Consul 1.8.0", c.Version)
			return
		}
		method("1h", "group").Converges().Has("auth_method.MaxTokenTTL", "1h0m0s")
		method("60m", "group").Holds()
		method("60m", "Team_Name").Converges().Has("auth_method.Config.ClaimMappings.Team_Name", "team")

		const rule = "{name: web, auth_method: m, bind_type: service, bind_name: '%s', selector: '%s'}"
		c.Task("consul_binding_rule", rule, "a", "value.team ==").Refuses("selector: is not an expression")
		for _, name := range []string{"Web.App", "${value.service"} {
			c.Task("consul_binding_rule", rule, name, "").Refuses("bind_name", "not a name that Consul takes")
		}
		c.Task("consul_binding_rule", rule, "${value.servce}", "").Refuses(`did you mean "value.service"`)
		c.Task("consul_binding_rule", rule, "a", "value.tem == a").Check().Changed().Warns(`did you mean "value.team"`)
		c.Task("consul_binding_rule", rule, "${value.service}", `value.team == "web" and "team" in value`).Converges()

		login := func(team string) (int, string) {
			status, token := c.Try("", "POST", "/v1/acl/login", map[string]string{"AuthMethod": "m", "BearerToken": key.JWT(map[string]any{"sub": "shop", "Team_Name": team})})
			return status, token.Get("SecretID").Str
		}
		_, secret := login("web")
		c.Verdicts(secret, "can write service shop", "cannot write service other")
		status, _ := login("other")
		h.Equal(t, "another team's login", status, http.StatusForbidden)

		c.Task("consul_acl_sync", "{owner: o, prune: true, unmanaged: ignore}").Holds().Has("unmanaged.#.kind", `["auth_method","binding_rule"]`)
		c.Task("consul_acl_info", "{}").Holds().Has("estate.tokens", "[]")
		h.Contains(t, c.Task("consul_auth_method", "{name: m, state: absent}").Converges().Lines("access_changes.#.text"), `LOSES write on service "shop"`)
	})
}

func TestAuthMethodCredentialsStayHidden(t *testing.T) {
	h.EachServer(t, func(t *testing.T, c *h.Consul) {
		first := withMethod(t, c)
		config, second := h.Kubernetes(t)
		changed := c.Task("consul_auth_method", "{name: m, config: %s}", config).Converges()
		h.Lacks(t, changed.Raw, first, second)
		h.Contains(t, changed.Text("diff.after"), "ServiceAccountJWT", "changed")
		c.Task("consul_auth_method", "{name: m, description: d}").Converges()
		h.Equal(t, "the stored credential", c.Get("auth-method/m").Get("Config.ServiceAccountJWT").Str, second)
		c.Task("consul_auth_method", "{name: m, config: {hots: x}}").Refuses("config.hots", `did you mean "Host"`, "needs Host, CACert")
		for _, mistake := range []string{`"token_reviewer_jwt": "%s"`, `"config": {"service_account_jwt": "%s"}`} {
			h.Lacks(t, c.Task("consul_auth_method", "{name: m, config: {"+mistake+", %s}", first, config[1:]).Check().Fails("is not a setting").Raw, first)
		}
	})
}

func TestFeaturesOfLaterReleases(t *testing.T) {
	h.EachServer(t, func(t *testing.T, c *h.Consul) {
		withMethod(t, c)
		for _, feature := range []struct{ module, args, name, since string }{
			{"consul_role", "node_identities: [{name: n, datacenter: dc1}]", "node_identities", "1.8.1"},
			{"consul_token", "templated_policies: [{template_name: builtin/service, template_variables: {name: web}}]", "templated_policies", "1.17.0"},
			{"consul_binding_rule", "auth_method: m, bind_type: templated-policy, bind_name: builtin/service, bind_vars: {name: a}", "bind_type: templated-policy", "1.17.0"},
		} {
			if task := c.Task(feature.module, "{name: a, %s}", feature.args); c.Since(feature.since) {
				task.Converges()
			} else {
				task.Refuses(feature.name + " needs Consul " + feature.since)
			}
		}
	})
}

func TestLaterFeatureWithoutLeaveToReadTheVersion(t *testing.T) {
	t.Parallel()
	c := h.Start(t, h.Options{Old: true})
	c.Task("consul_role", "{name: a, node_identities: [{name: n, datacenter: dc1}], mgmt_token: %s}", c.TokenWith("acl", `acl = "write"`)).
		Run().Fails("node_identities needs Consul 1.8.1")
}

func TestUpdatesKeepUnknownFields(t *testing.T) {
	t.Parallel()
	c := h.Start(t, h.Options{StandIn: true})
	config, _ := h.Kubernetes(t)
	for _, o := range [][3]string{
		{"policy", "ID", ""}, {"role", "ID", ""}, {"token", "AccessorID", ""}, {"auth_method", "Name", "type: kubernetes, config: " + config},
		{"binding_rule", "ID", "auth_method: a, bind_type: role, bind_name: a"},
	} {
		id := c.Task("consul_"+o[0], "{name: a, %s}", o[2]).Converges().Text(o[0] + "." + o[1])
		c.StandIn.Set(id, h.FutureField, "kept")
		c.Task("consul_"+o[0], "{name: a, description: new, %s}", o[2]).Converges().Has(o[0]+"."+h.FutureField, "kept")
	}
}

func TestReadOnlyCaller(t *testing.T) {
	h.EachServer(t, func(t *testing.T, c *h.Consul) {
		reader := c.TokenWith("reader", `acl = "read"`)
		c.Task("consul_token", "{name: a}").Converges()
		c.Task("consul_token", "{name: a, mgmt_token: %s}", reader).Holds()
		task := c.Task("consul_token", "{name: a, description: new, mgmt_token: %s}", reader)
		task.Check().Changed().Warns("could not apply this plan")
		task.Run().Fails("Permission denied", `acl = "write"`)
		c.Task("consul_acl_info", "{return_secrets: true, mgmt_token: %s}", reader).Refuses("hides the secret")
	})
}
