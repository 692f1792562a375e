package harness

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/http"
	"regexp"
	"strings"
	"sync"

	"github.com/tidwall/gjson"
)

// StandInVersion is the release that the stand-in claims to be.
const StandInVersion = "1.20.0"

// StandIn makes a real, older server answer as Consul 1.15 and later do, going by their
// documentation and source. It is no judge of what a templated policy or a namespace allows.
type StandIn struct {
	agent   *Agent
	options Options

	mutex sync.Mutex
	// fields holds, by ID, what the real server would refuse to store.
	fields  map[string]object
	secrets map[string]string
	// agentTokens are those that the real agent has no place for.
	agentTokens  map[string]string
	bootstrapped bool
}

type object = map[string]any

// FutureField is a field that Keyward does not know. The stand-in stores it on any object.
const FutureField = "FromTheFuture"

// newFields are kept by the stand-in. As on the server, an update without one clears it.
var newFields = []string{"TemplatedPolicies", "BindVars", FutureField}

func newStandIn(agent *Agent, o Options) *StandIn {
	return &StandIn{agent: agent, options: o, fields: map[string]object{}, secrets: map[string]string{}, agentTokens: map[string]string{}, bootstrapped: !o.Empty}
}

// Set gives an object one of the fields that only the stand-in stores.
func (s *StandIn) Set(id, field string, value any) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.fields[id] = object{field: value}
}

// AgentToken returns the dns or config_file_service_registration token.
func (s *StandIn) AgentToken(name string) string {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	return s.agentTokens[name]
}

var (
	legacyRoute = regexp.MustCompile(`^/v1/acl/(create|update|list|info/|destroy/|clone/|rules/)`)
	objectRoute = regexp.MustCompile(`^/v1/acl/(policy|role|token|auth-method|binding-rule)(/.+)?$`)
)

// call is one request on its way through the stand-in.
type call struct {
	*StandIn
	method, path, query, secret string
	body                        object
}

func (s *StandIn) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	query := r.URL.Query()
	if s.options.Enterprise {
		query.Del("ns")
		query.Del("partition")
	}
	c := call{StandIn: s, method: r.Method, path: r.URL.Path, query: "?" + query.Encode(), secret: r.Header.Get("X-Consul-Token")}
	text, _ := io.ReadAll(r.Body)
	c.body, _ = gjson.ParseBytes(text).Value().(object)
	status, answer := c.answer()
	w.Header().Set("X-Consul-LastContact", "0")
	w.Header().Set("X-Consul-Default-ACL-Policy", map[bool]string{false: "deny", true: "allow"}[s.options.DefaultAllow])
	w.WriteHeader(cmp.Or(status, http.StatusBadGateway))
	if message, ok := answer.(string); ok {
		_, _ = io.WriteString(w, message) // the task may have gone
	} else {
		_ = json.NewEncoder(w).Encode(answer)
	}
}

func (c call) forward(method, path string) (int, any) {
	var body any
	if c.body != nil && method != http.MethodGet {
		body = c.body
	}
	status, answer := c.agent.Try(c.secret, method, path+c.query, body)
	if status != http.StatusOK || !answer.IsObject() && !answer.IsArray() {
		return status, answer.Raw
	}
	return status, answer.Value()
}

func (c call) answer() (int, any) {
	name, isAgentToken := strings.CutPrefix(c.path, "/v1/agent/token/")
	template, isPreview := strings.CutPrefix(c.path, "/v1/acl/templated-policy/preview/")
	route := objectRoute.FindStringSubmatch(c.path)
	switch {
	case legacyRoute.MatchString(c.path):
		return http.StatusNotFound, "Invalid URL path: not a recognized HTTP API endpoint"
	case c.path == "/v1/namespaces" && c.options.Enterprise:
		return http.StatusOK, []any{object{"Name": "default"}}
	case c.path == "/v1/acl/bootstrap":
		return c.bootstrap()
	case c.path == "/v1/agent/self":
		return c.agentSelf()
	case isAgentToken:
		return c.agentToken(name)
	case isPreview:
		return c.preview(template)
	case c.path == "/v1/acl/token/self":
		return c.self()
	case route != nil:
		return c.crud(strings.ReplaceAll(route[1], "-", " "))
	}
	status, answer := c.forward(c.method, c.path)
	if list, ok := answer.([]any); ok && strings.HasPrefix(c.path, "/v1/acl/") {
		mayWrite := c.path == "/v1/acl/tokens" && c.agent.Judge(c.secret, []Question{{"write", "acl", ""}})[0]
		for _, entry := range list {
			if token := c.dress(entry); c.path == "/v1/acl/tokens" {
				token["SecretID"] = c.listedSecret(idOf(token), mayWrite)
			}
		}
	}
	return status, answer
}

func idOf(o object) string { return fmt.Sprint(cmp.Or(o["AccessorID"], o["ID"], o["Name"])) }

// dress adds the stored fields to an object of the real server.
func (c call) dress(answer any) object {
	o, ok := answer.(object)
	if ok {
		c.mutex.Lock()
		defer c.mutex.Unlock()
		maps.Copy(o, c.fields[idOf(o)])
	}
	return o
}

func (c call) listedSecret(accessor string, mayWrite bool) string {
	if !mayWrite {
		return "<hidden>"
	}
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if c.secrets[accessor] == "" {
		_, token := c.agent.Try(c.secret, "GET", "/v1/acl/token/"+accessor, nil)
		c.secrets[accessor] = token.Get("SecretID").Str
	}
	return c.secrets[accessor]
}

func (c call) self() (int, any) {
	status, answer := c.forward(c.method, c.path)
	c.dress(answer)
	c.mutex.Lock()
	defer c.mutex.Unlock()
	switch {
	case status != http.StatusForbidden:
		return status, answer
	case !c.bootstrapped && c.secret != "":
		return status, "ACL system must be bootstrapped before making any requests that require authorization: ACL not found"
	case c.secret == "":
		return http.StatusNotFound, "Supplied token does not exist"
	}
	return status, "token does not exist: ACL not found"
}

func (c call) crud(kind string) (int, any) {
	if c.method == http.MethodPut {
		return c.write()
	}
	status, answer := c.forward(http.MethodGet, c.path)
	missing := status == http.StatusNotFound || strings.Contains(fmt.Sprint(answer), "ACL not found")
	switch {
	case c.method == http.MethodDelete && missing: // an unknown caller too
		return http.StatusNotFound, "Cannot find " + kind + " to delete"
	case c.method == http.MethodDelete:
		c.mutex.Lock()
		delete(c.secrets, strings.TrimPrefix(c.path, "/v1/acl/token/"))
		c.mutex.Unlock()
		return c.forward(c.method, c.path)
	case missing && c.agent.Knows(c.secret):
		return http.StatusNotFound, "Requested " + kind + " does not exist: ACL not found"
	}
	c.dress(answer)
	return status, answer
}

func (c call) write() (int, any) {
	kept := object{}
	for _, field := range newFields {
		if value, ok := c.body[field]; ok {
			kept[field] = value
			delete(c.body, field)
		}
	}
	if bindType := c.body["BindType"]; bindType == "templated-policy" || bindType == "policy" {
		kept["BindType"], kept["BindName"] = bindType, c.body["BindName"]
		c.body["BindType"], c.body["BindName"] = "role", "stand-in"
	}
	status, answer := c.forward(c.method, c.path)
	if o, ok := answer.(object); ok {
		c.mutex.Lock()
		c.fields[idOf(o)] = kept
		c.mutex.Unlock()
		c.dress(o)
	}
	return status, answer
}

// bootstrap takes BootstrapSecret, in one step as far as any task can see.
func (c call) bootstrap() (int, any) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	status, first := c.agent.Try("", "PUT", c.path, nil)
	if status != http.StatusOK {
		return status, first.Raw
	}
	c.bootstrapped = true
	secret, _ := c.body["BootstrapSecret"].(string)
	if secret == "" {
		return status, first.Raw
	}
	status, token := c.agent.Try(first.Get("SecretID").Str, "PUT", "/v1/acl/token",
		object{"SecretID": secret, "Description": first.Get("Description").Str, "Policies": first.Get("Policies").Value()})
	c.agent.Try(secret, "DELETE", "/v1/acl/token/"+first.Get("AccessorID").Str, nil)
	return status, fmt.Sprintf(`{"ID":%q,%s`, secret, strings.TrimPrefix(token.Raw, "{"))
}

func (c call) agentSelf() (int, any) {
	status, answer := c.forward(c.method, c.path)
	if self, ok := answer.(object); ok && !atLeast(c.agent.Version, "1.15") {
		config, _ := self["Config"].(object)
		debug, _ := self["DebugConfig"].(object)
		config["Version"] = StandInVersion
		self["DebugConfig"] = object{
			"ACLResolverSettings": object{"ACLDefaultPolicy": debug["ACLDefaultPolicy"]},
			"ACLTokens":           object{"EnablePersistence": debug["ACLEnableTokenPersistence"] == true || gjson.Get(mustJSON(debug), "ACLTokens.EnablePersistence").Bool()},
		}
	}
	return status, answer
}

func mustJSON(value any) string {
	text, err := json.Marshal(value)
	if err != nil {
		panic(err)
	}
	return string(text)
}

func (c call) agentToken(name string) (int, any) {
	switch name {
	case "agent_recovery":
		return c.forward(c.method, "/v1/agent/token/agent_master")
	case "dns", "config_file_service_registration":
		c.mutex.Lock()
		defer c.mutex.Unlock()
		c.agentTokens[name] = fmt.Sprint(c.body["Token"])
		return http.StatusOK, ""
	}
	return c.forward(c.method, c.path)
}

// preview knows one template whose rules differ from Keyward's own table, as releases do.
func (c call) preview(template string) (int, any) {
	if template != "builtin/nomad-server" {
		return http.StatusBadRequest, fmt.Sprintf("templated policy %q does not exist", template)
	}
	return http.StatusOK, object{"Name": "synthetic-policy", "Rules": `acl = "write"` + "\n" + `mesh = "write"`}
}
