package diff_test

import (
	"fmt"
	"slices"
	"testing"

	"keyward/internal/access/diff"
	"keyward/internal/acl"
	"keyward/internal/acl/release"
	"keyward/internal/acl/rules"
	h "keyward/tests/harness"
)

func policy(name string, list []rules.Rule) *acl.Policy {
	return &acl.Policy{Meta: acl.Meta{ID: name, Name: name}, Rules: acl.NewRules("", rules.NewSet(list...))}
}

// sharedPolicies draws two estates in which tokens share large policies, and have a small one each.
func sharedPolicies(d h.Dice) (before, after *acl.Estate) {
	resource := h.Pick(d, rules.Key, rules.Service)
	rule := func(name string, policy rules.Level) rules.Rule {
		r := rules.Rule{Target: rules.Target{Resource: resource, Name: name, Prefix: d.IntN(5) > 0}, Policy: policy}
		if resource == rules.Service && d.IntN(8) == 0 {
			r.Intentions = h.Pick(d, rules.Write, rules.Deny)
		}
		return r
	}
	level := func() rules.Level { return h.Pick(d, rules.Read, rules.Write, rules.Deny) }
	few := func() []rules.Rule {
		return h.Some(d, 3, func() rules.Rule {
			if d.IntN(8) == 0 {
				return rules.Rule{Target: rules.Target{Resource: h.Pick(d, rules.Operator, rules.Mesh)}, Policy: level()}
			}
			return rule(h.Pick(d, "", "", "a", "a1", "a1/", "a1/x", "a2/", "b", "b3/", "c", "c/x"), level())
		})
	}

	before, after = acl.NewEstate(), acl.NewEstate()
	put := func(name string, steady []rules.Rule) {
		first := policy(name, append(few(), steady...))
		before.Put(first)
		after.Put(h.Pick(d, first, policy(name, append(few(), steady...))))
	}
	for _, name := range []string{"a", "b"} {
		var many []rules.Rule
		usual := h.Pick(d, rules.Deny, rules.Deny, rules.Read)
		for i := range 105 {
			many = append(many, rule(fmt.Sprint(name, i, "/"), h.Pick(d, append(slices.Repeat([]rules.Level{usual}, 50), level())...)))
		}
		put(name, many)
	}
	for _, name := range h.Names(4) {
		put(name, few())
		token := &acl.Token{Meta: acl.Meta{ID: name, Name: name}}
		for _, id := range h.Pick(d, []string{name, "a"}, []string{name, "a", "b"}) {
			token.Policies = append(token.Policies, acl.Link{ID: id, Name: id})
		}
		for _, estate := range h.Pick(d, []*acl.Estate{before}, []*acl.Estate{after}, []*acl.Estate{before, after}, []*acl.Estate{before, after}) {
			estate.Put(token)
		}
	}
	return before, after
}

func spelledOut(delta diff.Delta) string {
	return fmt.Sprint(delta.Direction, delta.Levels, delta.Resource, delta.NameMatch, delta.AllExceptions(), delta.Reason)
}

func TestLargePoliciesCompareAsWholeTokensDo(t *testing.T) {
	t.Parallel()
	sharing := 0
	for seed := range 400 {
		d := h.NewDice(33, uint64(seed))
		before, after := sharedPolicies(d)
		cluster := acl.ClusterConfig{Datacenter: "dc1", DefaultAllow: h.Pick(d, release.No, release.No, release.Yes, release.Unknown), KeyListPolicy: release.Known(d.IntN(2) == 0)}
		got := map[string][]string{}
		for _, change := range diff.Estates(before, after, cluster) {
			if _, shared := change.Exceptions(); shared != nil {
				sharing++
			}
			for _, token := range change.Tokens {
				got[token.ID] = append(got[token.ID], spelledOut(change.Delta))
			}
		}
		for _, id := range h.Names(4) {
			var want []string
			for _, delta := range diff.Between(before, after, cluster, before.Token(id), after.Token(id)) {
				want = append(want, spelledOut(delta))
			}
			slices.Sort(want)
			slices.Sort(got[id])
			if !slices.Equal(got[id], want) {
				t.Fatalf("seed %d: the diff of %s is %q, and that of its whole rules is %q", seed, id, got[id], want)
			}
		}
	}
	if sharing == 0 {
		t.Error("no changes shared their exceptions")
	}
}
