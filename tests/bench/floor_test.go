package bench_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	h "keyward/tests/harness"
)

// This file compares what a job costs with what the same job costs on a small cluster.

func cpu(b *testing.B, cmd *exec.Cmd, want ...string) time.Duration {
	b.Helper()
	h.Contains(b, h.Output(b, cmd), want...)
	return cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()
}

func sharedRules(level string, n int) string {
	var text strings.Builder
	for i := range n {
		fmt.Fprintf(&text, "key_prefix \"shared/%d/\" { policy = %q }\n", i, level)
	}
	return text.String()
}

// withSharedPolicy makes n tokens that each have a policy of their own, and one of 10,000 rules.
func withSharedPolicy(b *testing.B, n int) *h.Agent {
	b.Helper()
	agent := server(b)
	agent.API("PUT", "policy", map[string]string{"Name": "shared", "Rules": sharedRules("read", 10_000)})
	file := estateFile(b, n)
	h.WriteFile(b, file, strings.ReplaceAll(h.ReadFile(b, file), "policies: [", "policies: [shared, "))
	h.Output(b, binary(b, agent, "consul_acl_sync", "{access_changes_limit: 0, src: "+file+"}"))
	return agent
}

func BenchmarkSharedPolicy(b *testing.B) {
	many, few := withSharedPolicy(b, 1000), withSharedPolicy(b, 10)
	setRules := func(agent *h.Agent, text, more string) *exec.Cmd {
		return binary(b, agent, "consul_policy", fmt.Sprintf("{name: shared, rules: %q%s}", text, more))
	}
	addOne := func(agent *h.Agent) side {
		n := 10_000
		return func() []time.Duration {
			n++
			return []time.Duration{cpu(b, setRules(agent, sharedRules("read", n), ""), "GAINS read")}
		}
	}
	m := medians(addOne(many), addOne(few))
	within("CPU to add a rule for 1,000 tokens, against 10", m[0][0], m[1][0], 3)

	const limit = ", access_changes_limit: 100"
	under("changing all 10,000 rules, peak memory", peakMegabytes(b, setRules(many, sharedRules("write", 10_000), limit)), 300)
	result := h.Output(b, setRules(many, sharedRules("read", 10_000), limit))
	h.Contains(b, result, `"access_changes_omitted":9900`)
	under("changing all 10,000 rules, the result", float64(len(result))/1e6, 2)
}

// traffic runs a task, and returns how many requests it made and how many bytes it read.
func traffic(b *testing.B, c *h.Consul, module, args string) (requests, bytes int64) {
	b.Helper()
	var read atomic.Int64
	c.Meddle(func(w http.ResponseWriter, r *http.Request, server http.Handler) {
		answer := httptest.NewRecorder()
		server.ServeHTTP(answer, r)
		read.Add(int64(answer.Body.Len()))
		w.WriteHeader(answer.Code)
		_, _ = answer.Body.WriteTo(w)
	})
	c.Requests()
	c.Task(module, "%s", args).Run().Unchanged()
	return int64(len(c.Requests())), read.Load()
}

func BenchmarkOneAmongMany(b *testing.B) {
	const accessor, secret = "00000000-0000-4000-8000-00000000000a", "00000000-0000-4000-8000-00000000000b"
	large, empty := h.Behind(server(b)), h.Behind(server(b))
	tasks := [][2]string{
		{"consul_policy", "{name: one, rules: [{key: a, policy: read}]}"},
		{"consul_role", "{name: one, policies: [one]}"},
		{"consul_token", "{secret_id: " + secret + ", accessor_id: " + accessor + ", roles: [one]}"},
		{"consul_token", "{accessor_id: " + accessor + ", roles: [one]}"},
		{"consul_acl_info", "{filter: name == one}"},
	}
	for _, task := range tasks[:3] {
		large.Task(task[0], "%s", task[1]).Run().Changed()
		empty.Task(task[0], "%s", task[1]).Run().Changed()
	}
	file := estateFile(b, 10_000)
	h.WriteFile(b, file, h.ReadFile(b, file)+"roles: [{name: "+strings.Join(h.Names(10_000), "}, {name: ")+"}]")
	h.Output(b, binary(b, large.Agent, "consul_acl_sync", syncArgs(file)))

	for i, what := range []string{"policy by name", "role by name", "token by secret", "token by accessor"} {
		_, ours := traffic(b, large, tasks[i][0], tasks[i][1])
		_, floor := traffic(b, empty, tasks[i][0], tasks[i][1])
		// The two servers' timestamps can differ in length.
		fmt.Printf("%-52s %7d bytes against %d when empty (%s)\n", "unchanged "+what+" among 10,000", ours, floor, verdict(ours <= floor+16))
	}
	ours, _ := traffic(b, large, tasks[4][0], tasks[4][1])
	floor, _ := traffic(b, empty, tasks[4][0], tasks[4][1])
	fmt.Printf("%-52s %7d requests against %d when empty (%s)\n", "export of one name among 10,000", ours, floor, verdict(ours <= floor))
}

func BenchmarkOnlyAssertions(b *testing.B) {
	agent := server(b)
	h.Output(b, binary(b, agent, "consul_acl_sync", syncArgs(estateFile(b, 10_000))))
	root := agent.Get("token/self").Get("AccessorID").Str
	var expect []string
	for i := range 100 {
		expect = append(expect, fmt.Sprintf("{only: [%s, s%d], can: write, key_prefix: app/s%[2]d/}", root, i))
	}
	ask := func(args string) side {
		return func() []time.Duration {
			return []time.Duration{cpu(b, binary(b, agent, "consul_acl_access", args), `"deny"`)}
		}
	}
	m := medians(ask("{expect: ["+strings.Join(expect, ", ")+"]}"), ask("{who_can: {access: write, key_prefix: app/s7/}}"))
	within("CPU for 100 only assertions, against one who_can", m[0][0], m[1][0], 1.5)
}

func BenchmarkAgainstDebugTasks(b *testing.B) {
	a, agent := h.NewAnsible(b), server(b)
	thirty := func(name, task string) side {
		var play strings.Builder
		fmt.Fprintf(&play, "- hosts: all\n  module_defaults:\n    group/keyward.consul.consul: {host: 127.0.0.1, port: %d, token: %s}\n  tasks:\n", agent.HTTPPort, agent.Root)
		for i := range 30 {
			fmt.Fprintf(&play, "    - "+task+"\n", i)
		}
		path := h.WriteFile(b, filepath.Join(a.Home, name+".yml"), play.String())
		h.Output(b, a.Command("ansible-playbook", path)) // it makes the policies, and warms every cache
		return func() []time.Duration {
			return []time.Duration{timed(b, a.Command("ansible-playbook", path), "ok=30 ", "changed=0 ")}
		}
	}
	m := mediansOf(31, // the difference is small beside the noise of one run
		thirty("ours", `keyward.consul.consul_policy: {name: p%d, rules: 'service "s%[1]d" { policy = "write" }'}`),
		thirty("debug", "ansible.builtin.debug: {msg: p%d}"))
	within("30 unchanged local tasks, against 30 debug tasks", m[0][0], m[1][0], 1.3)
}

const (
	agentsPlay = `
- hosts: all
  roles: [{role: keyward.consul.agent_tokens, agent_tokens_datacenter: dc1, agent_tokens_agent: {port: "{{ agent_port }}"}}]`
	lookupsPlay = `
- hosts: all[0]
  tasks:
    - ansible.builtin.set_fact: {secret: "{{ lookup('keyward.consul.token', item) }}"}
      loop: [s0, s1, s2, s3, s4, s5, s6, s7, s8, s9]`
)

// Consul cannot search for a token's name, so the floor of these plays is that it lists all tokens for each task.
func BenchmarkNamesAmongMany(b *testing.B) {
	plays := func(tokens int) side {
		options := h.Options{OnDisk: true, HCL: "acl { enable_token_persistence = true }"}
		a, agents := h.NewAnsible(b), []*h.Agent{h.StartAgent(b, options)}
		options.ClientOf = agents[0]
		for range 3 {
			agents = append(agents, h.StartAgent(b, options))
		}
		a.Env, a.Inventory = append(a.Env, variables(agents[0])...), ""
		for _, agent := range agents {
			a.Inventory += fmt.Sprintf("%s ansible_connection=local agent_port=%d agent_tokens_data_dir=%s\n", agent.Node(), agent.HTTPPort, agent.DataDir)
		}
		h.Output(b, binary(b, agents[0], "consul_acl_sync", syncArgs(estateFile(b, tokens))))
		role, lookups := h.WriteFile(b, filepath.Join(a.Home, "role.yml"), agentsPlay), h.WriteFile(b, filepath.Join(a.Home, "lookups.yml"), lookupsPlay)
		h.Output(b, a.Command("ansible-playbook", role))
		generation := 1
		return func() []time.Duration {
			unchanged := cpu(b, a.Command("ansible-playbook", role), "changed=0 ")
			generation++
			rotation := cpu(b, a.Command("ansible-playbook", role, "-e", fmt.Sprint("agent_tokens_generation=", generation)), "failed=0 ")
			return []time.Duration{unchanged, rotation, cpu(b, a.Command("ansible-playbook", lookups), "ok=1 ")}
		}
	}
	m := mediansOf(3, plays(10_000), plays(10))
	for i, work := range []string{"agent_tokens, unchanged,", "agent_tokens, rotating,", "ten lookups"} {
		within(work+" among 10,000, against 10", m[0][i], m[1][i], 3)
	}
}
