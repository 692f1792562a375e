package bench_test

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"
	"time"

	h "keyward/tests/harness"
)

// thirtyTasks gives both collections the same playbook, under the same Ansible.
func thirtyTasks(b *testing.B, work string, a *h.Ansible, goal float64) {
	b.Helper()
	agent := server(b)
	run := func(collection string) side {
		var play strings.Builder
		fmt.Fprintf(&play, "- hosts: all\n  module_defaults:\n    group/%s.consul: {host: 127.0.0.1, port: %d, token: %s}\n  tasks:\n", collection, agent.HTTPPort, agent.Root)
		for i := range 30 {
			fmt.Fprintf(&play, "    - %s.consul_policy: {name: p%d, rules: 'service \"s%[2]d\" { policy = \"write\" }'}\n", collection, i)
		}
		program, path := h.Tool(b, "rivals", "rivals", "bin", "ansible-playbook"), h.WriteFile(b, filepath.Join(a.Home, collection+".yml"), play.String())
		h.Output(b, a.Command(program, path)) // it makes the policies, and warms every cache
		return func() []time.Duration {
			return []time.Duration{timed(b, a.Command(program, path), "ok=30 ", "changed=0 ")}
		}
	}
	m := medians(run("keyward.consul"), run("community.general"))
	faster(work, m[0][0], m[1][0], goal)
}

func BenchmarkLocalTasks(b *testing.B) {
	a := h.NewAnsible(b)
	a.Env = append(a.Env, "ANSIBLE_PIPELINING=true")
	thirtyTasks(b, "30 unchanged tasks, local", a, 10)
}

func BenchmarkSSHTasks(b *testing.B) {
	host := h.StartHost(b, h.Tool(b, "rivals", "rivals"))
	for _, mode := range []struct {
		pipelining string
		goal       float64
	}{{"on", 2.5}, {"off", 5}} {
		a := h.NewAnsible(b)
		a.Inventory = host.Line("target", "login", "ansible_python_interpreter="+h.HostPython, "ansible_pipelining="+mode.pipelining)
		thirtyTasks(b, "30 unchanged tasks, SSH, pipelining "+mode.pipelining, a, mode.goal)
	}
}
