package harness

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/google/uuid"
	"github.com/tidwall/gjson"
)

// standInMesh keeps the config entries that the real server does not have. It passes each local intention on through
// the legacy API, so that the real server judges connections. One with permissions becomes a deny, as check counts it.
type standInMesh struct {
	sync.Mutex
	// entries are by their name in lower case.
	entries   map[string]*configEntry
	providers map[string]bool
	index     uint64
	// passedOn has the IDs that the real server has for the intentions of each entry.
	passedOn map[string][]string
}

const (
	entriesRoute   = "/v1/config/service-intentions"
	providersRoute = "/v1/config/jwt-provider/"
	meshIsOff      = "Connect must be enabled in order to use this endpoint"
	filteredHeader = "X-Consul-Results-Filtered-By-ACLs"
)

func (c call) isAboutMesh() bool {
	isOwnKind := c.body["Kind"] == "service-intentions" || c.body["Kind"] == "jwt-provider"
	return c.path == "/v1/config" && isOwnKind || c.path == "/v1/internal/ui/nodes" ||
		slices.ContainsFunc([]string{entriesRoute, providersRoute, "/v1/connect/intentions"}, func(route string) bool {
			return strings.HasPrefix(c.path, route)
		})
}

func (c call) answerForMesh() (int, any) {
	c.mesh.Lock()
	defer c.mesh.Unlock()
	name, isEntry := strings.CutPrefix(c.path, entriesRoute+"/")
	provider, isProvider := strings.CutPrefix(c.path, providersRoute)
	switch {
	case c.secret != "" && !c.options.WithoutACL && !c.agent.Knows(c.secret):
		return http.StatusForbidden, "ACL not found"
	case c.path == "/v1/internal/ui/nodes":
		return c.listNodes()
	case c.path == entriesRoute:
		return c.listEntries()
	case isEntry && c.method == http.MethodDelete:
		return c.deleteEntry(name)
	case isEntry:
		return c.readEntry(name)
	case isProvider && !c.mesh.providers[provider]:
		return http.StatusNotFound, fmt.Sprintf("Config entry not found for %q / %q", "jwt-provider", provider)
	case isProvider:
		return http.StatusOK, object{"Name": provider}
	case c.body["Kind"] == "jwt-provider":
		c.mesh.providers[fmt.Sprint(c.body["Name"])] = true
		return http.StatusOK, true
	case c.path == "/v1/config":
		return c.writeEntry()
	case !c.options.Mesh:
		return http.StatusInternalServerError, meshIsOff
	case c.method == http.MethodPost:
		return c.createLegacy()
	}
	return c.forward(c.method, c.path)
}

func (c call) may(level, destination string) bool {
	return c.options.WithoutACL || c.agent.Judge(c.secret, []Question{{level, "intention", destination}})[0]
}

func (c call) markFiltered(isFiltered bool) {
	if isFiltered && c.secret != "" {
		c.header.Set(filteredHeader, "true")
	}
}

func (c call) listNodes() (int, any) {
	status, answer := c.forward(c.method, c.path)
	_, whole := c.agent.Try(c.agent.Root, c.method, c.path, nil)
	const gist = "#.[Node,Services.#.ID]"
	c.markFiltered(whole.Get(gist).Raw != gjson.Get(mustJSON(answer), gist).Raw)
	return status, answer
}

func (c call) listEntries() (int, any) {
	names := slices.Sorted(maps.Keys(c.mesh.entries))
	var questions []Question
	for _, name := range names {
		questions = append(questions, Question{"read", "intention", c.mesh.entries[name].Name})
	}
	list := []*configEntry{}
	for i, mayRead := range c.agent.Judge(c.secret, questions) {
		if mayRead {
			list = append(list, c.mesh.entries[names[i]])
		}
	}
	c.markFiltered(len(list) < len(names))
	return http.StatusOK, list
}

func (c call) readEntry(name string) (int, any) {
	switch entry := c.mesh.entries[strings.ToLower(name)]; {
	case !c.may("read", name):
		return http.StatusForbidden, "Permission denied"
	case entry == nil:
		return http.StatusNotFound, fmt.Sprintf("Config entry not found for %q / %q", "service-intentions", name)
	default:
		return http.StatusOK, entry
	}
}

// isStale reports whether the request has a cas that the stored entry does not meet.
func (c call) isStale(stored *configEntry) bool {
	return c.query.Has("cas") && c.query.Get("cas") != fmt.Sprint(cmp.Or(stored, &configEntry{}).ModifyIndex)
}

func (c call) deleteEntry(name string) (int, any) {
	switch stored := c.mesh.entries[strings.ToLower(name)]; {
	case !c.may("write", name):
		return http.StatusForbidden, "Permission denied"
	case stored != nil && c.isStale(stored):
		return http.StatusOK, false
	}
	c.store(name, nil)
	if c.query.Has("cas") {
		return http.StatusOK, true
	}
	return http.StatusOK, object{}
}

func (c call) writeEntry() (int, any) {
	var entry configEntry
	decoder := json.NewDecoder(strings.NewReader(mustJSON(c.body)))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(&entry); err != nil {
		return http.StatusBadRequest, "Request decoding failed: invalid config key"
	}
	for _, source := range entry.Sources {
		source.LegacyID, source.LegacyCreateTime, source.LegacyUpdateTime = "", "", ""
	}
	entry.normalise()
	stored := c.mesh.entries[strings.ToLower(entry.Name)]
	switch {
	case !entry.isValid():
		return http.StatusInternalServerError, "the entry is invalid"
	case !c.options.Mesh:
		return http.StatusInternalServerError, meshIsOff
	case !c.may("write", entry.Name):
		return http.StatusForbidden, "Permission denied"
	case stored != nil && stored.Hash == entry.Hash:
		return http.StatusOK, true
	case c.isStale(stored):
		return http.StatusOK, false
	case slices.ContainsFunc(entry.providerNames(), func(name string) bool { return !c.mesh.providers[name] }):
		return http.StatusInternalServerError, "Referenced JWT Provider does not exist"
	case entry.hasPermissions() && !c.speaksHTTP(entry.Name):
		return http.StatusInternalServerError, "the service has a protocol that is invalid for permissions"
	}
	c.store(entry.Name, &entry)
	return http.StatusOK, true
}

func (c call) speaksHTTP(service string) bool {
	_, chain := c.agent.Try(c.agent.Root, "GET", "/v1/discovery-chain/"+url.PathEscape(service), nil)
	return slices.Contains([]string{"http", "http2", "grpc"}, chain.Get("Chain.Protocol").Str)
}

func (c call) createLegacy() (int, any) {
	name := fmt.Sprint(c.body["DestinationName"])
	entry := *cmp.Or(c.mesh.entries[strings.ToLower(name)], &configEntry{Kind: "service-intentions", Name: name})
	if len(entry.Sources) > 0 && entry.Sources[0].LegacyID == "" {
		return http.StatusInternalServerError, "cannot use legacy intention API to edit intentions with a destination of " +
			strconv.Quote(name) + " after editing them via a service-intentions config entry"
	}
	now := time.Now().UTC().Format(time.RFC3339)
	source := &entrySource{Name: fmt.Sprint(c.body["SourceName"]), Action: fmt.Sprint(c.body["Action"])}
	source.LegacyID, source.LegacyCreateTime, source.LegacyUpdateTime = uuid.NewString(), now, now
	Must(c.agent.tb, json.Unmarshal([]byte(mustJSON(c.body["Meta"])), &source.LegacyMeta))
	entry.Sources = append(slices.Clip(entry.Sources), source)
	entry.normalise()
	c.store(name, &entry)
	return http.StatusOK, object{"ID": source.LegacyID}
}

// store replaces an entry, or with nil deletes it.
func (c call) store(name string, entry *configEntry) {
	key := strings.ToLower(name)
	for _, id := range c.mesh.passedOn[key] {
		c.agent.Try(c.agent.Root, "DELETE", "/v1/connect/intentions/"+id, nil)
	}
	delete(c.mesh.passedOn, key)
	if entry == nil {
		delete(c.mesh.entries, key)
		return
	}
	c.mesh.index++
	entry.CreateIndex, entry.ModifyIndex = cmp.Or(c.mesh.entries[key], &configEntry{CreateIndex: c.mesh.index}).CreateIndex, c.mesh.index
	c.mesh.entries[key] = entry
	for _, source := range entry.Sources {
		if source.Peer != "" {
			continue
		}
		legacy := object{"SourceName": source.Name, "DestinationName": entry.Name, "Action": cmp.Or(source.Action, "deny")}
		status, answer := c.agent.Try(c.agent.Root, "POST", "/v1/connect/intentions", legacy)
		if status == http.StatusOK {
			c.mesh.passedOn[key] = append(c.mesh.passedOn[key], answer.Get("ID").Str)
		} else if !strings.Contains(answer.Raw, "duplicate intention") { // it takes names that differ in case for the same
			c.agent.tb.Errorf("the real server refuses %v: %s", legacy, answer.Raw)
		}
	}
}
