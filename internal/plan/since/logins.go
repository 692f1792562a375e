package since

import (
	"iter"
	"maps"
	"slices"

	"keyward/internal/access/login"
	"keyward/internal/acl"
)

// methodLogins are the kinds of login to one auth method. As in the diff, they meet up to two conditions.
type methodLogins struct {
	*chooser
	name string
	// rules has every form of the method's binding rules, by their selectors.
	rules   map[string][]*acl.BindingRule
	singles []singleLogin
}

// singleLogin is a login that meets one condition.
type singleLogin struct {
	*holder
	condition login.Condition
	selector  acl.Selector
}

// loginHolders leaves out the auth methods whose logins no write has a bearing on.
func (c *chooser) loginHolders() (holders []*holder) {
	bindings := map[login.MethodKey][]login.MethodBindings{}
	for _, estate := range []*acl.Estate{c.Existing, c.declared, c.Desired} {
		for key, m := range login.BindingsByMethod(estate) {
			bindings[key] = append(bindings[key], m)
		}
	}
	for _, key := range slices.SortedFunc(maps.Keys(bindings), login.MethodKey.Compare) {
		m := c.newMethodLogins(bindings[key])
		if !slices.ContainsFunc(m.singles, func(single singleLogin) bool { return len(single.writes) > 0 }) {
			continue
		}
		for _, single := range m.singles {
			single.together = m.pairsOf(single)
			holders = append(holders, single.holder)
		}
	}
	return holders
}

// newMethodLogins takes the method's rules in each estate that has any.
func (c *chooser) newMethodLogins(forms []login.MethodBindings) *methodLogins {
	m := &methodLogins{chooser: c, name: forms[0].Rules[0].AuthMethod, rules: map[string][]*acl.BindingRule{}}
	var identities []string
	for _, form := range forms {
		for _, rule := range form.Rules {
			m.rules[login.SelectorOf(rule)] = append(m.rules[login.SelectorOf(rule)], rule)
			alone := login.MethodBindings{Estate: form.Estate, Rules: []*acl.BindingRule{rule}}
			for _, class := range alone.Classes("", login.NoIdentities) {
				identities = append(identities, login.RestrictedIdentities(form.Estate, class.Own)...)
			}
		}
	}
	conditions := []login.Condition{{}}
	for _, form := range forms {
		conditions = append(conditions, form.Conditions(acl.Sorted(identities))...)
	}
	isKnown := map[login.Condition]bool{}
	for _, condition := range conditions {
		if !isKnown[condition] {
			isKnown[condition] = true
			m.addSingle(condition)
		}
	}
	return m
}

func (m *methodLogins) addSingle(condition login.Condition) {
	conditions := login.ConditionSet{condition}
	h := m.holderOf(conditions)
	own := []*write{m.byObject[objectKey{acl.AuthMethodKind, m.name}]}
	rules := m.rulesOf(conditions)
	for _, rule := range rules {
		if w := m.byObject[keyOf(rule)]; !slices.Contains(own, w) {
			own = append(own, w)
		}
	}
	// One form of a rule may meet the other form of the role that it names.
	for _, estate := range []*acl.Estate{m.Existing, m.Desired} {
		h.tokens = append(h.tokens, login.MethodBindings{Estate: estate, Rules: rules}.TokenFor(conditions, ""))
	}
	m.singles = append(m.singles, singleLogin{m.complete(h, own...), condition, acl.ParseSelector(condition.Selector)})
}

// rulesOf returns every form of the rules that a login meets.
func (m *methodLogins) rulesOf(conditions login.ConditionSet) (rules []*acl.BindingRule) {
	selectors := []string{""}
	for _, condition := range conditions {
		selectors = append(selectors, condition.Selector)
	}
	for _, selector := range acl.Sorted(selectors) {
		rules = append(rules, m.rules[selector]...)
	}
	return rules
}

func (m *methodLogins) holderOf(conditions login.ConditionSet) *holder {
	rules := m.rulesOf(conditions)
	// Where a login's token is valid is judged apart, with the auth method's other settings.
	method, _ := m.Desired.Named(acl.AuthMethodKind, m.name).(*acl.AuthMethod)
	tokenIn := func(estate *acl.Estate) *acl.Token {
		bindings := login.MethodBindings{Estate: estate, Method: method}
		canLogIn := estate.Named(acl.AuthMethodKind, m.name) != nil
		for _, rule := range rules {
			isThere := estate.Get(acl.BindingRuleKind, rule.ID) == acl.Object(rule)
			if isThere && (canLogIn || rule.OtherDatacenter != "") {
				bindings.Rules = append(bindings.Rules, rule)
			}
		}
		return bindings.TokenFor(conditions, m.Server.Cluster.Datacenter)
	}
	return &holder{name: login.Describe(m.name, conditions.Describe()), tokenIn: tokenIn}
}

// pairsOf yields the logins that also meet a second condition, as far as either of the two can have a fault.
// The diff shows a gain for the fewest conditions that bring it, so what it shows for either is asked for the pair.
func (m *methodLogins) pairsOf(one singleLogin) iter.Seq[*holder] {
	return func(yield func(*holder) bool) {
		isSuspect := one.isSuspect()
		for _, other := range m.singles[1:] {
			if other.holder == one.holder || !isSuspect && !other.isSuspect() {
				continue
			}
			both := holder{writes: slices.Concat(one.writes, other.writes), wasEdited: one.wasEdited || other.wasEdited}
			if !both.mayHaveFaults() || one.condition.Excludes(other.condition) || one.selector.Excludes(other.selector) {
				continue
			}
			pair := m.holderOf(login.ConditionSet{one.condition, other.condition})
			pair.writes, pair.wasEdited = both.writes, both.wasEdited
			pair.parts = func() []*holder { return []*holder{one.holder, other.holder} }
			if !yield(pair) {
				return
			}
		}
	}
}
