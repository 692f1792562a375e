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
	// edited has the selectors of the rules that are not as the older files have them, as they are parsed.
	edited map[string]acl.Selector
}

// singleLogin is a login that meets one condition.
type singleLogin struct {
	*holder
	condition login.Condition
	selector  acl.Selector
	// met has its condition, and the edited selectors that follow from that.
	met login.ConditionSet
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
	m.edited = map[string]acl.Selector{}
	var identities []string
	for _, form := range forms {
		for _, rule := range form.Rules {
			m.rules[login.SelectorOf(rule)] = append(m.rules[login.SelectorOf(rule)], rule)
			if c.Existing.Get(acl.BindingRuleKind, rule.ID) != c.declared.Get(acl.BindingRuleKind, rule.ID) {
				m.edited[login.SelectorOf(rule)] = acl.ParseSelector(rule.Selector)
			}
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
	selector, conditions := acl.ParseSelector(condition.Selector), login.ConditionSet{condition}
	for text, edited := range m.edited {
		if selector.Implies(edited) {
			conditions = append(conditions, login.Condition{Selector: text})
		}
	}
	h := m.holderOf(conditions, condition)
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
	m.singles = append(m.singles, singleLogin{m.complete(h, own...), condition, selector, conditions})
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

// holderOf takes all the conditions that a login meets, and those of them that say which logins are meant.
func (m *methodLogins) holderOf(met login.ConditionSet, named ...login.Condition) *holder {
	rules := m.rulesOf(met)
	// Where a login's token is valid is judged apart, with the auth method's other settings.
	method, _ := m.Desired.Named(acl.AuthMethodKind, m.name).(*acl.AuthMethod)
	tokenFor := func(estate *acl.Estate, rules []*acl.BindingRule) *acl.Token {
		return login.MethodBindings{Estate: estate, Method: method, Rules: rules}.TokenFor(met, m.Server.Cluster.Datacenter)
	}
	tokenIn := func(estate *acl.Estate) *acl.Token {
		var own, others []*acl.BindingRule
		for _, rule := range rules {
			canLogIn := estate.Named(acl.AuthMethodKind, m.name) != nil || rule.OtherDatacenter != ""
			switch {
			case !canLogIn || estate.Get(acl.BindingRuleKind, rule.ID) != acl.Object(rule):
			case estate == m.declared && !m.Lists(rule) && m.Desired.Get(acl.BindingRuleKind, rule.ID) == acl.Object(rule):
				others = append(others, rule)
			default:
				own = append(own, rule)
			}
		}
		// The diff knows nothing of other people's rules, so it does not ask that one of those loses its role to a rename.
		return joined(estate, tokenFor(estate, own), tokenFor(m.Desired, others))
	}
	name := login.Describe(m.name, login.ConditionSet(named).Describe())
	return &holder{name: name, tokenIn: tokenIn, mayNotGain: m.isUnsettled(m.name)}
}

// joined adds to a token those links of another that lead into an estate. Either token may be nil.
func joined(estate *acl.Estate, token, other *acl.Token) *acl.Token {
	if other == nil {
		return token
	}
	grants := other.Within(estate)
	if token != nil {
		grants = grants.Joined(token.Grants)
	}
	return acl.WithGrants(other, grants).(*acl.Token)
}

// areFormsOfOneRule is true for the selectors that some rule has before and after a change.
func (m *methodLogins) areFormsOfOneRule(one, other singleLogin) bool {
	return slices.ContainsFunc(m.rules[one.condition.Selector], func(rule *acl.BindingRule) bool {
		return slices.ContainsFunc(m.rules[other.condition.Selector], func(form *acl.BindingRule) bool {
			return form.Name == rule.Name && rule.Name != "" && login.SelectorOf(form) != login.SelectorOf(rule)
		})
	})
}

// isShutOut is true for a login that gets no token, either now or in the result.
func (m *methodLogins) isShutOut(single singleLogin) bool {
	return single.tokenIn(m.Existing) == nil && single.tokenIn(m.result) == nil
}

// pairsOf yields the logins that also meet a second condition, as far as either of the two can have a fault.
// The diff shows a gain for the fewest conditions that bring it, so what it shows for either is asked for the pair.
// That does not hold for the old and the new selector of one rule, whose common logins the change gives nothing.
func (m *methodLogins) pairsOf(one singleLogin) iter.Seq[*holder] {
	return func(yield func(*holder) bool) {
		isSuspect, isShutOut := one.isSuspect(), m.isShutOut(one)
		for _, other := range m.singles[1:] {
			if other.holder == one.holder || !isSuspect && !other.isSuspect() {
				continue
			}
			both := holder{writes: slices.Concat(one.writes, other.writes), wasEdited: isSuspect || other.isSuspect()}
			isPossible := !one.condition.Excludes(other.condition) && !one.selector.Excludes(other.selector)
			if !both.mayHaveFaults() || !isPossible || isShutOut && m.isShutOut(other) {
				continue
			}
			pair := m.holderOf(slices.Concat(one.met, other.met), one.condition, other.condition)
			pair.writes, pair.wasEdited = both.writes, both.wasEdited
			if !m.areFormsOfOneRule(one, other) {
				pair.parts = func() []*holder { return []*holder{one.holder, other.holder} }
			}
			if !yield(pair) {
				return
			}
		}
	}
}
