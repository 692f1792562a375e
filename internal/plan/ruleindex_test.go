package plan

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"keyward/internal/acl"
)

func TestTheRuleIndexAgreesWithAScan(t *testing.T) {
	dice, estate := rand.New(rand.NewPCG(33, 7)), acl.NewEstate()
	pick := func(words ...string) string { return words[dice.IntN(len(words))] }
	for i := range 200 {
		estate.Put(&acl.BindingRule{
			Meta:       acl.Meta{ID: fmt.Sprint(i), Name: pick("", "a", "A", "b")},
			AuthMethod: pick("sso", "SSO", "ci"), Selector: pick("", "a", "b"), BindName: pick("a", "b"),
		})
	}
	all, index := acl.Here[*acl.BindingRule](estate), newRuleIndex(estate)
	for _, rule := range all {
		var ofMethod, named, binding []*acl.BindingRule
		for _, other := range all {
			if !strings.EqualFold(other.AuthMethod, rule.AuthMethod) {
				continue
			}
			ofMethod = append(ofMethod, other)
			if rule.Name != "" && other.Name == rule.Name {
				named = append(named, other)
			}
			if other.Selector == rule.Selector && other.BindName == rule.BindName {
				binding = append(binding, other)
			}
		}
		if !slices.Equal(index.ofMethod(rule.AuthMethod), ofMethod) || !slices.Equal(index.namedLike(rule), named) || !slices.Equal(index.bindingLike(rule), binding) {
			t.Fatalf("the index differs from a scan for %+v", rule)
		}
	}
}
