// Package login works out which tokens logins would get from the binding rules. It is pure.
package login

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"keyward/internal/access"
	"keyward/internal/access/cachekey"
	"keyward/internal/acl"
	"keyward/internal/acl/rules"
)

// MethodBindings is an auth method in one estate, which is all that its logins depend on.
type MethodBindings struct {
	Estate *acl.Estate
	// Method is nil if there is none, or if it is in another datacenter.
	Method *acl.AuthMethod
	Rules  []*acl.BindingRule
}

// MethodKey names an auth method. OtherDatacenter is its datacenter, unless that is the task's own.
type MethodKey struct{ OtherDatacenter, Name string }

// Compare puts the auth methods of the task's own datacenter first.
func (k MethodKey) Compare(other MethodKey) int {
	return cmp.Or(cmp.Compare(k.OtherDatacenter, other.OtherDatacenter), cmp.Compare(k.Name, other.Name))
}

// BindingsByMethod returns the binding rules of every datacenter.
func BindingsByMethod(estate *acl.Estate) map[MethodKey]MethodBindings {
	methods := map[MethodKey]MethodBindings{}
	for _, rule := range acl.All[*acl.BindingRule](estate) {
		key := MethodKey{rule.OtherDatacenter, strings.ToLower(rule.AuthMethod)}
		m := methods[key]
		m.Estate = estate
		m.Rules = append(m.Rules, rule)
		if rule.OtherDatacenter == "" {
			m.Method, _ = estate.Named(acl.AuthMethodKind, rule.AuthMethod).(*acl.AuthMethod)
		}
		methods[key] = m
	}
	return methods
}

// Condition is one thing that can be true of a login. It matches a selector, and perhaps
// its attributes also turn a pattern, which is a bind name such as ${value.team}, into a certain name.
type Condition struct{ Selector, Pattern, Name string }

// Excludes is true for two names of one pattern, since a login gives a pattern only one.
func (c Condition) Excludes(other Condition) bool {
	return c.Pattern != "" && c.Pattern == other.Pattern && c.Name != other.Name
}

// ConditionSet has the conditions that a login meets, and no others. Every login matches the empty selector.
type ConditionSet []Condition

func (l ConditionSet) matches(selector string) bool {
	return selector == "" || slices.ContainsFunc(l, func(c Condition) bool { return c.Selector == selector })
}

// resolve returns the name that a pattern has for the login. Where that is open, the pattern stands for itself.
func (l ConditionSet) resolve(pattern string) string {
	for _, condition := range l {
		if condition.Pattern != "" && condition.Pattern == pattern {
			return condition.Name
		}
	}
	return pattern
}

// Describe words the conditions for a reader.
func (l ConditionSet) Describe() []string {
	var selectors, names []string
	for _, condition := range l {
		if condition.Selector != "" {
			selectors = append(selectors, condition.Selector)
		}
		if condition.Pattern != "" {
			names = append(names, fmt.Sprintf("%s is %q", condition.Pattern, condition.Name))
		}
	}
	return slices.Concat(acl.Sorted(selectors), acl.Sorted(names))
}

// Describe says which logins some conditions stand for.
func Describe(authMethod string, conditions []string) string {
	who := fmt.Sprintf("logins to %q", authMethod)
	if len(conditions) == 0 {
		return who
	}
	return who + " " + DescribeConditions(conditions)
}

// DescribeConditions is the end of "logins to a method". It is empty for no conditions.
func DescribeConditions(conditions []string) string {
	note := ""
	for _, condition := range conditions {
		for _, claim := range acl.UnguardedClaims(condition) {
			note += fmt.Sprintf(" (also if they have no %s)", claim)
		}
	}
	switch len(conditions) {
	case 0:
		return ""
	case 1:
		return "where " + conditions[0] + note
	}
	return "where (" + strings.Join(conditions, ") and (") + ")" + note
}

// TokenFor returns the token that a login gets. It is nil if no rule binds anything, because Consul then refuses it.
func (m MethodBindings) TokenFor(l ConditionSet, datacenter string) *acl.Token {
	token := &acl.Token{Local: m.Method == nil || m.Method.TokenLocality != "global"}
	for _, rule := range m.Rules {
		if l.matches(SelectorOf(rule)) {
			token.OtherDatacenter = rule.OtherDatacenter
			m.bind(&token.Grants, rule, l.resolve(patternOf(rule)), cmp.Or(rule.OtherDatacenter, datacenter))
		}
	}
	if token.Count() == 0 {
		return nil
	}
	return token
}

func (m MethodBindings) bind(grants *acl.Grants, rule *acl.BindingRule, name, datacenter string) {
	linkTo := func(kind acl.Kind) []acl.Link {
		if found := m.Estate.Named(kind, name); found != nil {
			return []acl.Link{{ID: found.Base().ID, Name: found.Base().Name}}
		}
		return nil
	}
	switch rule.BindType {
	case "role":
		grants.Roles = append(grants.Roles, linkTo(acl.RoleKind)...)
	case "policy":
		grants.Policies = append(grants.Policies, linkTo(acl.PolicyKind)...)
	case "service":
		grants.Services = append(grants.Services, acl.ServiceIdentity{Name: name})
	case "node":
		grants.Nodes = append(grants.Nodes, acl.NodeIdentity{Name: name, Datacenter: datacenter})
	case acl.BindsTemplate:
		template := acl.Template{Name: rule.BindName, Variables: maps.Clone(rule.BindVars)}
		if template.Variables["name"] != "" {
			template.Variables["name"] = name
		}
		grants.Templates = append(grants.Templates, template)
	}
}

// SelectorOf returns a rule's selector without the spaces around it.
func SelectorOf(rule *acl.BindingRule) string { return strings.TrimSpace(rule.Selector) }

// patternOf returns the name that a rule binds, which may contain attributes.
func patternOf(rule *acl.BindingRule) string {
	if rule.BindType == acl.BindsTemplate {
		return rule.BindVars["name"]
	}
	return rule.BindName
}

var (
	attribute          = regexp.MustCompile(`\$\{[^}]*\}`)
	outermostAttribute = regexp.MustCompile(`(?s)\$\{.*\}`)
)

// Conditions lists what the auth method's rules can tell logins apart by.
// identities are the names worth trying for an identity.
func (m MethodBindings) Conditions(identities []string) []Condition {
	var conditions []Condition
	for _, rule := range m.Rules {
		conditions = append(conditions, m.conditionsOf(rule, identities)...)
	}
	return conditions
}

// conditionsOf gives a rule's selector, and then each name that its pattern can spell.
func (m MethodBindings) conditionsOf(rule *acl.BindingRule, identities []string) []Condition {
	selector, pattern := SelectorOf(rule), patternOf(rule)
	conditions := []Condition{{Selector: selector}}
	if !attribute.MatchString(pattern) {
		return conditions
	}
	names := identities
	switch rule.BindType {
	case "role":
		names = acl.Names(acl.All[*acl.Role](m.Estate))
	case "policy":
		names = acl.Names(acl.All[*acl.Policy](m.Estate))
	}
	for _, name := range spelledBy(pattern, names) {
		conditions = append(conditions, Condition{selector, pattern, name})
	}
	return conditions
}

// BindNamePattern returns a regular expression for what attributes can turn a bind name into, if that has any.
func BindNamePattern(pattern string) (expression string, hasAttributes bool) {
	literals := attribute.Split(pattern, -1)
	if strings.Contains(strings.Join(literals, ""), "}") { // one expression is inside another
		literals = outermostAttribute.Split(pattern, -1)
	}
	for i := range literals {
		literals[i] = regexp.QuoteMeta(literals[i])
	}
	return "^" + strings.Join(literals, ".*") + "$", len(literals) > 1
}

// spelledBy returns the names that some attributes would turn a pattern into.
func spelledBy(pattern string, names []string) []string {
	source, _ := BindNamePattern(pattern)
	expression := regexp.MustCompile("(?is)" + source)
	return slices.DeleteFunc(slices.Clone(names), func(name string) bool { return !expression.MatchString(name) })
}

// RestrictedIdentities returns the services and nodes on which a token's policies give less than an identity does.
// An identity of such a name is the only kind that is not like all the others.
func RestrictedIdentities(estate *acl.Estate, token *acl.Token) []string {
	if token == nil {
		return nil
	}
	var names []string
	for _, o := range estate.Reach(token) {
		policy, isPolicy := o.(*acl.Policy)
		if !isPolicy || policy.Rules == nil {
			continue
		}
		for _, rule := range policy.Rules.Set().Rules {
			isIdentity := rule.Resource == rules.Service || rule.Resource == rules.Node
			if isIdentity && !rule.Prefix && (rule.Policy != rules.Write || rule.Denies()) {
				names = append(names, rule.Name, strings.TrimSuffix(rule.Name, access.SidecarSuffix))
			}
		}
	}
	return names
}

// Key is equal for two descriptions of the same logins.
func Key(authMethod string, conditions []string) string {
	var k cachekey.Key
	k.Text(authMethod)
	k.Texts(conditions)
	return string(k)
}
