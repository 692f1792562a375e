package learn

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"keyward/internal/access"
	"keyward/internal/access/calls"
	"keyward/internal/access/explain"
	"keyward/internal/acl"
	"keyward/internal/acl/release"
	"keyward/internal/acl/rules"
)

func TestLearnedRulesMeetEveryNeed(t *testing.T) {
	cluster := acl.ClusterConfig{KeyListPolicy: release.Yes}
	for seed := range uint64(300) {
		random := rand.New(rand.NewPCG(seed, 14))
		pick := func(from ...string) string { return from[random.IntN(len(from))] }
		collected := needs{}
		var all []calls.Need
		for range []int{3, 30, 3000}[min(2, seed%20/9)] {
			need := calls.Need{Resource: rules.Resource(pick("key", "key", "service", "intention")), Level: rules.Level(pick("read", "write"))}
			need.Name = pick("a", "a/", "a/b/", "c") + pick("", "x", fmt.Sprint(random.IntN(5000)))
			need.Prefix = random.IntN(len(all)+10) == 0
			if need.Resource == rules.Key && need.Prefix && random.IntN(2) == 0 {
				need.Level = rules.List
			}
			collected.add(need, "call", "")
			all = append(all, need)
		}
		var list []rules.Rule
		for _, rule := range collected.derive() {
			list = append(list, rule.Rule)
		}
		token := access.OfRules(acl.NewRules("", rules.NewSet(list...)), cluster)
		if e := explain.Call(token, cluster, calls.Mapping{Needs: all}); e.Outcome != explain.CallAllowed {
			t.Fatalf("seed %d: %s", seed, e.Reason())
		}
		if token.Decide(rules.Key, "b", rules.Read).Granted {
			t.Fatalf("seed %d: the rules reach a name that no call came near: %v", seed, list)
		}
	}
}

func TestManyDistinctNamesAreBounded(t *testing.T) {
	for _, format := range []string{"%d", "a/%d", "a/%d/b", "user%d/state", "%d/%[1]d/%[1]d"} {
		collected := needs{}
		for i := range 20_000 {
			collected.add(calls.Need{Resource: rules.Key, Name: fmt.Sprintf(format, i), Level: rules.Write}, "call", "")
		}
		kept := collected[kind{rules.Key, rules.Write}]
		if size := len(kept.exact) + len(kept.prefixes) + len(kept.children); size > 3*maxNames || kept.prefixes[""] != nil {
			t.Errorf("%s leaves %d entries, or write on every key", format, size)
		}
	}
}

func TestPrefixesStayCloseToTheNames(t *testing.T) {
	collected := needs{}
	write := func(name string) {
		collected.add(calls.Need{Resource: rules.Key, Name: name, Level: rules.Write}, "call", "")
	}
	for _, name := range []string{"vault-status", "version", "trace9f86d081884c7d659a2feaa0c55ad015", "vbad1703577600000"} {
		write(name)
	}
	for i := range 5000 {
		write(fmt.Sprint("item-", i))
	}
	var others []string
	for _, rule := range collected.derive() {
		if !strings.HasPrefix(rule.Name, "item-") {
			others = append(others, rule.Target.String())
		}
	}
	if got, want := fmt.Sprint(others), `[key_prefix "trace" key "vault-status" key_prefix "vbad" key "version"]`; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}
