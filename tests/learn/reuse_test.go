package learn_test

import (
	"fmt"
	"maps"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	h "keyward/tests/harness"
)

// These tests are about whether learned rules hold on later runs, and whether a recording survives a mishap.

func TestRulesForRandomNamesHoldOnAHundredFurtherRuns(t *testing.T) {
	t.Parallel()
	c, d := start(t, h.Options{}), h.NewDice(22, 4)
	hex := func(length int) string {
		return fmt.Sprintf("%016x%016x%016x%016x", d.Uint64(), d.Uint64(), d.Uint64(), d.Uint64())[:length]
	}
	names := map[string]func() string{
		"ids/h":       func() string { return hex(64) },
		"cache/":      func() string { return hex(40) + "/body" },
		"locks/":      func() string { return hex(32) },
		"runs/build":  func() string { return strings.Join([]string{hex(8), hex(4), hex(4), hex(4), hex(12)}, "-") },
		"stamps/run-": func() string { return strconv.Itoa(1_700_000_000 + d.IntN(99_999_999)) },
	}
	for range 4 {
		file := filepath.Join(t.TempDir(), "rules.hcl")
		proxied, interrupt := c.through("--out", file)
		proxied.must("PUT /v1/kv/ids/ha" + hex(63) + " x")
		for _, fixed := range slices.Sorted(maps.Keys(names)) {
			if fixed != "ids/h" {
				proxied.must("PUT /v1/kv/" + fixed + names[fixed]() + " x")
			}
		}
		interrupt()
		secret := c.TokenWith("t"+hex(8), h.ReadFile(t, file))
		for range 100 {
			for _, fixed := range slices.Sorted(maps.Keys(names)) {
				key := fixed + names[fixed]()
				h.Equal(t, key+" with "+h.ReadFile(t, file), c.send(secret, "PUT /v1/kv/"+key+" x").status, http.StatusOK)
			}
		}
		c.Verdicts(secret, "cannot write key other", "cannot write key ids/x")
	}
}

func TestRulesSayThatTheyAreBoundToAHost(t *testing.T) {
	t.Parallel()
	c := start(t, h.Options{})
	other := h.Start(t, h.Options{ClientOf: c.Agent, HCL: fmt.Sprintf("encrypt = %q\nacl { default_policy = \"deny\", tokens { agent = %q } }", gossipKey, c.Root)})
	h.Eventually(t, "the other host", func() bool {
		return strings.Contains(c.send(c.Root, "GET /v1/health/node/"+other.Node()).body, "passing")
	})
	for name, flags := range map[string][]string{"bound": nil, "anywhere": {"--any-node"}} {
		file := filepath.Join(t.TempDir(), "rules.hcl")
		proxied, interrupt := c.through(append(flags, "--out", file)...)
		proxied.must("PUT /v1/session/create")
		said := interrupt()
		status, _ := other.Try(c.TokenWith(name, h.ReadFile(t, file)), "PUT", "/v1/session/create", nil)
		isBound := status != http.StatusOK
		h.Equal(t, "the other host is refused", isBound, flags == nil)
		h.Equal(t, "the closing message says so", strings.Contains(said, `bound to this host: session "n1"`), isBound)
		h.Equal(t, "the file says so", strings.Contains(h.ReadFile(t, file), "bound to this host"), isBound)
	}
}

func TestMergeAddsToEarlierRulesAndKeepsTheirDenies(t *testing.T) {
	t.Parallel()
	c := start(t, h.Options{})
	file := h.WriteFile(t, filepath.Join(t.TempDir(), "rules.hcl"), `key_prefix "a/" { policy = "read" } key_prefix "secret/" { policy = "deny" }`)
	proxied, interrupt := c.through("--merge", file, "--out", file, "--prefix", "b/")
	for _, key := range []string{"a/x", "b/1", "secret/x"} {
		proxied.must("PUT /v1/kv/" + key + " x")
	}
	h.Contains(t, interrupt(), `key_prefix "secret/"`)
	c.Verdicts(c.TokenWith("merged", h.ReadFile(t, file)), "can read key a/y", "can write key a/x", "cannot write key a/y", "can write key b/2", "cannot read key secret/x")
}

func TestALookupIsTriedAgainWhenTheAgentIsBack(t *testing.T) {
	t.Parallel()
	c := start(t, h.Options{})
	proxied, interrupt := c.through()
	c.Meddle(func(w http.ResponseWriter, _ *http.Request, _ http.Handler) { w.WriteHeader(http.StatusBadGateway) })
	proxied.send(c.Root, "GET /v1/kv/a")
	c.Meddle(nil)
	proxied.must("PUT /v1/session/create")
	h.Contains(t, interrupt(), `session "n1" {`, `key "a" {`)
}

func TestANamespaceInAHeaderIsNotDropped(t *testing.T) {
	t.Parallel()
	proxied, interrupt := start(t, h.Options{}).through()
	request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, "http://"+proxied.address+"/v1/kv/a", nil)
	h.Must(t, err)
	request.Header.Set("X-Consul-Namespace", "team")
	response, err := http.DefaultClient.Do(request)
	h.Must(t, err)
	h.Must(t, response.Body.Close())
	said := interrupt()
	h.Contains(t, said, "a namespace or a partition")
	h.Lacks(t, said, `key "a"`)
}

// learning starts learn on a script, which first makes a call, and returns when that has been made.
func (c cluster) learning(before []string, file, script string) (cmd *exec.Cmd, said *strings.Builder) {
	key := "k" + strconv.Itoa(h.FreePort(c.t))
	consul, _ := h.ConsulBinary(c.t, h.Options{})
	cmd = h.Command(c.t, append(before, h.Binary(c.t), "learn", "--out", file, "--", "sh", "-c", fmt.Sprintf(script, consul+" kv put "+key+" x"))...)
	said = &strings.Builder{}
	cmd.Env = append(cmd.Env, "CONSUL_HTTP_ADDR="+c.address, "CONSUL_HTTP_TOKEN="+c.Root)
	cmd.Stdout, cmd.Stderr = said, said
	h.Must(c.t, cmd.Start())
	h.Eventually(c.t, "the client's call", func() bool { return c.send(c.Root, "GET /v1/kv/"+key).status == http.StatusOK })
	return cmd, said
}

func TestARecordingSurvivesMishaps(t *testing.T) {
	t.Parallel()
	c := start(t, h.Options{})
	file := h.WriteFile(t, filepath.Join(t.TempDir(), "rules.hcl"), "# earlier")

	cmd, said := c.learning([]string{"prlimit", "--fsize=20"}, file, "%s")
	h.Equal(t, "learn fails if it cannot write", cmd.Wait() != nil, true)
	h.Equal(t, "the old file", h.ReadFile(t, file), "# earlier")
	h.Contains(t, said.String(), "the rules are printed instead", `policy = "write"`)

	cmd, said = c.learning(nil, file, "%s; sleep 2 >/dev/null 2>&1 &")
	h.Must(t, cmd.Wait())
	h.Contains(t, said.String(), "has left a process running")

	h.Must(t, os.Remove(file))
	cmd, _ = c.learning(nil, file, "trap '' TERM; %s; exec sleep 600")
	h.Eventually(t, "the rules", func() bool {
		h.Must(t, cmd.Process.Signal(syscall.SIGTERM))
		time.Sleep(time.Second)
		_, err := os.Stat(file)
		return err == nil
	})
	h.Equal(t, "learn ends as its client did", fmt.Sprint(cmd.Wait()), "exit status 137")
	h.Contains(t, h.ReadFile(t, file), `policy = "write"`)
}
