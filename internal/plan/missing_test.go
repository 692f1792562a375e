package plan_test

import (
	"fmt"
	"testing"

	"keyward/internal/acl"
	"keyward/internal/diag"
	"keyward/internal/engine/enginetest"
	"keyward/internal/estate"
	"keyward/internal/plan"
	"keyward/internal/plan/guard"
)

// A snapshot of list entries shows what a plan asks for, and that it leaves those entries alone.
func TestBuildSaysWhatIsMissing(t *testing.T) {
	store := enginetest.NewStore()
	store.HidesSecrets = true
	enginetest.MustConverge(t, store, enginetest.Sync(t, plan.Sync{},
		"policies: [{name: p, rules: [{acl: read}]}], tokens: [{name: t, secret_id: "+secretA+"}]"))
	sync := func(lists string) plan.Request { return enginetest.Sync(t, plan.Sync{}, lists) }

	for name, tt := range map[string]struct {
		listed  []acl.Kind
		request plan.Request
		want    string
	}{
		"only its own kinds":              {nil, enginetest.Single(t, &estate.RoleArgs{}, "name: r"), "kinds [policy role]"},
		"the tokens, if it has a change":  {acl.Kinds[:1], enginetest.Single(t, &estate.PolicyArgs{}, "name: q"), "kinds [role token]"},
		"no rules that the hash proves":   {acl.Kinds, sync("policies: [{name: p, rules: [{acl: read}]}]"), "nothing"},
		"rules in another layout":         {acl.Kinds, sync(`policies: [{name: p, rules: 'acl="read"'}]`), `objects policy "p"`},
		"no secret that the check proves": {acl.Kinds, sync("tokens: [{name: t, secret_id: " + secretA + "}]"), "nothing"},
		"a secret that the list hides":    {acl.Kinds, sync("tokens: [{secret_id: " + secretA + "}]"), "secrets [" + secretA + "]"},
		"the server, for a write":         {acl.Kinds, sync("roles: [{name: r}]"), "release true, cluster true"},
	} {
		t.Run(name, func(t *testing.T) {
			listed := acl.NewEstate()
			if err := store.Load(t.Context(), listed, tt.listed...); err != nil {
				t.Fatal(err)
			}
			before := fmt.Sprint(dump(listed, tt.request))
			p, missing := guard.Plan(plan.Snapshot{Estate: listed}, tt.request)
			if got := describeMissing(missing); got != tt.want || (p == nil) == missing.IsEmpty() {
				t.Errorf("got %s and the plan %v, want %s", got, p, tt.want)
			}
			if after := fmt.Sprint(dump(listed, tt.request)); after != before {
				t.Errorf("planning changed its input from\n%s\nto\n%s", before, after)
			}
		})
	}
}

func describeMissing(m plan.Missing) string {
	switch {
	case m.IsEmpty():
		return "nothing"
	case len(m.Kinds) > 0:
		return fmt.Sprint("kinds ", m.Kinds)
	case len(m.Secrets) > 0:
		return fmt.Sprint("secrets ", m.Secrets)
	case len(m.Objects) > 0:
		return "objects " + diag.Abridge(m.Objects, acl.Title)
	}
	return fmt.Sprintf("release %t, cluster %t", m.Release, m.Cluster)
}
