package mesh_test

import (
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	h "keyward/tests/harness"
)

const ownsDB = `service "db" { policy = "read" intentions = "write" }`

func TestATeamKeepsItsOwnServiceWithATokenForNothingElse(t *testing.T) {
	underBothDefaults(t, func(t *testing.T, c *h.Consul, policy string) {
		secret := c.TokenWith("db", ownsDB+` service_prefix "" { policy = "deny" } agent_prefix "" { policy = "deny" }`)
		c.PutEntry("api", "[{Name: web, Action: deny}]")
		c.SpeakHTTP("db")
		task := func(args string) h.Task {
			return c.Task("consul_intention", "{mgmt_token: %s, source: web, destination: db, %s}", secret, args)
		}
		opposite, direction := "allow", "gains"
		if policy == "allow" {
			opposite, direction = "deny", "loses"
		}
		c.Requests()
		created := task("description: orders, action: "+opposite).Converges().Has("operation", "create")
		created.Has("connection_changes.#.direction", fmt.Sprintf("[%q]", direction)).Has("intention.description", "orders")
		h.Equal(t, "web connects", c.Connects("web", "db"), opposite == "allow")
		h.Equal(t, "the policies, among which the lock would be", c.Count("policies"), 1)

		task("action: "+policy).Converges().Has("intention.description", "orders")
		withPermissions := task("permissions: [{action: allow, http: {path_prefix: /v1/, methods: [put, GET]}}]").Converges()
		withPermissions.Has("connection_changes.0.after", "partial").Has("intention.permissions.0.http.methods", `["GET","PUT"]`)
		task("permissions: [{action: allow, http: {path_prefix: /v2/}}]").Converges().Has("connection_changes.0.direction", "unknown")
		task("state: absent").Converges().Has("operation", "remove").Has("intention", "")
		h.Equal(t, "the entry exists", c.Entry("db").Exists(), false)

		c.Task("consul_intention", "{mgmt_token: %s, source: db, destination: api, action: allow}", secret).
			Refuses(`service "api" { policy = "read" intentions = "write" }`)
		c.Task("consul_intention", "{mgmt_token: %s, source: db, destination: '*', action: allow}", secret).Refuses(`service_prefix ""`)
	})
}

func TestATaskKeepsTheOwnersMarker(t *testing.T) {
	t.Parallel()
	c := h.StartMesh(t, h.Options{})
	owned := c.Task("consul_acl_sync", syncOptions, "[{source: web, destination: db, action: allow, description: orders}]")
	owned.Converges()
	c.Task("consul_intention", "{source: web, destination: db, action: deny}").Converges().Warns(`belongs to the owner "us"`)
	h.Equal(t, "the description", c.Entry("db").Get("Sources.0.Description").Str, "orders [keyward owner=us]")
	c.Task("consul_acl_sync", "{owner: them, intentions: [{source: web, destination: db, action: allow}]}").Refuses("adopt_from")

	c.EditSource("web", "db", func(object) object {
		return object{"Action": "deny", "Description": "orders [keyward owner=us] see the ticket"}
	})
	owned.Converges()
	h.Equal(t, "the description", c.Entry("db").Get("Sources.0.Description").Str, "orders [keyward owner=us]")
	c.Task("consul_acl_sync", syncOptions, fmt.Sprintf("[{source: web, destination: db, action: allow, description: %s}]", strings.Repeat("x", 500))).
		Refuses("including the owner's marker; shorten it by 7")
}

func TestAnEntryOfTheLegacyAPIIsWrittenOnlyWithAdopt(t *testing.T) {
	t.Parallel()
	c := h.StartMesh(t, h.Options{})
	for module, args := range map[string]string{
		"consul_intention": "source: shop, destination: db, action: allow",
		"consul_acl_sync":  "owner: us, intentions: [{source: shop, destination: db, action: allow}]",
	} {
		c.ClearMesh()
		c.ByHand("POST", "connect/intentions", "{SourceName: web, DestinationName: db, Action: allow, Meta: {made: elsewhere}}")
		c.Task("consul_intention", "{source: web, destination: db, action: allow}").Holds()
		c.Task(module, "{%s}", args).Refuses("the legacy API", "Terraform", "adopt: true")
		c.Task(module, "{adopt: true, %s}", args).Converges().Warns("ends that API for this destination")
		h.Equal(t, "both connect", c.Connects("web", "db") && c.Connects("shop", "db"), true)
		status, _ := c.TryByHand(c.Root, "POST", "connect/intentions", "{SourceName: cart, DestinationName: db, Action: allow}")
		h.Equal(t, "the status of the legacy API", status, http.StatusInternalServerError)
	}
}

func TestNamesThatDifferOnlyInCase(t *testing.T) {
	t.Parallel()
	c := h.StartMesh(t, h.Options{})
	c.PutEntry("db", "[{Name: web, Action: allow}]")
	c.Task("consul_intention", "{source: shop, destination: DB, action: allow}").Refuses(`"DB" differs only in case from "db"`)
	c.Task("consul_intention", "{source: Web, destination: db, action: deny}").Refuses(`"Web" differs only in case from "web"`)
	c.Task("consul_intention", "{source: web, destination: DB, state: absent}").Refuses("differs from this only in case")
	c.Task("consul_acl_access", "{expect: [{source: web, cannot_connect: DB}]}").Refuses("unknown")
}

func TestSourcesThatAlreadyDifferOnlyInCaseCanBeChanged(t *testing.T) {
	t.Parallel()
	c := h.StartMesh(t, h.Options{})
	c.PutEntry("db", "[{Name: web, Action: allow}, {Name: Web, Action: allow}]")
	for _, source := range []string{"web", "Web"} {
		c.Task("consul_intention", "{source: %s, destination: db, action: deny}", source).Converges()
		h.Equal(t, source+" connects", c.Connects(source, "db"), false)
	}
}

func TestACallerThatCannotSeeEveryIntentionNeverGetsNoChanges(t *testing.T) {
	t.Parallel()
	c := h.StartMesh(t, h.Options{})
	const rule = `service_prefix "" { policy = "read" }`
	c.Write("keyward.yml", `{owner: us, src: acl, unmanaged_except: 'kind != "intention"'}`)
	c.Write("acl/estate.yml", "policies: []")
	as := func(secret string, args ...string) h.Printed {
		c.Env = []string{"CONSUL_HTTP_TOKEN=" + secret}
		return c.Keyward(args...)
	}
	blind := map[string]string{
		"only ACLs":         c.TokenWith("acls", `acl = "write"`),
		"all but a service": c.TokenWith("most", `acl = "read" service "db" { policy = "deny" } `+rule),
		"but its intention": c.TokenWith("services", `acl = "read" service "db" { policy = "read" intentions = "deny" } `+rule),
	}
	reader := c.TokenWith("reader", `acl = "read" `+rule)
	as(blind["only ACLs"], "plan", "--exit-code").Exits(0, "No changes.") // the server says that it hides none
	c.Task("consul_acl_sync", "{mgmt_token: %s, intentions: [{source: web, destination: db, state: absent}]}", blind["only ACLs"]).Refuses(rule)

	c.SetAction("*", "db", "allow")
	as(reader, "plan", "--exit-code").Exits(3, `no owner has intention "* => db"`)
	for _, dropsHeader := range []bool{false, true} {
		c.Meddle(func(w http.ResponseWriter, r *http.Request, server http.Handler) {
			answer := httptest.NewRecorder()
			server.ServeHTTP(answer, r)
			maps.Copy(w.Header(), answer.Header())
			if dropsHeader { // as a gateway may
				w.Header().Del("X-Consul-Results-Filtered-By-ACLs")
				w.Header().Del("X-Consul-Default-ACL-Policy")
			}
			w.WriteHeader(answer.Code)
			_, _ = answer.Body.WriteTo(w)
		})
		for _, secret := range blind {
			h.Lacks(t, as(secret, "plan", "--exit-code").Exits(1, rule).Stdout, "No changes")
			as(secret, "export", "--intentions").Exits(1, rule)
			as(secret, "export").Exits(0, "could not be counted")
			as(secret, "audit").Exits(0, "Skipped open-mesh", rule)
			c.Task("consul_acl_sync", "{mgmt_token: %s, intentions: []}", secret).Refuses(rule)
			c.Task("consul_acl_sync", "{mgmt_token: %s, policies: []}", secret).Holds()
		}
		as(reader, "plan", "--exit-code").Exits(3)
	}
}

func TestASyncThatMayNotWriteAnIntentionWritesNothing(t *testing.T) {
	t.Parallel()
	c := h.StartMesh(t, h.Options{})
	const rules = `acl = "write" service_prefix "" { policy = "read" }`
	secret := c.TokenWith("ci", rules)
	const estate = "{mgmt_token: %s, policies: [{name: ci, description: ours, rules: %q}], intentions: [{source: web, destination: db, action: allow}]}"
	task := c.Task("consul_acl_sync", estate, secret, rules)
	task.Check().Changed().Warns(ownsDB)
	before := c.State()
	task.Run().Fails(ownsDB).Has("changed", "false")
	h.Equal(t, "the objects", c.State(), before)

	c.Task("consul_acl_sync", estate, secret, rules+" "+ownsDB).Converges()
	h.Equal(t, "web connects", c.Connects("web", "db"), true)
}

func TestServersWithoutIntentions(t *testing.T) {
	t.Parallel()
	const one = "{source: web, destination: db, action: allow}"
	for name, server := range map[string]struct {
		h.Options
		refusal string
	}{
		"too old":         {h.Options{Pinned: true, Mesh: true}, "needs Consul 1.9.0 or later"},
		"too old and off": {h.Options{Pinned: true}, "needs Consul 1.9.0 or later"},
		"off":             {h.Options{StandIn: h.WithMesh(t, h.Options{}).StandIn}, "connect { enabled = true }"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			c := h.Start(t, server.Options)
			c.Task("consul_intention", one).Refuses(server.refusal)
			c.Task("consul_intention", "{mgmt_token: %s, %s", c.TokenWith("db", ownsDB), one[1:]).Refuses(server.refusal)
			c.Task("consul_acl_sync", "{intentions: [%s]}", one).Refuses(server.refusal)
			c.Task("consul_acl_access", "{expect: [{source: web, cannot_connect: db}]}").Refuses(server.refusal)
			c.Write("keyward.yml", `{owner: us, src: acl, unmanaged_except: 'kind != "intention"'}`)
			c.Write("acl/estate.yml", "policies: [{name: web}]")
			c.Keyward("apply", "--yes").Exits(0)
			c.Keyward("plan", "--exit-code").Exits(0, "No changes.")
		})
	}
}

func TestAMeshWithoutACLs(t *testing.T) {
	t.Parallel()
	c := h.StartMesh(t, h.Options{WithoutACL: true})
	task := c.Task("consul_intention", "{source: web, destination: db, action: deny}")
	task.Converges().Has("connection_changes.#.text", `["service web LOSES connections to db"]`)
	h.Equal(t, "web connects", c.Connects("web", "db"), false)
}

func TestUpstreams(t *testing.T) {
	t.Parallel()
	c := h.StartMesh(t, h.Options{DefaultAllow: true})
	c.RegisterProxy("web", "api", "db", "vault")
	c.RegisterProxy("api", "db")
	c.PutEntry("db", "[{Name: api, Action: allow, Description: by hand}]")
	c.PutEntry("vault", "[{Name: '*', Action: deny}]")
	const closing = "{source: '*', destination: '*', action: deny}"
	warnings := c.Task("consul_intention", closing).Check().Changed().Lines("warnings")
	h.Contains(t, warnings, "a proxy of web declares the upstream api", "a proxy of web declares the upstream db")
	h.Lacks(t, warnings, "a proxy of api", "vault")

	c.Keyward("export").Exits(0, "the intentions are left out, of which there are 2", "--intentions")
	exported := c.Keyward("export", "--intentions", "--upstreams", "--filter", "kind==intention").Exits(0, "the upstream web => vault gets no allow")
	c.Write("acl/mesh.yml", exported.Stdout)
	c.Write("acl/closed.yml", "intentions: [%s]", closing)
	h.Lacks(t, c.Keyward("apply", "--yes", "--owner", "us", "--adopt", "acl").Exits(0, "3 created, 2 updated").Stderr, "upstream")
	want := h.Connections{{"web", "api"}: true, {"web", "db"}: true, {"api", "db"}: true}
	h.Equal(t, "the difference in connections", cmp.Diff(want, c.Connections("web", "api", "db", "vault")), "")

	c.Env = []string{"CONSUL_HTTP_TOKEN=" + c.TokenWith("reader", `acl = "read" node_prefix "" { policy = "deny" }`)}
	c.Keyward("export", "--upstreams").Exits(1, `node_prefix ""`)
}

func TestAnExportOfIntentionsChangesNothing(t *testing.T) {
	t.Parallel()
	c := h.StartMesh(t, h.Options{})
	c.SpeakHTTP("api")
	c.ByHand("PUT", "config", okta)
	c.PutEntry("api", `[{Name: "yes", Peer: east, Action: deny, Description: "{{ a }}: #b, c"}, {Name: "007", Action: allow}, {Name: "*", Permissions: [
		{Action: deny, HTTP: {PathRegex: "/a.*", Methods: [PUT, GET], Header: [{Name: x, Present: true, Invert: true}]}},
		{Action: allow, HTTP: {PathPrefix: /}, JWT: {Providers: [{Name: okta, VerifyClaims: [{Path: [a, b], Value: "1"}]}]}}]}]`)
	c.Task("consul_acl_sync", syncOptions, "[{source: web, destination: '*', action: allow}]").Converges()
	c.Write("unused", "")
	c.Keyward("export", "--intentions", "--out", "acl").Exits(0)
	c.Keyward("plan", "--exit-code", "acl/unowned").Exits(0, "No changes.")
	c.Keyward("plan", "--exit-code", "--owner", "us", "--prune", "acl/us").Exits(0, "No changes.")

	before := c.Intentions()
	c.ClearMesh()
	c.Keyward("apply", "--yes", "acl/unowned").Exits(0)
	h.Equal(t, "the intentions that are back", len(c.Intentions()), len(before)-1)

	secret := c.TokenWith("web", `operator = "read"`)
	c.PutEntry("db", fmt.Sprintf("[{Name: web, Action: allow, Description: uses %s}]", secret))
	c.Env = []string{"CONSUL_HTTP_TOKEN=" + c.TokenWith("reader", `acl = "read" service_prefix "" { policy = "read" }`)}
	refused := c.Keyward("export", "--intentions").Exits(1, `intention "web => db" has a secret`)
	h.Lacks(t, refused.Stdout+refused.Stderr, secret)
}
