package bench_test

import (
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/google/uuid"

	"keyward/internal/engine"
	h "keyward/tests/harness"
)

const policyText = "key_prefix \"app/s%d/\" {\n  policy = \"write\"\n}\nservice \"s%[1]d\" {\n  policy = \"write\"\n}\n"

// estateFile has n policies of two rules, and a token for each.
func estateFile(b *testing.B, n int) string {
	b.Helper()
	var policies, tokens strings.Builder
	for i := range n {
		fmt.Fprintf(&policies, "  - name: s%d\n    rules:\n      - {key_prefix: app/s%[1]d/, policy: write}\n      - {service: s%[1]d, policy: write}\n", i)
		fmt.Fprintf(&tokens, "  - name: s%d\n    policies: [s%[1]d]\n", i)
	}
	return h.WriteFile(b, filepath.Join(b.TempDir(), "estate.yml"), "policies:\n"+policies.String()+"tokens:\n"+tokens.String())
}

func command(b *testing.B, agent *h.Agent, args ...string) *exec.Cmd {
	b.Helper()
	cmd := h.Command(b, append([]string{h.Binary(b)}, args...)...)
	cmd.Env = append(cmd.Env, variables(agent)...)
	return cmd
}

func binary(b *testing.B, agent *h.Agent, module, args string) *exec.Cmd {
	b.Helper()
	cmd := command(b, agent, module, "-")
	cmd.Stdin = strings.NewReader(h.JSON(h.YAML(b, args)))
	return cmd
}

func syncArgs(file string) string { return "{owner: bench, prune: true, src: " + file + "}" }

const tofuProvider = `
terraform {
  required_providers {
    consul = { source = %q }
  }
}`

var tofuEstate = fmt.Sprintf(`
resource "consul_acl_policy" "p" {
  count = 200
  name  = "s${count.index}"
  rules = %q
}
resource "consul_acl_token" "t" {
  count       = 200
  description = "s${count.index}"
  policies    = [consul_acl_policy.p[count.index].name]
}`, strings.NewReplacer("%d", "${count.index}", "%[1]d", "${count.index}").Replace(policyText))

// rival runs OpenTofu against a server.
type rival func(agent *h.Agent, args ...string) *exec.Cmd

// tofu prepares a folder whose provider comes from a local mirror, and returns a command in it.
func tofu(b *testing.B, resources string) rival {
	b.Helper()
	folder := b.TempDir()
	mirror := h.Tool(b, "rivals", "rivals", "plugins")
	sources, _ := fs.Glob(os.DirFS(mirror), "*/hashicorp/consul")
	if len(sources) != 1 {
		b.Fatalf("found the providers %v", sources)
	}
	h.WriteFile(b, filepath.Join(folder, "main.tf"), fmt.Sprintf(tofuProvider, sources[0])+resources)
	command := func(args ...string) *exec.Cmd {
		cmd := h.Command(b, append([]string{h.Tool(b, "rivals", "rivals", "bin", "tofu")}, args...)...)
		cmd.Dir, cmd.Env = folder, append(cmd.Env, "HOME="+folder)
		return cmd
	}
	h.Output(b, command("init", "-plugin-dir", mirror))
	return func(agent *h.Agent, args ...string) *exec.Cmd {
		cmd := command(append(args, "-no-color", fmt.Sprint("-state=", agent.Root))...)
		cmd.Env = append(cmd.Env, variables(agent)...)
		return cmd
	}
}

// twice times a first and a second run against a new server, and takes what each must print.
func twice(b *testing.B, start func(*testing.B) *h.Agent, command func(*h.Agent) *exec.Cmd, first, second string) side {
	return func() []time.Duration {
		agent := start(b)
		defer agent.Kill()
		return []time.Duration{timed(b, command(agent), first), timed(b, command(agent), second)}
	}
}

func applyAgainstOpenTofu(b *testing.B, what, file string, rival rival, start func(*testing.B) *h.Agent) {
	b.Helper()
	ours := func(agent *h.Agent) *exec.Cmd {
		return command(b, agent, "apply", "--yes", "--owner", "bench", "--prune", file)
	}
	theirs := func(agent *h.Agent) *exec.Cmd { return rival(agent, "apply", "-auto-approve") }
	m := medians(twice(b, start, ours, "Applied: ", "No changes."), twice(b, start, theirs, "00 added", "0 added, 0 changed"))
	faster("apply of "+what+", first run", m[0][0], m[1][0], 25)
	faster("apply of "+what+", unchanged", m[0][1], m[1][1], 50)
}

func BenchmarkApplyAgainstOpenTofu(b *testing.B) {
	applyAgainstOpenTofu(b, "200 and 200", estateFile(b, 200), tofu(b, tofuEstate), server)
}

func BenchmarkPlaybookAgainstOpenTofu(b *testing.B) {
	a, rival := h.NewAnsible(b), tofu(b, tofuEstate)
	apply := func(agent *h.Agent) *exec.Cmd { return rival(agent, "apply", "-auto-approve") }
	play := h.WriteFile(b, filepath.Join(a.Home, "sync.yml"), "- hosts: all\n  tasks: ["+h.Step("consul_acl_sync", syncArgs(estateFile(b, 200)))+"]")
	a.Play([]string{h.Step("consul_acl_access", "{estate: {}}")}).OK() // as tofu init does, it puts the binary in place
	m := medians(twice(b, server, func(agent *h.Agent) *exec.Cmd {
		cmd := a.Command("ansible-playbook", play)
		cmd.Env = append(cmd.Env, variables(agent)...)
		return cmd
	}, "changed=1 ", "changed=0 "), twice(b, server, apply, "400 added", "0 added, 0 changed"))
	faster("200 policies and 200 tokens, first run", m[0][0], m[1][0], 5)
	faster("200 policies and 200 tokens, unchanged", m[0][1], m[1][1], 2)
}

func BenchmarkPlan(b *testing.B) {
	ours, theirs, rival, file := server(b), server(b), tofu(b, tofuEstate), estateFile(b, 200)
	h.Output(b, binary(b, ours, "consul_acl_sync", syncArgs(file)))
	h.Output(b, rival(theirs, "apply", "-auto-approve"))
	m := medians(
		func() []time.Duration {
			return []time.Duration{timed(b, command(b, ours, "plan", "--owner", "bench", "--prune", file), "No changes.")}
		},
		func() []time.Duration { return []time.Duration{timed(b, rival(theirs, "plan"), "No changes.")} })
	faster("plan of 200 and 200 unchanged, against tofu plan", m[0][0], m[1][0], 25)
}

func bareWrites(agent *h.Agent, n int) time.Duration {
	start := time.Now()
	for _, write := range []func(int){
		func(i int) {
			agent.API("PUT", "policy", map[string]string{"Name": fmt.Sprint("s", i), "Description": "[keyward owner=bench]", "Rules": fmt.Sprintf(policyText, i)})
		},
		func(i int) {
			agent.API("PUT", "token", map[string]any{
				"AccessorID": uuid.NewString(), "SecretID": uuid.NewString(), "Policies": []any{map[string]string{"Name": fmt.Sprint("s", i)}},
				"Description": fmt.Sprintf("[keyward owner=bench name=s%d check=0123456789abcdef]", i),
			})
		},
	} {
		var group sync.WaitGroup
		for worker := range engine.Concurrency {
			group.Go(func() {
				for i := worker; i < n; i += engine.Concurrency {
					write(i)
				}
			})
		}
		group.Wait()
	}
	return time.Since(start)
}

func BenchmarkAgainstBareHTTP(b *testing.B) {
	file := estateFile(b, 1000)
	fresh := func(run func(*h.Agent) time.Duration) side {
		return func() []time.Duration {
			agent := server(b)
			defer agent.Kill()
			return []time.Duration{run(agent)}
		}
	}
	m := mediansOf(31, // the server's disk makes a run vary by a tenth
		fresh(func(agent *h.Agent) time.Duration {
			return timed(b, binary(b, agent, "consul_acl_sync", syncArgs(file)), `"create":2000`)
		}),
		fresh(func(agent *h.Agent) time.Duration { return bareWrites(agent, 1000) }))
	within("first apply of 1,000 and 1,000, against bare HTTP", m[0][0], m[1][0], 1.5)
}

func BenchmarkScale(b *testing.B) {
	var sides []side
	for _, n := range []int{10_000, 1000} {
		agent, args := server(b), syncArgs(estateFile(b, n))
		h.Output(b, binary(b, agent, "consul_acl_sync", args))
		if n == 10_000 {
			under("10,000 and 10,000 unchanged, peak memory", peakMegabytes(b, binary(b, agent, "consul_acl_sync", args)), 300)
		}
		sides = append(sides, func() []time.Duration {
			return []time.Duration{
				timed(b, binary(b, agent, "consul_acl_sync", args), `"changed":false`),
				timed(b, binary(b, agent, "consul_acl_access", "{who_can: {access: write, key: app/s7/x}}"), `"name":"s7"`),
			}
		})
	}
	m := medians(sides...)
	within("10,000 and 10,000 unchanged, against 1,000 of each", m[0][0], m[1][0], 12)
	within("who_can over 10,000 of each, against 1,000", m[0][1], m[1][1], 15)
}

func BenchmarkRefusals(b *testing.B) {
	slowest, which := 0.0, ""
	for name, excess := range h.Excesses(b) {
		seconds := medians(func() []time.Duration {
			start := time.Now()
			excess.Refuse(b)
			return []time.Duration{time.Since(start)}
		})[0][0]
		if seconds > slowest {
			slowest, which = seconds, name
		}
	}
	fmt.Printf("%-52s %7.3f s (goal 1, %s)\n", "slowest refusal past a limit: "+which, slowest, verdict(slowest < 1))
}
