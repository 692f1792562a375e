package plan_test

import (
	"fmt"
	"testing"

	"keyward/internal/acl"
	"keyward/internal/diag"
	"keyward/internal/engine/enginetest"
	"keyward/internal/plan"
	"keyward/internal/plan/guard"
	"keyward/internal/secretfile"
)

var (
	oneGeneration = history{{Estate: `policies: [{name: p}],
		tokens: [{name: t, description: d, expiration_ttl: 1h, secret_id: ` + secretA + `}]`}}
	twoGenerations = append(oneGeneration[:1:1], history{{Estate: "tokens: [{name: t, generation: 2, secret_id: " + secretB + "}]"}}...)
	firstRetired   = append(twoGenerations[:2:2], history{{Estate: "tokens: [{name: t, generation: 2, retire_before: 2}]"}}...)
)

func TestRotation(t *testing.T) {
	const first, second = `token "t"`, `token "t" (generation 2)`
	for name, tt := range map[string]struct {
		existing history
		token    string
		want     outcome
	}{
		"the same generation":          {oneGeneration, "name: t, generation: 1", outcome{}},
		"a new one, beside the old":    {oneGeneration, "name: t, generation: 2", outcome{changes: "create " + second}},
		"a new one, in place of it":    {oneGeneration, "name: t, generation: 2, retire_before: 2", outcome{changes: "create " + second + ", remove " + first, warning: "both makes"}},
		"omitted means the newest":     {twoGenerations, "name: t, secret_id: " + secretB, outcome{}},
		"all of them get the links":    {twoGenerations, "name: t, policies: [p]", outcome{changes: "update " + first + ", update " + second}},
		"the old one is retired":       {twoGenerations, "name: t, generation: 2, retire_before: 2", outcome{changes: "remove " + first}},
		"absent removes all":           {twoGenerations, "name: t, state: absent", outcome{changes: "remove " + first + ", remove " + second}},
		"absent with an old one named": {twoGenerations, "name: t, generation: 1, state: absent", outcome{refusal: "removes every generation"}},
		"a retired one stays gone":     {firstRetired, "name: t, generation: 1", outcome{warning: "is at generation 2"}},
		"also if its secret is given":  {firstRetired, "name: t, generation: 1, secret_id: " + secretA, outcome{refusal: "generation 1 is gone"}},
		"a revert keeps both":          {twoGenerations, "name: t, generation: 1", outcome{warning: "is at generation 2"}},
		"the current one stays":        {twoGenerations, "name: t, generation: 2, retire_before: 3", outcome{refusal: "would retire the current token"}},
		"the old secret for a new one": {oneGeneration, "name: t, generation: 2, secret_id: " + secretA, outcome{refusal: "is that of generation 1"}},
		"a rename is no rotation":      {oneGeneration, "name: u, generation: 2, secret_id: " + secretA, outcome{refusal: "would only be renamed"}},
		"it needs a name":              {oneGeneration, "generation: 2, secret_id: " + secretB, outcome{refusal: "need a token with a name"}},
	} {
		t.Run(name, func(t *testing.T) {
			tt.want.check(t, enginetest.SnapshotOf(tt.existing.Build(t)), enginetest.Sync(t, plan.Sync{}, "tokens: [{"+tt.token+"}]"))
		})
	}
}

func TestANewGenerationInheritsAllButItsIdentity(t *testing.T) {
	request := enginetest.Sync(t, plan.Sync{}, "tokens: [{name: t, generation: 2}]")
	p, _ := guard.Plan(enginetest.SnapshotOf(oneGeneration.Build(t)), request)
	token := p.Effects[0].After.(*acl.Token)
	got := fmt.Sprintf("%s %v %q %t", token.Description, token.Lifetime, token.Secret, acl.IsPlanned(token.ID))
	if want := `d 1h0m0s "" true`; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestSecretFileDuringRotation(t *testing.T) {
	const written = `the secret of token "t" (generation 2) goes to f`
	for name, tt := range map[string]struct {
		file  secretfile.File
		state string
		want  string
	}{
		"no file yet":                 {secretfile.File{}, "present", written},
		"the old secret":              {secretfile.File{Content: secretA, Fits: true}, "present", written},
		"the new secret":              {secretfile.File{Content: secretB, Fits: true}, "present", ""},
		"the same, open to others":    {secretfile.File{Content: secretB}, "present", written},
		"a removal, with its secret":  {secretfile.File{Content: secretA}, "absent", "the secret file f is removed"},
		"a removal, with another one": {secretfile.File{Content: "something else"}, "absent", ""},
	} {
		t.Run(name, func(t *testing.T) {
			snapshot := enginetest.SnapshotOf(twoGenerations.Build(t))
			tt.file.Destination = secretfile.Destination{Path: "f", AsWritten: "f"}
			snapshot.Files[tt.file.Destination] = &tt.file
			p, _ := guard.Plan(snapshot, enginetest.Sync(t, plan.Sync{}, "tokens: [{name: t, secret_file: f, state: "+tt.state+"}]"))
			if got := diag.Abridge(p.Deliveries, plan.Delivery.String); got != tt.want {
				t.Errorf("got %q, want %q", got, tt.want)
			}
		})
	}
}
