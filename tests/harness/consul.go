package harness

import (
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"slices"
	"sync"
	"testing"

	"github.com/tidwall/gjson"
)

// Consul is an agent behind a proxy that records what tasks send, and can meddle with it.
type Consul struct {
	*Agent
	// Port is the proxy's.
	Port int
	// StandIn is nil for a server that answers as itself.
	StandIn *StandIn
	HasMesh bool
	// Env holds further variables for the binary.
	Env []string
	// Folder is where the binary runs, if that matters.
	Folder string

	mutex    sync.Mutex
	requests []Request
	meddler  Meddler
}

// Request is one that a task has sent.
type Request struct {
	Method string
	URL    *url.URL
	// Secret is that of the token that it was sent with.
	Secret string
}

// IsWrite reports whether the request could change anything.
func (r Request) IsWrite() bool { return r.Method == http.MethodPut || r.Method == http.MethodDelete }

// Meddler stands between a task and the server.
type Meddler func(w http.ResponseWriter, r *http.Request, server http.Handler)

// Start gives a test a server of its own.
func Start(tb testing.TB, o Options) *Consul {
	tb.Helper()
	c := Behind(StartAgent(tb, o))
	c.HasMesh = o.Mesh
	if o.StandIn || o.Enterprise {
		c.StandIn = newStandIn(c.Agent, o)
	}
	return c
}

// Behind puts a proxy before an agent.
func Behind(agent *Agent) *Consul {
	c := &Consul{Agent: agent}
	forward := httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: fmt.Sprintf("127.0.0.1:%d", agent.HTTPPort)})
	forward.Transport = client.Transport
	forward.ErrorHandler = func(http.ResponseWriter, *http.Request, error) { panic(http.ErrAbortHandler) }
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		c.mutex.Lock()
		c.requests = append(c.requests, Request{r.Method, new(*r.URL), r.Header.Get("X-Consul-Token")})
		meddler := c.meddler
		c.mutex.Unlock()
		var server http.Handler = forward
		if c.StandIn != nil {
			server = c.StandIn
		}
		if meddler == nil {
			server.ServeHTTP(w, r)
		} else {
			meddler(w, r, server)
		}
	}))
	agent.tb.Cleanup(proxy.Close)
	_, err := fmt.Sscanf(proxy.URL, "http://127.0.0.1:%d", &c.Port)
	Must(agent.tb, err)
	return c
}

// Servers are those that module tests run against.
var Servers = map[string]Options{"main": {}, "old": {Old: true}, "stand-in": {StandIn: true}}

// EachServer runs a test against each of Servers.
func EachServer(t *testing.T, test func(*testing.T, *Consul)) {
	t.Helper()
	EachServerWith(t, Options{}, test)
}

// EachServerWith is EachServer with further options.
func EachServerWith(t *testing.T, o Options, test func(*testing.T, *Consul)) {
	t.Helper()
	t.Parallel()
	for name, server := range Servers {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			options := o
			options.Old, options.StandIn = server.Old, server.StandIn
			test(t, Start(t, options))
		})
	}
}

// WithLegacyAPI runs a test against each real server that has the legacy API. The old one always does.
func WithLegacyAPI(t *testing.T, test func(*testing.T, *Consul)) {
	t.Helper()
	t.Parallel()
	for name, server := range Servers {
		if _, version := ConsulBinary(t, server); !server.StandIn && !atLeast(version, "1.11") {
			t.Run(name, func(t *testing.T) {
				t.Parallel()
				test(t, Start(t, server))
			})
		}
	}
}

// LegacyServer chooses a real server with the legacy API: the main one if it has that, else the old one.
func LegacyServer(tb testing.TB, o Options) Options {
	tb.Helper()
	_, version := ConsulBinary(tb, o)
	o.Old = atLeast(version, "1.11")
	return o
}

// TryAsATask is Try through the proxy, and so through the stand-in if there is one.
func (c *Consul) TryAsATask(secret, method, path string, body any) (int, http.Header, gjson.Result) {
	return c.send(c.Port, secret, method, path, body)
}

// AsTasksSeeIt is API through the proxy.
func (c *Consul) AsTasksSeeIt(method, path string, body any) gjson.Result {
	c.tb.Helper()
	status, _, answer := c.TryAsATask(c.Root, method, "/v1/acl/"+path, body)
	if status != http.StatusOK {
		c.tb.Fatalf("%s %s: %d %s", method, path, status, answer.Raw)
	}
	return answer
}

// Since reports whether tasks see a release at least this new.
func (c *Consul) Since(version string) bool {
	if c.StandIn != nil {
		return atLeast(c.StandIn.release, version)
	}
	return atLeast(c.Version, version)
}

// Meddle puts a meddler in the way of all requests, or with nil takes it away.
func (c *Consul) Meddle(meddler Meddler) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	c.meddler = meddler
}

// Requests returns the requests since it, or Writes, was last called.
func (c *Consul) Requests() (requests []Request) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	requests, c.requests = c.requests, nil
	return requests
}

// Writes is Requests without the reads.
func (c *Consul) Writes() []Request {
	return slices.DeleteFunc(c.Requests(), func(r Request) bool { return !r.IsWrite() })
}

// Silently fails the test if anything in run sends a write.
func (c *Consul) Silently(what string, run func()) {
	c.tb.Helper()
	c.Requests()
	run()
	if writes := c.Writes(); len(writes) > 0 {
		c.tb.Errorf("%s sent writes: %v", what, writes)
	}
}

// Legacy makes a token through the legacy API, and returns its accessor.
func (c *Consul) Legacy(secret, name, tokenType, rules string) (accessor string) {
	c.tb.Helper()
	c.API("PUT", "create", map[string]string{"ID": secret, "Name": name, "Type": tokenType, "Rules": rules})
	Eventually(c.tb, "a legacy token's accessor", func() bool {
		_, token := c.Try(secret, "GET", "/v1/acl/token/self", nil)
		accessor = token.Get("AccessorID").Str
		return accessor != ""
	})
	return accessor
}

// AfterEachWrite is a meddler that calls probe once the server has made a write,
// and before the task hears of it.
func AfterEachWrite(probe func()) Meddler {
	return func(w http.ResponseWriter, r *http.Request, server http.Handler) {
		answer := httptest.NewRecorder()
		server.ServeHTTP(answer, r)
		if (Request{Method: r.Method}).IsWrite() {
			probe()
		}
		maps.Copy(w.Header(), answer.Header())
		w.WriteHeader(answer.Code)
		_, _ = answer.Body.WriteTo(w) // the task may have gone
	}
}
