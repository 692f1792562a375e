package harness

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"sync"

	"github.com/google/uuid"
	"github.com/tidwall/gjson"
)

// standInRelease is what the stand-in claims to be, unless Options.Release says otherwise.
const standInRelease = "1.22.0"

// StandIn makes a real, older server answer as Consul 1.15 and later do. tests/conformance holds
// it to the recorded answers of a real one; standin_unrecorded.go has what was only read.
// Access is still judged by the older server, so the stand-in is no judge of how releases differ in that.
type StandIn struct {
	agent   *Agent
	options Options
	release string

	mutex sync.Mutex
	// fields holds, by ID, what the real server would refuse to store.
	fields  map[string]object
	secrets map[string]string
	// agentTokens are those that the real agent has no place for.
	agentTokens  map[string]string
	bootstrapped bool
	// defaults are the policies that the namespace adds to every token.
	defaults []object

	mesh standInMesh
}

type object = map[string]any

func newStandIn(agent *Agent, o Options) *StandIn {
	return &StandIn{
		agent: agent, options: o, release: cmp.Or(o.Release, standInRelease), bootstrapped: !o.Empty,
		fields: map[string]object{}, secrets: map[string]string{}, agentTokens: map[string]string{},
		mesh: standInMesh{entries: map[string]*configEntry{}, providers: map[string]bool{}, passedOn: map[string][]string{}},
	}
}

// AgentToken returns the dns or config_file_service_registration token.
func (s *StandIn) AgentToken(name string) string {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	return s.agentTokens[name]
}

func (s *StandIn) defaultPolicy() string {
	if s.options.DefaultAllow {
		return "allow"
	}
	return "deny"
}

var (
	legacyRoute = regexp.MustCompile(`^/v1/acl/(create|update|list|info/|destroy/|clone/|rules/)`)
	objectRoute = regexp.MustCompile(`^/v1/acl/(policy|role|token|auth-method|binding-rule)(/.+)?$`)
)

const noSuchRoute = "Invalid URL path: not a recognized HTTP API endpoint"

// call is one request on its way through the stand-in.
type call struct {
	*StandIn
	method, path, secret string
	query                url.Values
	body                 object
	// header is that of the answer.
	header http.Header
}

func (s *StandIn) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	c := call{StandIn: s, method: r.Method, path: r.URL.Path, query: r.URL.Query(), secret: r.Header.Get("X-Consul-Token"), header: w.Header()}
	if s.options.Enterprise {
		c.query.Del("ns")
		c.query.Del("partition")
	}
	text, _ := io.ReadAll(r.Body)
	c.body, _ = gjson.ParseBytes(text).Value().(object)
	status, answer := c.answer()
	w.Header().Set("X-Consul-LastContact", "0")
	w.Header().Set("X-Consul-Default-ACL-Policy", s.defaultPolicy())
	w.WriteHeader(cmp.Or(status, http.StatusBadGateway))
	if message, ok := answer.(string); ok {
		_, _ = io.WriteString(w, strings.TrimPrefix(message, "Bad request: ")) // the task may have gone
	} else {
		_ = json.NewEncoder(w).Encode(answer)
	}
}

func (c call) forward(method, path string) (int, any) {
	var body any
	if c.body != nil && method != http.MethodGet {
		body = c.body
	}
	status, header, answer := c.agent.send(c.agent.HTTPPort, c.secret, method, path+"?"+c.query.Encode(), body)
	c.header["X-Consul-Index"] = header["X-Consul-Index"]
	if status != http.StatusOK || !answer.IsObject() && !answer.IsArray() {
		return status, answer.Raw
	}
	return status, answer.Value()
}

func (c call) answer() (int, any) {
	name, isAgentToken := strings.CutPrefix(c.path, "/v1/agent/token/")
	route := objectRoute.FindStringSubmatch(c.path)
	switch {
	case legacyRoute.MatchString(c.path):
		return http.StatusNotFound, noSuchRoute
	case c.isAboutMesh():
		return c.answerForMesh()
	case c.path == "/v1/namespaces":
		return c.namespaces()
	case strings.HasPrefix(c.path, "/v1/acl/templated-polic"):
		return c.templates()
	case c.path == "/v1/acl/bootstrap":
		return c.bootstrap()
	case c.path == "/v1/agent/self":
		return c.agentSelf()
	case isAgentToken:
		return c.agentToken(name)
	case c.path == "/v1/acl/token/self":
		return c.self()
	case route != nil:
		return c.crud(strings.ReplaceAll(route[1], "-", " "))
	}
	return c.list()
}

func (c call) list() (int, any) {
	status, answer := c.forward(c.method, c.path)
	if list, ok := answer.([]any); ok && strings.HasPrefix(c.path, "/v1/acl/") {
		mayWrite := c.path == "/v1/acl/tokens" && c.agent.Judge(c.secret, []Question{{"write", "acl", ""}})[0]
		for _, entry := range list {
			if token := c.dress(entry); c.path == "/v1/acl/tokens" {
				token["SecretID"] = c.listedSecret(idOf(token), mayWrite)
			}
		}
	}
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if answer == "ACL not found" && !c.bootstrapped {
		return status, "ACL system must be bootstrapped before making any requests that require authorization: ACL not found"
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
		if c.options.Enterprise && o["AccessorID"] != nil {
			o["Namespace"] = "default"
		}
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

const noSuchToken = "token does not exist: ACL not found"

func (c call) self() (int, any) {
	status, answer := c.forward(c.method, c.path)
	if status == http.StatusForbidden {
		return status, noSuchToken
	}
	c.dress(answer)
	return status, answer
}

// bootstrap takes BootstrapSecret, in one step as far as any task can see.
func (c call) bootstrap() (int, any) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	secret, _ := c.body["BootstrapSecret"].(string)
	if secret != "" && uuid.Validate(secret) != nil && !c.bootstrapped {
		return http.StatusInternalServerError, "uuid string is wrong length"
	}
	status, first := c.agent.Try("", "PUT", c.path, nil)
	if status != http.StatusOK {
		return status, first.Raw
	}
	c.bootstrapped = true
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
	if self, ok := answer.(object); ok {
		debug := gjson.Parse(mustJSON(self["DebugConfig"]))
		config, _ := self["Config"].(object)
		config["Version"] = c.release
		self["DebugConfig"] = object{
			"ACLEnableKeyListPolicy": debug.Get("ACLEnableKeyListPolicy").Bool(),
			"ACLResolverSettings":    object{"ACLDefaultPolicy": c.defaultPolicy()},
			"DefaultIntentionPolicy": "",
			"ACLTokens":              object{"EnablePersistence": debug.Get("ACLEnableTokenPersistence").Bool() || debug.Get("ACLTokens.EnablePersistence").Bool()},
		}
	}
	return status, answer
}

func (c call) agentToken(name string) (int, any) {
	switch {
	case name == "agent_recovery":
		return c.forward(c.method, "/v1/agent/token/agent_master")
	case name == "config_file_service_registration", name == "dns" && atLeast(c.release, "1.17"):
		c.mutex.Lock()
		defer c.mutex.Unlock()
		c.agentTokens[name] = fmt.Sprint(c.body["Token"])
		return http.StatusOK, ""
	}
	return c.forward(c.method, c.path)
}
