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
}

func (s TokenWithRulesSpec) plan(b *builder) Effect {
	existing, ok := s.identify(b)
	if !ok || !s.checkManageable(b, existing) {
		return Effect{}
	}
	if existing == nil {
		s.removeOrphans(b)
	} else if existing.IsListEntry {
		b.requireFullRead(existing)
		return Effect{}
	}

	var effect Effect
	if s.Absent {
		effect = s.planAbsent(b, existing)
	} else {
		effect = s.planPresent(b, existing)
	}
	// To the user, a change to the policy is a change to the token.
	switch {
	case len(b.Changes) > 0 && s.Absent:
		effect.Operation = acl.Remove
	case len(b.Changes) > 0 && effect.Operation == "":
		effect.Operation = acl.Update
	}
	return b.deliver(s.Header, effect, nil, s.Secret)
}

// identify returns what TokenSpec.identify does.
func (s TokenWithRulesSpec) identify(b *builder) (existing *acl.Token, ok bool) {
	var named []*acl.Token
	if s.Name != "" {
		named = slices.Concat(b.tokens.byDescription[s.Name], b.tokens.byName[s.Name])
	}
	if s.Name != "" && len(named) == 0 {
		named = s.findByOwnPolicy(b)
	}
	if s.Secret != "" {
		return s.identifyBySecret(b, named)
	}
	return s.identifyByName(b, named)
}

// findByOwnPolicy returns the tokens whose description somebody has edited, and whose policy still has the spec's name.
func (s TokenWithRulesSpec) findByOwnPolicy(b *builder) []*acl.Token {
	var tokens []*acl.Token
	for _, policy := range acl.All[*acl.Policy](b.Existing) {
		accessor, isOwnPolicy := strings.CutPrefix(policy.Name, acl.OwnPolicyPrefix)
		token := b.tokenHere(accessor)
		if !isOwnPolicy || token == nil || token.Name != "" {
			continue
		}
		if policy.Description == ownPolicyDescription(s.Name, token.Local) {
			b.warn(s.at("name"), "the description of token %s has been changed to %q, but its policy shows that "+
				"it is the token of this name", token.ID, token.Description)
			tokens = append(tokens, token)
		}
	}
	return tokens
}

func (s TokenWithRulesSpec) identifyBySecret(b *builder, named []*acl.Token) (*acl.Token, bool) {
	existing, searched := b.searchForSecret(s.Secret)
	if !searched || !b.checkNotSwapped(s.Header, "token", s.Secret, "") {
		return nil, false
	}
	nameIsAnothers := len(named) > 0 && !slices.Contains(named, existing)
	// A removal goes by the secret alone, unless it would then do nothing while a token of this name stays.
	removesBySecret := s.Absent && existing != nil
	if nameIsAnothers && !removesBySecret {
		b.fail(s.at("token"), "the name %q belongs to a token with another secret (accessor %s), and a secret "+
			"cannot change; remove that token first, or choose another name", s.Name, accessors(named))
		return nil, false
	}
	return existing, true
}

// identifyByName takes only a token that this module made, or that the old consul_acl could have made.
func (s TokenWithRulesSpec) identifyByName(b *builder, named []*acl.Token) (*acl.Token, bool) {
	if len(named) == 0 {
		return nil, true
	}
	own := slices.DeleteFunc(slices.Clone(named), func(t *acl.Token) bool { return b.OwnPolicy(t) == nil })
	first := named[0]
	switch {
	case len(own) == 1:
		return own[0], true
	case first.Marker.Owner != "":
		return first, true // checkManageable names the owner
	case len(named) > 1:
		b.fail(s.at("name"), "several tokens have the description %q: %s; give token to say which is meant",
			s.Name, accessors(named))
	case first.IsListEntry:
		b.requireFullRead(first) // it may be a legacy token
	case s.Adopt || first.Legacy != nil:
		return first, true
	default:
		b.fail(s.at("name"), "token %s has the name or description %q, but consul_acl did not make it; "+
			"give its token, or set adopt: true, to take it over, or choose another name", first.ID, s.Name)
	}
	return nil, false
}

func (s TokenWithRulesSpec) checkManageable(b *builder, existing *acl.Token) bool {
	switch {
	case existing == nil:
	case existing.Marker.Owner != "":
		b.fail(s.At, "%s belongs to the owner %q; change it through that consul_acl_sync",
			acl.Title(existing), existing.Marker.Owner)
		return false
	case existing.AuthMethod != "" && !s.Absent:
		b.fail(s.at("token"), "that token comes from a login to %q; change the binding rules instead", existing.AuthMethod)
		return false
	}
	return true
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
	policy := b.OwnPolicy(existing)
	if policy == nil {
		return effect
	}
	if users := usersOf(b.Desired)[policy]; users != nil {
		b.warn(s.At, "%s is kept because %s uses it too", acl.Title(policy), acl.Title(users[0]))
	} else {
		b.settle(s.Header, policy, nil)
	}
	return effect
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

func (s TokenWithRulesSpec) planPresent(b *builder, existing *acl.Token) Effect {
	desired := acl.Token{Meta: acl.Meta{ID: s.NewAccessor}, Secret: s.Secret}
	if existing != nil {
		desired = *existing
	}
	if existing == nil || existing.Placeholder {
		b.randomAccessor = desired.ID
	}
	if s.Name != "" {
		desired.Name = ""
		desired.Description = s.Name
		desired.Marker = acl.Marker{}
		desired.MarkerIsDisplaced = false
	}
	desired.Legacy = nil
	desired.Placeholder = false
	desired.Grants = acl.Grants{Policies: []acl.Link{acl.LinkTo(s.planOwnPolicy(b, &desired))}}
	if s.Management {
		desired.Policies = append(desired.Policies, b.managementLink())
	}
	return b.settle(s.Header, orNil(existing), &desired)
}

func (s TokenWithRulesSpec) planOwnPolicy(b *builder, token *acl.Token) acl.Object {
	var spec PolicySpec
	spec.Given = acl.FieldSet{acl.PolicyNameField, acl.DescriptionField, acl.DatacentersField, acl.RulesField}
	spec.Policy.Name = acl.OwnPolicyName(token.ID)
	spec.Policy.Description = ownPolicyDescription(withoutSecret(token.Description, token.Secret), token.Local)
	spec.Policy.Rules = s.Rules
	if s.Management {
		spec.Policy.Rules = &acl.Rules{} // a deny here would beat global-management
	}
	policy := spec.plan(b).After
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
