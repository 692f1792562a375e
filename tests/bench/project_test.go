package bench_test

import (
	"fmt"
	"os/exec"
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
}
