package modules_test

import (
	"os"
	"strings"
	"testing"

	"github.com/google/uuid"

	h "keyward/tests/harness"
)

const webRules = "name: web, rules: [{key: a, policy: read}]"

func TestConsulACLRotates(t *testing.T) {
	h.EachServer(t, func(t *testing.T, c *h.Consul) {
		c.Folder = t.TempDir()
		empty := c.Count("tokens") + c.Count("policies")
		lookup := func(args string) string {
			return c.Task("lookup:token", "{_terms: [web], %s}", args).Run().OK().Text("_value.0")
		}
		first := c.Task("consul_acl", "{%s, generation: 1}", webRules).Converges().Text("token")
		h.Contains(t, c.Get("tokens").Get(`#.Description`).Raw, `"web"`)
		h.Lacks(t, c.Get("tokens").Raw+c.Get("policies").Raw, "[keyward")
		c.Task("consul_acl", "{%s, secret_file: web.token}", webRules).Converges()

		c.Task("consul_acl", "{name: web, generation: 2}").Refuses("would lose all its rules")
		c.Task("consul_acl", "{%s, generation: 2, retire_before: 3}", webRules).Refuses("would retire the current token")
		c.Task("consul_acl", "{%s, generation: 2, token: %s}", webRules, first).Refuses("secret of generation 1")
		c.Task("consul_acl", "{%s, token: %s}", webRules, uuid.NewString()).Refuses("raise generation")
		c.Task("consul_acl", "{%s, generation: 2, secret_file: web.token}", webRules).Converges().Has("operation", "create").Has("warnings", "")
		second := strings.TrimSpace(c.Read("web.token"))
		h.Equal(t, "the secrets are the same", first == second, false)
		h.Equal(t, "what the lookup gives", lookup("")+lookup("generation: 1"), second+first)
		c.Task("consul_acl_access", "{show: web, expect: [{token: web, can: read, key: a}]}").Holds()
		c.Task("consul_acl_sync", "%s", c.Task("consul_acl_info", "{}").Run().Get("estate").Raw).Holds()

		// After a revert, both generations still get the rules, and the newest stays the current one.
		const wider = "name: web, rules: [{key: a, policy: write}]"
		c.Task("consul_acl", "{%s, generation: 1}", wider).Converges().Warns("never goes back").Has("token", second)
		c.Verdicts(first, "can write key a")
		c.Verdicts(second, "can write key a")
		c.Task("consul_acl", "{%s, token: %s}", webRules, first).Converges()
		c.Verdicts(second, "cannot write key a")

		c.Task("consul_acl", "{%s, generation: 2, retire_before: 2}", webRules).Converges().Has("token", second)
		h.Equal(t, "the first generation works", c.Knows(first), false)

		third := uuid.NewString()
		c.Task("consul_acl", "{%s, generation: 3, token: %s}", webRules, third).Converges()
		c.Verdicts(third, "can read key a")
		c.Task("consul_acl", "{name: web, state: absent, generation: 2}").Refuses("removes every generation")
		c.Task("consul_acl", "{token: %s, state: absent, secret_file: web.token}", third).Converges()
		h.Equal(t, "the objects that are left", c.Count("tokens")+c.Count("policies"), empty)
		left, err := os.ReadDir(c.Folder)
		h.Must(t, err)
		h.Equal(t, "the files that are left", len(left), 0)
	})
}

func TestARotatedTokenSurvivesChangesByHand(t *testing.T) {
	t.Parallel()
	c := h.Start(t, h.Options{})
	first := c.Task("consul_acl", "{%s}", webRules).Run().Changed()
	rotate := c.Task("consul_acl", "{%s, generation: 2}", webRules)
	second := rotate.Run().Changed()
	describe := func(made h.Result, description string) {
		path := "token/" + made.Text("accessor_id")
		c.Put(path, "{Description: %q, Policies: %s}", description, c.Get(path).Get("Policies").Raw)
	}

	for _, description := range []string{"web", "edited"} {
		describe(second, description)
		rotate.Converges().Has("token", second.Text("token"))
	}
	c.API("DELETE", "policy/"+c.Get("token/"+second.Text("accessor_id")).Get("Policies.0.ID").Str, nil)
	c.Task("consul_acl", "{%s, token: %s}", webRules, first.Text("token")).Converges()
	c.Verdicts(second.Text("token"), "can read key a")

	describe(first, "web (old)")
	c.Task("consul_acl", "{name: web, rules: [{key: a, policy: deny}]}").Converges()
	c.Verdicts(first.Text("token"), "cannot read key a")
	describe(second, "web (new)")
	c.Task("lookup:token", "{_terms: [web]}").Run().Fails("generation 2", "is gone")
	stranger := c.Put("token", "{Description: web}").Get("AccessorID").Str
	c.Task("consul_acl", "{%s, token: %s, generation: 2, retire_before: 2}", webRules, second.Text("token")).Run().Changed().Warns(stranger, "stays")
	h.Equal(t, "the first generation works", c.Knows(first.Text("token")), false)

	secret := uuid.NewString()
	c.Task("consul_acl", "{name: %s, token: %[1]s, rules: []}", secret).Run().Changed()
	c.Task("consul_acl", "{name: %s, generation: 2, rules: []}", secret).Run().Changed()
	h.Lacks(t, c.Get("policies").Raw, secret)

	c.Put("token", "{Description: other}")
	c.Task("consul_acl", "{name: other, adopt: true, generation: 2, rules: []}").Refuses("take it over first")
}

func TestConsulACLRotatesToASecretThatIsNoUUID(t *testing.T) {
	h.WithLegacyAPI(t, func(t *testing.T, c *h.Consul) {
		c.Task("consul_acl", "{%s, token: the-first-secret}", webRules).Run().Changed()
		rotate := c.Task("consul_acl", "{%s, token: the-second-secret, generation: 2, retire_before: 2}", webRules)
		rotate.Run().Changed()
		rotate.Holds()
		c.Verdicts("the-second-secret", "can read key a")
		h.Equal(t, "the first generation works", c.Knows("the-first-secret"), false)
	})
}
