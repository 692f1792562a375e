package order_test

import (
	"maps"
	"slices"
	"testing"

	"keyward/internal/access/expect"
	"keyward/internal/acl"
	"keyward/internal/plan/order"
)

func TestAnOnlyIsKeptOrReportedAsBroken(t *testing.T) {
	t.Parallel()
	broken := 0
	for seed := range 1500 {
		w := newWorld(seed)
		if len(order.Of(w.Input).Transient) == 0 {
			continue
		}
		// Each access that a token has at neither end is one that only the others may have.
		j := w.judge()
		for _, token := range tokenNames {
			others := slices.DeleteFunc(slices.Clone(tokenNames), func(name string) bool { return name == token })
			for _, q := range questions {
				if p := (permission{token, "dc1", q}); !j.before[p] && !j.after[p] {
					w.Expect = append(w.Expect, expect.Expectation{Only: others, Question: q})
				}
			}
		}
		isKept := func(state *acl.Estate) bool {
			isHere := func(p permission) bool { return p.datacenter == "dc1" }
			return !slices.ContainsFunc(slices.Collect(maps.Keys(j.gainsIn(state))), isHere)
		}
		o := order.Of(w.Input)
		if len(o.Broken) == 0 != w.always(o, isKept) {
			t.Fatalf("seed %d: the order breaks %v, and its states say otherwise", seed, o.Broken)
		}
		broken += len(o.Broken)
	}
	if broken == 0 {
		t.Error("no assertion was broken")
	}
}
