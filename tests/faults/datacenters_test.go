package faults_test

import (
	"fmt"
	"net/http"
	"testing"

	"github.com/google/uuid"

	h "keyward/tests/harness"
)

// twoDatacenters starts a primary that denies by default, and joins dc2 to it.
func twoDatacenters(t *testing.T, secondaryAllows, withReplicationToken bool) (primary, secondary *h.Agent) {
	t.Helper()
	root, wan := uuid.NewString(), h.FreePort(t)
	const both = "primary_datacenter = \"dc1\"\nports { serf_wan = %d }\n"
	primary = h.StartAgent(t, h.Options{Root: root, HCL: fmt.Sprintf(both, wan)})
	tokens := ""
	if withReplicationToken {
		tokens = fmt.Sprintf("replication = %q", root)
	}
	// One round of replication a second makes the lag certain.
	secondary = h.StartAgent(t, h.Options{Root: root, Empty: true, Peers: 1, DefaultAllow: secondaryAllows, HCL: fmt.Sprintf(both+`datacenter = "dc2"
		retry_join_wan = ["127.0.0.1:%d"]
		acl { enable_token_replication = true, tokens { %s } }`, h.FreePort(t), wan, tokens)})
	h.Eventually(t, "dc2 to take the primary's token", func() bool {
		status, _ := primary.Try(root, "GET", "/v1/acl/policies?dc=dc2", nil)
		return status == http.StatusOK && secondary.Knows(root)
	})
	return primary, secondary
}

func TestTasksThroughASecondaryDatacenter(t *testing.T) {
	t.Parallel()
	primary, secondary := twoDatacenters(t, false, true)
	c := h.Behind(secondary)

	for i := range 3 {
		c.Task("consul_policy", "{name: p%d, rules: [{key: k%[1]d, policy: write}]}", i).Converges()
		local := c.Task("consul_token", "{name: local%d, local: true, policies: [p%[1]d]}", i).Converges().Text("token.SecretID")
		c.Verdicts(local, fmt.Sprintf("can write key k%d", i))
		h.Equal(t, "the primary knows the local token", primary.Knows(local), false)

		global := c.Task("consul_acl", "{name: global%d, rules: [{acl: write}]}", i).Converges().Text("token")
		primary.Verdicts(global, "can write acl")
		c.Task("consul_role", "{name: r%d, policies: [p%[1]d], mgmt_token: %s}", i, global).Converges()
	}
	config, _ := h.Kubernetes(t)
	c.Task("consul_acl_sync", `{owner: o, policies: [{name: a}], roles: [{name: a, policies: [a]}], tokens: [{name: a, roles: [a]}, {name: b, local: true, roles: [a]}],
		auth_methods: [{name: m, type: kubernetes, config: %s}], binding_rules: [{name: b, auth_method: m, bind_type: role, bind_name: a}]}`, config).Converges()
	c.Task("consul_acl_sync", "{owner: o, prune: true, max_deletes: 6}").Converges().Has("summary.remove", "6")
	h.Equal(t, "the primary's tokens", primary.Count("tokens"), 3)

	h.Behind(primary).Task("consul_token", "{name: far, local: true, datacenter: dc2}").Refuses("needs an agent in that datacenter")
}

func TestDefaultPolicyIsThatOfTheAnsweringDatacenter(t *testing.T) {
	t.Parallel()
	primary, secondary := twoDatacenters(t, true, true)
	for _, c := range []*h.Consul{h.Behind(primary), h.Behind(secondary)} {
		for datacenter, policy := range map[string]string{"dc1": "deny", "dc2": "allow"} {
			status, _ := c.Try("", "PUT", "/v1/kv/a?dc="+datacenter, nil)
			h.Equal(t, "anonymous writes in "+datacenter, status == http.StatusOK, policy == "allow")
			c.Task("consul_acl_access", "{datacenter: %s, who_can: {access: write, key: a}}", datacenter).Holds().Has("default_policy", policy)
		}
		const task = "{datacenter: %s, expect: [{token: anonymous, cannot: write, key: a}]}"
		c.Task("consul_acl_access", task, "dc1").Holds()
		c.Task("consul_acl_access", task, "dc2").Refuses("allowed by the default policy")
	}
}

func TestSecondaryWithoutAReplicationToken(t *testing.T) {
	t.Parallel()
	_, secondary := twoDatacenters(t, false, false)
	c := h.Behind(secondary)
	config, _ := h.Kubernetes(t)
	local := []h.Task{
		c.Task("consul_token", "{name: t, local: true}"),
		c.Task("consul_auth_method", "{name: m, type: kubernetes, config: %s}", config),
	}
	for _, task := range local {
		task.Refuses("needs a replication token", "type: replication")
	}
	c.Task("consul_policy", "{name: global}").Converges()

	c.Task("consul_agent_token", "{type: replication, secret_id: %s}", c.Root).Run().Changed()
	h.Eventually(t, "replication", func() bool {
		_, replication := c.Try("", "GET", "/v1/acl/replication", nil)
		return replication.Get("ReplicatedTokenIndex").Int() > 0 && c.Knows(c.Root)
	})
	for _, task := range local {
		task.Converges()
	}
}

func TestWhatOnlyThePrimaryCanDo(t *testing.T) {
	t.Parallel()
	_, secondary := twoDatacenters(t, false, true)
	c := h.Behind(secondary)
	c.Task("consul_acl_bootstrap", "{mgmt_token: null}").Refuses("is in a secondary datacenter", "set host to an agent in dc1")
	c.Task("consul_acl_bootstrap", "{mgmt_token: null, bootstrap_secret: %s}", c.Root).Holds()

	config, _ := h.Kubernetes(t)
	c.Task("consul_auth_method", "{name: m, type: kubernetes, token_locality: global, config: %s}", config).Refuses("for the primary datacenter only")
}

func TestAPlanSeesTheLocalTokensOfOtherDatacenters(t *testing.T) {
	t.Parallel()
	primary, secondary := twoDatacenters(t, false, true)
	c, far := h.Behind(primary), h.Behind(secondary)
	const all, fence = `{name: all, rules: [{key_prefix: "", policy: read}]}`, "{name: fence, rules: [{key_prefix: secret/, policy: deny}]}"
	c.Task("consul_acl_sync", "{owner: o, policies: [%s, %s]}", all, fence).Converges()
	local := far.Task("consul_token", "{name: far, local: true, policies: [all, fence]}").Converges().Text("token.SecretID")

	prune := c.Task("consul_acl_sync", "{owner: o, prune: true, policies: [%s]}", all)
	prune.Holds().Warns(`policy "fence" is no longer listed, but is kept because token "far"`, "dc2")
	far.Verdicts(local, "cannot read key secret/x")
	h.Contains(t, c.Task("consul_policy", "{name: fence, rules: []}").Check().Lines("access_changes.#.text"), "far", "dc2", `GAINS read on keys under "secret/"`)

	secondary.Kill()
	h.Contains(t, prune.Check().Unchanged().Text("kept.0.reason"), "the local tokens of dc2 could not be listed")
	const remove = "{owner: o, timeout: 1, gains: %s, policies: [%s, {name: fence, state: absent}]}"
	c.Task("consul_acl_sync", remove, "fail", all).Check().Fails("the local tokens of dc2 could not be listed, and may gain")
	blind := c.Task("consul_acl_sync", remove, "allow", all).Check().Changed().Warns("the local tokens of dc2 could not be listed")
	h.Contains(t, blind.Raw, "Of the tokens that could be seen")
	h.Lacks(t, blind.Raw, "No token gains or loses access")
}

func TestQuestionsThroughASecondaryThatReplicatesNoTokens(t *testing.T) {
	t.Parallel()
	root, wan := uuid.NewString(), h.FreePort(t)
	const both = "primary_datacenter = \"dc1\"\nports { serf_wan = %d }\n"
	primary := h.StartAgent(t, h.Options{Root: root, HCL: fmt.Sprintf(both, wan)})
	secondary := h.StartAgent(t, h.Options{Root: root, Empty: true, Peers: 1, HCL: fmt.Sprintf(both+`datacenter = "dc2"
		retry_join_wan = ["127.0.0.1:%d"]
		acl { enable_token_replication = false, tokens { replication = %q } }`, h.FreePort(t), wan, root)})
	h.Behind(primary).Task("consul_acl", "{name: web, rules: [{key: a, policy: read}]}").Run().Changed()
	h.Eventually(t, "dc2 to take the primary's token", func() bool {
		status, _ := secondary.Try(root, "GET", "/v1/acl/policies?dc=dc1", nil)
		return status == http.StatusOK
	})

	c := h.Behind(secondary)
	c.Keyward("why", "--as", "web", "GET", "/v1/kv/a").Exits(0, "ALLOWED")
	c.Keyward("who-can", "read", "key", "a").Exits(0, "web", "ask the primary")
	c.Keyward("audit").Exits(0, "admin")
}
