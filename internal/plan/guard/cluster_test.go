package guard_test

import (
	"testing"

	"keyward/internal/acl"
	"keyward/internal/acl/rules"
	"keyward/internal/plan"
	"keyward/internal/plan/guard"
)

// These guards are about the servers that a plan is for.

func TestServerAccepts(t *testing.T) {
	lacking := func(s *plan.Snapshot) { s.Server.Lacks[acl.LocalChange.Name] = "it has no local tokens" }
	lacksMesh := func(s *plan.Snapshot) {
		for _, feature := range acl.RuleFeatures(rules.NewSet(rules.Rule{Target: rules.Target{Resource: rules.Mesh}, Policy: rules.Deny})) {
			s.Server.Lacks[feature.Name] = "it has no mesh rules"
		}
	}
	const mesh = "policies: [{name: p, rules: [{mesh: deny}]}]"
	table{
		"what it takes":           {request: sync(t, "tokens: [{name: t, local: true, expiration_ttl: 1h}]")},
		"what it would refuse":    {request: sync(t, "tokens: [{name: t, expiration_ttl: 5s}]"), want: says{failure: "tokens[0].expiration_ttl: Consul refuses"}},
		"a feature that it lacks": {request: sync(t, "tokens: [{name: t, local: true}]"), edit: lacking, want: says{failure: "no local tokens"}},
		"a feature not asked for": {request: sync(t, mesh), want: says{missing: true}},
		"rules that it ignores":   {request: sync(t, mesh), edit: lacksMesh, want: says{warning: "policies[0].rules: it has no mesh rules; it has no effect"}},
		"a key as it was written": {
			request: sync(t, "auth_methods: [{name: m, type: jwt, config: {jwks_url: nonsense}}]"),
			want:    says{failure: "auth_methods[0].config.jwks_url: is not a URL"},
		},
	}.check(t, guard.ServerAccepts)
}

func TestOtherDatacenters(t *testing.T) {
	existing := history{{Estate: "policies: [{name: p}]"}}
	const changed = "policies: [{name: p, rules: [{key: a, policy: read}]}]"
	table{
		"all were reached":     {existing: existing, request: sync(t, changed)},
		"one was not":          {existing: existing, request: sync(t, changed), edit: unreached, want: says{warning: "dc2 could not be listed"}},
		"nobody there is used": {existing: existing, request: sync(t, "policies: [{name: new}]"), edit: unreached},
	}.check(t, guard.OtherDatacenters)
}

func TestReplication(t *testing.T) {
	copied := func(s *plan.Snapshot) {
		stalled(s)
		s.Estate.IsCopy = true
	}
	table{
		"it works":                  {request: sync(t, "policies: [{name: p}]")},
		"it has stalled":            {request: sync(t, "policies: [{name: p}]"), edit: stalled, want: says{warning: "may not enforce"}},
		"a global object in a copy": {request: sync(t, "policies: [{name: p}]"), edit: copied, want: says{failure: "use a global mgmt_token"}},
		"a local object in a copy":  {request: sync(t, "tokens: [{name: t, local: true}]"), edit: copied, want: says{warning: "may not enforce"}},
	}.check(t, guard.Replication)
}

func TestRegistrations(t *testing.T) {
	existing := history{{Estate: "tokens: [{name: t, service_identities: [web]}]"}}
	catalog := func(services ...string) func(*plan.Snapshot) {
		return func(s *plan.Snapshot) { s.Server.Services = services }
	}
	removal := sync(t, "tokens: [{name: t, state: absent}]")
	table{
		"a token goes":         {existing, removal, says{warning: `may have registered the services "web".`}, catalog("consul", "web", "db")},
		"it loses the service": {existing, sync(t, "tokens: [{name: t, service_identities: [db]}]"), says{warning: `"web"`}, catalog("web")},
		"it only gains":        {existing, sync(t, "tokens: [{name: t, service_identities: [web, db]}]"), says{}, catalog()},
		"none is registered":   {existing, removal, says{}, catalog("db")},
		"no catalog yet":       {existing, removal, says{missing: true}, catalog()},
	}.check(t, guard.Registrations)
}
