package access_test

import (
	"flag"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"keyward/internal/access"
	"keyward/internal/access/diff"
	"keyward/internal/access/expect"
	"keyward/internal/acl"
	"keyward/internal/acl/release"
	"keyward/internal/acl/rules"
)

func TestMain(m *testing.M) {
	if flag.Set("rapid.seed", "1") != nil || flag.Set("rapid.checks", "300") != nil {
		os.Exit(2)
	}
	os.Exit(m.Run())
}

// probes are all names of up to three letters. Rules use a and b, and up to two, so
// these reach every match that rules can tell apart.
var probes = func() []string {
	names := []string{""}
	for i := 0; len(names[i]) < 3; i++ {
		names = append(names, names[i]+"a", names[i]+"b", names[i]+"c")
	}
	return names
}()

var (
	datacenters = []string{"dc1", "dc2"}
	releases    = []release.Range{{Oldest: "1.8.7", Newest: "1.8.7"}, {Oldest: "1.16.4"}}
	resources   = []rules.Resource{rules.Key, rules.Service, access.Intention, rules.Node, rules.ACL, rules.Operator, rules.Mesh}
	level       = rapid.SampledFrom([]rules.Level{rules.Read, rules.Write, rules.Deny})
	scope       = rapid.SampledFrom([][]string{nil, nil, {"dc1"}, {"dc2"}})
	name        = rapid.StringMatching(`[ab]{0,2}`)
	rule        = rapid.Custom(func(t *rapid.T) rules.Rule {
		r := rules.Rule{Policy: level.Draw(t, "policy")}
		r.Resource = rapid.SampledFrom([]rules.Resource{rules.Key, rules.Key, rules.Service, rules.Service, rules.ACL, rules.Operator, rules.Mesh}).Draw(t, "resource")
		if r.Resource.IsNamed() {
			r.Name, r.Prefix = name.Draw(t, "name"), rapid.Bool().Draw(t, "prefix")
		}
		if special := rapid.Bool().Draw(t, "special"); special && r.Resource == rules.Service {
			r.Intentions = level.Draw(t, "intentions")
		} else if special && r.Resource == rules.Key && r.Policy == rules.Read {
			r.Policy = rules.List
		}
		return r
	})
)

func links(t *rapid.T, ids ...string) (list []acl.Link) {
	for _, id := range rapid.SliceOfN(rapid.SampledFrom(ids), 0, 3).Draw(t, "links") {
		list = append(list, acl.Link{ID: id, Name: id})
	}
	return list
}

func object(t *rapid.T, id string) acl.Object {
	meta := acl.Meta{ID: id, Name: id}
	if id[0] == 'p' {
		set := rules.NewSet(rapid.SliceOfN(rule, 0, 5).Draw(t, "rules")...)
		return &acl.Policy{Meta: meta, Rules: acl.NewRules(set.Render(), set), Datacenters: scope.Draw(t, "datacenters")}
	}
	grants := acl.Grants{Policies: links(t, "p1", "p2", "p3")}
	if rapid.IntRange(0, 2).Draw(t, "identity") == 0 {
		grants.Services = []acl.ServiceIdentity{{Name: "a", Datacenters: scope.Draw(t, "datacenters")}}
	}
	if id[0] == 'r' {
		return &acl.Role{Meta: meta, Grants: grants}
	}
	grants.Roles = links(t, "r1")
	return &acl.Token{Meta: meta, Grants: grants}
}

func estates(t *rapid.T) (before, after *acl.Estate, cluster acl.ClusterConfig) {
	ids := []string{"p1", "p2", "p3", "r1", "t1", "t2", "t3"}
	before = acl.NewEstate()
	for _, id := range ids {
		before.Put(object(t, id))
	}
	after = before.Clone()
	for _, id := range rapid.SliceOfN(rapid.SampledFrom(append(ids, "t4")), 1, 3).Draw(t, "changed") {
		if o := object(t, id); rapid.IntRange(0, 3).Draw(t, "removed") == 0 {
			after.Remove(o)
		} else {
			after.Put(o)
		}
	}
	return before, after, acl.ClusterConfig{
		Datacenter: "dc1", Datacenters: datacenters,
		Release:       rapid.SampledFrom(releases).Draw(t, "release"),
		DefaultAllow:  release.Known(rapid.Bool().Draw(t, "default allow")),
		KeyListPolicy: release.Known(rapid.Bool().Draw(t, "key list policy")),
	}
}

func within(match access.NameMatch, name string) bool {
	return name == match.Name || match.Prefix && strings.HasPrefix(name, match.Name)
}

func TestDiffIsSoundAndComplete(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		before, after, cluster := estates(t)
		changes := diff.Estates(before, after, cluster)
		for _, cluster.Datacenter = range datacenters {
			for _, id := range []string{"t1", "t2", "t3", "t4"} {
				existing, desired := access.Of(before, cluster, before.Token(id)), access.Of(after, cluster, after.Token(id))
				own := changesOf(changes, id, cluster.Datacenter)
				if slices.ContainsFunc(own, func(c diff.Change) bool { return c.Direction == diff.Unsure }) {
					t.Fatalf("the diff is unsure although it knows all: %v", own)
				}
				for _, resource := range resources {
					checkResource(t, existing, desired, resource, own)
				}
			}
		}
	})
}

func changesOf(changes []diff.Change, token, datacenter string) []diff.Change {
	return slices.DeleteFunc(slices.Clone(changes), func(c diff.Change) bool {
		return !slices.Contains(c.Names(), token) || c.Datacenters != nil && !slices.Contains(c.Datacenters, datacenter)
	})
}

func checkResource(t *rapid.T, existing, desired *access.Access, resource rules.Resource, changes []diff.Change) {
	for _, level := range access.Levels(resource) {
		for _, name := range probes[:map[bool]int{true: len(probes), false: 1}[access.IsNamed(resource)]] {
			var got, want []diff.Direction
			if a, b := existing.Decide(resource, name, level).Granted, desired.Decide(resource, name, level).Granted; a != b {
				want = append(want, map[bool]diff.Direction{true: diff.Gains, false: diff.Loses}[b])
			}
			for _, c := range changes {
				excepted := slices.ContainsFunc(c.Except, func(r access.NameMatch) bool { return within(r, name) })
				if c.Resource == resource && slices.Contains(c.Levels, level) && within(c.NameMatch, name) && !excepted {
					got = append(got, c.Direction)
				}
			}
			if !slices.Equal(got, want) && !slices.Equal(got, []diff.Direction{diff.Unsure}) {
				t.Fatalf("%s %s %q: the diff says %v, brute force %v\n%v", level, resource, name, got, want, changes)
			}
		}
	}
}

// A plan that does not know the setting may say "unknown", but must not be silent, or wrong, on any cluster.
func TestDiffWithoutTheConfigMissesNothing(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		before, after, truth := estates(t)
		blind := truth
		if rapid.Bool().Draw(t, "release unknown") {
			blind.Release = release.Range{}
		}
		if rapid.Bool().Draw(t, "default unknown") {
			blind.DefaultAllow = release.Unknown
		}
		if rapid.Bool().Draw(t, "key list policy unknown") {
			blind.KeyListPolicy = release.Unknown
		}
		changes := diff.Estates(before, after, blind)
		for _, id := range []string{"t1", "t2", "t3", "t4"} {
			existing, desired := access.Of(before, truth, before.Token(id)), access.Of(after, truth, after.Token(id))
			// Whether a rule for mesh counts at all on an unknown release is left to a warning.
			for _, resource := range resources[:len(resources)-1] {
				checkResource(t, existing, desired, resource, changesOf(changes, id, truth.Datacenter))
			}
		}
	})
}

func TestExpectationOverAPrefixHoldsForEveryName(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		estate, _, cluster := estates(t)
		q := access.Question{
			Resource: rapid.SampledFrom(resources[:3]).Draw(t, "resource"), NameMatch: access.NameMatch{Name: name.Draw(t, "prefix"), Prefix: true},
			Level: rapid.SampledFrom([]rules.Level{rules.Read, rules.Write}).Draw(t, "level"),
		}
		e := expect.Expectation{Question: q, Token: "t1", Cannot: rapid.Bool().Draw(t, "cannot")}
		a := access.Of(estate, cluster, estate.Token("t1"))
		misses := expect.NewTokenSet(estate, cluster).Check([]expect.Expectation{e}, false).Errors()
		broken := slices.ContainsFunc(probes, func(name string) bool {
			return within(q.NameMatch, name) && a.Decide(q.Resource, name, q.Level).Granted == e.Cannot
		})
		if broken != (len(misses) > 0) {
			t.Fatalf("%v: brute force finds a miss: %t; got %v", e, broken, misses)
		}
		for _, d := range a.Cases(q) {
			if !within(q.NameMatch, d.Name) || a.Decide(q.Resource, d.Name, q.Level).Granted != d.Granted {
				t.Fatalf("%q is no example of: %s", d.Name, d.Reason())
			}
		}
	})
}

// Diff leaves out the rules that have no bearing on a change, and Between does not.
func TestDiffIsThatOfTheWholeRules(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		before, after, cluster := estates(t)
		if rapid.Bool().Draw(t, "unknown setting") {
			cluster = acl.ClusterConfig{DefaultAllow: release.Unknown, KeyListPolicy: release.Unknown}
		}
		if policy, ok := after.Get(acl.PolicyKind, "p1").(*acl.Policy); ok && rapid.Bool().Draw(t, "odd text") {
			odd := rapid.SampledFrom([]string{`namespace "x" { node "n" { policy = "read" } }`, `key "a" { policy = "DENY" }`, "{"}).Draw(t, "text")
			changed := *policy
			changed.Rules = &acl.Rules{Text: policy.Rules.Text + odd}
			after.Put(&changed)
		}
		if rapid.Bool().Draw(t, "backwards") {
			before, after = after, before
		}
		changes := diff.Estates(before, after, cluster)
		for _, token := range acl.All[*acl.Token](after) {
			var got, want []string
			for _, change := range changes {
				if slices.Contains(change.Tokens, token) {
					got = append(got, change.Delta.String())
				}
			}
			for _, delta := range diff.Between(before, after, cluster, before.Token(token.ID), token) {
				want = append(want, delta.String())
			}
			if !slices.Equal(acl.Sorted(got), acl.Sorted(want)) {
				t.Fatalf("token %s has the deltas %q, want %q", token.Name, got, want)
			}
		}
	})
}

func TestTheEvaluatorsShortcutsChangeNoAnswer(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		estate, _, cluster := estates(t)
		if rapid.Bool().Draw(t, "unknown setting") {
			cluster = acl.ClusterConfig{DefaultAllow: release.Unknown, KeyListPolicy: release.Unknown}
		}
		for _, id := range []string{"p1", "p2"} { // they become large enough to be shared
			large := *estate.Get(acl.PolicyKind, id).(*acl.Policy)
			large.Rules = &acl.Rules{Text: large.Rules.Text}
			for i := range 40 {
				large.Rules.Text += fmt.Sprintf("key \"b%d\" { policy = \"deny\" }\n", i)
			}
			estate.Put(&large)
		}
		evaluator := access.NewEvaluator(estate, cluster)
		for _, id := range []string{"t1", "t2", "t3", "t1", "t2", "t3"} {
			whole, shared := access.Of(estate, cluster, estate.Token(id)), evaluator.Of(estate.Token(id))
			for _, resource := range resources {
				for _, level := range access.Levels(resource) {
					checkShortcuts(t, whole, shared, access.AnyName(resource, level))
				}
			}
		}
	})
}

func checkShortcuts(t *rapid.T, whole, shared *access.Access, q access.Question) {
	same := func(a, b access.Decision) bool { return a.Name == b.Name && a.Verdict() == b.Verdict() }
	cases := whole.Cases(q)
	if !slices.EqualFunc(shared.Cases(q), cases, same) {
		t.Fatalf("%s: the cases differ", q)
	}
	want, _ := access.FirstOf(cases, access.Allowed, access.Unknown)
	if got, _ := shared.MayHave(q); !same(got, want) {
		t.Fatalf("%s: got %s, want %s", q, got.Reason(), want.Reason())
	}
	if _, hasException := access.FirstOf(cases, access.Denied, access.Unknown); shared.HasEverywhere(q) == hasException {
		t.Fatalf("%s: it has an exception: %t", q, hasException)
	}
}
