package login

import (
	"maps"
	"slices"
	"strings"

	"keyward/internal/access"
	"keyward/internal/acl"
	"keyward/internal/acl/rules"
)

// Class is all the logins that get the same from one binding rule, and meet no condition that they need not.
//
// One policy rule decides each question, and one binding rule brings it. So whatever any login may do,
// one of these may do too.
type Class struct {
	Rule *acl.BindingRule
	// Conditions say which logins it is about. Without any, it is about all of them.
	Conditions []string
	// Token is what such a login gets, and Own is the part of that which Rule gives.
	Token, Own *acl.Token
	// Condition is the one that such a login meets.
	Condition Condition
}

func (l Class) String() string { return Describe(l.Rule.AuthMethod, l.Conditions) }

// Classes returns the kinds of login to a datacenter's auth methods. A bind name with attributes
// stands for each role or policy that it can spell, and for one identity that has the bind name itself.
func Classes(estate *acl.Estate, datacenter string) []Class {
	var logins []Class
	for _, m := range LocalBindings(estate) {
		logins = append(logins, m.Classes(datacenter, NoIdentities)...)
	}
	return logins
}

// Bindable returns the roles and policies that the binding rules of any datacenter can hand out.
func Bindable(estate *acl.Estate) map[acl.Object]bool {
	bindable := map[acl.Object]bool{}
	for _, m := range BindingsByMethod(estate) {
		for _, class := range m.Classes("", NoIdentities) {
			for _, o := range estate.Uses(class.Own) {
				bindable[o] = true
			}
		}
	}
	return bindable
}

// LocalBindings returns those of the task's own datacenter, by the names of their auth methods.
func LocalBindings(estate *acl.Estate) []MethodBindings {
	methods := BindingsByMethod(estate)
	maps.DeleteFunc(methods, func(key MethodKey, _ MethodBindings) bool { return key.OtherDatacenter != "" })
	return slices.SortedFunc(maps.Values(methods), func(a, b MethodBindings) int {
		return strings.Compare(a.Rules[0].AuthMethod, b.Rules[0].AuthMethod)
	})
}

// Classes returns those of the logins to the auth method.
func (m MethodBindings) Classes(datacenter string, identities Identities) []Class {
	var logins []Class
	bySelector := m.BySelector()
	for _, rule := range m.Rules {
		logins = append(logins, bySelector.ClassesOf(rule, datacenter, identities)...)
	}
	return logins
}

// ClassesOf returns those of one of the auth method's rules.
func (b BySelector) ClassesOf(rule *acl.BindingRule, datacenter string, identities Identities) (logins []Class) {
	alone := b.all
	alone.Rules = []*acl.BindingRule{rule}
	for _, condition := range alone.conditionsOf(rule, identities(patternOf(rule))) {
		l := ConditionSet{condition}
		if own := alone.TokenFor(l, datacenter); own != nil {
			logins = append(logins, Class{rule, l.Describe(), b.TokenFor(l, datacenter), own, condition})
		}
	}
	return logins
}

// BindsAnyIdentity reports whether a rule's classes depend on the Identities that are tried.
func BindsAnyIdentity(rule *acl.BindingRule) bool {
	return rule.BindType != "role" && rule.BindType != "policy" && attribute.MatchString(patternOf(rule))
}

// Identities gives the names that are worth trying for an identity whose bind name is some pattern.
type Identities func(pattern string) []string

// NoIdentities tries only the pattern itself.
func NoIdentities(string) []string { return nil }

// IdentitiesFor tries those whose own rules would answer a question.
func IdentitiesFor(q access.Question) Identities {
	return func(pattern string) []string { return identitiesFor(q, pattern) }
}

// IdentitiesAgainst tries a name for each rule that an access has about services and nodes.
// Each name that still has attributes comes after a real one that is like it.
func IdentitiesAgainst(a *access.Access) Identities {
	return func(pattern string) (names []string) {
		var open []string
		for _, resource := range []rules.Resource{rules.Service, rules.Node} {
			for _, match := range access.Boundaries(resource, a) {
				open = append(open, identitiesFor(access.Question{Resource: resource, NameMatch: match}, pattern)...)
			}
		}
		for _, name := range acl.Sorted(slices.Concat(open, []string{pattern})) {
			names = append(names, attribute.ReplaceAllString(name, "x"))
		}
		return slices.DeleteFunc(append(names, open...), func(name string) bool { return name == "" })
	}
}

// identitiesFor returns the names of the identities whose own rules would answer a question, as far as a pattern
// may spell them. Where the rest of a name is open, it keeps the pattern's attributes, so that no other rule names it.
func identitiesFor(q access.Question, pattern string) []string {
	if resource := access.Governing(q.Resource); resource != rules.Service && resource != rules.Node {
		return nil
	}
	if !q.Prefix {
		return acl.Sorted([]string{q.Name, strings.TrimSuffix(q.Name, access.SidecarSuffix)})
	}
	var names []string
	if start := attribute.FindStringIndex(pattern); start != nil && !strings.HasPrefix(pattern, q.Name) {
		names = append(names, q.Name+pattern[start[0]:])
	}
	for end := 1; end < len(q.Name); end++ {
		if strings.HasPrefix(access.SidecarSuffix, q.Name[end:]) { //nolint:gocritic // the rest may start the suffix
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
		alone := MethodBindings{Estate: estate, Rules: []*acl.BindingRule{rule}}
		return len(alone.Classes("", NoIdentities)) > 0
	})
}
