package access

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"keyward/internal/acl"
	"keyward/internal/acl/rules"
)

// This file works out which token a login would get from the binding rules.

// methodBindings is an auth method in one estate, which is all that its logins depend on.
type methodBindings struct {
	estate *acl.Estate
	// method is nil if there is none, or if it is in another datacenter.
	method *acl.AuthMethod
	rules  []*acl.BindingRule
}

// methodKey names an auth method. elsewhere is its datacenter, unless that is the task's own.
type methodKey struct{ otherDatacenter, name string }

func bindingsByMethod(estate *acl.Estate) map[methodKey]methodBindings {
	methods := map[methodKey]methodBindings{}
	for _, rule := range acl.All[*acl.BindingRule](estate) {
		key := methodKey{rule.OtherDatacenter, strings.ToLower(rule.AuthMethod)}
		d := methods[key]
		d.estate = estate
		d.rules = append(d.rules, rule)
		if rule.OtherDatacenter == "" {
			d.method, _ = estate.Named(acl.AuthMethodKind, rule.AuthMethod).(*acl.AuthMethod)
		}
		methods[key] = d
	}
	return methods
}

// loginCondition is one thing that can be true of a login. It matches a selector, and perhaps
// its attributes also turn a pattern, which is a bind name such as ${value.team}, into a certain name.
type loginCondition struct{ selector, pattern, name string }

// excludes is true for two names of one pattern, since a login gives a pattern only one.
func (t loginCondition) excludes(other loginCondition) bool {
	return t.pattern != "" && t.pattern == other.pattern && t.name != other.name
}

// conditionSet is a kind of login, which has these traits and no others. Every login matches the empty selector.
type conditionSet []loginCondition

func (l conditionSet) matches(selector string) bool {
	return selector == "" || slices.ContainsFunc(l, func(t loginCondition) bool { return t.selector == selector })
}

// resolve returns the name that a pattern has for the login. Where that is open, the pattern stands for itself.
func (l conditionSet) resolve(pattern string) string {
	for _, t := range l {
		if t.pattern != "" && t.pattern == pattern {
			return t.name
		}
	}
	return pattern
}

// describe describes the traits to a reader.
func (l conditionSet) describe() []string {
	var selectors, names []string
	for _, t := range l {
		if t.selector != "" {
			selectors = append(selectors, t.selector)
		}
		if t.pattern != "" {
			names = append(names, fmt.Sprintf("%s is %q", t.pattern, t.name))
		}
	}
	return slices.Concat(acl.Sorted(selectors), acl.Sorted(names))
}

// describeLogins says which logins some conditions stand for.
func describeLogins(authMethod string, conditions []string) string {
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

// tokenFor returns the token that a login gets. It is nil if no rule binds anything, because Consul then refuses it.
func (d methodBindings) tokenFor(l conditionSet, datacenter string) *acl.Token {
	token := &acl.Token{Local: d.method == nil || d.method.TokenLocality != "global"}
	for _, rule := range d.rules {
		if l.matches(selectorOf(rule)) {
			token.OtherDatacenter = rule.OtherDatacenter
			d.bind(&token.Grants, rule, l.resolve(patternOf(rule)), cmp.Or(rule.OtherDatacenter, datacenter))
		}
	}
	if token.Count() == 0 {
		return nil
	}
	return token
}

func (d methodBindings) bind(grants *acl.Grants, rule *acl.BindingRule, name, datacenter string) {
	linkTo := func(kind acl.Kind) []acl.Link {
		if found := d.estate.Named(kind, name); found != nil {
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

func selectorOf(rule *acl.BindingRule) string { return strings.TrimSpace(rule.Selector) }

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

// conditions lists what the door's rules can tell logins apart by. identities are the names worth trying for an identity.
func (d methodBindings) conditions(identities []string) []loginCondition {
	var conditions []loginCondition
	for _, rule := range d.rules {
		conditions = append(conditions, d.conditionsOf(rule, identities)...)
	}
	return conditions
}

// conditionsOf gives a rule's selector, and then each name that its pattern can spell.
func (d methodBindings) conditionsOf(rule *acl.BindingRule, identities []string) []loginCondition {
	selector, pattern := selectorOf(rule), patternOf(rule)
	conditions := []loginCondition{{selector: selector}}
	if !attribute.MatchString(pattern) {
		return conditions
	}
	names := identities
	switch rule.BindType {
	case "role":
		names = namesOf(acl.All[*acl.Role](d.estate))
	case "policy":
		names = namesOf(acl.All[*acl.Policy](d.estate))
	}
	for _, name := range spelledBy(pattern, names) {
		conditions = append(conditions, loginCondition{selector, pattern, name})
	}
	return conditions
}

func namesOf[T acl.Object](objects []T) []string {
	names := make([]string, len(objects))
	for i, o := range objects {
		names[i] = o.Base().Name
	}
	return names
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

// restrictedIdentities returns the services and nodes that a token's policies name and keep it from writing.
// An identity of such a name is the only kind that is not like all the others.
func restrictedIdentities(estate *acl.Estate, token *acl.Token) []string {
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
			if isIdentity && !rule.Prefix && rule.Policy != rules.Write {
				names = append(names, rule.Name, strings.TrimSuffix(rule.Name, sidecarSuffix))
			}
		}
	}
	return names
}
