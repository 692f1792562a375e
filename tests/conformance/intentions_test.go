package conformance_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	h "keyward/tests/harness"
)

// mostly keeps about half of the entries valid.
func mostly[T any](d h.Dice, usual T, rare ...T) T {
	if d.IntN(30) == 0 {
		return h.Pick(d, rare...)
	}
	return usual
}

// withoutOmitted drops the fields that are to be left out.
func withoutOmitted(fields object) object {
	maps.DeleteFunc(fields, func(_ string, value any) bool { return value == nil })
	return fields
}

func randomHeader(d h.Dice) object {
	header := object{"Name": mostly[any](d, "x-team", nil), "Invert": h.Pick[any](d, nil, true, false)}
	for range mostly(d, 1, 0, 2) {
		matcher := h.Pick(d, "Present", "Exact", "Prefix", "Suffix", "Regex")
		if header[matcher] = h.Pick(d, "a", "(", "<&>"); matcher == "Present" {
			header[matcher] = mostly(d, true, false)
		}
	}
	return withoutOmitted(header)
}

func randomPermission(d h.Dice) object {
	match := object{}
	for range mostly(d, h.Pick(d, 0, 1, 1), 2) {
		match[h.Pick(d, "PathExact", "PathPrefix", "PathRegex")] = mostly(d, h.Pick(d, "/", "/v1/é"), "v1", "*")
	}
	if d.IntN(2) == 0 {
		match["Methods"] = h.Some(d, 2, func() string {
			return mostly(d, h.Pick(d, "GET", "get", "Post", "PUT", "TRACE", "OPTIONS"), "FETCH", "")
		})
	}
	if d.IntN(2) == 0 {
		match["Header"] = h.Some(d, 2, func() object { return randomHeader(d) })
	}
	permission := object{"Action": mostly[any](d, h.Pick(d, "allow", "deny"), "Allow", nil), "HTTP": mostly[any](d, match, nil)}
	if d.IntN(5) == 0 {
		claims := h.Some(d, 1, func() object { return object{"Path": []string{"role", "name"}, "Value": "admin"} })
		provider := func() object {
			return withoutOmitted(object{"Name": mostly[any](d, "okta", "missing", nil), "VerifyClaims": claims})
		}
		permission["JWT"] = object{"Providers": h.Some(d, 2, provider)}
	}
	return withoutOmitted(permission)
}

func randomSource(d h.Dice) object {
	source := object{
		"Name":        mostly[any](d, h.Pick(d, "web", "Web", "shop", "cart", "*", "a b", "x/y"), "web-*", "**", nil),
		"Peer":        mostly[any](d, h.Pick[any](d, nil, nil, "east"), "*", "e*"),
		"Description": mostly[any](d, h.Pick[any](d, nil, "orders", strings.Repeat("é", 256)), strings.Repeat("é", 256)+"x"),
	}
	hasPermissions := d.IntN(3) == 0
	if hasPermissions {
		source["Permissions"] = append(h.Some(d, 1, func() object { return randomPermission(d) }), randomPermission(d))[mostly(d, 0, 1):]
	}
	if mostly(d, !hasPermissions, hasPermissions) {
		source["Action"] = mostly(d, h.Pick(d, "allow", "deny"), "ALLOW", "maybe")
	}
	return withoutOmitted(source)
}

func randomEntries() (entries []object) {
	d := h.NewDice(30, 1)
	for range 500 {
		name := mostly(d, h.Pick(d, "api", "api", "api", "db", "*"), "db-*", "", "a b")
		sources := append(h.Some(d, 2, func() object { return randomSource(d) }), randomSource(d))
		entries = append(entries, object{"Kind": "service-intentions", "Name": name, "Sources": sources})
	}
	return entries
}

func prepareForEntries(c *h.Consul) *h.Consul {
	c.SpeakHTTP("api")
	c.ByHand("PUT", "config", "{Kind: jwt-provider, Name: okta, JSONWebKeySet: {Local: {JWKS: eyJrZXlzIjpbXX0=}}}")
	return c
}

// storedForm is empty for an entry that the server refuses. Otherwise it is a digest of what the server makes of it.
func storedForm(c *h.Consul, entry object) string {
	if status, _ := c.TryByHand(c.Root, "PUT", "config", entry); status != http.StatusOK {
		return ""
	}
	defer c.ClearMesh()
	return digest(c.Entry(entry["Name"].(string)).Get("[Name,Sources]").Value())
}

func TestStandInStoresEntriesAsTheRecordedServerDid(t *testing.T) {
	eachRecording(t, "entries", randomEntries(), func(t *testing.T, version string, recorded []string) {
		c := prepareForEntries(h.Start(t, h.Options{StandIn: true, Mesh: true, Release: version}))
		for i, entry := range randomEntries() {
			h.Equal(t, "the stored form of "+h.JSON(entry), storedForm(c, entry), recorded[i])
		}
	})
}

var (
	keyInJSON  = regexp.MustCompile(`"[A-Z]\w+":`)
	wordInName = regexp.MustCompile(`([a-z])([A-Z])`)
)

// declared returns an entry as the intentions of an estate.
func declared(t *testing.T, entry object) (intentions []object) {
	text := keyInJSON.ReplaceAllStringFunc(h.JSON(entry["Sources"]), func(key string) string {
		return strings.ToLower(wordInName.ReplaceAllString(key, "${1}_$2"))
	})
	h.Must(t, json.Unmarshal([]byte(text), &intentions))
	for _, intention := range intentions {
		intention["source"], intention["destination"] = intention["name"], entry["Name"]
		delete(intention, "name")
	}
	return intentions
}

func differOnlyInCase(intentions []object) bool {
	exact, folded := map[string]bool{}, map[string]bool{}
	for _, intention := range intentions {
		name := fmt.Sprint(intention["peer"], intention["source"])
		exact[name], folded[strings.ToLower(name)] = true, true
	}
	return len(folded) < len(exact)
}

// meaning leaves out the order of the methods, and a JWT requirement that requires nothing.
func meaning(c *h.Consul) map[string]string {
	sources := map[string]string{}
	for name, source := range c.Intentions() {
		fields := source.Value().(object)
		permissions, _ := fields["Permissions"].([]any)
		for _, permission := range permissions {
			methods, _ := permission.(object)["HTTP"].(object)["Methods"].([]any)
			slices.SortFunc(methods, func(a, b any) int { return strings.Compare(a.(string), b.(string)) })
		}
		sources[name] = strings.ReplaceAll(h.JSON(fields), `,"JWT":{}`, "")
	}
	return sources
}

func TestCheckModeRefusesTheEntriesThatTheRecordedServerDid(t *testing.T) {
	eachRecording(t, "entries", randomEntries(), func(t *testing.T, _ string, recorded []string) {
		c, seen := prepareForEntries(h.StartMesh(t, h.Options{})), map[string]int{}
		for i, entry := range randomEntries() {
			intentions := declared(t, entry)
			task := c.Task("consul_acl_sync", h.JSON(object{"intentions": intentions}))
			switch checked := task.Check(); {
			case recorded[i] == "":
				seen["refused"]++
				checked.Fails()
			case differOnlyInCase(intentions):
				seen["case"]++
				checked.Fails("differs only in case")
			default:
				seen[fmt.Sprint("permissions: ", strings.Contains(h.JSON(entry), "HTTP"))]++
				checked.Changed()
				c.ByHand("PUT", "config", entry)
				task.Holds()
				want := meaning(c)
				c.ClearMesh()
				task.Run().Changed()
				task.Holds()
				h.Equal(t, "the difference from the entry that was written by hand", cmp.Diff(want, meaning(c)), "")
				c.ClearMesh()
			}
			if t.Failed() {
				t.Fatalf("for %s", h.JSON(entry))
			}
		}
		t.Log(seen)
		h.Equal(t, "each case is met", min(seen["refused"]/10, seen["case"], seen["permissions: true"]/3, seen["permissions: false"]/10) >= 3, true)
	})
}

// The secrets of the conversation about the mesh.
const (
	dbTeam        = "7a2b3c4d-0005-4000-8000-000000000005"
	administrator = "7a2b3c4d-0006-4000-8000-000000000006"
)

const (
	entries = "/v1/config/service-intentions"
	webToDB = "{Kind: service-intentions, Name: db, Sources: [{Name: web, Action: allow}]}"
	twoToDB = "{Kind: service-intentions, Name: db, Meta: {a: b}, Sources: [{Name: '*', Action: deny}, {Name: web, Action: allow}]}"
	toAll   = "{Kind: service-intentions, Name: '*', Sources: [{Name: shop, Action: allow}]}"
)

// meshConversation has $INDEX for that of the entry db.
var meshConversation = []exchange{
	{"a policy for one service", root, "PUT /v1/acl/policy", `{Name: db, Rules: 'service "db" { policy = "read" intentions = "write" }'}`, "Name"},
	{"a policy for ACLs", root, "PUT /v1/acl/policy", `{Name: acl, Rules: 'acl = "write"'}`, "Name"},
	{"the team's token", root, "PUT /v1/acl/token", "{SecretID: " + dbTeam + ", Policies: [{Name: db}]}", "SecretID"},
	{"the administrator's token", root, "PUT /v1/acl/token", "{SecretID: " + administrator + ", Policies: [{Name: acl}]}", "SecretID"},
	{"an empty list", administrator, "GET " + entries, "", "@this"},
	{"a missing entry", dbTeam, "GET " + entries + "/db", "", ""},
	{"another's missing entry", dbTeam, "GET " + entries + "/api", "", ""},
	{"the missing entry for all", dbTeam, "GET " + entries + "/*", "", ""},
	{"an update of a missing entry", dbTeam, "PUT /v1/config?cas=7", webToDB, "@this"},
	{"a create", dbTeam, "PUT /v1/config?cas=0", webToDB, "@this"},
	{"a second create", dbTeam, "PUT /v1/config?cas=0", twoToDB, "@this"},
	{"the same entry with a stale index", dbTeam, "PUT /v1/config?cas=99999", webToDB, "@this"},
	{"an update with a stale index", dbTeam, "PUT /v1/config?cas=99999", twoToDB, "@this"},
	{"an update", dbTeam, "PUT /v1/config?cas=$INDEX", twoToDB, "@this"},
	{"the entry", dbTeam, "GET " + entries + "/db", "", "[Meta,Sources.#.[Name,Precedence,Type]]"},
	{"the entry, in another case", root, "GET " + entries + "/DB", "", "Name"},
	{"an unknown key", root, "PUT /v1/config", "{Kind: service-intentions, Name: db, Later: 1}", ""},
	{"the entry for all, by the team", dbTeam, "PUT /v1/config", toAll, ""},
	{"the entry for all", root, "PUT /v1/config", toAll, "@this"},
	{"another entry", root, "PUT /v1/config", "{Kind: service-intentions, Name: api, Sources: [{Name: db, Action: allow}]}", "@this"},
	{"the whole list", root, "GET " + entries, "", "#.Name"},
	{"the team's list", dbTeam, "GET " + entries, "", "#.Name"},
	{"the administrator's list", administrator, "GET " + entries, "", "#.Name"},
	{"the anonymous list", "anonymous", "GET " + entries, "", "#.Name"},
	{"the list without a token", "", "GET " + entries, "", "#.Name"},
	{"an unknown caller's list", unknown, "GET " + entries, "", ""},
	{"a check", dbTeam, "GET /v1/connect/intentions/check?source=web&destination=db", "", "Allowed"},
	{"a check that the wildcard source decides", dbTeam, "GET /v1/connect/intentions/check?source=shop&destination=db", "", "Allowed"},
	{"a check of another's service", dbTeam, "GET /v1/connect/intentions/check?source=db&destination=api", "", ""},
	{"a protocol", dbTeam, "GET /v1/discovery-chain/db", "", "Chain.Protocol"},
	{"a missing provider", root, "GET /v1/config/jwt-provider/okta", "", ""},
	{"a proxy", root, "PUT /v1/catalog/register", "{Node: n, Address: 127.0.0.1, Service: {Service: p, Port: 1, Kind: connect-proxy, " +
		"Proxy: {DestinationServiceName: web, Upstreams: [{DestinationName: db, LocalBindPort: 2}]}}}", "@this"},
	{"its upstreams", root, "GET /v1/internal/ui/nodes", "", "#(Node==n).Services.#.[Service,Kind,Proxy.DestinationServiceName,Proxy.Upstreams.#.DestinationName]"},
	{"the team's nodes", dbTeam, "GET /v1/internal/ui/nodes", "", "#"},
	{"a delete with a stale index", dbTeam, "DELETE " + entries + "/db?cas=99999", "", "@this"},
	{"a delete of another's entry", dbTeam, "DELETE " + entries + "/api?cas=1", "", ""},
	{"a delete", dbTeam, "DELETE " + entries + "/db?cas=$INDEX", "", "@this"},
	{"a delete of a missing entry", dbTeam, "DELETE " + entries + "/db?cas=5", "", "@this"},
	{"a legacy create", root, "POST /v1/connect/intentions", "{SourceName: web, DestinationName: db, Action: deny, Meta: {a: b}}", "@keys"},
	{"the legacy entry", root, "GET " + entries + "/db", "", `Sources.#(LegacyID%"*-*").[Name,Action,LegacyMeta]`},
	{"a write with legacy metadata", root, "PUT /v1/config", "{Kind: service-intentions, Name: db, Sources: [{Name: web, Action: deny, LegacyMeta: {a: b}}]}", ""},
	{"a write to the legacy entry", root, "PUT /v1/config?cas=$INDEX", webToDB, "@this"},
	{"a legacy create after that", root, "POST /v1/connect/intentions", "{SourceName: shop, DestinationName: db, Action: allow}", ""},
}

// converseAboutMesh returns each answer's status and gist. Keyward reads nothing from the text of an invalid entry's.
func converseAboutMesh(c *h.Consul) map[string]string {
	answers := map[string]string{}
	for _, e := range meshConversation {
		var body any
		if e.Body != "" {
			body = e.Body
		}
		method, path, _ := strings.Cut(strings.ReplaceAll(e.Request, "$INDEX", c.Entry("db").Get("ModifyIndex").Raw), " ")
		status, header, answer := c.TryAsATask(e.Secret, method, path, body)
		gist := details.ReplaceAllString(firstLine(answer.Raw), "")
		switch status {
		case http.StatusOK:
			gist = fmt.Sprintf("%s, filtered: %t", answer.Get(e.Matters).Get("@ugly").Raw, header.Get("X-Consul-Results-Filtered-By-ACLs") != "")
		case http.StatusBadRequest, http.StatusInternalServerError:
			gist = ""
		}
		answers[e.Name] = strings.TrimSpace(fmt.Sprint(status, " ", gist))
	}
	return answers
}

func TestStandInAnswersAboutTheMeshAsTheRecordedServerDid(t *testing.T) {
	eachRecording(t, "mesh", meshConversation, func(t *testing.T, version string, recorded map[string]string) {
		c := h.Start(t, h.Options{StandIn: true, Mesh: true, Release: version, Root: root})
		if difference := cmp.Diff(recorded, converseAboutMesh(c)); difference != "" {
			t.Errorf("- Consul %s, + the stand-in:\n%s", version, difference)
		}
	})
}
