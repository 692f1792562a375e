package bench_test

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"
	"time"

	h "keyward/tests/harness"
)

// teams has a policy, a role, a token and a binding rule for each of n teams, of which the first ones are denied.
func teams(n, denied int) *estate {
	e := &estate{}
	for i, name := range numbered("p%d", 0, n) {
		if i < denied {
			e.policy(name, name, fmt.Sprintf("{key_prefix: app/%s/x/, policy: deny}", name))
		} else {
			e.policy(name, name)
		}
		e.role(name, "policies", []string{name})
		e.token(i, "roles: ["+name+"]")
		e.bindingRules = append(e.bindingRules, fmt.Sprintf("{name: %s, auth_method: sso, selector: value.team == %[1]s, bind_type: role, bind_name: %[1]s}", name))
	}
	return e
}

func BenchmarkGrowthOfSince(b *testing.B) {
	plan := func(n, denied int) side {
		agent, files := server(b), teams(n, 0).file(b)
		keyward := func(args ...string) *exec.Cmd {
			cmd := offline(b, append(args, "--owner", "us")...)
			cmd.Env = append(cmd.Env, variables(agent)...)
			return cmd
		}
		byHand := teams(n, denied)
		byHand.bindingRules = nil // the auth method stays as it is
		h.Output(b, keyward("apply", "--yes", files))
		h.Output(b, keyward("apply", "--yes", byHand.file(b)))
		return func() []time.Duration {
			return []time.Duration{cpu(b, keyward("plan", "--since", files, files), fmt.Sprintf("Left as drift: %d.", denied))}
		}
	}
	compare("since with one deny by hand in 1,000 teams, against 100", plan(1000, 1), plan(100, 1), 20)
	compare("since with a deny in each of 1,000 teams, against 100", plan(1000, 1000), plan(100, 100), 20)

	// Each run applies an edit to a tenth of the policies, or reverts it.
	apply := func(n int) func() *exec.Cmd {
		agent, files := server(b), []string{teams(n/4, 0).file(b), teams(n/4, n/40).file(b)}
		h.Output(b, command(b, agent, "apply", "--yes", "--owner", "us", files[0]))
		return func() *exec.Cmd {
			slices.Reverse(files)
			return command(b, agent, "apply", "--yes", "--owner", "us", "--since", files[1], files[0])
		}
	}
	growth("apply --since for 10,000 objects", 10_000, func(n int) side {
		next := apply(n)
		return func() []time.Duration { return []time.Duration{cpu(b, next(), "Applied: 0 created")} }
	})
	under("apply --since for 10,000 objects, peak memory", peakMegabytes(b, apply(10_000)()), 400)
}

// limitedTeams writes a project in which each of n teams has a folder and a limit. Each has five policies,
// roles and tokens, and a binding rule. All the policies give one level on the team's keys.
func limitedTeams(b *testing.B, n int, level string, key map[string]any) string {
	b.Helper()
	folder := b.TempDir()
	write := func(path, text string) string { return h.WriteFile(b, filepath.Join(folder, path), text) }
	var limits []string
	for _, team := range numbered("team%d-", 0, n) {
		const limit = `{files: %s/, names: %[1]s, logins: [{auth_method: sso, selector: 'value.team == "%[1]s"'}],
			at_most: [{key_prefix: %[1]s/, policy: write}, {service_prefix: %[1]s, policy: write}]}`
		limits = append(limits, fmt.Sprintf(limit, team))
		e := &estate{}
		for _, name := range numbered(team+"%d", 0, 5) {
			e.bare(name, fmt.Sprintf("{key_prefix: %s/%s/, policy: %s}, {service: %[2]s, policy: write}", team, name, level))
			e.role(name, "policies", []string{name})
			e.tokens = append(e.tokens, fmt.Sprintf("{name: %s, roles: [%[1]s]}", name))
		}
		rule := fmt.Sprintf(`{name: %s0, auth_method: sso, selector: 'value.team == "%[1]s"', bind_type: role, bind_name: %[1]s0}`, team)
		write("acl/"+team+"/estate.yml", fmt.Sprintf("{policies: %s, roles: %s, tokens: %s, binding_rules: [%s]}", list(e.policies), list(e.roles), list(e.tokens), rule))
	}
	write("acl/platform/estate.yml", fmt.Sprintf("auth_methods: [{name: sso, type: jwt, config: %s}]", h.JSON(key)))
	return write("keyward.yml", "{owner: bench, src: [acl], unlimited: [platform/], limits: "+list(limits)+"}")
}

func BenchmarkGrowthOfTeams(b *testing.B) {
	key := h.NewKey(b, nil, "issuer").JWTConfig("team")
	growth("lint of 1,000 limited teams", 1000, func(n int) side { return cpuOf(b, "", "lint", limitedTeams(b, n, "read", key)) })
	growth("diff of 1,000 limited teams", 1000, func(n int) side {
		return cpuOf(b, gains, "diff", "--project", "keyward.yml", filepath.Dir(limitedTeams(b, n, "read", key)), filepath.Dir(limitedTeams(b, n, "write", key)))
	})
}

const recipeWithOnly = `
recipes:
  - name: service
    parameters: {name: null}
    policies: [{name: "${var.name}", rules: [{key_prefix: "app/${var.name}/", policy: %s}, {key_prefix: shared/, policy: read}]}]
    tokens: [{name: "${var.name}", policies: ["${var.name}"]}]
    expect: [{only: ["${var.name}"], can: read, key_prefix: "app/${var.name}/"}]
use: [{recipe: service, for_each: %s}]
`

func BenchmarkGrowthOfRecipes(b *testing.B) {
	uses := func(n int, level string) string {
		return h.WriteFile(b, filepath.Join(b.TempDir(), "estate.yml"), fmt.Sprintf(recipeWithOnly, level, list(numbered("{name: s%d}", 0, n))))
	}
	growth("lint of 10,000 uses with an only", 10_000, func(n int) side { return cpuOf(b, "", "lint", uses(n, "read")) })
	growth("diff of an edit to that recipe", 10_000, func(n int) side { return cpuOf(b, gains, "diff", uses(n, "read"), uses(n, "write")) })
}
