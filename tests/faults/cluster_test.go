package faults_test

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/google/uuid"

	h "keyward/tests/harness"
)

func TestLeaderKilledInTheMiddleOfASync(t *testing.T) {
	t.Parallel()
	var servers []*h.Agent
	root, join := uuid.NewString(), ""
	for range 3 {
		server := h.StartAgent(t, h.Options{OnDisk: true, Peers: 3, Root: root, HCL: join})
		servers, join = append(servers, server), fmt.Sprintf(`retry_join = ["127.0.0.1:%d"]`, server.SerfPort)
	}
	h.Eventually(t, "three voters with working ACLs", func() bool {
		_, raft := servers[0].Try(root, "GET", "/v1/operator/raft/configuration", nil)
		return raft.Get("Servers.#(Voter==true)#|#").Int() == 3 && !slices.ContainsFunc(servers, func(s *h.Agent) bool { return !s.Knows(root) })
	})
	_, address := servers[0].Try(root, "GET", "/v1/status/leader", nil)
	leader := slices.IndexFunc(servers, func(s *h.Agent) bool { return strings.HasSuffix(address.Str, fmt.Sprint(":", s.RPCPort)) })
	c := h.Behind(servers[(leader+1)%3])

	killed := make(chan struct{})
	c.Meddle(at(func(n int) bool { return n == 500 }, func(w http.ResponseWriter, r *http.Request, server http.Handler) {
		servers[leader].Kill()
		close(killed)
		server.ServeHTTP(w, r)
	}))
	task := c.Task("consul_acl_sync", "{owner: o, %s}", h.Services(h.Names(334)...))
	task.Run().Changed().Has("summary.create", "1002")
	<-killed
	task.Holds()
	h.Equal(t, "objects", objects(c), 1002)
}

func TestTasksThroughASecondaryDatacenter(t *testing.T) {
	t.Parallel()
	root, wan := uuid.NewString(), h.FreePort(t)
	const both = "primary_datacenter = \"dc1\"\nports { serf_wan = %d }\n"
	primary := h.StartAgent(t, h.Options{Root: root, HCL: fmt.Sprintf(both, wan)})
	// One round of replication a second makes the lag certain.
	secondary := h.StartAgent(t, h.Options{Root: root, Empty: true, Peers: 1, HCL: fmt.Sprintf(both+`datacenter = "dc2"
		retry_join_wan = ["127.0.0.1:%d"]
		acl { enable_token_replication = true, tokens { replication = %q } }`, h.FreePort(t), wan, root)})
	h.Eventually(t, "replication", func() bool { return secondary.Knows(root) })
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
