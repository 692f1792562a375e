package consul

import (
	"encoding/json"
	"io"
	"net"
	"net/http"
	"strings"
	"syscall"
	"testing"

	"github.com/hashicorp/consul/api"

	"keyward/internal/acl"
)

func TestClassify(t *testing.T) {
	answer := func(code int, body string) error { return api.StatusError{Code: code, Body: body} }
	type class struct{ transient, unanswered bool }
	for name, tt := range map[string]struct {
		err             error
		ofRead, ofWrite class
	}{
		"a rate limit":         {answer(429, ""), class{true, false}, class{true, false}},
		"no leader":            {answer(500, "No cluster leader"), class{true, true}, class{true, true}},
		"invalid input":        {answer(500, "Invalid Policy: no name"), class{}, class{}},
		"an unexplained 500":   {answer(500, "something odd"), class{true, true}, class{false, true}},
		"a gateway's timeout":  {answer(504, ""), class{true, true}, class{true, true}},
		"a refusal":            {answer(403, "Permission denied"), class{}, class{}},
		"a name that is wrong": {&net.DNSError{IsNotFound: true}, class{}, class{}},
		"a resolver's hiccup":  {&net.DNSError{IsTemporary: true}, class{true, false}, class{true, false}},
		"nobody listens":       {&net.OpError{Op: "dial", Err: syscall.ECONNREFUSED}, class{true, false}, class{true, false}},
		"a broken connection":  {io.ErrUnexpectedEOF, class{true, true}, class{true, true}},
		"the wrong scheme":     {http.ErrSchemeMismatch, class{}, class{}},
		"an answer not JSON":   {&json.SyntaxError{}, class{false, true}, class{false, true}},
	} {
		t.Run(name, func(t *testing.T) {
			var read, write class
			read.transient, read.unanswered = classify(tt.err, true)
			write.transient, write.unanswered = classify(tt.err, false)
			equal(t, "for a read", read, tt.ofRead)
			equal(t, "for a write", write, tt.ofWrite)
		})
	}
}

func TestAFailureNamesItsCause(t *testing.T) {
	const first, self, list = "GET /v1/acl/replication", "GET /v1/acl/token/self", "GET /v1/acl/policies"
	for name, tt := range map[string]struct {
		route  string
		answer http.HandlerFunc
		want   string
	}{
		"another program":      {first, ok("<html>"), "does not answer as a Consul agent does"},
		"another API":          {first, ok("{}"), "does not answer as a Consul agent does"},
		"a gateway":            {first, status(401, "sign in"), "a gateway or proxy"},
		"ACLs are off":         {first, status(401, "ACL support disabled"), "ACLs are off"},
		"a blocked endpoint":   {first, status(403, "Endpoint is blocked by agent configuration"), "because of its http_config"},
		"no such datacenter":   {first, status(500, "No path to datacenter"), `has no path to "dc1"`},
		"an unknown caller":    {self, status(403, "ACL not found"), "wrong, expired or deleted"},
		"too little access":    {list, status(403, "Permission denied"), `reading ACLs takes acl = "read"`},
		"no replication token": {list, status(400, "Local tokens are disabled"), "needs a replication token"},
		"a list that is none":  {list, ok("{}"), "does not answer as a Consul agent does"},
		"a long answer":        {list, status(400, strings.Repeat("word ", 200)), "word ..."},
	} {
		t.Run(name, func(t *testing.T) {
			s := newStandIn(t)
			s.on(tt.route, tt.answer)
			c := s.dial(t, Options{Datacenter: "dc1"})
			err := c.Open(t.Context())
			if err == nil {
				err = c.Load(t.Context(), acl.NewEstate(), acl.PolicyKind)
			}
			failsWith(t, err, tt.want)
			equal(t, "attempts", len(s.requests(tt.route)), 1)
		})
	}
}

func TestARedirectDoesNotGetTheToken(t *testing.T) {
	s, other := newStandIn(t), newStandIn(t)
	s.on("GET /v1/acl/replication", http.RedirectHandler(other.URL+"/v1/acl/replication", http.StatusFound).ServeHTTP)
	failsWith(t, s.dial(t, Options{}).Open(t.Context()), "a gateway or proxy")
	equal(t, "requests to the other", len(other.requests("GET /v1/acl/replication")), 0)
}
