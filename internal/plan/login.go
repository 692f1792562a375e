package plan

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"keyward/internal/acl"
	"keyward/internal/spelling"
)

// AuthMethodSpec is what a task says about an auth method.
type AuthMethodSpec struct {
	Header
	Type, DisplayName, TokenLocality *string
	MaxTokenTTL                      *time.Duration
	// Config has its keys as the user spelt them.
	Config acl.Config
}

func (AuthMethodSpec) kinds() []acl.Kind { return []acl.Kind{acl.AuthMethodKind} }

func (s AuthMethodSpec) plan(b *builder) Subject {
	live, subject, ok := find[*acl.AuthMethod](b, acl.AuthMethodKind, s.Header)
	if !ok {
		return subject
	}
	if live != nil && !b.whole(live) {
		b.listed[live] = true
		return subject
	}
	before, want := draft(b, s.Header, live)
	set(&want.Type, s.Type)
	set(&want.DisplayName, s.DisplayName)
	set(&want.TokenLocality, s.TokenLocality)
	set(&want.MaxTokenTTL, s.MaxTokenTTL)
	switch {
	case live != nil && want.Type != live.Type:
		b.refuse(s.at("type"), "%s has the type %s, and Consul cannot change that; use a new name", acl.Title(live), live.Type)
	case want.Type == "":
		b.refuse(s.at("type"), "is required for a new auth method")
	case live == nil && len(s.Config) == 0:
		b.refuse(s.at("config"), "is required for a new auth method")
	case s.Config != nil:
		want.Config = s.config(b, want.Type, want.Config)
	}
	if live == nil {
		want.ID = s.Name
	}
	return b.settle(s.Header, before, want)
}

// config replaces the live config whole, but for credentials: an omitted one stays,
// so that an export without secrets can be fed back, and an empty one goes.
func (s AuthMethodSpec) config(b *builder, methodType string, live acl.Config) acl.Config {
	config, spelt := acl.Config{}, map[string]string{}
	for _, key := range acl.ConfigKeys[methodType] {
		spelt[acl.FoldKey(key)] = key
	}
	for key, value := range live {
		if spelt[acl.FoldKey(key)] = key; acl.IsCredential(key) {
			config[key] = value
		}
	}
	for _, given := range slices.Sorted(maps.Keys(s.Config)) {
		key, known := spelt[acl.FoldKey(given)]
		if !known {
			key = s.unknownKey(b, methodType, given)
		}
		switch value := s.Config[given]; {
		case !b.once(s.at("config", given), "the key "+key, s.Name):
		case value == nil, acl.IsCredential(key) && value == acl.Hidden:
		case acl.IsCredential(key) && value == "":
			delete(config, key)
		default:
			config[key] = value
		}
	}
	return config
}

// unknownKey refuses what looks like a typo. Anything else may be a newer Consul's
// key, which the server can judge.
func (s AuthMethodSpec) unknownKey(b *builder, methodType, given string) string {
	if hint := spelling.Hint(acl.FoldKey(given), acl.ConfigKeys[methodType]); hint != "" {
		b.refuse(s.at("config", given), "is not a setting of a %s auth method%s", methodType, hint)
	} else {
		b.warn(s.at("config", given), "is not a known setting of a %s auth method; Consul will refuse it unless it knows better", methodType)
	}
	return strings.ReplaceAll(given, "_", "")
}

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
