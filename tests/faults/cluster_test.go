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
