package plan

import (
	"strings"

	"keyward/internal/acl"
)

// ruleIndex has the binding rules of an estate, each list in the estate's order.
type ruleIndex struct {
	byMethod          map[string][]*acl.BindingRule
	byName, byBinding map[ruleKey][]*acl.BindingRule
}

// ruleKey has the name of an auth method in lower case.
type ruleKey struct{ method, name, selector string }

func newRuleIndex(estate *acl.Estate) ruleIndex {
	index := ruleIndex{
		byMethod:  map[string][]*acl.BindingRule{},
		byName:    map[ruleKey][]*acl.BindingRule{},
		byBinding: map[ruleKey][]*acl.BindingRule{},
	}
	for _, rule := range acl.Here[*acl.BindingRule](estate) {
		name, binding := ruleKeysOf(rule)
		index.byMethod[name.method] = append(index.byMethod[name.method], rule)
		index.byName[name] = append(index.byName[name], rule)
		index.byBinding[binding] = append(index.byBinding[binding], rule)
	}
	return index
}

func ruleKeysOf(rule *acl.BindingRule) (name, binding ruleKey) {
	method := strings.ToLower(rule.AuthMethod)
	return ruleKey{method: method, name: rule.Name}, ruleKey{method, rule.BindName, rule.Selector}
}

func (index ruleIndex) ofMethod(name string) []*acl.BindingRule {
	return index.byMethod[strings.ToLower(name)]
}

// namedLike returns the rules of the same auth method that have the same name. A rule without a name has none.
func (index ruleIndex) namedLike(rule *acl.BindingRule) []*acl.BindingRule {
	if rule.Name == "" {
		return nil
	}
	name, _ := ruleKeysOf(rule)
	return index.byName[name]
}

// bindingLike returns the rules of the same auth method that have the same selector and bind name.
func (index ruleIndex) bindingLike(rule *acl.BindingRule) []*acl.BindingRule {
	_, binding := ruleKeysOf(rule)
	return index.byBinding[binding]
}
