package access_test

import (
	"fmt"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"keyward/internal/access"
	"keyward/internal/access/diff"
	"keyward/internal/access/lending"
	"keyward/internal/access/login"
	"keyward/internal/acl"
	"keyward/internal/acl/release"
	"keyward/internal/acl/rules"
)

// This file checks what finds the few tokens or logins that matter against asking them all.

func TestTheIndexFindsAllThatMayHaveAnAccess(t *testing.T) {
	leftOut := 0
	rapid.Check(t, func(t *rapid.T) {
		estate, _, cluster := estates(t)
		large := rapid.SliceOfN(rule, 0, 3).Draw(t, "large")
		for i := range 40 { // the evaluator keeps a policy of this size apart
			large = append(large, rules.Rule{Target: rules.Target{Resource: rules.Event, Name: fmt.Sprint(i)}, Policy: rules.Read})
		}
		estate.Put(&acl.Policy{Meta: acl.Meta{ID: "p3", Name: "p3"}, Rules: acl.NewRules("", rules.NewSet(large...))})
		cluster.KeyListPolicy = rapid.SampledFrom([]release.Answer{release.Yes, release.No, release.Unknown}).Draw(t, "listing")
		var accesses []*access.Access
		evaluator, loans := access.NewEvaluator(estate, cluster), lending.Find(estate, cluster, nil)
		for _, token := range acl.All[*acl.Token](estate) {
			accesses = append(accesses, evaluator.Of(token).Borrow(loans))
			checkAllowing(t, evaluator.Of(token), access.Of(estate, cluster, token))
		}

		index := access.NewIndex(accesses)
		for _, q := range allQuestions("*") {
			candidates := index.Candidates(q)
			leftOut += len(accesses) - len(candidates)
			for i, a := range accesses {
				if _, mayHave := a.MayHave(q); mayHave && !slices.Contains(candidates, i) {
					t.Fatalf("%s may %s, and the index does not find it", a.Token.ID, q)
				}
			}
		}
	})
	if leftOut == 0 {
		t.Error("the index never left a token out")
	}
}

// checkAllowing compares an access whose large policies are kept apart with the same one as a whole.
func checkAllowing(t *rapid.T, layered, whole *access.Access) {
	found := map[rules.Rule]bool{}
	for _, merged := range layered.AllowingBelowDenies() {
		found[merged.Rule] = true
	}
	for _, resource := range resources {
		list := whole.Allowing(resource)
		if !slices.EqualFunc(layered.Allowing(resource), list, func(a, b access.Merged) bool { return a.Rule == b.Rule }) {
			t.Fatalf("the rules that allow are %v, and not %v", list, layered.Allowing(resource))
		}
		for _, merged := range list {
			isOther := func(source *access.Source) bool { return source.Name != merged.From.Name }
			if slices.ContainsFunc(whole.DenyingAbove(merged.Target), isOther) && !found[merged.Rule] {
				t.Fatalf("%v is below the deny of another source, and is not found", merged.Rule)
			}
		}
	}
}

func allQuestions(moreNames ...string) (list []access.Question) {
	for _, resource := range resources {
		for _, level := range access.Levels(resource) {
			list = append(list, access.AnyName(resource, level))
			for _, name := range slices.Concat(probes[:13], moreNames) {
				if access.IsNamed(resource) {
					q := access.Question{Resource: resource, NameMatch: access.NameMatch{Name: name, Prefix: true}, Level: level}
					list = append(list, q, q.ForName(name))
				}
			}
		}
	}
	return list
}

func TestTheDiffShowsEachChangeOfALoginWithTwoConditions(t *testing.T) {
	selectors := []string{"x", "y", "z"}
	rapid.Check(t, func(t *rapid.T) {
		before, after, cluster := estates(t)
		for _, selector := range append(selectors, "") {
			bound := rapid.SampledFrom([][2]string{{"policy", "p1"}, {"policy", "p2"}, {"policy", "p3"}, {"role", "r1"}, {"service", "a"}}).Draw(t, "bound")
			rule := &acl.BindingRule{Meta: acl.Meta{ID: "b" + selector}, AuthMethod: "sso", Selector: selector, BindType: bound[0], BindName: bound[1]}
			for _, estate := range rapid.SampledFrom([][]*acl.Estate{{before, after}, {before, after}, {before}, {after}, {}}).Draw(t, "where") {
				estate.Put(rule)
			}
		}
		for _, estate := range []*acl.Estate{before, after} {
			estate.Put(&acl.AuthMethod{Meta: acl.Meta{ID: "sso", Name: "sso"}})
		}
		changes := diff.TouchedLogins(before, after, cluster).Diff(cluster)

		for i, first := range selectors {
			for _, second := range selectors[:i] {
				accessIn := func(estate *acl.Estate) *access.Access {
					method := login.MethodBindings{Estate: estate, Rules: acl.All[*acl.BindingRule](estate)}
					return access.Of(estate, cluster, method.TokenFor(login.ConditionSet{{Selector: first}, {Selector: second}}, "dc1"))
				}
				existing, desired := accessIn(before), accessIn(after)
				for _, q := range allQuestions() {
					had, has := existing.DecideMatch(q).Granted, desired.DecideMatch(q).Granted
					isShown := slices.ContainsFunc(changes, func(c diff.LoginChange) bool {
						isOther := func(condition string) bool { return condition != first && condition != second }
						return !slices.ContainsFunc(c.Conditions, isOther) && (c.Direction == diff.Gains) == has &&
							c.Resource == q.Resource && slices.Contains(c.Levels, q.Level) && c.Covers(q.Name)
					})
					if had != has && !q.Prefix && !isShown {
						t.Fatalf("%s changes for logins with %s and %s, and the diff is %v", q, first, second, changes)
					}
				}
			}
		}
	})
}
