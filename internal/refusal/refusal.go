// Package refusal finds Consul's refusals in the log of an agent or of an application. It is pure.
package refusal

import (
	"cmp"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"keyward/internal/acl"
	"keyward/internal/calls"
	"keyward/internal/diag"
	"keyward/internal/rules"
)

// Refusal is what one line says.
type Refusal struct {
	// Accessor is that of the token, or empty if the line does not name it.
	Accessor string
	// What names the action that was refused, if that is no call over HTTP.
	What string
	// Needs are those that the line names.
	Needs []calls.Need
	// Call is the call that was refused, or one that needs the same. It is nil if there is none.
	Call *calls.Call
	// TokenIsMissing is true if Consul does not know the token at all.
	TokenIsMissing bool
	// IsAboutOwnNode is true if the line is about the node of the agent that wrote it.
	IsAboutOwnNode bool
}

var (
	// An application may have wrapped the text in quotes of its own, once or more.
	lacks = regexp.MustCompile(`(?:token with AccessorID '([[:xdigit:]-]{36})'|(anonymous token)|token) ` +
		`lacks permission '(\w+):(\w+)'(?: on \\*"(.*?)\\*")?`)
	missing  = regexp.MustCompile(`Permission denied: Missing (service|node):(write|read) on ([^\s"\\)]+)`)
	bare     = regexp.MustCompile(`Permission denied|denied (?:by|due to) ACLs`)
	logged   = regexp.MustCompile(`(\w[\w ]*(?:blocked by|due to) ACLs)`)
	keyValue = regexp.MustCompile(`(\w+)=("(?:[^"\\]|\\.)*"|\S*)`)
)

// Parse reads one line, in text or in Consul's JSON format. It returns false if that is about something else.
func Parse(line string) (Refusal, bool) {
	if !strings.Contains(line, "ACL") && !strings.Contains(line, "ermission") {
		return Refusal{}, false
	}
	text, fields := split(line)
	r := Refusal{Accessor: accessorIn(fields["accessorID"])}
	if call, err := calls.Parse(fields["method"] + " " + fields["url"]); err == nil {
		r.Call = &call
	}
	switch {
	case lacks.MatchString(text):
		match := lacks.FindStringSubmatch(text)
		r.Accessor = accessorIn(match[1] + match[2])
		r.addNeed(match[3], match[4], match[5], false)
	case missing.MatchString(text):
		match := missing.FindStringSubmatch(text)
		r.addNeed(match[1], match[2], match[3], false)
	case logged.MatchString(text):
		r.readMessage(strings.TrimSpace(logged.FindString(text)), fields)
	case strings.Contains(text, "ACL not found"):
		r.TokenIsMissing = true
	case !bare.MatchString(text):
		return Refusal{}, false
	}
	return r, true
}

// split returns the text to search for a refusal, which is the error if the line has one, and the line's fields.
func split(line string) (text string, fields map[string]string) {
	fields = map[string]string{}
	text = line
	if start := strings.Index(line, `{"@`); start >= 0 {
		gjson.Parse(line[start:]).ForEach(func(key, value gjson.Result) bool {
			fields[key.Str] = value.String()
			return true
		})
		text = fields["@message"]
	} else {
		for _, match := range keyValue.FindAllStringSubmatch(line, -1) {
			fields[match[1]] = match[2]
			if unquoted, err := strconv.Unquote(match[2]); err == nil {
				fields[match[1]] = unquoted
			}
		}
	}
	if cause := fields["error"]; bare.MatchString(cause) || strings.Contains(cause, "ACL not found") {
		text = cause
	}
	return text, fields
}

func accessorIn(text string) string {
	if text == "anonymous token" {
		return acl.AnonymousID
	}
	if acl.IsUUID(text) {
		return text
	}
	return ""
}

func (r *Refusal) addNeed(resource, level, name string, quiet bool) {
	need := calls.Need{Resource: rules.Resource(resource), Name: name, Level: rules.Level(level), Quiet: quiet}
	// The refusal of a recursive delete reads like that of one key.
	need.Prefix = need.Resource == rules.Key && need.Level == rules.Write && (name == "" || strings.HasSuffix(name, "/"))
	isKnown := need.Resource == rules.Intention || need.Resource.IsNamed() || slices.Contains(rules.Global, need.Resource)
	if isKnown && slices.Contains([]rules.Level{rules.Read, rules.List, rules.Write}, need.Level) {
		r.Needs = append(r.Needs, need)
	}
}

// readMessage reads a line of an agent's own, which names no call.
func (r *Refusal) readMessage(message string, fields map[string]string) {
	like := func(what, method, path string) {
		r.What, r.Call = what, &calls.Call{Method: method, Path: "/v1/" + path}
	}
	has := func(words string) bool { return strings.Contains(message, words) }
	switch {
	case has("Node info update"), has("Coordinate update"):
		like("the agent's update of its node", http.MethodPut, "agent/maintenance")
		r.IsAboutOwnNode = true
	case has("Service registration"), has("Service deregistration"):
		like("the agent's sync of a service", http.MethodPut, "agent/service/deregister/"+fields["service"])
	case has("Check registration"), has("Check deregistration"):
		like("the agent's sync of a check", http.MethodPut, "agent/check/deregister/"+fields["check"])
	case has("user event"):
		like("firing an event", http.MethodPut, "event/fire/"+fields["event"])
	case has("Operation on prepared query"):
		like("a change of a prepared query", http.MethodDelete, "query/"+fields["query"])
	case has("Intention") && fields["destination"] != "":
		r.What = "a change of an intention"
		r.addNeed(string(rules.Intention), "write", fields["destination"], false)
	case has("dropping session"):
		like("a row of an answer", http.MethodGet, "session/info/"+fields["session"])
	case has("dropping"):
		r.What = "a row of an answer"
		for _, resource := range []string{"service", "node", "event"} {
			if name := fields[resource]; name != "" {
				r.addNeed(resource, "read", name, true)
			}
		}
	}
}

// Map returns all that is known of the refusal's needs.
func (r Refusal) Map(cluster calls.Cluster) calls.Mapping {
	mapping := calls.Mapping{Label: "a call", WhyUnknown: diag.Plain("the line names neither the call nor the permission")}
	if r.Call != nil {
		mapping = calls.Map(*r.Call, cluster)
	}
	mapping.Label = cmp.Or(r.What, mapping.Label)
	// A line names only the first need that was missed, so the table's answer comes first.
	if !mapping.WhyUnknown.IsEmpty() && len(r.Needs) > 0 {
		mapping.Needs, mapping.WhyUnknown = r.Needs, diag.Text{}
		if need := r.Needs[0]; need.Resource == rules.Key && need.Level == rules.Write && !need.Prefix {
			mapping.Assumes = "the call was no recursive delete, whose refusal reads the same"
		}
	}
	return mapping
}
