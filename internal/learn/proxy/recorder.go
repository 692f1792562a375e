// Package proxy is the proxy through which keyward learn sees the calls of a client.
package proxy

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httputil"
	"net/url"
	"slices"
	"strings"
	"sync"

	"github.com/tidwall/gjson"

	"keyward/internal/access/calls"
	"keyward/internal/acl"
	"keyward/internal/consul/requestlog"
	"keyward/internal/diag/redact"
	"keyward/internal/learn"
)

// Options say where the recorder sends calls, and what it knows beforehand.
type Options struct {
	Agent     *url.URL
	Transport http.RoundTripper
	// Node is the agent's name, if the user has given it.
	Node      string
	Overrides acl.Overrides
	Widening  learn.Widening
	// Against may be nil.
	Against *learn.Against
	// Secrets is told every token that passes.
	Secrets *redact.Secrets
	// Log, if it is set, takes a line about each request.
	Log func(line string)
}

// Recorder is a reverse proxy that notes what each call needs. It never adds a token, and keeps no body.
type Recorder struct {
	Options
	proxy *httputil.ReverseProxy

	mutex   sync.Mutex
	clients map[string]*client
	ordered []*client
	// failure is the first error in reaching the agent.
	failure error
}

// client is the calls that come with one token.
type client struct {
	*learn.Recording
	// isIntroduced is true once the agent has said what the token shows of itself and of the agent.
	isIntroduced bool
	introducing  sync.Mutex
	name         string
	cluster      acl.ClusterConfig
}

// New returns one that has recorded nothing.
func New(options Options) *Recorder {
	options.Transport = requestlog.Wrap(options.Transport, options.Log, func(request *http.Request) string {
		path := strings.TrimPrefix(request.URL.Path, options.Agent.Path)
		return calls.Call{Method: request.Method, Path: path}.String() // it leaves out a secret in the path
	})
	r := &Recorder{Options: options, clients: map[string]*client{}}
	r.proxy = &httputil.ReverseProxy{
		Rewrite: r.rewrite, Transport: options.Transport, ErrorHandler: r.fail, ModifyResponse: r.noteRefusal,
		ErrorLog: log.New(io.Discard, "", 0), // it would report each stream that a client leaves
	}
	return r
}

// rewrite puts back what the library takes out of a request.
func (r *Recorder) rewrite(request *httputil.ProxyRequest) {
	request.SetURL(r.Agent)
	request.Out.URL.RawQuery = request.In.URL.RawQuery
	for _, name := range []string{"Forwarded", "X-Forwarded-For", "X-Forwarded-Host", "X-Forwarded-Proto"} {
		if values, isSet := request.In.Header[name]; isSet {
			request.Out.Header[name] = values
		}
	}
}

func (r *Recorder) fail(w http.ResponseWriter, request *http.Request, err error) {
	if request.Context().Err() == nil {
		r.mutex.Lock()
		r.failure = cmp.Or(r.failure, err)
		r.mutex.Unlock()
	}
	http.Error(w, "keyward learn got no answer from the agent", http.StatusBadGateway)
}

// ServeHTTP maps a call before it passes it on, because the call may remove what its IDs stand for.
func (r *Recorder) ServeHTTP(w http.ResponseWriter, request *http.Request) {
	call := calls.Call{Method: request.Method, Path: request.URL.Path, Query: calls.QueryOf(request)}
	if calls.ReadsBody(call) {
		call.Body = peek(request)
	}
	secret := secretOf(request, call.Query)
	get := func(path string) (gjson.Result, bool) { return r.get(request, secret, path, call.Query.Get("dc")) }
	c := r.clientFor(secret)
	node := r.introduce(c, secret, get)
	mapping := calls.Map(call, calls.Cluster{Node: node, Get: func(path string) gjson.Result {
		if path == calls.SelfPath { // it has been tried
			return gjson.Result{}
		}
		answer, _ := get(path)
		return answer
	}})

	r.mutex.Lock()
	c.Add(mapping, c.cluster)
	if r.Against != nil {
		c.Compare(mapping, r.Against)
	}
	r.mutex.Unlock()
	if len(mapping.Needs) > 0 {
		request = request.WithContext(context.WithValue(request.Context(), recordedKey{}, recorded{c, mapping.Label}))
	}
	r.proxy.ServeHTTP(w, request)
}

// recorded travels with a request that has added to its client's needs.
type recorded struct {
	client *client
	label  string
}

type recordedKey struct{}

// noteRefusal leaves the response as it is.
func (r *Recorder) noteRefusal(response *http.Response) error {
	call, isRecorded := response.Request.Context().Value(recordedKey{}).(recorded)
	if isRecorded && response.StatusCode == http.StatusForbidden {
		r.mutex.Lock()
		defer r.mutex.Unlock()
		call.client.NoteRefusal(call.label)
	}
	return nil
}

// maxBody is many times what Consul accepts by default.
const maxBody = 16 << 20

// peek returns a request's body, or nil if that is too large, and leaves it to be read again.
func peek(request *http.Request) []byte {
	start, err := io.ReadAll(io.LimitReader(request.Body, maxBody))
	request.Body = struct {
		io.Reader
		io.Closer
	}{io.MultiReader(bytes.NewReader(start), request.Body), request.Body}
	if err != nil || len(start) == maxBody {
		return nil
	}
	return start
}

// secretOf looks where Consul does, in the same order.
func secretOf(request *http.Request, query url.Values) string {
	bearer := ""
	if scheme, value, _ := strings.Cut(request.Header.Get("Authorization"), " "); strings.EqualFold(scheme, "Bearer") {
		bearer = strings.TrimSpace(value)
	}
	return cmp.Or(query.Get("token"), request.Header.Get("X-Consul-Token"), bearer)
}

// maxClients bounds the tokens that are kept apart, for a client that logs in anew all the time.
const maxClients = 100

func (r *Recorder) clientFor(secret string) *client {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	if c := r.clients[secret]; c != nil {
		return c
	}
	if len(r.ordered) > maxClients {
		last := r.ordered[maxClients]
		last.name = "all further tokens together"
		return last
	}
	r.Secrets.Hide(secret)
	r.clients[secret] = &client{Recording: learn.NewRecording(r.Widening)}
	r.ordered = append(r.ordered, r.clients[secret])
	return r.clients[secret]
}

// Calls counts those that have been recorded.
func (r *Recorder) Calls() (count int) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	for _, c := range r.ordered {
		count += c.Count()
	}
	return count
}

// Clients returns what has been learned, with the busiest client first. It leaves out those that needed
// nothing, unless all did. The error says that some calls did not reach the agent.
func (r *Recorder) Clients() ([]learn.Client, error) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	var clients []learn.Client
	for _, c := range r.ordered {
		if c.Count() > 0 {
			clients = append(clients, c.Result(c.name, r.Against))
		}
	}
	slices.SortStableFunc(clients, func(a, b learn.Client) int { return b.Count - a.Count })
	neededNothing := func(c learn.Client) bool { return len(c.Rules)+len(c.Unknown) == 0 }
	if others := slices.DeleteFunc(slices.Clone(clients), neededNothing); len(others) > 0 {
		clients = others
	}
	if r.failure != nil {
		return clients, fmt.Errorf("some calls did not reach the agent, so the client may have stopped early: %w", r.failure)
	}
	return clients, nil
}
