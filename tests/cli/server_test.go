package cli_test

import (
	"fmt"
	"regexp"
	"testing"

	h "keyward/tests/harness"
)

// against runs the binary with a server's management token.
func against(t *testing.T, c *h.Consul, args ...string) (output string, status int) {
	t.Helper()
	cmd := h.Command(t, append([]string{h.Binary(t)}, args...)...)
	cmd.Env = append(cmd.Env, fmt.Sprint("CONSUL_HTTP_ADDR=127.0.0.1:", c.Port), "CONSUL_HTTP_TOKEN="+c.Root)
	both, _ := cmd.CombinedOutput() // the status is returned
	return string(both), cmd.ProcessState.ExitCode()
}

func TestACommandsAdviceNamesItsFlags(t *testing.T) {
	t.Parallel()
	c := h.Start(t, h.Options{})
	c.Put("policy", "{Name: unowned}")
	c.Task("consul_acl_sync", "{owner: me, roles: [{name: a}]}").Run().Changed()
	estate := h.WriteFile(t, t.TempDir()+"/acl.yml", "policies: [{name: unowned}]")
	for _, format := range []string{"text", "json", "markdown"} {
		output, status := against(t, c, "plan", "--owner", "me", "--prune", "--format", format, estate)
		h.Equal(t, "the status", status, 1)
		h.Contains(t, output, "give --adopt to take it over", "give --max-deletes 1")
		h.Lacks(t, output, "adopt: true", "max_deletes")
	}
	c.Task("consul_acl_sync", "{owner: me, prune: true, src: %s}", estate).Refuses("set adopt: true to take it over", "set max_deletes: 1")
}

func TestVerboseLogsEachRequest(t *testing.T) {
	t.Parallel()
	c := h.Start(t, h.Options{})
	secret := c.TokenWith("web", `key "a" { policy = "read" }`)
	c.Requests()
	output, status := against(t, c, "audit", "--verbose")
	h.Equal(t, "the status", status, 0)
	logged := regexp.MustCompile(`(?m)^GET /v1/\S+: \d{3} in [\d.]+ ms$`).FindAllString(output, -1)
	h.Equal(t, "the lines in the log", len(logged), len(c.Requests()))
	h.Contains(t, output, "GET /v1/acl/tokens: 200 in", "GET /v1/acl/policy/********: 200 in")
	h.Lacks(t, output, c.Root, secret)
}
