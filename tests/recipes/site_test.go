// Package recipes proves each built-in recipe with the real program, under default deny.
package recipes

import (
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/google/uuid"
	"github.com/tidwall/gjson"

	h "keyward/tests/harness"
)

// site is one run of a program's job, on hosts that each have a Consul agent.
type site struct {
	t *testing.T
	// server is the agent of the first host. admin is the same agent, but nothing watches the calls that it gets.
	server, admin *h.Consul
	// secrets has that of each recipe's token.
	secrets map[string]string
	// prefix comes before each program's command line.
	prefix []string
	// nomad is the address of the first Nomad server, and dns that of the first agent's DNS.
	nomad, dns string
	wanPort    int
	// authority is set if Nomad is to speak TLS.
	authority *h.Key

	// hindrance is the first call that was refused, or whose answer was filtered.
	hindrance atomic.Pointer[string]
	// givesUp makes the job end at that.
	givesUp bool
	// without has, for a recipe, the index of a rule that it is to lack.
	without map[string]int
}

func newSite(t *testing.T) *site {
	root := uuid.NewString()
	s := &site{t: t, secrets: map[string]string{}, wanPort: h.FreePort(t)}
	dnsPort := h.FreePort(t)
	s.dns = fmt.Sprint("127.0.0.1:", dnsPort)
	hcl := fmt.Sprintf("primary_datacenter = \"dc1\"\nconnect { enabled = true }\nports { dns = %d, serf_wan = %d }", dnsPort, s.wanPort)
	s.server = s.watch(h.Start(t, h.Options{Root: root, HCL: fmt.Sprintf("acl { tokens { agent = %q } }\n%s", root, hcl)}))
	s.admin = h.Behind(s.server.Agent)
	s.admin.Folder = t.TempDir()
	return s
}

// anotherHost has an agent with another node name.
func (s *site) anotherHost() *h.Consul {
	return s.watch(h.Start(s.t, h.Options{ClientOf: s.server.Agent, HCL: fmt.Sprintf(`acl { default_policy = "deny", tokens { agent = %q } }`, s.server.Root)}))
}

// watch notes what the server holds back from the programs that use an agent.
func (s *site) watch(c *h.Consul) *h.Consul {
	c.Meddle(func(w http.ResponseWriter, r *http.Request, server http.Handler) {
		secret := cmp.Or(r.Header.Get("X-Consul-Token"), r.URL.Query().Get("token"), strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer "))
		if r.Method == http.MethodGet && secret != c.Root && isFiltered(c, secret, r.URL.Path) {
			s.hindrance.CompareAndSwap(nil, new("filtered: "+r.URL.Path))
		}
		server.ServeHTTP(statusWatcher{w, func() { s.hindrance.CompareAndSwap(nil, new("refused: "+r.Method+" "+r.URL.Path)) }}, r)
	})
	return c
}

// isFiltered asks the management token before and after, since the rows may change meanwhile.
func isFiltered(c *h.Consul, secret, path string) bool {
	if !regexp.MustCompile(`^/v1/(catalog|health|config)/`).MatchString(path) {
		return false
	}
	rows := func(secret string) int {
		_, answer := c.Try(secret, "GET", path, nil)
		return len(answer.Get("@values").Array())
	}
	before, shown, after := rows(c.Root), rows(secret), rows(c.Root)
	return shown < min(before, after)
}

type statusWatcher struct {
	http.ResponseWriter
	onRefusal func()
}

func (w statusWatcher) WriteHeader(status int) {
	if status == http.StatusForbidden {
		w.onRefusal()
	}
	w.ResponseWriter.WriteHeader(status)
}

// errHindered ends a job that has met a hindrance.
var errHindered = errors.New("the job was hindered")

func (s *site) await(what string, holds func() bool) {
	s.t.Helper()
	h.Eventually(s.t, what, func() bool {
		if s.givesUp && s.hindrance.Load() != nil {
			panic(errHindered)
		}
		time.Sleep(100 * time.Millisecond)
		return holds()
	})
}

// completes reports whether a job has come to its end.
func (s *site) completes(job func(*site)) (completed bool) {
	defer func() {
		if cause := recover(); cause != nil && cause != errHindered { //nolint:errorlint // it is the very value
			panic(cause)
		}
	}()
	job(s)
	return true
}

// program is a running one. It has namespaces of its own, in which it is not root, and with which all its children end.
type program struct {
	cmd   *exec.Cmd
	ended chan struct{}
}

// start runs a line for the shell in a new folder that has some files. The program finds its agent and its token in the usual variables.
func (s *site) start(host *h.Consul, recipe string, files map[string]string, line string) program {
	folder := s.t.TempDir()
	for name, content := range files {
		h.WriteFile(s.t, filepath.Join(folder, name), strings.NewReplacer("FOLDER", folder, "\t", "  ").Replace(content))
	}
	unshare := []string{"unshare", "--map-user=1000", "--map-group=1000", "--pid", "--mount-proc", "--fork", "--kill-child"}
	h.NeedCommand(s.t, "user namespaces to run the recipes' programs", append(unshare, "true")...)
	// The first process of a namespace must reap orphans, which a shell does.
	reaper := []string{"sh", "-c", `trap : TERM; "$@"; exit`, "sh"}
	cmd := h.Command(s.t, slices.Concat(unshare, reaper, s.prefix, []string{"sh", "-ec", line})...)
	cmd.Dir, cmd.SysProcAttr.Setpgid = folder, true
	cmd.Env = append(cmd.Env, "HOME="+folder, fmt.Sprint("CONSUL_HTTP_ADDR=127.0.0.1:", host.Port), "CONSUL_HTTP_TOKEN="+s.secrets[recipe], "CHECKPOINT_DISABLE=1")
	log, err := os.Create(filepath.Join(folder, "log"))
	h.Must(s.t, err)
	cmd.Stdout, cmd.Stderr = log, log
	h.Must(s.t, cmd.Start())

	p := program{cmd, make(chan struct{})}
	go func() {
		_ = cmd.Wait() // the job's results show a failure
		close(p.ended)
	}()
	s.t.Cleanup(func() {
		<-p.ended // the end of the test's context kills it
		h.Must(s.t, log.Close())
		if text := h.ReadFile(s.t, log.Name()); s.t.Failed() {
			s.t.Logf("the end of the log of %s:\n%s", recipe, text[max(0, len(text)-3000):])
		}
		time.Sleep(100 * time.Millisecond) // its children end just after it, and their folder goes next
	})
	return p
}

// stop asks the program to end, as a service manager would, and waits for that.
func (p program) stop() {
	_ = syscall.Kill(-p.cmd.Process.Pid, syscall.SIGTERM) // it may have ended
	<-p.ended
}

func (s *site) address() string { return fmt.Sprint("127.0.0.1:", h.FreePort(s.t)) }

// call speaks to a program. It returns nothing if that does not answer.
func (s *site) call(method, url, body string, header ...string) gjson.Result {
	ctx, cancel := context.WithTimeout(s.t.Context(), 20*time.Second)
	defer cancel()
	client := http.DefaultClient
	if strings.HasPrefix(url, "https://") {
		roots := x509.NewCertPool()
		roots.AppendCertsFromPEM([]byte(s.authority.Certificate))
		client = &http.Client{Transport: &http.Transport{TLSClientConfig: &tls.Config{RootCAs: roots}, DisableKeepAlives: true}}
	} else {
		url = "http://" + url
	}
	request, err := http.NewRequestWithContext(ctx, method, url, strings.NewReader(body))
	h.Must(s.t, err)
	for pair := range slices.Chunk(header, 2) {
		request.Header.Set(pair[0], pair[1])
	}
	response, err := client.Do(request)
	if err != nil {
		return gjson.Result{}
	}
	defer response.Body.Close()
	text, _ := io.ReadAll(response.Body) // what is cut off is not the awaited answer
	return gjson.Result{Type: gjson.JSON, Raw: string(text)}
}

// nodesOf returns the nodes on which the catalog has a service, such as "vault?tag=active".
func (s *site) nodesOf(service string) string {
	_, instances := s.server.Try(s.server.Root, "GET", "/v1/catalog/service/"+service, nil)
	var nodes []string
	for _, node := range instances.Get("#.Node").Array() {
		nodes = append(nodes, node.Str)
	}
	return strings.Join(slices.Compact(slices.Sorted(slices.Values(nodes))), " ")
}

func (s *site) awaitService(service string, hosts ...*h.Consul) {
	s.t.Helper()
	var nodes []string
	for _, host := range hosts {
		nodes = append(nodes, host.Node())
	}
	slices.Sort(nodes)
	defer func() {
		if s.t.Failed() {
			s.t.Log("the catalog has it on", s.nodesOf(service))
		}
	}()
	s.await(fmt.Sprint(service, " on ", nodes), func() bool { return s.nodesOf(service) == strings.Join(nodes, " ") })
}
