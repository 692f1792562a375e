package plan

import (
	"fmt"
	"slices"
	"strings"

	"keyward/internal/acl"
	"keyward/internal/diag"
	"keyward/internal/plan/vet"
)

// BindingRuleSpec is what a task says about a binding rule. A rule without a name is identified by all its fields.
type BindingRuleSpec struct {
	Header
	Rule acl.BindingRule
}

func (s BindingRuleSpec) name() string           { return s.Rule.Name }
func (s BindingRuleSpec) description() string    { return s.Rule.Description }
func (s BindingRuleSpec) declared() []acl.Object { return []acl.Object{&s.Rule} }
func (BindingRuleSpec) Kind() acl.Kind           { return acl.BindingRuleKind }

func (BindingRuleSpec) kindsToLoad() []acl.Kind {
	return []acl.Kind{acl.AuthMethodKind, acl.BindingRuleKind}
}

func (s BindingRuleSpec) validate(v *validator) {
	v.noMarker(s.at("name"), s.Rule.Name)
	if strings.Contains(s.Rule.Name, acl.NameSeparator) {
		v.Errorf(s.at("name"), "cannot hold %q, which ends the name in the stored description", acl.NameSeparator)
	}
	v.noMarker(s.at("description"), s.Rule.Description)
	v.name(s.at("auth_method"), s.Rule.AuthMethod, acl.MethodNames)
	v.selector(s.at("selector"), s.Rule.Selector)
	for _, claim := range acl.UnguardedClaims(s.Rule.Selector) {
		v.Auditedf(diag.Place{Path: s.at("selector")}, `Consul takes "matches" as true for a login that has no %s, `+
			"so the rule applies to that too; write %s and before that test", claim, claim.Guard())
	}
	if strings.Contains(s.Rule.Selector, "${") {
		v.Warnf(s.at("selector"), "holds ${...}, which Consul fills in only in a bind name. A selector compares that text "+
			`as it is, so no login may match; write the value out, as in value.team == "web"`)
	}
}

func (v *validator) selector(at diag.Path, selector string) {
	if err := vet.SelectorSyntax(selector); err != nil {
		v.Errorf(at, `is not an expression (%v); one looks like: value.team == "web"`, err)
	}
}

func (s BindingRuleSpec) plan(b *builder) Effect {
	isNamed := s.Rule.Name != ""
	title := fmt.Sprintf("binding rule %q", s.Rule.Name)
	if isNamed && !b.declare(s.at("name"), title, strings.ToLower(s.Rule.AuthMethod)) {
		return Effect{}
	}
	matches := s.matches(b)
	if s.Absent {
		return s.remove(b, matches)
	}

	method := b.resolve(s.at("auth_method"), acl.AuthMethodKind, acl.Link{Name: s.Rule.AuthMethod})
	var existing *acl.BindingRule
	if len(matches) > 0 {
		existing = matches[0]
	}
	desired := s.draft(b, existing)
	hasCopies := isNamed && len(matches) > 1
	if hasCopies {
		s.removeCopies(b, matches[1:])
	}
	s.checkBinding(b, desired)

	effect := b.settle(s.Header, orNil(existing), desired)
	if effect.Operation != "" && method != nil {
		b.requireFullRead(method) // its config says which attributes the rule can use
	}
	if hasCopies {
		effect.Operation = acl.Update
	}
	return effect
}

// matches returns the existing rules that the spec identifies, and that no other spec has taken.
func (s BindingRuleSpec) matches(b *builder) []*acl.BindingRule {
	isTaken := func(rule *acl.BindingRule) bool { return b.listed[rule] }
	if s.Rule.Name != "" {
		return slices.DeleteFunc(slices.Clone(b.bindingRules.namedLike(&s.Rule)), isTaken)
	}
	return slices.DeleteFunc(slices.Clone(b.bindingRules.bindingLike(&s.Rule)), func(rule *acl.BindingRule) bool {
		return isTaken(rule) || !s.hasFieldsOf(b, rule)
	})
}

func (s BindingRuleSpec) hasFieldsOf(b *builder, rule *acl.BindingRule) bool {
	declared := s.draft(b, nil)
	declared.AuthMethod = rule.AuthMethod
	declared.Marker = rule.Marker
	return acl.Same(rule, declared)
}

func (s BindingRuleSpec) draft(b *builder, existing *acl.BindingRule) *acl.BindingRule {
	desired := draft(b, s.Header, existing, &s.Rule, acl.ExactLinks)
	// Once it is stored, the description of a nameless rule may read as a name and a description.
	if s.Rule.Name == "" && s.Given.Has(acl.DescriptionField) {
		desired.Name, desired.Description = acl.SplitRuleName(s.Rule.Description)
	}
	return desired
}

func (s BindingRuleSpec) remove(b *builder, matches []*acl.BindingRule) Effect {
	var effect Effect
	for _, rule := range matches {
		effect = b.settle(s.Header, rule, nil)
	}
	return effect
}

// removeCopies removes further rules of the same name, which would go on granting what the task no longer says.
func (s BindingRuleSpec) removeCopies(b *builder, copies []*acl.BindingRule) {
	for _, rule := range copies {
		b.warn(s.at("name"), "binding rule %s has the same name, and is removed", rule.ID)
		b.settle(s.Header, rule, nil)
	}
}

func (s BindingRuleSpec) checkBinding(b *builder, desired *acl.BindingRule) {
	switch {
	case desired.BindType == "" || desired.BindName == "":
		b.fail(s.At, "a binding rule needs bind_type and bind_name")
	case len(desired.BindVars) > 0 && desired.BindType != acl.BindsTemplate:
		b.fail(s.at("bind_vars"), "applies only to bind_type: templated-policy; write {} to clear it")
	}
}
