package bench_test

import (
	"fmt"
	"net/http"
	"os/exec"
	"strings"
	"testing"
	"time"

	h "keyward/tests/harness"
)

// This file measures intentions. What takes a server needs Consul 1.9 or later in CONSUL_BIN.

// meshOf has n intentions, five for each service, and a token for each service.
func meshOf(n int, wildcard string) *estate {
	e := &estate{intentions: []string{fmt.Sprintf(`{source: "*", destination: "*", action: %s}`, wildcard)}}
	services := n / 5
	for i := range services {
		e.token(i, fmt.Sprintf("service_identities: [s%d]", i))
		for step := range 5 {
			e.intentions = append(e.intentions, fmt.Sprintf("{source: s%d, destination: s%d, action: allow}", (i+step+1)%services, i))
		}
	}
	return e
}

func meshServer(b *testing.B) *h.Agent {
	b.Helper()
	return h.StartAgent(b, h.Options{OnDisk: true, Mesh: true})
}

// needsIntentions skips a benchmark unless the server has config entries for intentions.
func needsIntentions(b *testing.B) {
	b.Helper()
	agent := meshServer(b)
	defer agent.Kill()
	if status, _ := agent.Try(agent.Root, "GET", "/v1/config/service-intentions", nil); status != http.StatusOK {
		b.Skip("set CONSUL_BIN to Consul 1.9 or later")
	}
}

// growthWithin400MB takes a function that prepares the work for a number of intentions.
func growthWithin400MB(b *testing.B, work, want string, prepare func(n int) func() *exec.Cmd) {
	b.Helper()
	large, small := prepare(20_000), prepare(2000)
	timeOf := func(next func() *exec.Cmd) side {
		return func() []time.Duration { return []time.Duration{cpu(b, next(), want)} }
	}
	compare(work+", against a tenth", timeOf(large), timeOf(small), 15)
	under(work+", peak memory", peakMegabytes(b, large()), 400)
}

func BenchmarkMeshOffline(b *testing.B) {
	again := func(args ...string) func() *exec.Cmd { return func() *exec.Cmd { return offline(b, args...) } }
	growthWithin400MB(b, "diff of * => * among 20,000", "GAINS connections", func(n int) func() *exec.Cmd {
		return again("diff", meshOf(n, "deny").file(b), meshOf(n, "allow").file(b))
	})
	growthWithin400MB(b, "who-can connect among 20,000", "t8", func(n int) func() *exec.Cmd {
		return again("who-can", "--estate", meshOf(n, "deny").file(b), "connect", "service", "s7")
	})
	growthWithin400MB(b, "audit of 20,000 intentions", "indings", func(n int) func() *exec.Cmd {
		return again("audit", meshOf(n, "deny").file(b))
	})
}

func BenchmarkMeshOnAServer(b *testing.B) {
	needsIntentions(b)
	growthWithin400MB(b, "first apply of 20,000 intentions", "Applied: ", func(n int) func() *exec.Cmd {
		file := meshOf(n, "deny").file(b)
		var agent *h.Agent
		return func() *exec.Cmd {
			if agent != nil {
				agent.Kill()
			}
			agent = meshServer(b)
			return command(b, agent, "apply", "--yes", "--owner", "bench", file)
		}
	})
	for _, work := range []struct {
		name, want string
		args       func(file string) []string
	}{
		{"unchanged plan of 20,000", "No changes.", func(file string) []string { return []string{"plan", "--owner", "bench", file} }},
		{"live who-can connect among 20,000", "t8", func(string) []string { return []string{"who-can", "connect", "service", "s7"} }},
		{"live audit of 20,000", "Findings: ", func(string) []string { return []string{"audit"} }},
	} {
		growthWithin400MB(b, work.name, work.want, func(n int) func() *exec.Cmd {
			agent, file := appliedMesh(b, n)
			return func() *exec.Cmd { return command(b, agent, work.args(file)...) }
		})
	}

	agent, file := appliedMesh(b, 20_000)
	c := h.Behind(agent)
	c.Task("consul_acl_sync", "%s", syncArgs(file)).Run().Unchanged()
	reads := strings.Count(fmt.Sprint(c.Requests()), "/v1/config/service-intentions")
	fmt.Printf("%-52s %7d (goal 1, %s)\n", "reads of intentions in an unchanged plan", reads, verdict(reads == 1))
}

func appliedMesh(b *testing.B, n int) (agent *h.Agent, file string) {
	b.Helper()
	agent, file = meshServer(b), meshOf(n, "deny").file(b)
	h.Output(b, command(b, agent, "apply", "--yes", "--owner", "bench", file))
	return agent, file
}

const tofuIntentions = `
resource "consul_config_entry_service_intentions" "i" {
  count = 200
  name  = "s${count.index}"
  dynamic "sources" {
    for_each = range(5)
    content {
      name       = "s${(count.index + sources.value + 1) % 200}"
      action     = "allow"
      type       = "consul"
      precedence = 9
    }
  }
}`

func BenchmarkMeshAgainstOpenTofu(b *testing.B) {
	needsIntentions(b)
	e := &estate{intentions: meshOf(1000, "deny").intentions[1:]}
	applyAgainstOpenTofu(b, "1,000 intentions", e.file(b), tofu(b, tofuIntentions), meshServer)
}
