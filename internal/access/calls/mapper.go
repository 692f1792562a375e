package calls

import (
	"bytes"
	"encoding/json"
	"strings"

	"github.com/tidwall/gjson"

	"keyward/internal/acl/release"
	"keyward/internal/acl/rules"
	"keyward/internal/diag"
)

// mapper collects the needs of one call.
type mapper struct {
	Call
	Mapping
	cluster Cluster
	// rest is the open part of the path.
	rest string
	body gjson.Result
	// isAdded holds the needs so far.
	isAdded map[Need]bool
	// aliases counts the DNS names that have led here, and followed has all that have been looked at.
	aliases  int
	followed map[string]bool
}

func newMapper(call Call, cluster Cluster) *mapper {
	return &mapper{Call: call, cluster: cluster, isAdded: map[Need]bool{}, followed: map[string]bool{}}
}

func (m *mapper) run(r *Route) {
	switch {
	case !r.readsBody:
	case m.Body == nil, len(m.Body) == 0 && !r.bodyIsOptional:
		m.unknown("what the call needs depends on its body, which is not known; give it %s",
			diag.Either("as data", "with --data"))
		return
	case len(bytes.TrimSpace(m.Body)) > 0 && !json.Valid(m.Body):
		m.unknown("the call's body is not JSON")
		return
	default:
		m.body = gjson.ParseBytes(m.Body)
	}
	r.needs(m)
}

// unknown never quotes a body, which may hold a secret.
func (m *mapper) unknown(format string, args ...any) {
	if m.WhyUnknown.IsEmpty() {
		m.WhyUnknown = diag.Textf(format, args...)
	}
}

func (m *mapper) add(need Need) {
	switch {
	case need.Name == "" && !need.Prefix && (need.Resource.IsNamed() || need.Resource == rules.Intention):
		m.unknown("the call lacks the name of its %s", need.Resource)
	case !m.isAdded[need]:
		m.isAdded[need] = true
		m.Needs = append(m.Needs, need)
	}
}

// read and write are for an access without which the call is refused.
func (m *mapper) read(resource rules.Resource, name string) {
	m.add(Need{Resource: resource, Name: name, Level: rules.Read})
}

func (m *mapper) write(resource rules.Resource, name string) {
	m.add(Need{Resource: resource, Name: name, Level: rules.Write})
}

// writesSince is for an access that only later releases ask for. What those do was only read.
func (m *mapper) writesSince(behaviour *release.Behaviour, resource rules.Resource, name string) {
	m.add(Need{Resource: resource, Name: name, Level: rules.Write, Since: behaviour})
}

// shows is for a name without which the answer is empty.
func (m *mapper) shows(resource rules.Resource, name string) {
	m.add(Need{Resource: resource, Name: name, Level: rules.Read, Quiet: true, Gate: true})
}

// lists is for a resource of which every row has some name.
func (m *mapper) lists(resource rules.Resource) {
	m.add(Need{Resource: resource, Prefix: true, Level: rules.Read, Quiet: true, Gate: true})
}

// alsoLists is for a resource that only some rows have.
func (m *mapper) alsoLists(resource rules.Resource) {
	m.add(Need{Resource: resource, Prefix: true, Level: rules.Read, Quiet: true})
}

// The needs of the simplest routes.

func nothing(*mapper) {}

func reads(resource rules.Resource) func(*mapper) {
	return func(m *mapper) { m.read(resource, m.nameOf(resource)) }
}

func writes(resource rules.Resource) func(*mapper) {
	return func(m *mapper) { m.write(resource, m.nameOf(resource)) }
}

func listsAll(resource rules.Resource) func(*mapper) { return func(m *mapper) { m.lists(resource) } }

// nameOf is the agent's own name for an agent, and otherwise the one in the path.
func (m *mapper) nameOf(resource rules.Resource) string {
	switch {
	case resource == rules.Agent:
		return m.ownNode()
	case resource.IsNamed():
		return m.rest
	}
	return ""
}

func (m *mapper) get(path string) gjson.Result {
	if m.cluster.Get == nil {
		return gjson.Result{}
	}
	return m.cluster.Get(path)
}

// SelfPath is the one path that Map reads and whose answer does not change.
const SelfPath = "/v1/agent/self"

func (m *mapper) ownNode() string {
	if m.cluster.Node != "" {
		return m.cluster.Node
	}
	node := m.get(SelfPath).Get("Config.NodeName").Str
	if node == "" {
		m.unknown(`the call needs the agent's node name, which takes agent = "read" to learn; give it %s`,
			diag.Either("as agent_node", "with --agent-node"))
	}
	return node
}

// resolved notes that the call is unknown if what an ID stands for was not found.
func (m *mapper) resolved(found gjson.Result, what string) bool {
	if !found.IsObject() {
		m.unknown("the ID of the %s could not be resolved; it does not exist, or may not be read", what)
	}
	return found.IsObject()
}

// field finds a field as Consul does, whatever its case, and with or without underscores. The last of several counts.
func field(j gjson.Result, path ...string) gjson.Result {
	for _, name := range path {
		var found gjson.Result
		j.ForEach(func(key, value gjson.Result) bool {
			if strings.EqualFold(strings.ReplaceAll(key.Str, "_", ""), name) {
				found = value
			}
			return true
		})
		j = found
	}
	return j
}

// entry returns the element of a mapping that has exactly this key.
func entry(mapping gjson.Result, key string) gjson.Result { return mapping.Map()[key] }
