package consul

import (
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"keyward/internal/acl"
	"keyward/internal/acl/release"
)

func TestLoadNotesTheLockAndReadsInFull(t *testing.T) {
	s := newStandIn(t)
	s.on(listPolicies, ok("["+policyJSON+", "+lockJSON(lockID, lockDescription, 1)+"]"))
	s.on("GET /v1/acl/tokens", ok("["+callerJSON+"]"))
	s.on("GET /v1/acl/policy/"+policyID, ok(`{"ID": "`+policyID+`", "Name": "p", "Rules": "acl = \"read\"", "CreateIndex": 2}`), status(403, "ACL not found"))
	c, estate := s.open(t, Options{}), acl.NewEstate()
	must(t, c.Load(t.Context(), estate, acl.PolicyKind, acl.TokenKind))
	equal(t, "locked", estate.Locked, true)
	equal(t, "policies", len(acl.All[*acl.Policy](estate)), 1)
	equal(t, "the caller", estate.Caller().ID, accessor)

	entry := estate.Named(acl.PolicyKind, "p")
	must(t, c.ReadInFull(t.Context(), estate, []acl.Object{entry, entry}))
	equal(t, "the rules", estate.Named(acl.PolicyKind, "p").(*acl.Policy).Rules.Text, `acl = "read"`)
	equal(t, "after a removal", c.ReadInFull(t.Context(), estate, []acl.Object{entry}), acl.ErrStale)
}

func TestFindPutsNoSecretIntoAURL(t *testing.T) {
	s := newStandIn(t)
	s.on("GET /v1/acl/token/"+accessor, ok(`{"AccessorID": "`+accessor+`", "Roles": [{"ID": "r"}], "CreateIndex": 1}`))
	c := s.open(t, Options{})
	found, err := c.Find(t.Context(), acl.ObjectRef{Kind: acl.TokenKind, Secret: secret})
	must(t, err)
	equal(t, "by its secret", found.Base().ID, accessor)

	found, err = c.Find(t.Context(), acl.ObjectRef{Kind: acl.TokenKind, Accessor: secret})
	must(t, err)
	equal(t, "by a secret that is given as an accessor", found, nil)
	equal(t, "requests with it", len(s.requests("GET /v1/acl/token/"+secret)), 0)
}

func TestWhatIsLearnedOfTheRelease(t *testing.T) {
	const self = "GET /v1/agent/self"
	denied := status(http.StatusForbidden, "Permission denied")
	for name, tt := range map[string]struct {
		answers map[string]http.HandlerFunc
		want    release.Range
	}{
		"a server names it": {
			map[string]http.HandlerFunc{self: ok(`{"Config": {"Version": "1.16.4", "Server": true}}`)},
			release.Range{Oldest: "1.16.4", Newest: "1.16.4"},
		},
		"a client is older than its servers": {map[string]http.HandlerFunc{
			self:                             ok(`{"Config": {"Version": "1.15.2"}}`),
			"GET /v1/catalog/service/consul": ok(`[{"ServiceMeta": {"version": "1.16.4"}}]`),
		}, release.Range{Oldest: "1.15.2", Newest: "1.16.4"}},
		"a route gives it away": {map[string]http.HandlerFunc{self: denied, "GET /v1/acl/templated-policies": ok("{}")}, release.WithTemplateList},
		"nothing does":          {map[string]http.HandlerFunc{self: denied}, release.Range{}},
	} {
		t.Run(name, func(t *testing.T) {
			s := newStandIn(t)
			for route, answer := range tt.answers {
				s.on(route, answer)
			}
			got, err := s.open(t, Options{}).Release(t.Context())
			must(t, err)
			equal(t, "the release", got, tt.want)
			equal(t, "questions to the agent", len(s.requests(self)), 1)
		})
	}
}

func TestOnlyAServerSpeaksForTheClustersConfig(t *testing.T) {
	for isServer, want := range map[bool]release.Answer{true: release.Yes, false: release.Unknown} {
		s := newStandIn(t)
		s.on("GET /v1/agent/self", ok(fmt.Sprintf(`{"Config": {"Datacenter": "dc1", "Version": "1.8.7", "Server": %t},
			"DebugConfig": {"ACLDefaultPolicy": "allow", "ACLEnableKeyListPolicy": true}}`, isServer)))
		cluster, err := s.open(t, Options{}).ClusterConfig(t.Context(), acl.NewEstate())
		must(t, err)
		equal(t, "the datacenter", cluster.Datacenter, "dc1")
		equal(t, "the default policy", cluster.DefaultAllow, want)
		equal(t, "the key list policy", cluster.KeyListPolicy, want)
	}
}

func TestADatacenterThatIsDownIsAskedOnce(t *testing.T) {
	s := newStandIn(t)
	s.on("GET /v1/catalog/datacenters", ok(`["dc1", "dc2", "dc3"]`))
	s.on("GET /v1/acl/binding-rules", ok("[]"))
	s.on("GET /v1/acl/tokens", func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Query().Get("dc") == "dc3" {
			status(http.StatusInternalServerError, "No path to datacenter")(w, r)
		} else {
			ok(`[{"AccessorID": "local", "Local": true}, {"AccessorID": "global"}]`)(w, r)
		}
	})
	c := s.open(t, Options{})
	for range 2 {
		estate := acl.NewEstate()
		must(t, c.LoadOtherDatacenters(t.Context(), estate))
		equal(t, "tokens", len(acl.All[*acl.Token](estate)), 1)
		equal(t, "its datacenter", estate.Token("local").OtherDatacenter, "dc2")
		equal(t, "unreached", fmt.Sprint(slices.Collect(maps.Keys(estate.Unreached))), "[dc3]")
	}
	equal(t, "lists", len(s.requests("GET /v1/acl/tokens")), 3)
}

func TestStaleness(t *testing.T) {
	const earlier, later = "2026-01-01T00:00:00Z", "2026-01-02T00:00:00Z"
	for name, tt := range map[string]struct{ lastError, copyHash, want string }{
		"it is current":    {earlier, "same", ""},
		"it has failed":    {"2026-01-03T00:00:00Z", "same", "it last failed at"},
		"it silently lags": {earlier, "older", "its copy differs in 1 of the objects"},
	} {
		t.Run(name, func(t *testing.T) {
			s := newStandIn(t)
			s.on("GET /v1/acl/replication", ok(fmt.Sprintf(
				`{"Enabled": true, "SourceDatacenter": "dc1", "ReplicationType": "tokens", "LastSuccess": %q, "LastError": %q}`, later, tt.lastError)))
			s.on("GET /v1/acl/roles", ok("[]"))
			s.on("GET /v1/acl/tokens", ok("[]"))
			s.on(listPolicies, func(w http.ResponseWriter, r *http.Request) {
				hash := map[string]string{"dc1": "same", "": tt.copyHash}[r.URL.Query().Get("dc")]
				ok(fmt.Sprintf(`[{"ID": %q, "Name": "p", "Hash": %q}]`, policyID, hash))(w, r)
			})
			got, err := s.open(t, Options{Timeout: time.Second}).Staleness(t.Context())
			must(t, err)
			if got.IsEmpty() != (tt.want == "") || !strings.Contains(got.String(), tt.want) {
				t.Errorf("got %q, want %q", got, tt.want)
			}
		})
	}
}
