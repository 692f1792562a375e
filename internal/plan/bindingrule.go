package plan

import (
	"fmt"
	"slices"
	"strings"

	"keyward/internal/acl"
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
	case len(want.BindVars) > 0 && want.BindType != "templated-policy":
		b.refuse(s.at("bind_vars"), "applies only to bind_type: templated-policy; write {} to clear it")
	}
	subject := b.settle(s.Header, before, want)
	if subject.Operation != "" && method != nil {
		b.whole(method) // its config says which attributes the rule can use
	}
	if len(matches) > 1 && s.Name != "" {
		subject.Operation = acl.Update
	}
	return subject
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
