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
	// AllowIgnoredRules turns the failure of rules that the server would ignore into a warning.
	AllowIgnoredRules bool
	// OmitsRules is true if the policy is to have no rules only because none are given.
	OmitsRules bool
}

func (s PolicySpec) name() string           { return s.Policy.Name }
func (s PolicySpec) description() string    { return s.Policy.Description }
func (s PolicySpec) declared() []acl.Object { return []acl.Object{&s.Policy} }
func (PolicySpec) Kind() acl.Kind           { return acl.PolicyKind }
func (PolicySpec) kindsToLoad() []acl.Kind  { return []acl.Kind{acl.PolicyKind} }

func (s PolicySpec) validate(v *validator) {
	v.namedObject(s.Header, s.Policy.Meta, acl.PolicyNames)
	v.datacenters(s.at("valid_datacenters"), s.Policy.Datacenters...)
	if strings.EqualFold(s.Policy.Name, acl.LockName) {
		v.Errorf(s.at("name"), "Keyward needs this name for its lock; choose another")
	}
}

func (s PolicySpec) plan(b *builder) Effect {
	return planByName(b, s.Header, &s.Policy, func(existing *acl.Policy) Effect {
		if s.Given.Has(acl.RulesField) {
			existing = b.confirmRules(existing, s.Policy.Rules)
		}
		desired := draft(b, s.Header, existing, &s.Policy, acl.ExactLinks)
		if existing == nil && desired.Rules == nil {
			desired.Rules = &acl.Rules{}
		}
		s.checkBuiltIn(b, existing, desired)
		return b.settle(s.Header, orNil(existing), desired)
	})
}

// confirmRules saves the read of a policy whose hash proves that it has the given rules. It returns the
// policy with those rules filled in, which from then on takes the place of the list entry.
func (b *builder) confirmRules(existing *acl.Policy, given *acl.Rules) *acl.Policy {
	if existing == nil || existing.Rules != nil || existing.HashWith(given.Text) != existing.Hash {
		return existing
	}
	confirmed := *existing
	confirmed.Rules = given
	b.Existing.Put(&confirmed)
	b.Desired.Put(&confirmed)
	return &confirmed
}

func (s PolicySpec) checkBuiltIn(b *builder, existing, desired *acl.Policy) {
	switch {
	case existing == nil && strings.HasPrefix(desired.Name, "builtin/"):
		b.fail(s.at("name"), `Consul reserves names that start with "builtin/"; choose another`)
	case existing == nil || !acl.BuiltIn(existing):
	case existing.IsListEntry:
		b.requireFullRead(existing)
	case !desired.Rules.Set().Equal(existing.Rules.Set()) || !slices.Equal(desired.Datacenters, existing.Datacenters):
		b.fail(s.At, "%s is built in, and its rules and datacenters cannot change; make a policy of your own",
			acl.Title(existing))
	}
}
