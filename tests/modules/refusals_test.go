package modules_test

import (
	"fmt"
	"net/http"
	"testing"

	h "keyward/tests/harness"
)

// What a server would refuse is refused before any write. tests/conformance has a server judge that at random;
// these tests are about the messages, and about releases that only the stand-in can claim to be.

func TestFaultyLoginsAreRefused(t *testing.T) {
	t.Parallel()
	c := h.Start(t, h.Options{StandIn: true})
	key := h.JSON(h.NewKey(t, nil, "issuer").Public)
	const method = "{name: m, type: jwt, config: {jwt_validation_pub_keys: [%s], claim_mappings: {sub: x}, list_claim_mappings: {g: groups}}}"
	c.Task("consul_auth_method", method, key).Converges()

	rule := func(bindType, bindName, selector string) h.Task {
		return c.Task("consul_binding_rule", "{name: b, auth_method: m, bind_type: %s, bind_name: %q, selector: %q}", bindType, bindName, selector)
	}
	rule("role", "r", "list.groups == a").Refuses("selector: Consul would refuse this", "a list takes in, contains")
	rule("role", "r", "value.x is empty").Refuses("selector: Consul would refuse this")
	rule("role", "r", `value.x matches "("`).Refuses("selector: Consul would refuse this", "regular expression")
	rule("role", "r", "value.x == a/b").Refuses("selector:", "put values in double quotes")
	rule("role", "${list.groups}", "").Refuses("bind_name: list.groups is not a single text", "[value.x]")
	rule("policy", "team/a", "").Refuses("bind_name:", "every login that the rule matches fails")
	rule("policy", "team-${value.x}", "a in list.groups").Converges()

	c.Task("consul_auth_method", method, "no-pem").Refuses("config.jwt_validation_pub_keys[0]: is not an RSA")
	c.Task("consul_auth_method", "{name: aws, type: aws-iam, config: {MaxRetries: 1}}").Refuses("needs at least one ARN")
}

func TestRepeatedAssignment(t *testing.T) {
	t.Parallel()
	const rules = "key = { \"a\" = { policy = \"read\" } }\nkey = { \"b\" = { policy = \"read\" } }"
	for version, refused := range map[string]bool{"1.16.4": false, "1.19.3": false, "1.19.4": true, "1.20.1": false, "1.20.2": true} {
		c := h.Start(t, h.Options{StandIn: true, Release: version})
		task := c.Task("consul_policy", "{name: p, rules: %q}", rules)
		if refused {
			task.Refuses("rules", "line 2", "Consul refuses from 1.20.2")
			c.Task("consul_policy", `{name: p, rules: 'key "a" { policy = "read" } key "b" { policy = "read" }'}`).Converges().Has("warnings", "")
		} else {
			task.Converges().Warns("Consul refuses from 1.20.2")
		}
	}
}

func TestIdentityRulesAreIgnoredByLaterReleases(t *testing.T) {
	t.Parallel()
	for version, warning := range map[string]string{"1.16.4": "needs Consul 1.17.0", "1.19.0": "", "1.20.0": "is ignored by Consul 1.20.0 and later"} {
		c := h.Start(t, h.Options{StandIn: true, Release: version})
		made := c.Task("consul_policy", "{name: p, rules: [{identity: web, policy: write}]}").Converges().Warns(warning)
		h.Equal(t, "warnings on "+version, made.Get("warnings").Exists(), warning != "")
	}
}

func TestLifetimes(t *testing.T) {
	h.EachServer(t, func(t *testing.T, c *h.Consul) {
		c.Task("consul_token", "{name: brief, expiration_ttl: 59s}").Refuses("expiration_ttl", "under 1m")
		long := c.Task("consul_token", "{name: long, expiration_ttl: 720h}")
		if c.Since("1.16") {
			long.Converges().Has("warnings", "")
			return
		}
		long.Refuses("expiration_ttl", fmt.Sprintf("over 24h, and this server is %s", c.Version))
		status, _ := c.Try(c.Root, "PUT", "/v1/acl/token", "{ExpirationTTL: 720h}")
		h.Equal(t, "the server's own answer", status, http.StatusInternalServerError)
	})
}
