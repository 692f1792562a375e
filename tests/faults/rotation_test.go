package faults_test

import (
	"fmt"
	"os"
	"strings"
	"testing"

	h "keyward/tests/harness"
)

func TestConsulACLRotationKilledAtEachWrite(t *testing.T) {
	t.Parallel()
	const web = "name: web, rules: [{key: a, policy: read}], secret_file: web.token"
	c := h.Start(t, h.Options{})
	c.Folder = t.TempDir()
	empty := objects(c)
	for name, steps := range map[string][]string{
		"in two runs": {"generation: 2", "generation: 2, retire_before: 2", "generation: 3", "state: absent"},
		"in one run":  {"generation: 2, retire_before: 2", "state: absent"},
	} {
		for n, anyReached := 1, true; anyReached; n++ {
			first := c.Task("consul_acl", "{name: web, rules: [{key: a, policy: read}]}").Run().Changed().Text("token")
			c.Task("consul_acl", "{%s}", web).Run().Changed()
			anyReached = false
			for _, step := range steps {
				task := c.Task("consul_acl", "{%s, %s}", web, step)
				c.Env = nil
				_, reached := signalAt(t, c, task, n, os.Kill)
				anyReached = anyReached || reached
				if step != "state: absent" {
					c.Verdicts(strings.TrimSpace(c.Read("web.token")), "can read key a")
					if found := c.Task("lookup:token", "{_terms: [web]}").Run(); found.Get("failed").Bool() {
						found.Fails("run the task that keeps it") // the old generation was marked just before the new one was made
					} else {
						c.Verdicts(found.Text("_value.0"), "can read key a")
					}
				}
				if step == "generation: 2" {
					c.Verdicts(first, "can read key a")
				}
				c.Env = []string{"KEYWARD_CLAIM_SECONDS=0.05"}
				task.Run().OK()
				task.Holds()
				h.Equal(t, "the first generation works after "+step, c.Knows(first), step == "generation: 2")
			}
			h.Equal(t, fmt.Sprintf("the objects after kills at write %d, %s", n, name), objects(c), empty)
		}
	}
}
