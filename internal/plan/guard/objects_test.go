package guard_test

import (
	"testing"

	"keyward/internal/engine/enginetest"
	"keyward/internal/estate"
	"keyward/internal/plan"
	"keyward/internal/plan/guard"
)

// These guards are about which objects a plan touches.

var threeOwners = history{
	{Owner: "us", Estate: "policies: [{name: ours}]"},
	{Owner: "them", Estate: "policies: [{name: theirs}]"},
	{Estate: "policies: [{name: nobodys}]"},
}

func TestOwnership(t *testing.T) {
	listing := func(terms plan.Sync, policy string, want says) row {
		return row{existing: threeOwners, request: enginetest.Sync(t, terms, "policies: [{"+policy+"}]"), want: want}
	}
	us, adopting := plan.Sync{Owner: "us"}, plan.Sync{Owner: "us", Adopt: true}
	table{
		"our own":                      listing(us, "name: ours, description: d", says{}),
		"a new one":                    listing(us, "name: new", says{}),
		"the anonymous token":          {request: enginetest.Sync(t, us, "tokens: [{name: anonymous}]")},
		"nobody's":                     listing(us, "name: nobodys", says{refusal: "set adopt: true"}),
		"the removal of nobody's":      listing(us, "name: nobodys, state: absent", says{refusal: "set adopt: true"}),
		"nobody's with adopt":          listing(adopting, "name: nobodys", says{}),
		"another's with adopt":         listing(adopting, "name: theirs", says{refusal: `belongs to the owner "them"`}),
		"another's with adopt_from":    listing(plan.Sync{Owner: "us", AdoptFrom: []string{"them"}}, "name: theirs", says{}),
		"without an owner, as it is":   listing(plan.Sync{}, "name: theirs", says{}),
		"without an owner, with edits": listing(plan.Sync{}, "name: theirs, description: d", says{refusal: "set owner to change it"}),
		"a single task": {
			existing: threeOwners, request: enginetest.Single(t, &estate.PolicyArgs{}, "name: theirs, description: d"),
			want: says{warning: "may undo this change"},
		},
	}.check(t, guard.Ownership)
}

func TestUnmanaged(t *testing.T) {
	reacting := func(reaction plan.Reaction, lists string, want says) row {
		return row{existing: threeOwners, request: enginetest.Sync(t, plan.Sync{Unmanaged: reaction}, lists), want: want}
	}
	table{
		"by default":    reacting("", "", says{}),
		"warn":          reacting(plan.Warn, "", says{warning: `no owner has policy "nobodys";`}),
		"fail":          reacting(plan.Fail, "", says{refusal: `no owner has policy "nobodys";`}),
		"all is listed": reacting(plan.Fail, "policies: [{name: nobodys}]", says{}),
	}.check(t, guard.Unmanaged)
}

func TestRemovals(t *testing.T) {
	existing := history{{Owner: "us", Estate: "policies: [{name: a}, {name: b}, {name: c}], roles: [{name: r}]"}}
	pruning := func(limit *int, lists string, want says) row {
		return row{existing: existing, request: enginetest.Sync(t, plan.Sync{Owner: "us", Prune: true, MaxDeletes: limit}, lists), want: want}
	}
	table{
		"some of a kind":               pruning(nil, "policies: [{name: a}], roles: [{name: r}]", says{}),
		"more than the limit":          pruning(new(1), "policies: [{name: a}], roles: [{name: r}]", says{refusal: "set max_deletes: 2"}),
		"all of a kind":                pruning(nil, "policies: [{name: a}]", says{refusal: "prunes all roles"}),
		"all of a kind but a new one":  pruning(nil, "policies: [{name: a}], roles: [{name: new}]", says{refusal: "prunes all roles"}),
		"all of a kind, with a limit":  pruning(new(3), "policies: [{name: a}]", says{}),
		"all of a kind, listed absent": pruning(nil, "policies: [{name: a}], roles: [{name: r, state: absent}]", says{}),
	}.check(t, guard.Removals)
}

func TestOmittedRules(t *testing.T) {
	existing := history{{Estate: "policies: [{name: p, rules: [{key: a, policy: deny}]}, {name: empty}], tokens: [{secret_id: " + secret + ", policies: [p]}]"}}
	const loses = "would lose all its rules"
	table{
		"a policy without rules":  {existing: existing, request: sync(t, "policies: [{name: p}]"), want: says{refusal: loses}},
		"with only a comment":     {existing: existing, request: sync(t, "policies: [{name: p, rules: '# none'}]"), want: says{refusal: loses}},
		"with the empty list":     {existing: existing, request: sync(t, "policies: [{name: p, rules: []}]")},
		"that has none to lose":   {existing: existing, request: sync(t, "policies: [{name: empty}]")},
		"that is removed":         {existing: existing, request: sync(t, "policies: [{name: p, state: absent}]")},
		"an authoritative estate": {existing: existing, request: sync(t, "authoritative: true, policies: [{name: p}]")},
		"a token without rules":   {existing: existing, request: consulACL(plan.TokenWithRulesSpec{OmitsRules: true}), want: says{refusal: loses}},
		"a management token":      {existing: existing, request: consulACL(plan.TokenWithRulesSpec{OmitsRules: true, Management: true})},
	}.check(t, guard.OmittedRules)
}

func TestOthersAdministrator(t *testing.T) {
	holding := func(rule string) history {
		return history{{Estate: "policies: [{name: p, rules: [" + rule + "]}], tokens: [{secret_id: " + secret + ", policies: [p]}]"}}
	}
	table{
		"an administrator":  {existing: holding("{acl: write}"), request: consulACL(plan.TokenWithRulesSpec{}), want: says{refusal: "mgmt_token"}},
		"with adopt":        {existing: holding("{acl: write}"), request: consulACL(plan.TokenWithRulesSpec{Adopt: true})},
		"an ordinary token": {existing: holding("{acl: read}"), request: consulACL(plan.TokenWithRulesSpec{})},
		"a new token":       {request: consulACL(plan.TokenWithRulesSpec{})},
	}.check(t, guard.OthersAdministrator)
}

func TestRecipeNames(t *testing.T) {
	const use = "use: [{recipe: keyward/prometheus}]"
	namesake := history{{Estate: "policies: [{name: prometheus, rules: [{key: a, policy: deny}]}]"}}
	table{
		"a namesake":       {existing: namesake, request: sync(t, use), want: says{refusal: "nothing shows that the recipe"}},
		"with adopt":       {existing: namesake, request: enginetest.Sync(t, plan.Sync{Adopt: true}, use)},
		"the recipe's own": {existing: history{{Estate: use}, namesake[0]}, request: sync(t, use)},
		"a first use":      {request: sync(t, use)},
	}.check(t, guard.RecipeNames)
}

func TestChecksum(t *testing.T) {
	const lists = "policies: [{name: p}]"
	reviewed := row{request: sync(t, lists)}.plan(t).Checksum
	table{
		"none is given":     {request: sync(t, lists)},
		"the reviewed plan": {request: enginetest.Sync(t, plan.Sync{Checksum: reviewed}, lists)},
		"another plan":      {request: enginetest.Sync(t, plan.Sync{Checksum: reviewed}, "policies: [{name: q}]"), want: says{refusal: "is stale"}},
		"an applied plan": {
			existing: history{{Estate: lists}}, request: enginetest.Sync(t, plan.Sync{Checksum: reviewed}, lists),
			want: says{warning: "nothing is left to change"},
		},
	}.check(t, guard.Checksum)
}
