package diff

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"keyward/internal/access"
	"keyward/internal/access/login"
	"keyward/internal/acl"
	"keyward/internal/diag"
)

// LoginChange is a Delta for the tokens that future logins get, or that an issuer makes.
type LoginChange struct {
	Delta
	AuthMethod string
	// Conditions say which logins it is about. Without any, it is about all of them.
	Conditions []string
	// Issuer, if it is set, takes the place of those two.
	Issuer string
}

func (c LoginChange) String() string { return c.For(diag.Task) }

// For says in one line which logins gain or lose what.
func (c LoginChange) For(audience diag.Audience) string {
	who := login.Describe(c.AuthMethod, c.Conditions)
	if c.Issuer != "" {
		who = fmt.Sprintf("tokens of the issuer %q", c.Issuer)
	}
	return diag.OneLine(who + " " + pluralVerbs[c.Direction] + " " + c.object(audience))
}

// maxPairs bounds the kinds of login with two conditions that are compared for one auth method.
const maxPairs = 5000

// LoginCases holds the kinds of login whose tokens two estates may not agree on.
//
// One rule decides each question, so a change of an answer takes at most two of a login's conditions:
// one that brings the rule that decides before the change, and one that brings the rule that decides after it.
// Logins with up to two conditions therefore show every change.
type LoginCases struct {
	before, after *acl.Estate
	methods       []methodChange
}

// methodChange is one auth method, before and after.
type methodChange struct {
	name              string
	existing, desired login.MethodBindings
	// tokenBefore and tokenAfter give the token of a login.
	tokenBefore, tokenAfter func(l login.ConditionSet, datacenter string) *acl.Token
	// singles are the cases with one condition, touched or not.
	cases, singles []*loginCase
	// unknowns say why the cases may not show every change.
	unknowns []string
}

// loginCase is a kind of login with its token in each estate.
type loginCase struct {
	login.ConditionSet
	existing, desired *acl.Token
	touched           bool
	// simpler are the cases with fewer of these conditions. What changes for them is not repeated.
	simpler []*loginCase
}

// TouchedLogins finds the logins that depend on an object that two estates do not share.
// It finds more once the policies of their tokens have been read.
func TouchedLogins(before, after *acl.Estate, cluster acl.ClusterConfig) LoginCases {
	logins := LoginCases{before: before, after: after}
	existing, desired := login.BindingsByMethod(before), login.BindingsByMethod(after)
	all := maps.Clone(existing)
	maps.Copy(all, desired)
	for _, key := range slices.SortedFunc(maps.Keys(all), login.MethodKey.Compare) {
		m := methodChange{name: all[key].Rules[0].AuthMethod, existing: existing[key], desired: desired[key]}
		m.existing.Estate, m.desired.Estate = before, after
		if m.existing.Method == nil && m.desired.Method != nil {
			m.existing.Rules = nil // they have outlived their auth method, as after a restore, and nobody could log in
		}
		m.tokenBefore, m.tokenAfter = m.existing.BySelector().TokenFor, m.desired.BySelector().TokenFor
		m.checkMethod()
		m.findCases(cluster)
		logins.methods = append(logins.methods, m)
	}
	return logins
}

// checkMethod notes the changes of the auth method itself that can let more logins in, or further.
func (m *methodChange) checkMethod() {
	existing, desired := m.existing.Method, m.desired.Method
	if existing == nil || desired == nil || existing == desired {
		return
	}
	if !existing.Config.Masked().Equal(desired.Config.Masked()) {
		m.unknowns = append(m.unknowns, "its config changes, which decides who can log in and with which attributes")
	}
	if !slices.Equal(existing.NamespaceRules, desired.NamespaceRules) {
		m.unknowns = append(m.unknowns, "its namespace_rules change, which decide whose binding rules a login gets")
	}
	if existing.TokenLocality != "global" && desired.TokenLocality == "global" {
		m.unknowns = append(m.unknowns, "its tokens become valid in every datacenter")
	}
}

func (m *methodChange) newCase(cluster acl.ClusterConfig, l login.ConditionSet, simpler ...*loginCase) *loginCase {
	c := &loginCase{ConditionSet: l, simpler: simpler}
	c.existing, c.desired = m.tokenBefore(l, cluster.Datacenter), m.tokenAfter(l, cluster.Datacenter)
	reach := func(method login.MethodBindings, token *acl.Token) []acl.Object {
		return access.Reach(method.Estate, cluster, token)[1:]
	}
	c.touched = access.LinksOf(c.existing) != access.LinksOf(c.desired) ||
		c.existing != nil && !slices.Equal(reach(m.existing, c.existing), reach(m.desired, c.desired))
	return c
}

func (m *methodChange) findCases(cluster acl.ClusterConfig) {
	plain := m.newCase(cluster, nil)
	singles := m.singleCases(cluster, plain, nil)
	var identities []string
	for _, c := range append(singles, plain) {
		identities = append(identities, login.RestrictedIdentities(m.existing.Estate, c.existing)...)
		identities = append(identities, login.RestrictedIdentities(m.desired.Estate, c.desired)...)
	}
	if len(identities) > 0 {
		singles = m.singleCases(cluster, plain, acl.Sorted(identities))
	}

	m.cases = slices.DeleteFunc(append([]*loginCase{plain}, singles...), func(c *loginCase) bool { return !c.touched })
	m.singles = singles

	pairs := m.pairsOf(cluster, singles, maxPairs)
	if len(pairs) > maxPairs {
		m.unknowns = append(m.unknowns, "its binding rules combine in too many ways to compare them all")
	}
	for _, pair := range pairs[:min(len(pairs), maxPairs)] {
		a, b := singles[pair[0]], singles[pair[1]]
		m.cases = append(m.cases, m.newCase(cluster, slices.Concat(b.ConditionSet, a.ConditionSet), plain, a, b))
	}
}

func (m *methodChange) singleCases(cluster acl.ClusterConfig, plain *loginCase, identities []string) []*loginCase {
	var singles []*loginCase
	known := map[login.Condition]*loginCase{{}: plain}
	for _, condition := range slices.Concat(m.existing.Conditions(identities), m.desired.Conditions(identities)) {
		if known[condition] != nil {
			continue
		}
		// A rule's selector comes before the names of its pattern, so that case is known by now.
		simpler := cmp.Or(known[login.Condition{Selector: condition.Selector}], plain)
		known[condition] = m.newCase(cluster, login.ConditionSet{condition}, simpler)
		singles = append(singles, known[condition])
	}
	return singles
}

// Unread returns the auth methods that Diff depends on, and that have only been listed.
// The lists of old releases do not show in which datacenters the token of a login is valid.
func (l LoginCases) Unread() (methods []acl.Object) {
	for _, m := range l.methods {
		if method := m.existing.Method; method != nil && method.IsListEntry && len(m.cases) > 0 {
			methods = append(methods, method)
		}
	}
	return methods
}

// Tokens returns the tokens that Diff evaluates in each estate. Unread must name nothing for them.
func (l LoginCases) Tokens() (existing, desired []*acl.Token) {
	seen := map[*loginCase]bool{}
	for _, m := range l.methods {
		if len(m.cases) == 0 {
			continue
		}
		// The rules of the singles say which of them have to be combined.
		for _, c := range slices.Concat(m.cases, m.singles) {
			for _, needed := range append([]*loginCase{c}, c.simpler...) {
				if !seen[needed] {
					existing, desired = append(existing, needed.existing), append(desired, needed.desired)
				}
				seen[needed] = true
			}
		}
	}
	isNil := func(token *acl.Token) bool { return token == nil }
	return slices.DeleteFunc(existing, isNil), slices.DeleteFunc(desired, isNil)
}

// Diff returns where the logins gain or lose access.
func (l LoginCases) Diff(cluster acl.ClusterConfig) []LoginChange {
	var changes grouping[LoginChange] // two pairs of conditions can come to the same logins
	add := func(c LoginChange) {
		changes.add(groupKey{login.Key(c.AuthMethod, c.Conditions) + c.Key(), c.Reason}, c)
	}
	known := map[*loginCase]transition{}
	transitionOf := func(c *loginCase) transition {
		if _, isKnown := known[c]; !isKnown {
			known[c] = transition{access.At(l.before, cluster, c.existing), access.At(l.after, cluster, c.desired)}
		}
		return known[c]
	}
	for _, m := range l.methods {
		for _, reason := range m.unknowns {
			delta := Delta{Direction: Unsure, Reason: diag.Plain(reason)}
			add(LoginChange{Delta: delta, AuthMethod: m.name})
		}
		for _, c := range m.cases {
			var simpler []transition
			for _, other := range c.simpler {
				simpler = append(simpler, transitionOf(other))
			}
			for _, delta := range transitionOf(c).deltas(simpler...) {
				add(LoginChange{Delta: delta, AuthMethod: m.name, Conditions: c.Describe()})
			}
		}
	}
	return changes.values()
}

// Outside is for estates that are only a part of a cluster. It returns an unknown change for each binding rule that
// BindsOutside, if anything changes for the logins of its auth method: what it binds may merge with any other rule.
func (l LoginCases) Outside(anyName bool) []LoginChange {
	var changes grouping[LoginChange]
	for _, m := range l.methods {
		if len(m.cases) == 0 && slices.Equal(bindingsOf(m.existing), bindingsOf(m.desired)) {
			continue
		}
		for _, rule := range slices.Concat(m.desired.Rules, m.existing.Rules) {
			if !login.BindsOutside(rule, anyName, l.before, l.after) {
				continue
			}
			reason := diag.Textf("they can get the %s %q, which may live outside this estate", rule.BindType, rule.BindName)
			conditions := login.ConditionSet{{Selector: login.SelectorOf(rule)}}.Describe()
			change := LoginChange{Delta: Delta{Direction: Unsure, Reason: reason}, AuthMethod: m.name, Conditions: conditions}
			changes.add(groupKey{login.Key(m.name, conditions), reason}, change)
		}
	}
	return changes.values()
}

func bindingsOf(m login.MethodBindings) (bindings []string) {
	for _, rule := range m.Rules {
		bindings = append(bindings, fmt.Sprintf("%q %s %q", login.SelectorOf(rule), rule.BindType, rule.BindName))
	}
	return acl.Sorted(bindings)
}
