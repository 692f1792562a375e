package harness

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/google/uuid"
	"github.com/tidwall/gjson"
	"golang.org/x/mod/semver"
)

// Options choose a server. The zero value is the main Consul, in memory, with default deny.
type Options struct {
	// Old is Consul 1.7.3.
	Old bool
	// StandIn makes the server answer as current Consul does, and Enterprise as that edition.
	StandIn, Enterprise bool
	// Pinned is Consul 1.8.7, whatever CONSUL_BIN says.
	Pinned bool
	// Release is what the stand-in claims to be, if not the newest that it knows.
	Release                         string
	DefaultAllow, Empty, WithoutACL bool
	// Mesh turns the service mesh on. It starts no proxy.
	Mesh bool
	// OnDisk gives the agent a data_dir. Peers is the number of servers that it waits for.
	OnDisk bool
	Peers  int
	// ClientOf makes the agent a client of that server, with no default policy of its own.
	ClientOf *Agent
	// Root is the management secret, for servers that share one.
	Root string
	// HCL is further configuration.
	HCL string
}

// Agent is a real Consul agent.
type Agent struct {
	*daemon
	tb                          testing.TB
	Root, DataDir, Version      string
	HTTPPort, SerfPort, RPCPort int
}

var versions sync.Map

// chosenConsul is read at the start, since consul.Dial clears such variables.
var chosenConsul = os.Getenv("CONSUL_BIN")

// ConsulBinary is the program for a server, with its release. CONSUL_BIN replaces
// the main Consul, but not the one that the stand-in was written for.
func ConsulBinary(tb testing.TB, o Options) (path, version string) {
	tb.Helper()
	if path = chosenConsul; o.Old {
		path = Tool(tb, "consul-old", "bin", "consul-old")
	} else if path == "" || o.Pinned || o.StandIn || o.Enterprise {
		path = Tool(tb, "consul", "bin", "consul")
	}
	if known, ok := versions.Load(path); ok {
		return path, fmt.Sprint(known)
	}
	version = regexp.MustCompile(`\d+\.\d+\.\d+`).FindString(Output(tb, Command(tb, path, "version")))
	versions.Store(path, version)
	return path, version
}

func atLeast(version, since string) bool { return semver.Compare("v"+version, "v"+since) >= 0 }

// StartAgent starts an agent and, unless it has peers to wait for, returns when its ACLs work.
func StartAgent(tb testing.TB, o Options) *Agent {
	tb.Helper()
	binary, version := ConsulBinary(tb, o)
	if o.ClientOf != nil {
		o.Root = o.ClientOf.Root
	}
	a := &Agent{tb: tb, Root: cmp.Or(o.Root, uuid.NewString()), Version: version}
	// Another test process may take a port between our look and the agent's start.
	for range 3 {
		a.HTTPPort, a.SerfPort, a.RPCPort = FreePort(tb), FreePort(tb), FreePort(tb)
		args := []string{binary, "agent", "-dev"}
		if o.OnDisk {
			a.DataDir = tb.TempDir()
			args = []string{binary, "agent", "-server", "-data-dir", a.DataDir, "-bootstrap-expect", fmt.Sprint(max(1, o.Peers))}
		}
		if o.ClientOf != nil {
			a.DataDir = tb.TempDir()
			args = []string{binary, "agent", "-data-dir", a.DataDir, "-retry-join", fmt.Sprint("127.0.0.1:", o.ClientOf.SerfPort)}
		}
		a.daemon = startDaemon(tb, Command(tb, append(args, "-hcl", a.config(o), "-hcl", o.HCL+"\n")...))
		if a.await(tb, func() bool { return a.ready(o) }) {
			return a
		}
	}
	tb.Fatalf("Consul does not start:\n%s", &a.log)
	return nil
}

func (a *Agent) config(o Options) string {
	tokens := ""
	if !o.Empty {
		tokens = fmt.Sprintf("%s = %q", map[bool]string{false: "master", true: "initial_management"}[atLeast(a.Version, "1.11")], a.Root)
	}
	policy := `default_policy = "deny"`
	if o.DefaultAllow {
		policy = `default_policy = "allow"`
	}
	if o.ClientOf != nil {
		policy = ""
	}
	return fmt.Sprintf(`
		node_name = "node-%d"
		bind_addr = "127.0.0.1"
		log_level = "warn"
		disable_update_check = true
		disable_host_node_id = true
		connect { enabled = %[8]t }
		performance { raft_multiplier = 1 }
		limits { http_max_conns_per_client = 1000 }
		ports { http = %[1]d, serf_lan = %d, server = %d, serf_wan = -1, dns = -1, grpc = -1%s }
		acl { enabled = %t %s tokens { %s } }`,
		a.HTTPPort, a.SerfPort, a.RPCPort, map[bool]string{true: ", grpc_tls = -1"}[atLeast(a.Version, "1.14")],
		!o.WithoutACL, policy, tokens, o.Mesh)
}

func (a *Agent) ready(o Options) bool {
	if o.Peers > 0 {
		status, _ := a.Try("", "GET", "/v1/status/leader", nil)
		return status == http.StatusOK
	}
	if o.Empty || o.WithoutACL {
		_, leader := a.Try("", "GET", "/v1/status/leader", nil)
		status, _ := a.Try("anonymous", "GET", "/v1/acl/token/self", nil)
		return leader.Str != "" && (status == http.StatusOK || o.WithoutACL)
	}
	status, _ := a.Try("anonymous", "GET", "/v1/acl/token/self", nil)
	return status == http.StatusOK && a.Knows(a.Root)
}

var client = &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: 64, DisableCompression: true}}

// Try calls the agent itself, past any proxy. The status is 0 if it does not answer.
// A body that is a string is taken as YAML.
func (a *Agent) Try(secret, method, path string, body any) (int, gjson.Result) {
	status, _, answer := a.send(a.HTTPPort, secret, method, path, body)
	return status, answer
}

func (a *Agent) send(port int, secret, method, path string, body any) (int, http.Header, gjson.Result) {
	if text, ok := body.(string); ok {
		body = YAML(a.tb, text)
	}
	var content bytes.Buffer
	if body != nil {
		Must(a.tb, json.NewEncoder(&content).Encode(body))
	}
	request, err := http.NewRequestWithContext(a.tb.Context(), method, fmt.Sprintf("http://127.0.0.1:%d%s", port, path), &content)
	Must(a.tb, err)
	request.Header.Set("X-Consul-Token", secret)
	response, err := client.Do(request)
	if err != nil {
		return 0, nil, gjson.Result{Raw: err.Error()}
	}
	defer response.Body.Close()
	text, _ := io.ReadAll(response.Body) // what is cut off fails the test later
	answer := gjson.ParseBytes(text)
	answer.Raw = string(text)
	return response.StatusCode, response.Header, answer
}

// API makes a call under /v1/acl/ that must succeed, with the management token.
func (a *Agent) API(method, path string, body any) gjson.Result {
	a.tb.Helper()
	status, answer := a.Try(a.Root, method, "/v1/acl/"+path, body)
	if status != http.StatusOK {
		a.tb.Fatalf("%s %s: %d %s", method, path, status, answer.Raw)
	}
	return answer
}

// Put makes an object by hand.
func (a *Agent) Put(path, body string, values ...any) gjson.Result {
	a.tb.Helper()
	return a.API("PUT", path, fill(body, values))
}

// Get reads under /v1/acl/.
func (a *Agent) Get(path string) gjson.Result {
	a.tb.Helper()
	return a.API("GET", path, nil)
}

// Count is the number of objects in a list such as "tokens", less the built-in ones
// and the management token.
func (a *Agent) Count(list string) (count int) {
	a.tb.Helper()
	root := a.Get("token/self").Get("AccessorID").Str
	for _, entry := range a.Get(list).Array() {
		if id := entry.Get("ID").Str + entry.Get("AccessorID").Str; id != root && !strings.HasPrefix(id, "00000000-0000-0000") {
			count++
		}
	}
	return count
}

// State is all that the five lists show. Any write changes it.
func (a *Agent) State() (state string) {
	a.tb.Helper()
	for _, list := range []string{"policies", "roles", "tokens", "auth-methods", "binding-rules"} {
		state += a.Get(list).Raw
	}
	return state
}

// Knows reports whether a secret is some token's.
func (a *Agent) Knows(secret string) bool {
	status, _ := a.Try(secret, "GET", "/v1/acl/token/self", nil)
	return status == http.StatusOK
}

// TokenWith makes a token by hand, with a policy of its own, and returns its secret.
func (a *Agent) TokenWith(name, rules string) string {
	a.tb.Helper()
	a.API("PUT", "policy", map[string]string{"Name": name, "Rules": rules})
	return a.Put("token", "{Description: %s, Policies: [{Name: %[1]s}]}", name).Get("SecretID").Str
}

// Question is one item for the server's authorize endpoint.
type Question struct{ Access, Resource, Segment string }

// Judge has the server decide questions for a token.
func (a *Agent) Judge(secret string, questions []Question) (allowed []bool) {
	a.tb.Helper()
	for batch := range slices.Chunk(questions, 64) {
		status, answer := a.Try(secret, "POST", "/v1/internal/acl/authorize", batch)
		if status != http.StatusOK {
			a.tb.Fatalf("authorize: %d %s", status, answer.Raw)
		}
		for _, verdict := range answer.Get("#.Allow").Array() {
			allowed = append(allowed, verdict.Bool())
		}
	}
	return allowed
}

// Verdicts fails the test unless the server agrees with claims such as
// "can write key app/x" and "cannot read acl".
func (a *Agent) Verdicts(secret string, claims ...string) {
	a.tb.Helper()
	for _, claim := range claims {
		words := append(strings.SplitN(claim, " ", 4), "")
		if a.Judge(secret, []Question{{words[1], words[2], words[3]}})[0] != (words[0] == "can") {
			a.tb.Errorf("the server does not agree that the token %s", claim)
		}
	}
}

// PutKey stores a key.
func (a *Agent) PutKey(name string) {
	a.tb.Helper()
	status, _ := a.Try(a.Root, "PUT", "/v1/kv/"+name, nil)
	Equal(a.tb, "the status of writing the key "+name, status, http.StatusOK)
}

// Lists reports whether a real listing of a prefix shows a key to a token.
func (a *Agent) Lists(secret, prefix, key string) bool {
	a.tb.Helper()
	status, keys := a.Try(secret, "GET", "/v1/kv/"+prefix+"?keys", nil)
	if !slices.Contains([]int{http.StatusOK, http.StatusForbidden, http.StatusNotFound}, status) {
		a.tb.Fatalf("listing %q: %d %s", prefix, status, keys.Raw)
	}
	return status == http.StatusOK && slices.ContainsFunc(keys.Array(), func(listed gjson.Result) bool { return listed.Str == key })
}

// Node is the agent's node name.
func (a *Agent) Node() string { return fmt.Sprint("node-", a.HTTPPort) }

// Resolves reports whether an agent's DNS has an address for a name.
func Resolves(tb testing.TB, server, name string) bool {
	tb.Helper()
	resolver := net.Resolver{PreferGo: true, Dial: func(ctx context.Context, network, _ string) (net.Conn, error) {
		return new(net.Dialer).DialContext(ctx, network, server)
	}}
	name = strings.TrimSuffix(name, ".") + "."
	if strings.HasPrefix(name, "_") { // such a name is for the type SRV
		_, records, _ := resolver.LookupSRV(tb.Context(), "", "", name) // a failure has no records
		return len(records) > 0
	}
	addresses, err := resolver.LookupIP(tb.Context(), "ip4", name)
	// An agent answers SERVFAIL, which counts as temporary, if a server refuses its query.
	if failure, failed := errors.AsType[*net.DNSError](err); failed && !failure.IsNotFound && (failure.IsTimeout || !failure.IsTemporary) {
		tb.Fatal(err)
	}
	return len(addresses) > 0
}
