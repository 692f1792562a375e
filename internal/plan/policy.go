package plan

import (
	"slices"
	"strings"

	"keyward/internal/acl"
)

// PolicySpec is what a task says about a policy.
type PolicySpec struct {
	Header
	Policy acl.Policy
	// AllowIgnoredRules turns the refusal of rules that the server would ignore into a warning.
	AllowIgnoredRules bool
	// OmitsRules is true if the policy is to have no rules only because none are given.
	OmitsRules bool
}

func (s PolicySpec) name() string           { return s.Policy.Name }
func (s PolicySpec) description() string    { return s.Policy.Description }
func (s PolicySpec) declared() []acl.Object { return []acl.Object{&s.Policy} }
func (PolicySpec) kind() acl.Kind           { return acl.PolicyKind }
func (PolicySpec) kindsToLoad() []acl.Kind  { return []acl.Kind{acl.PolicyKind} }

func (s PolicySpec) validate(v *validator) {
	v.namedObject(s.Header, s.Policy.Meta, acl.PolicyNames)
	v.datacenters(s.at("valid_datacenters"), s.Policy.Datacenters...)
	if strings.EqualFold(s.Policy.Name, acl.LockName) {
		v.Errorf(s.at("name"), "Keyward needs this name for its lock; choose another")
	}
}

func (s PolicySpec) plan(b *builder) Subject {
	return planByName(b, s.Header, &s.Policy, func(live *acl.Policy) Subject {
		if s.Given.Has(acl.RulesField) {
			s.noteRuleFeatures(b)
			live = b.confirmRules(live, s.Policy.Rules)
		}
		want := draft(b, s.Header, live, &s.Policy, acl.ExactLinks)
		if live == nil && want.Rules == nil {
			want.Rules = &acl.Rules{}
		}
		s.checkBuiltIn(b, live, want)
		s.checkOmittedRules(b, live)
		return b.settle(s.Header, orNil(live), want)
	})
}

func (s PolicySpec) noteRuleFeatures(b *builder) {
	for _, feature := range acl.RuleFeatures(s.Policy.Rules.Set()) {
		b.needs = append(b.needs, need{feature, s.at("rules"), s.AllowIgnoredRules || feature.Harmless})
	}
}

// confirmRules saves the read of a policy whose hash proves that it has the given rules. It returns the
// policy with those rules filled in, which from then on takes the place of the list entry.
func (b *builder) confirmRules(live *acl.Policy, given *acl.Rules) *acl.Policy {
	if live == nil || live.Rules != nil || live.HashWith(given.Text) != live.Hash {
		return live
	}
	confirmed := *live
	confirmed.Rules = given
	b.Live.Put(&confirmed)
	b.After.Put(&confirmed)
	return &confirmed
}

func (s PolicySpec) checkBuiltIn(b *builder, live, want *acl.Policy) {
	switch {
	case live == nil && strings.HasPrefix(want.Name, "builtin/"):
		b.refuse(s.at("name"), `Consul reserves names that start with "builtin/"; choose another`)
	case live == nil || !acl.BuiltIn(live):
	case live.Partial:
		b.requireFullRead(live)
	case !want.Rules.Set().Equal(live.Rules.Set()) || !slices.Equal(want.Datacenters, live.Datacenters):
		b.refuse(s.At, "%s is built in, and its rules and datacenters cannot change; make a policy of your own",
			acl.Title(live))
	}
}
