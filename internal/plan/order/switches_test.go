package order_test

import (
	"maps"
	"slices"
	"testing"

	"keyward/internal/acl"
	"keyward/internal/acl/release"
	"keyward/internal/acl/rules"
	"keyward/internal/plan/order"
	h "keyward/tests/harness"
)

// sharedEditWorld is like an edit to a recipe: most policies make the same edits, and some have one of their own.
// One token may be removed.
func sharedEditWorld(seed int) *world {
	d := h.NewDice(33, uint64(seed))
	w := &world{dice: d}
	w.Existing = acl.NewEstate()
	w.Cluster = acl.ClusterConfig{Datacenter: "dc1", Datacenters: datacenters, DefaultAllow: release.Known(d.IntN(4) == 0)}
	resource := h.Pick(d, rules.Key, rules.Key, rules.Service)
	var edits [][2]rules.Rule
	for _, i := range d.Perm(4)[:1+d.IntN(3)] {
		target := rules.Target{Resource: resource, Name: []string{"", "a", "ab", "b"}[i], Prefix: i < 2 || d.IntN(2) == 0}
		level := func() rules.Level { return h.Pick(d, "", "", rules.Read, rules.Write, rules.Deny) }
		edits = append(edits, [2]rules.Rule{{Target: target, Policy: level()}, {Target: target, Policy: level()}})
	}

	var changes []acl.Change
	var links []acl.Link
	for _, name := range policyNames {
		var versions [2][]rules.Rule
		for _, edit := range edits {
			isMade := d.IntN(4) > 0
			for i, rule := range edit {
				if isMade && rule.Policy != "" {
					versions[i] = append(versions[i], rule)
				}
			}
		}
		before, after := policy(name, versions[0]...), policy(name, versions[1]...)
		before.Datacenters = w.scope()
		after.Datacenters = before.Datacenters
		w.Existing.Put(before)
		changes = append(changes, acl.Change{Before: before, After: after})
		links = append(links, acl.LinkTo(before))
	}
	w.Existing.Put(policy("steady", h.Some(d, 2, w.rule)...))
	links = append(links, acl.Link{ID: "steady", Name: "steady"})
	for _, name := range tokenNames[:2] {
		held := slices.DeleteFunc(slices.Clone(links), func(acl.Link) bool { return d.IntN(4) == 0 })
		w.Existing.Put(&acl.Token{Meta: acl.Meta{ID: name, Name: name}, Grants: acl.Grants{Policies: held}})
	}

	w.Desired = w.Existing.Clone()
	for _, change := range changes {
		w.change(change.Before, change.After)
	}
	if d.IntN(4) == 0 {
		w.change(w.Existing.Token("t1"), nil)
	}
	return w
}

func TestSharedEditsAgreeWithAnExhaustiveSearch(t *testing.T) {
	t.Parallel()
	sideBySide := 0
	for seed := range 1200 {
		w := sharedEditWorld(seed)
		o, j := order.Of(w.Input), w.judge()
		gains := map[permission]bool{}
		for state := range w.statesOf(o) {
			maps.Copy(gains, j.gainsIn(state))
		}
		switch {
		case !maps.Equal(gains, announced(o)):
			t.Fatalf("seed %d: the writes briefly grant %v, and the order announces %v", seed, gains, o.Transient)
		case len(gains) > 0 && w.hasOrder(j.isSafe):
			t.Fatalf("seed %d: %v is announced, but there is a safe order", seed, o.Transient)
		case len(gains) == 0 && !w.always(o, j.isHarmless) && w.hasOrder(j.isHarmless):
			t.Fatalf("seed %d: a token briefly loses access, but there is an order in which none does", seed)
		case len(o.Stages) == 1:
			sideBySide++
		}
	}
	if sideBySide == 0 {
		t.Error("no writes ran side by side")
	}
}

func TestANarrowedPrefixAndItsRevertAreWrittenSideBySide(t *testing.T) {
	t.Parallel()
	under := func(name string, level rules.Level) rules.Rule {
		return rules.Rule{Target: rules.Target{Resource: rules.Key, Name: name, Prefix: true}, Policy: level}
	}
	wide, narrow := acl.NewEstate(), acl.NewEstate()
	token := &acl.Token{Meta: acl.Meta{ID: "t"}}
	var edit, revert []acl.Change
	for _, name := range policyNames {
		before := policy(name, under("shared/", rules.Write))
		after := policy(name, under("shared/", rules.Read), under("shared/secret/", rules.Deny), under("shared/"+name, rules.Write))
		wide.Put(before)
		narrow.Put(after)
		edit, revert = append(edit, acl.Change{Before: before, After: after}), append(revert, acl.Change{Before: after, After: before})
		token.Policies = append(token.Policies, acl.LinkTo(before))
	}
	wide.Put(token)
	narrow.Put(token)
	h.Equal(t, "the stages of the edit", len(order.Of(order.Input{Existing: wide, Desired: narrow, Changes: edit}).Stages), 1)
	h.Equal(t, "the stages of the revert", len(order.Of(order.Input{Existing: narrow, Desired: wide, Changes: revert}).Stages), 1)
}
