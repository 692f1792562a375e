package playbooks_test

import (
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	h "keyward/tests/harness"
)

var persistent = h.Options{OnDisk: true, HCL: "acl { enable_token_persistence = true }"}

const agentsPlay = `
- hosts: all
  module_defaults:
    group/keyward.consul.all: {port: "{{ server_port }}"}
  environment: {CONSUL_HTTP_TOKEN: "{{ management_secret }}"}
  pre_tasks:
    - keyward.consul.consul_acl_bootstrap: {bootstrap_secret: "{{ management_secret }}"}
      run_once: true
      no_log: true
  roles:
    - {role: keyward.consul.agent_tokens, agent_tokens_datacenter: dc1, agent_tokens_agent: {port: "{{ agent_port }}"}}
`

var skippedHandover = regexp.MustCompile(`Make the token for the handover\] \**\nskipping`)

var refusal = regexp.MustCompile(`(?i).*(blocked by ACLs|permission denied|ACL not found).*`)

func agentSecret(t *testing.T, agent *h.Consul) string {
	t.Helper()
	return gjson.Get(h.ReadFile(t, filepath.Join(agent.DataDir, "acl-tokens.json")), "agent").Str
}

// awaitRegistration waits until each agent has put its node into the catalog, which it does when it gets a token.
func awaitRegistration(t *testing.T, server *h.Consul, agents []*h.Consul) {
	t.Helper()
	for _, agent := range agents {
		// Only an agent sends tagged addresses. The leader registers a node that has joined without them.
		isRegistered := func() bool {
			_, node := server.Try(server.Root, "GET", "/v1/catalog/node/"+agent.Node(), nil)
			return node.Get("Node.TaggedAddresses.lan").Exists()
		}
		for deadline := time.Now().Add(90 * time.Second); !isRegistered(); time.Sleep(200 * time.Millisecond) {
			if time.Now().After(deadline) {
				t.Fatalf("%s did not register:\n%s", agent.Node(), agent.Log())
			}
		}
	}
}

func TestAgentTokensRole(t *testing.T) {
	h.EachAnsible(t, func(t *testing.T, a *h.Ansible) {
		options := persistent
		options.Empty = true
		server := h.Start(t, options)
		options.ClientOf = server.Agent
		agents := []*h.Consul{h.Behind(server.Agent), h.Start(t, options), h.Start(t, options)}
		a.Inventory = ""
		for _, agent := range agents {
			a.Inventory += fmt.Sprintf("%s ansible_connection=local agent_port=%d agent_tokens_data_dir=%s\n", agent.Node(), agent.Port, agent.DataDir)
		}
		h.WriteFile(t, filepath.Join(a.Home, "group_vars", "all.json"), h.JSON(map[string]any{"server_port": server.Port, "management_secret": server.Root}))
		secrets := func() (list []string) {
			for _, agent := range agents {
				list = append(list, agentSecret(t, agent))
			}
			return list
		}

		run := a.Playbook(agentsPlay, "-vvv").OK()
		first := secrets()
		h.Lacks(t, run.Output, append(first, server.Root)...)
		awaitRegistration(t, server, agents)
		server.Verdicts(first[1], "can write node "+agents[1].Node(), "cannot write node "+agents[2].Node())
		var logged []int // until it has a token, an agent is refused whatever we do
		for _, agent := range agents {
			logged = append(logged, len(agent.Log()))
		}
		server.Silently("the second run", func() { h.Equal(t, "the second run's changes", a.Playbook(agentsPlay).Changes(), 0) })

		rotate := []string{"-e", "agent_tokens_generation=2"}
		if a.Release == h.MainAnsible {
			server.Silently("check mode", func() { a.Playbook(agentsPlay, append(rotate, "--check")...).OK() })
		}
		server.Silently("the keyword check_mode", func() {
			run := a.Playbook(agentsPlay+"  check_mode: true\n", rotate...).OK()
			h.Equal(t, "the handover is skipped", skippedHandover.MatchString(run.Output), true)
		})
		for _, agent := range agents {
			status, _ := server.Try(server.Root, "PUT", "/v1/catalog/deregister", map[string]any{"Node": agent.Node()})
			h.Equal(t, "the status of the deregistration", status, 200)
		}
		a.Playbook(agentsPlay, rotate...).OK()
		awaitRegistration(t, server, agents)
		server.Silently("the run after the rotation", func() { h.Equal(t, "its changes", a.Playbook(agentsPlay, rotate...).Changes(), 0) })
		for i := range agents {
			h.Equal(t, "refusals in the agent's log", strings.Join(refusal.FindAllString(agents[i].Log()[logged[i]:], -1), "\n"), "")
		}
		for i, secret := range secrets() {
			h.Equal(t, "the new secret works", server.Knows(secret), true)
			h.Equal(t, "the old secret works", server.Knows(first[i]), false)
		}
		h.Lacks(t, server.Get("tokens").Raw+server.Get("policies").Raw, "handover")
		for _, agent := range agents {
			sawRoot := slices.ContainsFunc(agent.Requests(), func(r h.Request) bool { return r.Secret == server.Root })
			h.Equal(t, "a host used the management token", sawRoot, false)
		}
	})
}

func TestAgentThatWouldForgetItsToken(t *testing.T) {
	t.Parallel()
	a, c := h.NewAnsible(t), h.Start(t, h.Options{OnDisk: true})
	a.Use(c)
	play := fmt.Sprintf("[{hosts: all, roles: [{role: keyward.consul.agent_tokens, agent_tokens_datacenter: dc1, agent_tokens_node_name: %s, agent_tokens_data_dir: %s}]}]", c.Node(), c.DataDir)
	a.Playbook(play).Fails("enable_token_persistence")
	h.Lacks(t, c.Get("tokens").Raw+c.Get("policies").Raw, "handover")
}
