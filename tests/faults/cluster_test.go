package faults_test

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/google/uuid"

	h "keyward/tests/harness"
)

// threeServers starts a cluster, and returns its leader and one of the others.
func threeServers(t *testing.T) (leader, follower *h.Agent) {
	t.Helper()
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
	i := slices.IndexFunc(servers, func(s *h.Agent) bool { return strings.HasSuffix(address.Str, fmt.Sprint(":", s.RPCPort)) })
	return servers[i], servers[(i+1)%3]
}

func TestLeaderKilledInTheMiddleOfASync(t *testing.T) {
	t.Parallel()
	leader, follower := threeServers(t)
	c := h.Behind(follower)
	killed := make(chan struct{})
	c.Meddle(at(func(n int) bool { return n == 500 }, func(w http.ResponseWriter, r *http.Request, server http.Handler) {
		leader.Kill()
		close(killed)
		server.ServeHTTP(w, r)
	}))
	task := c.Task("consul_acl_sync", "{owner: o, %s}", h.Services(h.Names(334)...))
	task.Run().Changed().Has("summary.create", "1002")
	<-killed
	task.Holds()
	h.Equal(t, "objects", objects(c), 1002)
}

func TestLeaderFrozenInTheMiddleOfASync(t *testing.T) {
	t.Parallel()
	leader, follower := threeServers(t)
	first, second := h.Behind(leader), h.Behind(follower)
	var tokens []map[string]string
	for _, name := range h.Names(400) {
		tokens = append(tokens, map[string]string{"name": name})
	}
	const estate = "{owner: o, return_secrets: true, timeout: 120, tokens: %s}"

	frozen, firstResult := make(chan struct{}), make(chan h.Result)
	first.Meddle(atWrite(100, func(w http.ResponseWriter, r *http.Request, server http.Handler) {
		h.Must(t, leader.Signal(syscall.SIGSTOP))
		close(frozen)
		server.ServeHTTP(w, r)
	}))
	go func() { firstResult <- first.Task("consul_acl_sync", estate, h.JSON(tokens)).Run() }()
	<-frozen
	h.Eventually(t, "a new leader", func() bool {
		_, address := follower.Try("", "GET", "/v1/status/leader?stale", nil)
		return address.Str != "" && !strings.HasSuffix(address.Str, fmt.Sprint(":", leader.RPCPort))
	})
	task := second.Task("consul_acl_sync", estate, h.JSON(tokens))
	handedOut := task.Run().Changed().Text("secrets")

	h.Must(t, leader.Signal(syscall.SIGCONT))
	(<-firstResult).Fails("has taken over the lock")
	h.Equal(t, "tokens", second.Count("tokens"), len(tokens))
	task.Holds().Has("secrets", handedOut)
}
