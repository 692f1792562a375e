// Package logparse finds Consul's refusals in the log of an agent or of an application. It is pure.
package logparse

import (
	"net/http"
	"regexp"
	"slices"
	"strings"

	"keyward/internal/access/calls"
	"keyward/internal/acl"
	"keyward/internal/acl/rules"
)

// Refusal is what one line says.
type Refusal struct {
	// Accessor is that of the token, or empty if the line does not name it.
	Accessor string
	Cause    Cause
	// What names the action that was refused, if that is no call over HTTP.
	What string
	// Needs are those that the line names.
	Needs []calls.Need
	// Call is the call that was refused, or one that needs the same. It is nil if there is none.
	Call *calls.Call
	// Instance is set if the line is about one service or check, which it names by its ID.
	Instance Registration
	// WhyUnknown says what the action needs in general, if the line does not name that.
	WhyUnknown string
	// IsScoped is true if the line is about a namespace or partition other than the default one.
	IsScoped bool
	// IsAgents is true if the agent itself was refused, and IsAboutOwnNode if that was about its own node.
	IsAgents, IsAboutOwnNode bool
}

// Registration is a service or a check in the catalog.
type Registration struct {
	Node, ServiceID, CheckID string
	// IsRemoved is true if the agent wants it out of the catalog. Otherwise it is a row of an answer.
	IsRemoved bool
}

// Cause is what a line shows besides the rules that a token lacks.
type Cause int

// The causes.
const (
	MissingRule Cause = iota
	// UnknownToken is for a token that Consul does not know at all.
	UnknownToken
	// EmptyAccessor is for a line that has a place for the accessor, and leaves it empty.
	EmptyAccessor
	RecoveryToken
	PrimaryIsDown
	ServerToken
	// OtherDatacenter is for a token of which nothing is valid in the datacenter.
	OtherDatacenter
	NothingBound
	UnknownAuthMethod
	// NoTokenOverGRPC is for a route that takes no anonymous request.
	NoTokenOverGRPC
	// RegistrantIsGone is for a service or check whose token the agent can no longer look up.
	RegistrantIsGone
)

var (
	// An application may have wrapped the text in quotes of its own, once or more.
	lacks = regexp.MustCompile(`(?:token with AccessorID '([^']*)'|(anonymous token)|token) ` +
		`lacks permission '(\w+):(\w+)'(?: on (\\*".*))?`)
	// endsSentence matches what can follow a permission that has no name, and not what is left of one that had.
	endsSentence = regexp.MustCompile(`^(\)|\. The anonymous token)`)
	place        = regexp.MustCompile(` in (?:partition|namespace) \\*"(.*?)\\*"`)
	missing      = regexp.MustCompile(`Permission denied: Missing (service|node):(write|read) on ([^\s"\\)]+)`)
	bare         = regexp.MustCompile(`Permission denied|denied (?:by|due to) ACLs`)
	logged       = regexp.MustCompile(`(\w[\w ]*(?:blocked by|due to) ACLs)`)
	envoy        = regexp.MustCompile(`(?i)\b7, permission denied`)
	noMethod     = regexp.MustCompile(`auth method \\*".*?\\*" not found`)
	// ofTheSystem matches the same words where they are about a file or a socket.
	ofTheSystem = regexp.MustCompile(`Errno 13|EACCES|(?:^|[\s'"])/[^\s:]*['"]?: Permission denied|` +
		`Permission denied \((?:os error|publickey|13\))|\(13: Permission denied`)
	oldRequest = regexp.MustCompile(`Request (GET|PUT|POST|DELETE) (/v1/\S*), error:`)
	byTheAgent = regexp.MustCompile(`anti_entropy|failed to sync|Coordinate update error`)
)

// wordsOfRefusals has some of every text that readText takes.
var wordsOfRefusals = []string{
	"ermission denied", "lacks permission", "ACL not found", "by ACLs", "due to ACLs", demandsToken,
}

const (
	demandsToken = "An ACL token must be provided"
	isCutShort   = "the line may have been wrapped or cut before the end of the name; give it whole, on one line"
)

func mayBeRefusal(text string) bool {
	return slices.ContainsFunc(wordsOfRefusals, func(words string) bool { return strings.Contains(text, words) })
}

// Parse reads one line, in text or in JSON. It returns false if that is about something else.
func Parse(line string) (Refusal, bool) {
	if !mayBeRefusal(line) {
		return Refusal{}, false
	}
	message, fields := split(line)
	var r Refusal
	if accessor, isNamed := fields["accessorID"]; isNamed {
		r.readAccessor(accessor)
	}
	r.readCall(message, fields)

	text := message
	if cause := fields["error"]; bare.MatchString(cause) || strings.Contains(cause, "ACL not found") {
		text = cause
	}
	r.IsScoped = calls.IsOtherPlace(fields["namespace"]) || calls.IsOtherPlace(fields["partition"])
	return r, r.readText(text, fields)
}

// readText returns false if the text is no refusal.
func (r *Refusal) readText(text string, fields map[string]string) bool {
	isLogin := r.Call != nil && r.Call.Path == "/v1/acl/login" || fields["method"] == "ACL.Login"
	switch {
	case lacks.MatchString(text):
		match := lacks.FindStringSubmatch(text)
		if !strings.HasPrefix(match[0], "token lacks") {
			r.readAccessor(match[1] + match[2])
		}
		name, isWhole := leadingName(match[5])
		if _, rest, _ := strings.Cut(text, match[0]); match[5] == "" {
			isWhole = slices.Contains(rules.Global, rules.Resource(match[3])) || endsSentence.MatchString(rest)
		}
		if isWhole {
			r.addNeed(match[3], match[4], name, false)
		} else {
			r.WhyUnknown = isCutShort
		}
		for _, where := range place.FindAllStringSubmatch(text, -1) {
			r.IsScoped = r.IsScoped || calls.IsOtherPlace(where[1])
		}
	case strings.Contains(text, demandsToken):
		r.Cause, r.What = NoTokenOverGRPC, "a call over gRPC"
	case missing.MatchString(text) && endsEarly(text, missing.FindString(text)):
		r.WhyUnknown = isCutShort
	case missing.MatchString(text):
		match := missing.FindStringSubmatch(text)
		r.addNeed(match[1], match[2], match[3], false)
	case strings.Contains(text, "ACL token used lacks permissions in this datacenter"):
		r.readAccessor(fields["accessor_id"])
		r.Cause, r.What = OtherDatacenter, "every call in the datacenter "+fields["datacenter"]
	case logged.MatchString(text):
		r.readMessage(strings.TrimSpace(logged.FindString(text)), fields)
	case noMethod.MatchString(text), isLogin && strings.Contains(text, "ACL not found"):
		r.Cause, r.What = UnknownAuthMethod, "a login"
	case strings.Contains(text, "ACL not found"):
		r.Cause = UnknownToken
	case isLogin && bare.MatchString(text):
		r.Cause, r.What = NothingBound, "a login"
	default:
		isAboutConsul := r.Call != nil || strings.Contains(text, "/v1/") || !ofTheSystem.MatchString(text)
		return envoy.MatchString(text) || bare.MatchString(text) && isAboutConsul
	}
	return true
}

// needsOfRPC say what is known of the calls between agents that a log names most often.
var needsOfRPC = map[string]string{
	"Catalog.Register":   "write on the service that is registered, or on the node if that or a check of its own changes",
	"Catalog.Deregister": "write on the service that is removed, or on its node",
	"KVS.Apply":          "write on its key",
	"KVS.Get":            "read on its key",
	"Session.Apply":      "write on the sessions of its node",
	"Intention.Match":    "read on the intentions of the service that is asked about, which read on that service gives",
	"ConnectCA.Sign":     "write on the service that the certificate is for",
}

var rpcMethod = regexp.MustCompile(`^[A-Z]\w+\.[A-Z]\w+$`)

// readCall notes what was refused, as far as the line names that.
func (r *Refusal) readCall(message string, fields map[string]string) {
	method, target := fields["method"], fields["url"]
	if match := oldRequest.FindStringSubmatch(message); match != nil {
		method, target = match[1], match[2]
	}
	switch call, err := calls.Parse(method + " " + target); {
	case err == nil && method != "": // a line that was wrapped may have lost that
		r.Call = &call
	case method == "Coordinate.Update":
		r.isUpdateOfOwnNode()
	case rpcMethod.MatchString(method):
		r.What = "the agent's call " + method + " to a server"
		if needs := needsOfRPC[method]; needs != "" {
			r.WhyUnknown = "the line names no permission; such a call needs " + needs
		}
	case envoy.MatchString(message):
		r.What = "Envoy's request for its configuration"
		r.WhyUnknown = "the line names no permission; a proxy needs write on its own service, such as web-sidecar-proxy"
	case byTheAgent.MatchString(message):
		r.What, r.IsAgents = "the agent's sync with the catalog", true
	}
}

func (r *Refusal) readAccessor(text string) {
	switch {
	case text == "anonymous token":
		r.Accessor = acl.AnonymousID
	case acl.IsUUID(text):
		r.Accessor = text
	case text == "":
		r.Cause = EmptyAccessor
	case strings.HasPrefix(text, "agent-recovery:"), strings.HasPrefix(text, "agent-master:"):
		r.Cause = RecoveryToken
	case text == "primary-dc-down":
		r.Cause = PrimaryIsDown
	case text == "server-management-token":
		r.Cause = ServerToken
	}
}

func (r *Refusal) addNeed(resource, level, name string, quiet bool) {
	need := calls.Need{Resource: rules.Resource(resource), Name: name, Level: rules.Level(level), Quiet: quiet}
	switch {
	case name == "all "+resource+"s" && need.Resource != rules.Key:
		need.Name, need.Prefix = "", true
	case name == "any service" && need.Resource == rules.Service:
		need.Name, need.Prefix, need.Any = "", true, true
	case need.Resource == rules.Key && need.Level == rules.Write:
		// The refusal of a recursive delete reads like that of one key, but no key has an empty name.
		need.Prefix = name == ""
	}
	isKnown := need.Resource == rules.Intention || need.Resource.IsNamed() || slices.Contains(rules.Global, need.Resource)
	if isKnown && slices.Contains([]rules.Level{rules.Read, rules.List, rules.Write}, need.Level) &&
		(need.Level != rules.List || need.Resource == rules.Key) {
		r.Needs = append(r.Needs, need)
	}
}

func (r *Refusal) like(what, method, path string) {
	r.What, r.Call = what, &calls.Call{Method: method, Path: "/v1/" + path}
}

func (r *Refusal) isUpdateOfOwnNode() {
	r.like("the agent's update of its node", http.MethodPut, "agent/maintenance")
	r.IsAgents, r.IsAboutOwnNode = true, true
}

// readMessage reads a line of an agent's own, which names no call.
func (r *Refusal) readMessage(message string, fields map[string]string) {
	has := func(words string) bool { return strings.Contains(message, words) }
	if r.Cause == EmptyAccessor && (has("Service registration") || has("Check registration")) {
		r.Cause = RegistrantIsGone
	}
	switch {
	case has("Node info update"), has("Coordinate update"):
		r.isUpdateOfOwnNode()
	case has("Service deregistration"), has("Check deregistration"):
		r.What, r.IsAgents, r.IsAboutOwnNode = "the agent's removal of a service or check", true, true
		r.Instance = Registration{ServiceID: fields["service"], CheckID: fields["check"], IsRemoved: true}
	case has("Service registration"):
		r.like("the agent's sync of a service", http.MethodPut, "agent/service/deregister/"+fields["service"])
	case has("Check registration"):
		r.like("the agent's sync of a check", http.MethodPut, "agent/check/deregister/"+fields["check"])
	case has("user event"):
		r.like("firing an event", http.MethodPut, "event/fire/"+fields["event"])
	case has("Operation on prepared query"):
		r.like("a change of a prepared query", http.MethodDelete, "query/"+fields["query"])
	case has("Intention") && fields["destination"] != "":
		r.What = "a change of an intention"
		r.addNeed(string(rules.Intention), "write", fields["destination"], false)
	case has("intention prefix") && fields["prefix"] != "":
		r.What = "a read of the intentions that match a service"
		r.addNeed(string(rules.Intention), "read", fields["prefix"], false)
	case has("dropping session"):
		r.like(Row, http.MethodGet, "session/info/"+fields["session"])
	case has("dropping") && fields["service"] != "":
		r.What, r.Instance = Row, Registration{Node: fields["node"], ServiceID: fields["service"]}
	case has("dropping"):
		r.What = Row
		for _, resource := range []string{"node", "event"} {
			if name := fields[resource]; name != "" {
				r.addNeed(resource, "read", name, true)
			}
		}
	}
}

// Row is the What of a line about a row that was left out.
const Row = "a row of an answer"
