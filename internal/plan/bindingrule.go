package plan

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"keyward/internal/acl"
	"keyward/internal/spelling"
)

// BindingRuleSpec is what a task says about a binding rule. Without a name, the rule
// is identified by all that it says.
type BindingRuleSpec struct {
	Header
	AuthMethod                   string
	Selector, BindType, BindName *string
	BindVars                     map[string]string
}

func (BindingRuleSpec) kinds() []acl.Kind { return []acl.Kind{acl.AuthMethodKind, acl.BindingRuleKind} }

func (s BindingRuleSpec) plan(b *builder) Subject {
	if s.Name != "" && !b.once(s.at("name"), fmt.Sprintf("binding rule %q", s.Name), strings.ToLower(s.AuthMethod)) {
		return Subject{}
	}
	matches := s.matches(b)
	if s.Absent {
		var subject Subject
		for _, rule := range matches {
			subject = b.settle(s.Header, rule, nil)
		}
		return subject
	}
	method, _ := b.resolve(s.at("auth_method"), acl.AuthMethodKind, acl.Link{Name: s.AuthMethod}).(*acl.AuthMethod)
	var live *acl.BindingRule
	if len(matches) > 0 {
		live = matches[0]
	}
	before, want := s.draft(b, live)
	if s.Name != "" {
		// A copy would go on granting what the task no longer says.
		for _, twin := range matches[min(1, len(matches)):] {
			b.warn(s.at("name"), "binding rule %s has the same name, and is removed", twin.ID)
			b.settle(s.Header, twin, nil)
		}
	}
	switch {
	case want.BindType == "" || want.BindName == "":
		b.refuse(s.At, "a binding rule needs bind_type and bind_name")
	case !acl.ValidBindName(want.BindType, want.BindName):
		b.refuse(s.at("bind_name"), "%q, with its attributes filled in, is no name that Consul takes for a %s", want.BindName, want.BindType)
	case len(want.BindVars) > 0 && want.BindType != "templated-policy":
		b.refuse(s.at("bind_vars"), "applies only to bind_type: templated-policy; write {} to clear it")
	}
	subject := b.settle(s.Header, before, want)
	if subject.Operation != "" && method != nil && b.whole(method) {
		s.checkAttributes(b, method, want)
	}
	if len(matches) > 1 && s.Name != "" {
		subject.Operation = acl.Update
	}
	return subject
}

// checkAttributes refuses, before any write, the attributes that the server would.
func (s BindingRuleSpec) checkAttributes(b *builder, method *acl.AuthMethod, rule *acl.BindingRule) {
	known, closed := method.Attributes()
	check := func(option string, used []string) {
		for _, name := range used {
			if closed && !slices.Contains(known, name) {
				b.refuse(s.at(option), "a login to %s has no attribute %q%s", acl.Title(method), name,
					cmp.Or(spelling.Hint(name, known), "; it has: ["+strings.Join(known, ", ")+"]"))
			}
		}
	}
	selected, _ := acl.SelectorAttributes(rule.Selector) // its syntax has been checked
	check("selector", selected)
	check("bind_name", acl.InterpolatedAttributes(rule.BindName))
}

func (s BindingRuleSpec) matches(b *builder) []*acl.BindingRule {
	return slices.DeleteFunc(slices.Clone(b.bindingRules[strings.ToLower(s.AuthMethod)]), func(rule *acl.BindingRule) bool {
		if s.Name != "" || b.listed[rule] {
			return rule.Name != s.Name || b.listed[rule]
		}
		_, alone := s.draft(b, nil)
		alone.AuthMethod, alone.Marker = rule.AuthMethod, rule.Marker
		return !acl.Same(rule, alone)
	})
}

func (s BindingRuleSpec) draft(b *builder, live *acl.BindingRule) (acl.Object, *acl.BindingRule) {
	before, want := draft(b, s.Header, live)
	if live == nil {
		want.AuthMethod = s.AuthMethod
	}
	if s.Name == "" && s.Description != nil {
		want.Name, want.Description = acl.SplitRuleName(*s.Description)
	}
	set(&want.Selector, s.Selector)
	set(&want.BindType, s.BindType)
	set(&want.BindName, s.BindName)
	if s.BindVars != nil {
		want.BindVars = s.BindVars
	}
	return before, want
}
