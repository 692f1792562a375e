package plan_test

import (
	"testing"

	"keyward/internal/acl"
	"keyward/internal/engine/enginetest"
	"keyward/internal/estate"
	"keyward/internal/plan"
)

var twoTokens = history{{Estate: `tokens: [
	{name: web, accessor_id: ` + accessor1 + `, secret_id: ` + secretA + `},
	{description: by hand, accessor_id: ` + accessor2 + `, secret_id: ` + secretB + `}]`}}

const unusedUUID = "cccccccc-cccc-4ccc-8ccc-cccccccccccc"

func TestWhatIdentifiesAToken(t *testing.T) {
	for name, tt := range map[string]struct {
		options string
		want    outcome
	}{
		"its name":                     {"name: web", outcome{}},
		"its accessor":                 {"accessor_id: " + accessor1, outcome{}},
		"its secret":                   {"secret_id: " + secretA, outcome{}},
		"all three":                    {"name: web, accessor_id: " + accessor1 + ", secret_id: " + secretA, outcome{}},
		"the word anonymous":           {"name: anonymous", outcome{}},
		"a new name":                   {"name: db", outcome{changes: `create token "db"`}},
		"a new name, with an accessor": {"name: db, accessor_id: " + accessor1, outcome{changes: `update token "db"`}},
		"a description is no name":     {"name: by hand", outcome{changes: `create token "by hand"`}},
		"nothing":                      {"description: d", outcome{changes: `create token "d"`}},
		"nothing, for a removal":       {"description: d, state: absent", outcome{refusal: "nothing identifies the token"}},
		"a removal by name":            {"name: web, state: absent", outcome{changes: `remove token "web"`}},
		"a removal by description":     {"name: by hand, state: absent", outcome{warning: "give accessor_id"}},
		"another secret":               {"name: web, secret_id: " + unusedUUID, outcome{refusal: "has another secret"}},
		"another token's secret":       {"name: web, secret_id: " + secretB, outcome{refusal: "has another secret"}},
		"another accessor":             {"name: web, accessor_id: " + unusedUUID, outcome{refusal: "has the accessor " + accessor1}},
		"another token's name":         {"name: web, accessor_id: " + accessor2, outcome{refusal: "is the name of another token"}},
		"an accessor as the secret":    {"secret_id: " + accessor1, outcome{refusal: "is a token's accessor"}},
		"a secret as the accessor":     {"accessor_id: " + secretA, outcome{refusal: "is a token's secret"}},
		"another locality":             {"name: web, local: true", outcome{refusal: "Consul cannot change that"}},
		"another lifetime":             {"name: web, expiration_ttl: 1h", outcome{warning: "never expires"}},
	} {
		t.Run(name, func(t *testing.T) {
			tt.want.check(t, enginetest.SnapshotOf(twoTokens.Build(t)), enginetest.Single(t, &estate.TokenArgs{}, tt.options))
		})
	}
}

func TestWhatIdentifiesAnObjectInAnEstate(t *testing.T) {
	existing := append(history{{Estate: `policies: [{name: Web}], roles: [{name: r, policies: [Web]}]`}}, twoTokens...)
	for name, tt := range map[string]struct {
		sync   plan.Sync
		estate string
		want   outcome
	}{
		"a name in another case":     {estate: "policies: [{name: wEB}], roles: [{name: R, policies: [web]}]"},
		"an omitted list is empty":   {estate: "roles: [{name: r}]", want: outcome{changes: `update role "r"`}},
		"one name twice":             {estate: "policies: [{name: a}, {name: A}]", want: outcome{refusal: "policies[1].name: policy \"a\" is listed twice"}},
		"one token under two names":  {estate: "tokens: [{name: web}, {secret_id: " + secretA + "}]", want: outcome{refusal: "under different identities"}},
		"a token with no identity":   {estate: "tokens: [{description: d}]", want: outcome{refusal: "nothing identifies the token"}},
		"a description, not adopted": {estate: "tokens: [{name: by hand}]", want: outcome{refusal: "set adopt: true"}},
		"a description, adopted":     {plan.Sync{Adopt: true}, "tokens: [{name: by hand}]", outcome{changes: `update token "by hand"`}},
		"a misspelt link":            {estate: "roles: [{name: r, policies: [wbe]}]", want: outcome{refusal: `did you mean "Web"`}},
		"a role in place of a policy": {
			estate: "tokens: [{name: web, policies: [r]}]", want: outcome{refusal: "list it under roles"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			tt.want.check(t, enginetest.SnapshotOf(existing.Build(t)), enginetest.Sync(t, tt.sync, tt.estate))
		})
	}
}

func TestWhatIdentifiesATokenWithRules(t *testing.T) {
	const own = "keyward-acl-" + unusedUUID
	existing := append(history{
		{Estate: `policies: [{name: ` + own + `, description: "Rules of the consul_acl token: made"}],
			tokens: [{accessor_id: ` + unusedUUID + `, description: made, policies: [` + own + `]}]`},
		{Estate: `policies: [{name: keyward-acl-gone, description: "Rules of the consul_acl token: interrupted"}]`},
		{"team", `tokens: [{name: owned}]`},
	}, twoTokens...)
	for name, tt := range map[string]struct {
		spec plan.TokenWithRulesSpec
		want outcome
	}{
		"its own token": {spec: plan.TokenWithRulesSpec{Name: "made"}},
		"a removal": {
			plan.TokenWithRulesSpec{Name: "made", Header: plan.Header{Absent: true}},
			outcome{changes: `remove token "made", remove policy "` + own + `"`},
		},
		"a new name": {plan.TokenWithRulesSpec{Name: "new"}, outcome{changes: `create policy "keyward-acl-drawn", create token "new"`}},
		"after an interrupted run": {
			plan.TokenWithRulesSpec{Name: "interrupted"},
			outcome{changes: `create policy "keyward-acl-drawn", create token "interrupted", remove policy "keyward-acl-gone"`},
		},
		"a token made by hand": {plan.TokenWithRulesSpec{Name: "by hand"}, outcome{refusal: "consul_acl did not make it"}},
		"the same, adopted": {
			plan.TokenWithRulesSpec{Name: "by hand", Adopt: true},
			outcome{changes: `create policy "keyward-acl-` + accessor2 + `", update token "by hand"`},
		},
		"a name with another secret": {plan.TokenWithRulesSpec{Name: "made", Secret: secretB}, outcome{refusal: "another secret"}},
		"the token of a sync":        {plan.TokenWithRulesSpec{Name: "owned", Adopt: true}, outcome{refusal: `belongs to the owner "team"`}},
	} {
		t.Run(name, func(t *testing.T) {
			tt.spec.Rules = &acl.Rules{}
			tt.spec.NewAccessor = "drawn"
			tt.want.check(t, enginetest.SnapshotOf(existing.Build(t)), plan.Request{Run: plan.OneObject{}, Specs: []plan.Spec{tt.spec}})
		})
	}
}
