package learn_test

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"keyward/internal/acl/rules"
	h "keyward/tests/harness"
)

// workflow is a real client with a job to do.
type workflow struct {
	// rules are the ones that must be learned, so the token has no other access.
	rules string
	// run prepares the cluster, starts the client through launch, and reports whether it has done its job.
	run func(c cluster, launch launcher) bool
}

// launcher prepares a command of the client.
type launcher func(command ...string) *exec.Cmd

func consulCLI(c cluster) string {
	path, _ := h.ConsulBinary(c.t, h.Options{})
	return path
}

func script(c cluster, launch launcher, lines string) string {
	cmd := launch("sh", "-ec", strings.ReplaceAll(lines, "consul ", consulCLI(c)+" "))
	cmd.Dir = c.t.TempDir()
	output, _ := cmd.Output() // the results show a failure
	return string(output)
}

// serve runs a client until a page of its own shows a text, or until it has had time enough to show it.
func serve(c cluster, cmd *exec.Cmd, page, want string, patience time.Duration) bool {
	h.Must(c.t, cmd.Start())
	defer func() {
		h.Must(c.t, cmd.Process.Signal(os.Interrupt))
		_ = cmd.Wait() // it has been interrupted
	}()
	for deadline := time.Now().Add(patience); time.Now().Before(deadline); time.Sleep(100 * time.Millisecond) {
		if response, err := http.Get(page); err == nil { //nolint:noctx // the deadline bounds it
			body, _ := io.ReadAll(response.Body)
			h.Must(c.t, response.Body.Close())
			if strings.Contains(string(body), want) {
				return true
			}
		}
	}
	return false
}

// backend registers a real server as an instance of db.
func backend(c cluster) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { fmt.Fprintln(w, "from_the_backend 1") }))
	c.t.Cleanup(server.Close)
	port := server.URL[strings.LastIndex(server.URL, ":")+1:]
	c.must(`PUT /v1/catalog/register {"Node": "node-` + port + `", "Address": "127.0.0.1", "Service": {"Service": "db", "Port": ` + port +
		`, "Tags": ["traefik.enable=true", "traefik.http.routers.db.rule=PathPrefix(\"/\")"]}}`)
}

var workflows = map[string]workflow{
	"kv": {`[{"key_prefix":"app/","policy":"read"},{"key":"app/state","policy":"write"}]`, func(c cluster, launch launcher) bool {
		c.must("PUT /v1/kv/app/config stored-value")
		return script(c, launch, "consul kv put app/state up >/dev/null; consul kv get -recurse app/") == "app/config:stored-value\napp/state:up\n"
	}},
	"lock": {`[{"agent":"n1","policy":"read"},{"key":"jobs/nightly/.lock","policy":"write"},{"policy":"write","session":"n1"}]`, func(c cluster, launch launcher) bool {
		return script(c, launch, "consul lock -timeout 5s -monitor-retry 0 jobs/nightly echo ran") == "ran\n" && c.send(c.Root, "GET /v1/kv/jobs/?keys").status == http.StatusNotFound
	}},
	"watch": {`{"node_prefix":"","policy":"read"},{"policy":"read","service":"db"}]`, func(c cluster, launch launcher) bool {
		backend(c)
		return strings.Contains(script(c, launch, "consul watch -type service -service db"), `"Service": "db"`)
	}},
	"sidecar": {`[{"policy":"write","service":"web"},{"policy":"write","service":"web-sidecar-proxy"}]`, func(c cluster, launch launcher) bool {
		script(c, launch, `echo 'service { name = "web" port = 1 connect { sidecar_service {} } }' >web.hcl; consul services register web.hcl`)
		return strings.Contains(c.send(c.Root, "GET /v1/agent/services").body, "web-sidecar-proxy")
	}},
	"snapshot": {`[{"acl":"write"}]`, func(c cluster, launch launcher) bool {
		return strings.Contains(script(c, launch, "consul snapshot save backup.snap; consul snapshot inspect backup.snap"), "Index")
	}},
	"prometheus": {`[{"agent":"n1","policy":"read"},{"node_prefix":"","policy":"read"},{"policy":"read","service_prefix":""}]`, func(c cluster, launch launcher) bool {
		backend(c)
		address := fmt.Sprint("127.0.0.1:", h.FreePort(c.t))
		cmd := launch("sh", "-ec", `echo "scrape_configs: [{job_name: db, metrics_path: /, scrape_interval: 1s,
			consul_sd_configs: [{server: '$CONSUL_HTTP_ADDR', token: $CONSUL_HTTP_TOKEN}],
			relabel_configs: [{source_labels: [__meta_consul_service], regex: db, action: keep}]}]" | tr -d '\t\n' >config.yml
			exec "$0" --config.file=config.yml --web.listen-address=`+address, h.Tool(c.t, "clients", "clients", "bin", "prometheus"))
		cmd.Dir = c.t.TempDir()
		return serve(c, cmd, "http://"+address+"/api/v1/query?query=from_the_backend", `"job":"db"`, c.patience)
	}},
	"traefik": {`[{"node_prefix":"","policy":"read"},{"policy":"read","service_prefix":""}]`, func(c cluster, launch launcher) bool {
		backend(c)
		address := fmt.Sprint("127.0.0.1:", h.FreePort(c.t))
		cmd := launch("sh", "-ec", `exec "$0" --global.checknewversion=false --global.sendanonymoususage=false --entrypoints.web.address=`+address+
			` --providers.consulcatalog.exposedbydefault=false --providers.consulcatalog.endpoint.address=$CONSUL_HTTP_ADDR --providers.providersthrottleduration=100ms`,
			h.Tool(c.t, "clients", "clients", "bin", "traefik"))
		return serve(c, cmd, "http://"+address+"/", "from_the_backend", c.patience)
	}},
}

// launcher starts a client with a token. It talks to the harness's proxy, which notes its calls.
func (c cluster) launcher(secret string, prefix ...string) launcher {
	return func(command ...string) *exec.Cmd {
		cmd := h.Command(c.t, append(slices.Clone(prefix), command...)...)
		cmd.Env = append(cmd.Env, fmt.Sprint("CONSUL_HTTP_ADDR=127.0.0.1:", c.Port), "CONSUL_HTTP_TOKEN="+secret)
		return cmd
	}
}

// noteCalls returns a function that lists the calls that have come since, with their bodies.
func (c cluster) noteCalls() func() []string {
	var mutex sync.Mutex
	var noted []string
	c.Meddle(func(w http.ResponseWriter, r *http.Request, server http.Handler) {
		body, _ := io.ReadAll(r.Body)
		r.Body = io.NopCloser(strings.NewReader(string(body)))
		mutex.Lock()
		noted = append(noted, r.Method+" "+r.URL.RequestURI()+" "+string(body))
		mutex.Unlock()
		server.ServeHTTP(w, r)
	})
	return func() []string {
		mutex.Lock()
		defer mutex.Unlock()
		return slices.Compact(slices.Sorted(slices.Values(noted)))
	}
}

func TestRecordDeriveReplay(t *testing.T) {
	t.Parallel()
	for name, w := range workflows {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			recorded, file := start(t, h.Options{}), filepath.Join(t.TempDir(), "rules.yml")
			h.Equal(t, "the recorded client does its job", w.run(recorded, recorded.launcher(recorded.Root, h.Binary(t), "learn", "--out", file, "--")), true)
			text := h.ReadFile(t, file)
			h.Lacks(t, text, recorded.Root, "stored-value", "unknown")
			h.Equal(t, "what lint says", h.Output(t, h.Command(t, h.Binary(t), "lint", file)), "")
			learned := gjson.Get(h.JSON(h.YAML(t, "rules:\n"+text)), "rules")
			// The 1.8 CLI asks for the agent's name before a watch.
			if !strings.HasSuffix(learned.Raw, w.rules) || name == "watch" && strings.Contains(learned.Raw, "write") {
				t.Fatalf("learned %s, want %s:\n%s", learned.Raw, w.rules, text)
			}

			fresh := start(t, h.Options{})
			_, secret := fresh.tokenWith(learned.Array())
			h.Equal(t, "the client does its job with the learned token", w.run(fresh, fresh.launcher(secret)), true)
			for without := range learned.Array() {
				t.Run(fmt.Sprint("without rule ", without), func(t *testing.T) {
					t.Parallel()
					whyRepairs(start(t, h.Options{}), w, learned.Array(), without)
				})
			}
		})
	}
}

// whyRepairs runs a client that lacks one rule, asks why about each of its calls, and applies the fixes until it works.
func whyRepairs(c cluster, w workflow, learned []gjson.Result, without int) {
	held := slices.Delete(slices.Clone(learned), without, without+1)
	missing := rules.Stored(h.HCL(typed(learned[without]))).Rules[0]
	calls := c.noteCalls()
	// A client stops at its first refusal, so it may take a second round to come to the call that needs more.
	for round := range 3 {
		name, secret := c.tokenWith(held)
		runner := c
		if round == 0 {
			runner.patience = 3 * time.Second
		}
		if w.run(runner, c.launcher(secret)) {
			h.Equal(c.t, fmt.Sprint("the client works without ", missing), round == 0, false)
			return
		}
		var fixes []gjson.Result
		for _, call := range calls() {
			fixes = append(fixes, c.why(name, call).Get("fix").Array()...)
		}
		if len(fixes) == 0 {
			c.t.Fatalf("without %s the client fails, and why has no fix for %q", missing, calls())
		}
		for _, fix := range rules.Stored(h.HCL(typed(fixes...))).Rules {
			h.Equal(c.t, fmt.Sprint(fix, " is a part of ", missing), fix.Target == missing.Target || missing.Covers(fix.Target), true)
		}
		held = append(held, fixes...)
	}
	c.t.Errorf("the client still fails with %v", held)
}
