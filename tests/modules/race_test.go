package modules_test

import (
	"slices"
	"testing"

	"github.com/google/uuid"

	h "keyward/tests/harness"
)

const racers = 20

// race runs one task twenty times at once. Exactly one run may report a change, and
// all must return the same at path.
func race(t *testing.T, task h.Task, path string) string {
	t.Helper()
	results, changed := h.Race(slices.Repeat([]h.Task{task}, racers)...), 0
	for _, result := range results {
		if result.OK().Has(path, results[0].Text(path)).Get("changed").Bool() {
			changed++
		}
	}
	h.Equal(t, "runs that report a change", changed, 1)
	return results[0].Text(path)
}

func TestRacingACLTasks(t *testing.T) {
	h.EachServer(t, func(t *testing.T, c *h.Consul) {
		identities := []string{"name: a", "token: " + uuid.NewString()}
		if !c.Since("1.11") {
			identities = append(identities, "name: c, token: some_client_token")
		}
		for i, identity := range identities {
			c.Verdicts(race(t, c.Task("consul_acl", "{%s, rules: %s}", identity, fooRules), "token"), "can read key foo")
			h.Equal(t, "tokens", c.Count("tokens"), i+1)
			h.Equal(t, "policies", c.Count("policies"), i+1)
		}
		race(t, c.Task("consul_acl", "{name: a, state: absent}"), "failed")
		h.Equal(t, "policies", c.Count("policies"), len(identities)-1)
	})
}

func TestRacingObjectTasks(t *testing.T) {
	h.EachServer(t, func(t *testing.T, c *h.Consul) {
		for i, identity := range []string{"name: a", "secret_id: " + uuid.NewString(), "accessor_id: " + uuid.NewString()} {
			h.Equal(t, "the secret works", c.Knows(race(t, c.Task("consul_token", "{%s}", identity), "token.SecretID")), true)
			h.Equal(t, "tokens", c.Count("tokens"), i+1)
		}
		config, _ := h.Kubernetes(t)
		race(t, c.Task("consul_policy", "{name: p}"), "policy.ID")
		race(t, c.Task("consul_role", "{name: r}"), "role.ID")
		race(t, c.Task("consul_auth_method", "{name: m, type: kubernetes, config: %s}", config), "auth_method.CreateIndex")
		race(t, c.Task("consul_binding_rule", "{name: b, auth_method: m, bind_type: role, bind_name: r}"), "binding_rule.ID")
		for _, list := range []string{"policies", "roles", "auth-methods", "binding-rules"} {
			h.Equal(t, list, c.Count(list), 1)
		}
	})
}

func TestRacingAddsKeepEveryLink(t *testing.T) {
	h.EachServer(t, func(t *testing.T, c *h.Consul) {
		var tasks []h.Task
		for i := range racers {
			c.Put("policy", "{Name: p%d}", i)
			tasks = append(tasks, c.Task("consul_role", "{name: r, links: add, policies: [p%d]}", i))
		}
		tasks = append(tasks,
			c.Task("consul_token", "{accessor_id: anonymous, links: add, policies: [p0]}"),
			c.Task("consul_token", "{accessor_id: anonymous, links: add, policies: [p1]}"))
		for _, result := range h.Race(tasks...) {
			result.Changed()
		}
		h.Equal(t, "the role's policies", c.Get("role/name/r").Get("Policies.#").Int(), racers)
		h.Equal(t, "the anonymous token's policies", c.Get("token/00000000-0000-0000-0000-000000000002").Get("Policies.#").Int(), 2)
	})
}

func TestRacingBootstraps(t *testing.T) {
	h.EachServerWith(t, h.Options{Empty: true}, func(t *testing.T, c *h.Consul) {
		race(t, c.Task("consul_acl_bootstrap", "{bootstrap_secret: %s, mgmt_token: null}", c.Root), "failed")
		h.Equal(t, "tokens besides the management token", c.Count("tokens"), 0)
	})
}
