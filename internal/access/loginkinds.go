package access

import (
	"maps"
	"slices"
	"strings"

	"keyward/internal/acl"
	"keyward/internal/acl/rules"
)

// Login is a kind of login, which gets something from one binding rule and meets no condition that it need not.
//
// One policy rule decides each question, and one binding rule brings it. So whatever any login may do,
// one of these may do too.
type Login struct {
	Rule *acl.BindingRule
	// Conditions say which logins it is about. Without any, it is about all of them.
	Conditions []string
	// Token is what such a login gets, and Own is the part of that which Rule gives.
	Token, Own *acl.Token
	condition  loginCondition
}

func (l Login) String() string { return describeLogins(l.Rule.AuthMethod, l.Conditions) }

// LoginsOf returns the kinds of login to a datacenter's auth methods. A bind name with attributes
// stands for each role or policy that it can spell, and for one identity that has the bind name itself.
func LoginsOf(estate *acl.Estate, datacenter string) []Login {
	var logins []Login
	for _, d := range localBindings(estate) {
		logins = append(logins, d.logins(datacenter, func(string) []string { return nil })...)
	}
	return logins
}

// Bindable returns the roles and policies that the binding rules of any datacenter can hand out.
func Bindable(estate *acl.Estate) map[acl.Object]bool {
	bindable := map[acl.Object]bool{}
	for _, d := range bindingsByMethod(estate) {
		for _, login := range d.logins("", func(string) []string { return nil }) {
			for _, o := range estate.Uses(login.Own) {
				bindable[o] = true
			}
		}
	}
	return bindable
}

func localBindings(estate *acl.Estate) []methodBindings {
	methods := bindingsByMethod(estate)
	maps.DeleteFunc(methods, func(key methodKey, _ methodBindings) bool { return key.otherDatacenter != "" })
	return slices.SortedFunc(maps.Values(methods), func(a, b methodBindings) int {
		return strings.Compare(a.rules[0].AuthMethod, b.rules[0].AuthMethod)
	})
}

// logins takes a function that gives the names worth trying for an identity with some bind name.
func (d methodBindings) logins(datacenter string, identitiesFor func(pattern string) []string) []Login {
	var logins []Login
	for _, rule := range d.rules {
		alone := methodBindings{estate: d.estate, method: d.method, rules: []*acl.BindingRule{rule}}
		for _, t := range d.conditionsOf(rule, identitiesFor(patternOf(rule))) {
			l := conditionSet{t}
			if own := alone.tokenFor(l, datacenter); own != nil {
				logins = append(logins, Login{rule, l.describe(), d.tokenFor(l, datacenter), own, t})
			}
		}
	}
	return logins
}

// identitiesFor returns the names of the identities whose own rules would answer a question, as far as a pattern
// may spell them. Where the rest of a name is open, it keeps the pattern's attributes, so that no other rule names it.
func (q Question) identitiesFor(pattern string) []string {
	if resource := governing(q.Resource); resource != rules.Service && resource != rules.Node {
		return nil
	}
	if !q.Prefix {
		return acl.Sorted([]string{q.Name, strings.TrimSuffix(q.Name, sidecarSuffix)})
	}
	var names []string
	if start := attribute.FindStringIndex(pattern); start != nil && !strings.HasPrefix(pattern, q.Name) {
		names = append(names, q.Name+pattern[start[0]:])
	}
	for end := 1; end < len(q.Name); end++ {
		if strings.HasPrefix(sidecarSuffix, q.Name[end:]) {
			names = append(names, q.Name[:end])
		}
	}
	return names
}

// BindsOutside reports whether a rule may give logins a role or policy that none of some estates has.
// A bind name with attributes can always spell such a one. That counts if it spells no other, or if anyName is true.
func BindsOutside(rule *acl.BindingRule, anyName bool, estates ...*acl.Estate) bool {
	if rule.BindType != "role" && rule.BindType != "policy" {
		return false
	}
	if anyName && attribute.MatchString(rule.BindName) {
		return true
	}
	return !slices.ContainsFunc(estates, func(estate *acl.Estate) bool {
		alone := methodBindings{estate: estate, rules: []*acl.BindingRule{rule}}
		return len(alone.logins("", func(string) []string { return nil })) > 0
	})
}
