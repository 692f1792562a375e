package plan

import (
	"slices"
	"strings"

	"keyward/internal/acl"
)

// TokenWithRulesSpec is what consul_acl manages, which is a token together with a policy of its own.
// The spec declares all of the token's access. A request that has one has no other spec.
type TokenWithRulesSpec struct {
	Header
	// Name is the token's description.
	Name, Secret string
	Management   bool
	Rules        *acl.Rules
	// AllowIgnoredRules and OmitsRules are as in PolicySpec.
	AllowIgnoredRules bool
	OmitsRules        bool
	Adopt             bool
	// Generation and RetireBefore are as in TokenSpec.
	Generation, RetireBefore int
	// NewAccessor is a random accessor for a new token. Planning needs it because the policy is named after it.
	NewAccessor string
}

func (s TokenWithRulesSpec) name() string          { return s.Name }
func (s TokenWithRulesSpec) description() string   { return s.Name }
func (TokenWithRulesSpec) Kind() acl.Kind          { return acl.TokenKind }
func (TokenWithRulesSpec) kindsToLoad() []acl.Kind { return acl.AccessKinds }

func (s TokenWithRulesSpec) declared() []acl.Object {
	return []acl.Object{&acl.Token{Meta: acl.Meta{Description: s.Name}}, &acl.Policy{Rules: s.Rules}}
}

func (s TokenWithRulesSpec) validate(v *validator) {
	v.noMarker(s.at("name"), s.Name)
	v.secret(s.at("token"), s.Secret)
	v.noSecretIn(s.at("name"), s.Name, s.Secret)
	if s.Management && !s.Absent && !s.Rules.Set().Empty() {
		v.Warnf(s.at("rules"),
			"do not bind a management token, which may do everything; use token_type: client to enforce them")
	}
	if s.Name == acl.Anonymous && s.Secret == "" {
		v.Warnf(s.at("name"), "this is an ordinary token; for requests without a token, write token: anonymous")
	}
	if s.Name == "" && s.Secret == "" {
		v.unidentifiedToken(s.Header, "name", "token")
	}
	v.rotation(s.asToken())
}

func (r Request) isOfConsulACL() bool {
	if len(r.Specs) != 1 {
		return false
	}
	_, isOfIt := r.Specs[0].(TokenWithRulesSpec)
	return isOfIt
}

// asToken has what the rotation of any token goes by.
func (s TokenWithRulesSpec) asToken() TokenSpec {
	token := acl.Token{Meta: acl.Meta{Name: s.Name, Marker: acl.Marker{Generation: s.Generation}}, Secret: s.Secret}
	if s.Secret == acl.Anonymous {
		token.Name = ""
	}
	return TokenSpec{Header: s.Header, Token: token, RetireBefore: s.RetireBefore}
}

func (s TokenWithRulesSpec) plan(b *builder) Effect {
	family := s.familyOf(b)
	s.Generation = s.asToken().withoutGoingBack(b, family).Token.Marker.Generation
	existing, ok := s.identify(b, family)
	if !ok || !s.checkGeneration(b, existing, family) {
		return Effect{}
	}
	others := slices.DeleteFunc(slices.Clone(family), func(token *acl.Token) bool { return token == existing })
	tokens := others
	if existing != nil {
		tokens = append(slices.Clip(others), existing)
	}
	for _, token := range tokens {
		if !s.checkManageable(b, token) {
			return Effect{}
		}
		b.requireFullRead(token)
	}
	if len(b.missing.Objects) > 0 {
		return Effect{}
	}
	s.warnOfDescriptions(b, tokens)
	if existing == nil || s.Name != "" {
		s.removeOrphans(b)
	}

	var effect Effect
	if s.Absent {
		for _, other := range others {
			s.planAbsent(b, other)
		}
		effect = s.planAbsent(b, existing)
	} else {
		effect = s.planPresent(b, existing, family, others)
	}
	// To the user, a change to the policy is a change to the token.
	switch {
	case len(b.Changes) > 0 && s.Absent:
		effect.Operation = acl.Remove
	case len(b.Changes) > 0 && effect.Operation == "":
		effect.Operation = acl.Update
	}
	return b.deliver(s.Header, effect, family, s.Secret)
}

// checkGeneration rejects a generation that would seem to do something that it does not.
func (s TokenWithRulesSpec) checkGeneration(b *builder, existing *acl.Token, family generations) bool {
	isTakeover := existing != nil && !existing.Placeholder && len(family) == 0
	switch {
	case isTakeover && s.Generation > 1 && !s.Absent:
		b.fail(s.at("generation"), "%s would only be taken over, and keep its secret; "+
			"take it over first, and raise generation in a second run", acl.Title(existing))
		return false
	case existing != nil && existing.Placeholder:
		return true
	}
	return s.asToken().checkNewest(b, existing, family)
}

// OwnPolicy returns the existing policy that consul_acl has made for a token, or nil.
func (p *Plan) OwnPolicy(token *acl.Token) *acl.Policy {
	policy, _ := p.Existing.Named(acl.PolicyKind, acl.OwnPolicyName(token.ID)).(*acl.Policy)
	return policy
}

// ownPolicyDescription ties a policy to its token's name. It differs for a local token, so that
// other datacenters, which cannot see that token, never take the policy for an orphan.
func ownPolicyDescription(name string, local bool) string {
	if local {
		return "Rules of the local consul_acl token: " + name
	}
	return "Rules of the consul_acl token: " + name
}

// withoutSecret keeps a name that holds the token's secret out of the description of its policy.
func withoutSecret(name, secret string) string {
	if acl.Reveals(name, secret) {
		return acl.Hidden
	}
	return name
}

// removeOrphans removes the policies that interrupted runs have left for a token of this name.
func (s TokenWithRulesSpec) removeOrphans(b *builder) {
	description := ownPolicyDescription(withoutSecret(s.Name, s.Secret), false)
	for _, policy := range acl.All[*acl.Policy](b.Existing) {
		accessor, isOwnPolicy := strings.CutPrefix(policy.Name, acl.OwnPolicyPrefix)
		if !isOwnPolicy || policy.Description != description || policy.Marker.Owner != "" {
			continue
		}
		if b.Existing.Token(accessor) == nil && usersOf(b.Existing)[policy] == nil {
			b.record(acl.Change{Before: policy})
		}
	}
}

func (s TokenWithRulesSpec) planAbsent(b *builder, existing *acl.Token) Effect {
	if existing == nil {
		return Effect{}
	}
	effect := s.removeToken(b, existing)
	s.removeOwnPolicy(b, existing)
	return effect
}

func (s TokenWithRulesSpec) removeOwnPolicy(b *builder, token *acl.Token) {
	policy := b.OwnPolicy(token)
	if policy == nil {
		return
	}
	if users := usersOf(b.Desired)[policy]; users != nil {
		b.warn(s.At, "%s is kept because %s uses it too", acl.Title(policy), acl.Title(users[0]))
	} else {
		b.settle(s.Header, policy, nil)
	}
}

// removeToken takes all access from the anonymous token, which Consul will not delete.
func (s TokenWithRulesSpec) removeToken(b *builder, existing *acl.Token) Effect {
	if existing.ID != acl.AnonymousID {
		return b.settle(s.Header, existing, nil)
	}
	emptied := *existing
	emptied.Grants = acl.Grants{}
	emptied.Legacy = nil
	b.settle(s.Header, existing, &emptied)
	return Effect{Before: existing}
}

// planPresent retires the other generations that are too old, and gives the rest the same rules as the current one.
func (s TokenWithRulesSpec) planPresent(b *builder, existing *acl.Token, family, others generations) Effect {
	current := &acl.Token{Meta: acl.Meta{ID: s.NewAccessor}, Secret: s.Secret}
	if existing != nil {
		*current = *existing
	}
	if !slices.Contains(family, existing) && s.Name != "" {
		current.Marker = acl.Marker{}
	}
	if existing == nil || existing.Placeholder {
		b.randomAccessor = current.ID
		if generation := s.generationIn(family); generation > 1 { // the first has no marker
			current.Marker.Generation = generation
		}
	}
	if last := family.newest(); existing == nil && last != nil {
		current.Local, current.Lifetime = last.Local, last.Lifetime
	}
	effect := s.planToken(b, existing, current)
	if effect.Operation == acl.Create {
		b.noteSuccession(family.newest(), current)
	}

	for _, other := range others {
		if other.Generation() < s.RetireBefore {
			s.asToken().retire(b, other, effect.After.(*acl.Token))
			s.removeOwnPolicy(b, other)
			continue
		}
		// The note also tells a task that reads only this token that there are more.
		desired := *other
		if other.Generation() < current.Generation() {
			desired.Marker.ReplacedBy = max(desired.Marker.ReplacedBy, current.Generation())
		}
		s.planToken(b, other, &desired)
	}
	return effect
}

// planToken gives a draft the spec's name and rules.
func (s TokenWithRulesSpec) planToken(b *builder, existing, desired *acl.Token) Effect {
	if s.Name != "" {
		desired.Name = ""
		desired.Description = s.Name
	}
	desired.MarkerIsDisplaced = false
	desired.Legacy = nil
	desired.Placeholder = false
	desired.Grants = acl.Grants{Policies: []acl.Link{acl.LinkTo(s.planOwnPolicy(b, desired))}}
	if s.Management {
		desired.Policies = append(desired.Policies, b.managementLink())
	}
	return b.settle(s.Header, orNil(existing), desired)
}

func (s TokenWithRulesSpec) planOwnPolicy(b *builder, token *acl.Token) acl.Object {
	var spec PolicySpec
	spec.Given = acl.FieldSet{
		acl.PolicyNameField, acl.DescriptionField, acl.DatacentersField, acl.RulesField, acl.ReplacedByField,
	}
	spec.Policy.Name = acl.OwnPolicyName(token.ID)
	name := withoutSecret(token.Description, token.Secret)
	for _, namesake := range b.tokensCalled(token.Description) {
		name = withoutSecret(name, namesake.Secret)
	}
	spec.Policy.Description = ownPolicyDescription(name, token.Local)
	spec.Policy.Marker.ReplacedBy = token.Marker.ReplacedBy
	spec.Policy.Rules = s.Rules
	if s.Management {
		spec.Policy.Rules = &acl.Rules{} // a deny here would beat global-management
	}
	policy := spec.plan(b).After
	if !policy.Base().IsStored() {
		policy.Base().Marker.Generation = token.Marker.Generation
	}
	if owner := policy.Base().Marker.Owner; owner != "" {
		b.fail(s.At, "the token's policy %q belongs to the owner %q; change it through that consul_acl_sync",
			policy.Base().Name, owner)
	}
	return policy
}

func (b *builder) managementLink() acl.Link {
	if policy := b.Existing.Get(acl.PolicyKind, acl.ManagementID); policy != nil {
		return acl.LinkTo(policy)
	}
	return acl.Link{ID: acl.ManagementID} // it lives in another namespace
}
