package plan_test

import (
	"fmt"
	"strings"
	"testing"

	"keyward/internal/engine/enginetest"
	"keyward/internal/plan"
)

func TestPruning(t *testing.T) {
	const (
		kept    = "policies: [{name: a}], roles: [{name: a, policies: [a]}], tokens: [{name: a, roles: [a]}]"
		dropped = "policies: [{name: b}], roles: [{name: b, policies: [b]}], tokens: [{name: b, roles: [b]}]"
	)
	var eleven []string
	for i := range 11 {
		eleven = append(eleven, fmt.Sprintf("{name: p%02d}", i))
	}
	pruning := plan.Sync{Owner: "us", Prune: true}
	limited := func(limit int) plan.Sync { return plan.Sync{Owner: "us", Prune: true, MaxDeletes: &limit} }

	for name, tt := range map[string]struct {
		also   history
		sync   plan.Sync
		estate string
		want   outcome
	}{
		"nothing without prune": {history{{Owner: "us", Estate: dropped}}, plan.Sync{Owner: "us"}, kept, outcome{}},
		"prune needs an owner":  {nil, plan.Sync{Prune: true}, kept, outcome{refusal: "prune: needs owner"}},
		"users go before what they use": {
			history{{Owner: "us", Estate: dropped}}, pruning, kept, outcome{changes: `remove token "b", remove role "b", remove policy "b"`},
		},
		"never another owner's": {history{{Owner: "them", Estate: dropped}}, pruning, kept, outcome{}},
		"never nobody's":        {history{{Estate: dropped}}, pruning, kept, outcome{}},
		"what another owner uses is kept": {
			history{{Owner: "us", Estate: dropped}, {Owner: "them", Estate: "tokens: [{name: guest, roles: [b]}]"}}, pruning, kept,
			outcome{changes: `remove token "b"`, warning: `role "b" is no longer listed, but is kept because token "guest" still uses it`},
		},
		"a link to what would be pruned": {
			history{{Owner: "us", Estate: dropped}}, pruning, strings.Replace(kept, "roles: [a]", "roles: [b]", 1),
			outcome{refusal: `role "b" is no longer listed and would be pruned`, warning: "is kept"},
		},
		"all of one kind":    {nil, pruning, "policies: [{name: a}], roles: [{name: a}]", outcome{refusal: "prunes all tokens"}},
		"the same, if meant": {nil, limited(1), "policies: [{name: a}], roles: [{name: a, policies: [a]}]", outcome{changes: `remove token "a"`}},
		"all that exist, with a new one listed": {
			nil, pruning, "policies: [{name: a}], roles: [{name: a}], tokens: [{name: new}]", outcome{refusal: "prunes all tokens"},
		},
		"more than the given limit": {history{{Owner: "us", Estate: dropped}}, limited(2), kept, outcome{refusal: "set max_deletes: 3"}},
		"more than the default limit": {
			history{{Owner: "us", Estate: "policies: [" + strings.Join(eleven, ", ") + "]"}}, pruning, kept, outcome{refusal: "the limit is 10"},
		},
		"the anonymous token keeps its access": {
			history{{Owner: "us", Estate: "tokens: [{name: anonymous, policies: [a]}]"}}, pruning, kept, outcome{warning: "is never pruned and keeps its access"},
		},
		"without access it only loses its owner": {
			history{{Owner: "us", Estate: "tokens: [{name: anonymous}]"}}, pruning, kept, outcome{changes: `update token "anonymous"`},
		},
	} {
		t.Run(name, func(t *testing.T) {
			existing := append(history{{Owner: "us", Estate: kept}}, tt.also...)
			tt.want.check(t, enginetest.SnapshotOf(existing.Build(t)), enginetest.Sync(t, tt.sync, tt.estate))
		})
	}
}
