package consul

import (
	"bytes"
	"cmp"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"keyward/internal/acl"
	"keyward/internal/diag/redact"
)

// These tests put the client before a stand-in that gives scripted answers. What a real server says is for tests/.

const (
	secret   = "aaaaaaaa-aaaa-4aaa-8aaa-aaaaaaaaaaaa"
	accessor = "11111111-1111-4111-8111-111111111111"
	policyID = "22222222-2222-4222-8222-222222222222"

	callerJSON = `{"AccessorID": "` + accessor + `", "SecretID": "` + secret + `", "CreateIndex": 1}`
	policyJSON = `{"ID": "` + policyID + `", "Name": "p", "CreateIndex": 2}`
)

func TestMain(m *testing.M) {
	takeEnvironment() // so that the developer's own variables do not count
	os.Exit(m.Run())
}

// standIn answers by a request's method and path. Until it is told otherwise, it is a primary that knows the caller.
type standIn struct {
	*httptest.Server
	mutex   sync.Mutex
	scripts map[string][]http.HandlerFunc
	sent    map[string][]sent
}

type sent struct {
	*http.Request
	body gjson.Result
}

func newStandIn(t *testing.T) *standIn {
	s := unstarted(t)
	s.Start()
	return s
}

func unstarted(t *testing.T) *standIn {
	s := &standIn{scripts: map[string][]http.HandlerFunc{}, sent: map[string][]sent{}}
	s.Server = httptest.NewUnstartedServer(s)
	s.Config.ErrorLog = log.New(io.Discard, "", 0)
	t.Cleanup(s.Close)
	s.on("GET /v1/acl/replication", ok(`{"Enabled": false}`))
	s.on("GET /v1/acl/token/self", ok(callerJSON))
	return s
}

// on gives a route its answers in turn. The last one is repeated.
func (s *standIn) on(route string, answers ...http.HandlerFunc) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.scripts[route] = answers
}

func (s *standIn) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	r.Body = io.NopCloser(bytes.NewReader(body))
	route, answer := r.Method+" "+r.URL.Path, status(http.StatusNotFound, "Invalid URL path")
	s.mutex.Lock()
	if script := s.scripts[route]; script != nil {
		answer, s.scripts[route] = script[0], script[min(1, len(script)-1):]
	}
	s.sent[route] = append(s.sent[route], sent{r, gjson.ParseBytes(body)})
	s.mutex.Unlock()
	answer(w, r)
}

func (s *standIn) requests(route string) []sent {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	return slices.Clone(s.sent[route])
}

func ok(body string) http.HandlerFunc { return status(http.StatusOK, body) }

func status(code int, body string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.WriteHeader(code)
		_, _ = io.WriteString(w, body)
	}
}

// lost breaks the connection, so that the client cannot know what the server has done.
func lost(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }

// dial fills in the stand-in's address, and a timeout that no working test reaches.
func (s *standIn) dial(t *testing.T, o Options) *Client {
	t.Helper()
	o.Host, o.Timeout = cmp.Or(o.Host, s.URL), cmp.Or(o.Timeout, time.Minute)
	if o.Login == nil {
		o.Token = secret
	}
	c, err := Dial(o, &redact.Secrets{})
	must(t, err)
	return c
}

func (s *standIn) open(t *testing.T, o Options) *Client {
	t.Helper()
	c := s.dial(t, o)
	must(t, c.Open(t.Context()))
	return c
}

func createPolicy() acl.Change {
	return acl.Change{After: &acl.Policy{Meta: acl.Meta{ID: acl.PlannedID("p"), Name: "p"}, Rules: &acl.Rules{}}}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// failsWith takes "" for no error.
func failsWith(t *testing.T, err error, part string) {
	t.Helper()
	if (err == nil) != (part == "") || err != nil && !strings.Contains(err.Error(), part) {
		t.Errorf("got the error %v, want %q", err, part)
	}
}

func equal[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}
