package learn_test

import (
	"bufio"
	"crypto/sha256"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/uuid"

	h "keyward/tests/harness"
)

// listen starts keyward learn, and returns its address and a function that presses Ctrl-C and returns its output.
func listen(t *testing.T, environment []string, flags ...string) (address string, interrupt func() string) {
	t.Helper()
	address = fmt.Sprint("127.0.0.1:", h.FreePort(t))
	var output strings.Builder
	cmd := h.Command(t, append([]string{h.Binary(t), "learn", "--listen", address}, flags...)...)
	cmd.Env, cmd.Stdout = append(cmd.Env, environment...), &output
	stderr, err := cmd.StderrPipe()
	h.Must(t, err)
	h.Must(t, cmd.Start())
	messages := bufio.NewReader(stderr)
	first, _ := messages.ReadString('\n')
	h.Contains(t, first, "Recording on "+address)
	return address, func() string {
		h.Must(t, cmd.Process.Signal(os.Interrupt))
		rest, _ := io.ReadAll(messages)
		h.Must(t, cmd.Wait())
		return output.String() + string(rest)
	}
}

// through returns the cluster as a client of a recorder sees it.
func (c cluster) through(flags ...string) (cluster, func() string) {
	address, interrupt := listen(c.t, []string{fmt.Sprint("CONSUL_HTTP_ADDR=127.0.0.1:", c.Port), "CONSUL_HTTP_TOKEN=" + c.Root}, flags...)
	c.address = address
	return c, interrupt
}

func TestTrafficPassesUnchanged(t *testing.T) {
	t.Parallel()
	c := start(t, h.Options{})
	proxied, interrupt := c.through()
	large := strings.Repeat("stored-value ", 39_000)
	proxied.must("PUT /v1/kv/large " + large)
	for _, call := range []string{
		"GET /v1/kv/large?raw", "GET /v1/kv/absent", "GET /v1/kv/a%2Fb%20c;d?x=1;y=%zz", "GET /v1/nonsense/a/b", "POST /v1/kv/a", "PUT /v1/txn {broken",
		"PUT /v1/kv/too-large " + large + large[:30_000],
	} {
		for _, secret := range []string{c.Root, "", uuid.NewString()} {
			h.Equal(t, "the answer to "+call[:min(40, len(call))], proxied.send(secret, call), c.send(secret, call))
		}
	}

	c.Requests()
	index := strings.Split(strings.Split(c.send(c.Root, "GET /v1/kv/large").body, `"ModifyIndex": `)[1], "\n")[0]
	blocked := make(chan answer)
	go func() { blocked <- proxied.send(c.Root, "GET /v1/kv/large?raw&wait=1m&index="+index) }()
	h.Eventually(t, "the blocking query", func() bool { return len(c.Requests()) > 0 })
	c.must("PUT /v1/kv/large changed")
	h.Equal(t, "the answer to the blocking query", <-blocked, answer{http.StatusOK, "changed"})

	output := interrupt()
	h.Contains(t, output, `key "large" {`, "GET /v1/nonsense/a/...", "not in Keyward's table", "not JSON", "requests without a token", "cannot see DNS")
	h.Lacks(t, output, c.Root, "stored-value")
}

// The agent here is a stand-in, which shows what reaches it and holds a stream open.
func TestStreamsAndLargeBodiesOverTLSAndASocket(t *testing.T) {
	t.Parallel()
	release := make(chan struct{})
	agent := http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		sum := sha256.New()
		_, _ = io.Copy(sum, r.Body)
		fmt.Fprintf(w, "%x token=%s\n", sum.Sum(nil), r.Header.Get("X-Consul-Token"))
		if r.URL.Path == "/v1/agent/monitor" {
			w.(http.Flusher).Flush()
			<-release
		}
	})
	secure := httptest.NewTLSServer(agent)
	defer secure.Close()
	socket := filepath.Join(t.TempDir(), "s")
	listener, err := net.Listen("unix", socket)
	h.Must(t, err)
	local := &httptest.Server{Listener: listener, Config: &http.Server{Handler: agent}}
	local.Start()
	defer local.Close()
	defer close(release)

	for _, environment := range [][]string{{"CONSUL_HTTP_ADDR=" + secure.URL, "CONSUL_HTTP_SSL_VERIFY=false"}, {"CONSUL_HTTP_ADDR=unix://" + socket}} {
		address, interrupt := listen(t, append(environment, "CONSUL_HTTP_TOKEN="+uuid.NewString()), "--agent-node", "n7")
		body := strings.Repeat("x", 20<<20)
		for _, path := range []string{"/v1/snapshot", "/v1/txn"} {
			got := cluster{t: t, address: address}.send("", "PUT "+path+" "+body)
			h.Equal(t, "what reached the agent", got.body, fmt.Sprintf("%x token=\n", sha256.Sum256([]byte(body))))
		}
		stream, err := http.Get("http://" + address + "/v1/agent/monitor") //nolint:noctx // the test ends it
		h.Must(t, err)
		line, _ := bufio.NewReader(stream.Body).ReadString('\n')
		h.Contains(t, line, "token=\n")
		h.Contains(t, interrupt(), `agent "n7" {`, `acl = "write"`, "administrator", "PUT /v1/txn: what the call needs depends on its body")
		h.Must(t, stream.Body.Close())
	}
}

func TestLearnedRulesAndTheirFiles(t *testing.T) {
	t.Parallel()
	c := start(t, h.Options{})
	file := filepath.Join(t.TempDir(), "rules.hcl")
	other := c.TokenWith("other", `key_prefix "" { policy = "write" }`)
	proxied, interrupt := c.through("--out", file)
	for i := range 12 {
		proxied.must(fmt.Sprintf("PUT /v1/kv/cache/item-%d x", i))
		proxied.must(fmt.Sprintf("GET /v1/kv/cache/item-%d", i))
	}
	proxied.must("PUT /v1/kv/runs/run-" + uuid.NewString() + "/log x")
	proxied.must(`PUT /v1/kv/odd/%22key_prefix%20%22%22%20%7B$%7Bx%7D x`)
	proxied.send("", "PUT /v1/kv/theirs?token="+other+" x")
	proxied.send(other, "GET /v1/snapshot")
	output := interrupt()
	h.Lacks(t, output, other)
	h.Contains(t, output, "allow calls that the agent refused, such as GET /v1/snapshot")

	h.Equal(t, "the rules", h.Output(t, h.Command(t, h.Binary(t), "render", file)),
		"key_prefix \"cache/\" {\n  policy = \"write\"\n}\n"+`key "odd/\"key_prefix \"\" {\u0024{x}"`+" {\n  policy = \"write\"\n}\nkey_prefix \"runs/run-\" {\n  policy = \"write\"\n}\n")
	h.Contains(t, h.ReadFile(t, file), "# PUT /v1/kv/KEY (12 times)", "many keys in this folder", "differs on each run")
	h.Contains(t, h.ReadFile(t, strings.Replace(file, ".hcl", "-2.hcl", 1)), "token 'other'", `key "theirs" {`)
	c.Task("consul_policy", "{name: learned, rules: %q}", h.ReadFile(t, file)).Converges()
}

func TestAgainstAToken(t *testing.T) {
	t.Parallel()
	c := start(t, h.Options{DefaultAllow: true})
	c.TokenWith("web", `key_prefix "web/" { policy = "read" } service "db" { policy = "read" } operator = "read" service_prefix "" { policy = "read" intentions = "deny" } key "secret" { policy = "deny" }`)
	proxied, interrupt := c.through("--against", "web")
	for _, call := range []string{"GET /v1/kv/web/a", "PUT /v1/kv/web/state x", "GET /v1/health/service/db", "GET /v1/kv/secret"} {
		proxied.send("", call)
	}
	h.Contains(t, interrupt(), "PUT /v1/kv/KEY is denied", "GET /v1/health/service/SERVICE is filtered", `- {key: "web/state", policy: write}`,
		`- {node_prefix: "", policy: read}`, "in their way:\n  key \"secret\"", "No call used these rules:\n  - {operator: read}\nA recording")
}

func TestLearnEndsAsItsCommandDoes(t *testing.T) {
	t.Parallel()
	c := start(t, h.Options{})
	kept := h.WriteFile(t, filepath.Join(t.TempDir(), "rules.hcl"), "earlier")
	for want, tt := range map[string]struct {
		status int
		args   []string
	}{
		"no call came":             {7, []string{"--out", kept, "--", "sh", "-c", "exit 7"}},
		"the proxy's address":      {137, []string{"--", "sh", "-c", "kill -9 $$"}},
		"cannot run the command":   {1, []string{"--", "no-such-client"}},
		"--allow-remote":           {1, []string{"--listen", ":0"}},
		"--out: open":              {1, []string{"--out", kept + "/x", "--", "true"}},
		"the same address":         {1, []string{"--listen", fmt.Sprint("127.0.0.1:", c.HTTPPort)}},
		`did you mean "anonymous"`: {1, []string{"--against", "anonymus", "--", "true"}},
		"needs a command":          {2, nil},
	} {
		_, stderr, status := c.keyward(c.Root, "", append([]string{"learn"}, tt.args...)...)
		h.Contains(t, stderr, want)
		h.Equal(t, fmt.Sprint("the status of ", tt.args), status, tt.status)
	}
	h.Equal(t, "the file after an empty recording", h.ReadFile(t, kept), "earlier")
}
