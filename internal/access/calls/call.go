// Package calls says which access an HTTP call to Consul needs. It is pure. What it must know
// of a cluster, such as the name behind an ID, it asks of a function that its caller provides.
package calls

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"keyward/internal/acl/release"
	"keyward/internal/acl/rules"
	"keyward/internal/diag"
)

// Call is one HTTP request.
type Call struct {
	Method string
	// Path is decoded, and starts with /v1/. For the method DNS, it is the name.
	Path  string
	Query url.Values
	// Body is nil if it is not known.
	Body []byte
}

var methods = []string{http.MethodGet, http.MethodPut, http.MethodPost, http.MethodDelete}

// Parse reads a call such as "GET /v1/kv/a?recurse". The method may be left out for GET,
// and the target may be a whole URL. An error never quotes the text, which may hold a token.
func Parse(text string) (Call, error) {
	method, target, hasMethod := strings.Cut(strings.TrimSpace(text), " ")
	if method = strings.ToUpper(method); !hasMethod || strings.Contains(method, "/") {
		method, target = http.MethodGet, text
	}
	if method == DNS {
		return parseDNS(target)
	}
	if !slices.Contains(methods, method) {
		return Call{}, fmt.Errorf("the method must be one of %s, or %s for a name", strings.Join(methods, ", "), DNS)
	}
	u, err := url.Parse(strings.TrimSpace(target))
	if err != nil {
		return Call{}, errors.New("the path is not part of a URL; write a % in it as %25")
	}
	path := "/" + strings.TrimPrefix(u.Path, "/")
	if !strings.HasPrefix(path, "/v1/") {
		return Call{}, errors.New("a call is a method and a path that starts with /v1/, such as GET /v1/kv/app/config")
	}
	return Call{Method: method, Path: path, Query: u.Query()}, nil
}

// flags are the parameters that change what a call needs. No other is ever shown, since one may be a token.
var flags = []string{"recurse", "keys"}

// String shows the call without anything that could be a secret.
func (c Call) String() string {
	if c.Method == DNS {
		return DNS + " " + c.Path
	}
	r, _ := find(c)
	if r == nil || r.hasSecret {
		return c.label(r)
	}
	return c.Method + " " + c.Path + c.flagText()
}

// Identity is equal for two calls without a body that need the same. It is not for showing. A nil call has one too.
func (c *Call) Identity() string {
	if c == nil {
		return ""
	}
	identity := c.Method + " " + c.Path + c.flagText()
	for _, parameter := range []string{"source", "destination", "name", "dc", "connect", "ns", "partition", "peer", "sg"} {
		identity += fmt.Sprintf(" %q", c.Query[parameter])
	}
	return identity
}

// label is the same for all the calls of one kind. Of an unknown call it shows only the start,
// because the rest may be a secret.
func (c Call) label(r *Route) string {
	if r != nil {
		return c.Method + " " + r.Path + c.flagText()
	}
	const shown = 3
	segments := strings.Split(strings.Trim(c.Path, "/"), "/")
	if len(segments) > shown {
		segments = append(segments[:shown], "...")
	}
	return c.Method + " /" + strings.Join(segments, "/")
}

func (c Call) flagText() string {
	for _, flag := range flags {
		if c.Query.Has(flag) {
			return "?" + flag
		}
	}
	return ""
}

// Need is one access that a call needs. With Prefix, it is needed on every name that starts with Name.
type Need struct {
	Resource rules.Resource
	Name     string
	Prefix   bool
	Level    rules.Level
	// Quiet is true if the call succeeds without it, with rows left out.
	Quiet bool
	// Gate is true for a quiet need that every row has.
	Gate bool
	// Perhaps says why it is not certain that the call has this need, if it is not.
	Perhaps diag.Text
	// Or is another access that would do instead.
	Or *Need
	// Since, or Until, is set if only the releases that have some behaviour, or that lack it, have this need.
	Since, Until *release.Behaviour
	// Any is true if access to any one name is enough.
	Any bool
	// Unadvised is true for a need that no fix or recording should meet, because it gives far more than the call.
	Unadvised bool
	// Wide is true if the name is only today's, so that a fix is for all names.
	Wide bool
}

// Mapping is what the table says about a call.
type Mapping struct {
	// Label names the kind of call, such as "GET /v1/kv/KEY".
	Label string
	Needs []Need
	// WhyUnknown is set if the needs are not known, or not all of them.
	WhyUnknown diag.Text
	// IsScoped is true if that is because the call is for another place.
	IsScoped bool
	// Never says why the call is refused whatever the rules are, if it is.
	Never string
	// Assumes says what has been taken for granted, because a lookup cannot rule it out.
	Assumes string
	// OnlyRead is true if they come from Consul's source, and no test has had a server confirm them.
	OnlyRead bool
	// Datacenter is the one that the call names, if any.
	Datacenter string
	// InPrimary is true if the primary datacenter judges the call, whichever agent gets it.
	InPrimary bool
}

// Cluster is what can be learned about the cluster that a call goes to.
type Cluster struct {
	// Node is the agent's name. If it is empty, Get is asked.
	Node string
	// Get is nil if there is no server.
	Get Lookup
}

// Lookup reads a path. Its result does not exist if there is no answer.
type Lookup func(path string) gjson.Result

// Map returns what a call needs.
func Map(call Call, cluster Cluster) Mapping {
	m := newMapper(call, cluster)
	if call.Method == DNS {
		m.dns()
		return m.Mapping
	}
	r, rest := find(call)
	m.rest, m.Label, m.Datacenter = rest, call.label(r), call.Query.Get("dc")
	switch {
	case r == nil:
		m.unknown("the call is not in Keyward's table")
	case isScoped(call):
		m.IsScoped = true
		m.unknown(Scoped)
	default:
		m.OnlyRead, m.InPrimary = r.OnlyRead, r.inPrimary
		m.run(r)
	}
	return m.Mapping
}

// ReadsBody reports whether what a call needs depends on its body.
func ReadsBody(call Call) bool {
	r, _ := find(call)
	return r != nil && r.readsBody
}

// CheckBody returns an error for a body that Consul would not understand, such as a definition for
// the agent's own folder.
func CheckBody(call Call) error {
	if !ReadsBody(call) || len(bytes.TrimSpace(call.Body)) == 0 {
		return nil
	}
	if !json.Valid(call.Body) {
		return errors.New("the body is not JSON; the API takes no HCL, so give the JSON that the client sends")
	}
	body := gjson.ParseBytes(call.Body)
	for _, wrapper := range []string{"service", "services", "check", "checks"} {
		isDefinition := field(body, wrapper).Type == gjson.JSON && !field(body, "Name").Exists()
		if isDefinition && strings.HasPrefix(call.Path, "/v1/agent/") {
			return fmt.Errorf("the body is wrapped in %q, as a definition file is; "+
				"the API takes only what is inside that", wrapper)
		}
	}
	return nil
}
