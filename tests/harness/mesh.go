package harness

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"slices"
	"strings"
	"testing"

	"github.com/tidwall/gjson"
)

// WithMesh turns the mesh on. The main Consul gets the stand-in before it if it has no entries for intentions.
func WithMesh(tb testing.TB, o Options) Options {
	tb.Helper()
	_, version := ConsulBinary(tb, o)
	o.Mesh, o.StandIn = true, o.StandIn || !atLeast(version, "1.9")
	return o
}

// StartMesh gives a test a server that has intentions.
func StartMesh(tb testing.TB, o Options) *Consul {
	tb.Helper()
	return Start(tb, WithMesh(tb, o))
}

// ByHand makes a call under /v1/ that must succeed, with the management token. It passes the stand-in, if there is one,
// but no meddler sees it, and it is not among the Requests.
func (c *Consul) ByHand(method, path string, body any) gjson.Result {
	c.tb.Helper()
	status, answer := c.TryByHand(c.Root, method, path, body)
	if status != http.StatusOK {
		c.tb.Errorf("%s %s: %d %s", method, path, status, answer.Raw)
	}
	return answer
}

// TryByHand is ByHand with any token, and any answer.
func (c *Consul) TryByHand(secret, method, path string, body any) (int, gjson.Result) {
	if c.StandIn == nil {
		return c.Try(secret, method, "/v1/"+path, body)
	}
	if text, ok := body.(string); ok {
		body = YAML(c.tb, text)
	}
	request, answer := httptest.NewRequest(method, "/v1/"+path, strings.NewReader(mustJSON(body))), httptest.NewRecorder()
	request.Header.Set("X-Consul-Token", secret)
	c.StandIn.ServeHTTP(answer, request)
	result := gjson.Parse(answer.Body.String())
	result.Raw = answer.Body.String()
	return answer.Code, result
}

// PutEntry writes the intentions of a destination by hand. The sources are YAML, as Consul spells them.
func (c *Consul) PutEntry(destination, sources string) {
	c.tb.Helper()
	c.ByHand("PUT", "config", fmt.Sprintf("{Kind: service-intentions, Name: %q, Sources: %s}", destination, sources))
}

// Entry returns the intentions of a destination. The result does not exist if there are none.
func (c *Consul) Entry(destination string) gjson.Result {
	if status, entry := c.TryByHand(c.Root, "GET", "config/service-intentions/"+url.PathEscape(destination), nil); status == http.StatusOK {
		return entry
	}
	return gjson.Result{}
}

// EditSource changes one local source by hand, with check-and-set. edit gets nil for none, and returns nil to remove it.
func (c *Consul) EditSource(source, destination string, edit func(stored map[string]any) map[string]any) {
	c.tb.Helper()
	for {
		stored := c.Entry(destination)
		entry := object{"Kind": "service-intentions", "Name": destination, "Meta": stored.Get("Meta").Value(), "JWT": stored.Get("JWT").Value()}
		var sources []any
		var existing object
		for _, other := range stored.Get("Sources").Array() {
			if other.Get("Name").Str == source && other.Get("Peer").Str == "" {
				existing = other.Value().(object)
			} else {
				sources = append(sources, other.Value())
			}
		}
		if edited := edit(existing); edited != nil {
			edited["Name"] = source
			sources = append(sources, edited)
		}
		entry["Sources"] = sources
		method, path := "PUT", "config"
		if sources == nil {
			method, path = "DELETE", "config/service-intentions/"+url.PathEscape(destination)
		}
		if answer := c.ByHand(method, fmt.Sprint(path, "?cas=", stored.Get("ModifyIndex").Uint()), entry); answer.Type != gjson.False {
			return
		}
	}
}

// SetAction is EditSource that keeps the description. The empty action removes the intention.
func (c *Consul) SetAction(source, destination, action string) {
	c.tb.Helper()
	c.EditSource(source, destination, func(stored object) object {
		if action == "" {
			return nil
		}
		return object{"Action": action, "Description": stored["Description"]}
	})
}

// Intentions returns each source's JSON by a name such as "web => db".
func (c *Consul) Intentions() map[string]gjson.Result {
	c.tb.Helper()
	all := map[string]gjson.Result{}
	for _, entry := range c.ByHand("GET", "config/service-intentions", nil).Array() {
		for _, source := range entry.Get("Sources").Array() {
			name := source.Get("Name").Str + " => " + entry.Get("Name").Str
			if peer := source.Get("Peer").Str; peer != "" {
				name = "peer:" + peer + "/" + name
			}
			all[name] = source
		}
	}
	return all
}

// ClearMesh deletes every intention by hand.
func (c *Consul) ClearMesh() {
	c.tb.Helper()
	for _, name := range c.ByHand("GET", "config/service-intentions", nil).Get("#.Name").Array() {
		c.ByHand("DELETE", "config/service-intentions/"+url.PathEscape(name.Str), nil)
	}
}

// Connects has the real server judge a connection. It counts one with permissions as refused.
func (c *Consul) Connects(source, destination string) bool {
	c.tb.Helper()
	query := url.Values{"source": {source}, "destination": {destination}}
	return c.ByHand("GET", "connect/intentions/check?"+query.Encode(), nil).Get("Allowed").Bool()
}

// Connections has the pairs of services that may connect.
type Connections map[[2]string]bool

// Connections has the server judge every pair of some services.
func (c *Consul) Connections(services ...string) Connections {
	c.tb.Helper()
	open := Connections{}
	for _, source := range services {
		for _, destination := range services {
			if c.Connects(source, destination) {
				open[[2]string{source, destination}] = true
			}
		}
	}
	return open
}

// SpeakHTTP gives services the protocol that permissions need.
func (c *Consul) SpeakHTTP(services ...string) {
	c.tb.Helper()
	for _, service := range services {
		c.ByHand("PUT", "config", object{"Kind": "service-defaults", "Name": service, "Protocol": "http"})
	}
}

// RegisterProxy puts a service and its proxy into the catalog. Neither runs.
func (c *Consul) RegisterProxy(service string, upstreams ...string) {
	c.tb.Helper()
	list := []object{}
	for i, upstream := range upstreams {
		list = append(list, object{"DestinationName": upstream, "LocalBindPort": 9000 + i})
	}
	for _, registered := range []object{
		{"Service": service, "Port": 80},
		{"Service": service + "-sidecar-proxy", "Port": 81, "Kind": "connect-proxy", "Proxy": object{"DestinationServiceName": service, "Upstreams": list}},
	} {
		c.ByHand("PUT", "catalog/register", object{"Node": "workloads", "Address": "127.0.0.1", "Service": registered})
	}
}

// MeshServices are the names that Dice.Intentions draws from, and then two that no intention has.
var MeshServices = []string{"a", "b", "c", "unnamed", "other"}

// Intention is an element of an estate's list.
type Intention = map[string]any

// Intentions draws plain ones for some destinations, with wildcards among their sources.
func (d Dice) Intentions(most int, destinations ...string) []Intention {
	list, isDrawn := []Intention{}, map[[2]string]bool{}
	for range d.IntN(most + 1) {
		source, destination := Pick(d, "a", "b", "c", "*"), Pick(d, destinations...)
		if pair := [2]string{source, destination}; !isDrawn[pair] {
			isDrawn[pair] = true
			list = append(list, Intention{"source": source, "destination": destination, "action": Pick(d, "allow", "deny")})
		}
	}
	return list
}

// Announced spells a result's connection_changes out for some services. It fails the test if two elements overlap.
func (r Result) Announced(services ...string) map[[2]string]string {
	r.tb.Helper()
	directions := map[[2]string]string{}
	for _, change := range r.Get("connection_changes").Array() {
		for _, source := range services {
			for _, destination := range services {
				covers := func(pattern gjson.Result) bool {
					return slices.Contains([]string{source, "*"}, pattern.Get("source").Str) && !pattern.Get("peer").Exists() &&
						slices.Contains([]string{destination, "*"}, pattern.Get("destination").Str)
				}
				if pair := [2]string{source, destination}; covers(change) && !slices.ContainsFunc(change.Get("except").Array(), covers) {
					Equal(r.tb, fmt.Sprint("what another element says of ", pair), directions[pair], "")
					directions[pair] = change.Get("direction").Str
				}
			}
		}
	}
	return directions
}

// ChangesTo says what Announced should.
func (before Connections) ChangesTo(after Connections) map[[2]string]string {
	directions := map[[2]string]string{}
	for pair := range before {
		if !after[pair] {
			directions[pair] = "loses"
		}
	}
	for pair := range after {
		if !before[pair] {
			directions[pair] = "gains"
		}
	}
	return directions
}
