package plan

import (
	"cmp"
	"slices"
	"strings"

	"keyward/internal/acl"
)

// This file finds the tokens that a TokenWithRulesSpec means.

// identify returns what TokenSpec.identify does. family holds the generations that the module has made.
func (s TokenWithRulesSpec) identify(b *builder, family generations) (existing *acl.Token, ok bool) {
	if s.Secret != "" {
		return s.identifyBySecret(b, family)
	}
	if len(family) == 0 {
		return s.identifyOthers(b)
	}
	if !s.checkNoClones(b, family) {
		return nil, false
	}
	return family.numbered(s.generationIn(family)).newest(), true
}

func (s TokenWithRulesSpec) generationIn(family generations) int {
	return cmp.Or(s.Generation, family.newestNumber())
}

// familyOf returns the generations of the spec's token. It goes by the token that has the spec's secret, if there
// is one, because the spec may give that another name.
func (s TokenWithRulesSpec) familyOf(b *builder) generations {
	holder := b.tokens.bySecret[s.Secret]
	switch {
	case holder == nil || holder.Placeholder:
		return b.ownFamily(s.Name)
	case b.OwnPolicy(holder) == nil && !holder.IsNamelessGeneration():
		return nil
	}
	name := holder.Description
	if policy := b.OwnPolicy(holder); policy != nil && !strings.HasSuffix(policy.Description, acl.Hidden) {
		name = strings.TrimPrefix(policy.Description, ownPolicyDescription("", holder.Local))
	}
	family := b.ownFamily(name)
	if !slices.Contains(family, holder) || family.newestNumber() == 1 && !holder.IsNamelessGeneration() {
		return generations{holder}
	}
	return family
}

// ownFamily returns the tokens that the module has made under a name, oldest first.
// For each generation, the surer signs of that come first.
func (b *builder) ownFamily(name string) (family generations) {
	add := func(tokens []*acl.Token, isOwn func(*acl.Token) bool) {
		surer := slices.Clone(family)
		for _, token := range tokens {
			if isOwn(token) && !token.Placeholder && len(surer.numbered(token.Generation())) == 0 {
				family = append(family, token)
			}
		}
	}
	add(b.tokensCalled(name), func(token *acl.Token) bool { return b.OwnPolicy(token) != nil })
	add(b.tokensCalled(name), (*acl.Token).IsNamelessGeneration)
	// Beside a token that has the name, one that was given another description may have been set aside on purpose.
	isAlone := len(family) == 0
	add(b.redescribed(name), func(token *acl.Token) bool { return isAlone || token.IsNamelessGeneration() })
	slices.SortStableFunc(family, func(a, b *acl.Token) int { return a.Generation() - b.Generation() })
	return family
}

func (b *builder) tokensCalled(name string) []*acl.Token {
	if name == "" {
		return nil
	}
	return slices.Concat(b.tokens.byDescription[name], b.tokens.byName[name])
}

// redescribed returns the tokens whose description somebody has edited, and whose policy still has a name.
func (b *builder) redescribed(name string) (tokens []*acl.Token) {
	for _, policy := range acl.All[*acl.Policy](b.Existing) {
		token := b.tokenOfOwnPolicy(policy)
		if name == "" || token == nil || token.Name != "" || token.Description == name {
			continue
		}
		if policy.Description == ownPolicyDescription(name, token.Local) {
			tokens = append(tokens, token)
		}
	}
	return tokens
}

func (b *builder) tokenOfOwnPolicy(policy *acl.Policy) *acl.Token {
	if accessor, isOwnPolicy := strings.CutPrefix(policy.Name, acl.OwnPolicyPrefix); isOwnPolicy {
		return b.tokenHere(accessor)
	}
	return nil
}

// restoreOwnGenerations recognises a generation whose marker somebody has deleted, by that of its policy.
// Otherwise it would pass for the first, or for another token altogether.
func (b *builder) restoreOwnGenerations() {
	if !b.Request.isOfConsulACL() {
		return
	}
	for _, policy := range acl.All[*acl.Policy](b.Existing) {
		token := b.tokenOfOwnPolicy(policy)
		if token == nil || token.Name != "" || token.IsNamelessGeneration() {
			continue
		}
		if policy.Marker.Generation == 0 && policy.Marker.ReplacedBy == 0 {
			continue
		}
		restored := *token
		restored.Marker.Generation, restored.Marker.ReplacedBy = policy.Marker.Generation, policy.Marker.ReplacedBy
		restored.MarkerIsDisplaced = true
		b.Existing.Put(&restored)
		b.Desired.Put(&restored)
	}
}

func (s TokenWithRulesSpec) identifyBySecret(b *builder, family generations) (*acl.Token, bool) {
	existing, searched := b.searchForSecret(s.Secret)
	if !searched || !b.checkNotSwapped(s.Header, "token", s.Secret, "") {
		return nil, false
	}
	// A removal goes by the secret alone, unless it would then do nothing while a token of this name stays.
	if s.Absent && existing != nil {
		return existing, true
	}
	isNew := existing == nil || existing.Placeholder
	if isNew && !s.Absent && len(family) > 0 && s.Generation > family.newest().Generation() {
		return existing, s.checkNoClones(b, family)
	}
	named := slices.Concat(b.tokensCalled(s.Name), b.ownFamily(s.Name))
	isAnothers := !slices.Contains(named, existing) || isNew && len(family) > 0
	switch {
	case len(named) > 0 && isAnothers:
		b.fail(s.at("token"), "the name %q belongs to a token with another secret (accessor %s), and a secret "+
			"cannot change; raise generation to rotate that token, or choose another name", s.Name, accessors(named[:1]))
	case !isNew && len(family) > 0 && s.Generation > 0 && s.Generation != existing.Generation():
		b.fail(s.at("generation"), "token is the secret of generation %d; give generation %d its own, or leave token out",
			existing.Generation(), s.Generation)
	default:
		return existing, s.checkNoClones(b, family)
	}
	return nil, false
}

func (s TokenWithRulesSpec) checkNoClones(b *builder, family generations) bool {
	for _, token := range family {
		if clones := family.numbered(token.Generation()); len(clones) > 1 {
			s.failAmbiguous(b, clones)
			return false
		}
	}
	return true
}

func (s TokenWithRulesSpec) failAmbiguous(b *builder, tokens []*acl.Token) {
	b.fail(s.at("name"), "several tokens have the description %q: %s; give token to say which is meant",
		s.Name, accessors(tokens))
}

// identifyOthers takes only a token that the old consul_acl could have made, unless the spec has Adopt.
func (s TokenWithRulesSpec) identifyOthers(b *builder) (*acl.Token, bool) {
	named := b.tokensCalled(s.Name)
	if len(named) == 0 {
		return nil, true
	}
	switch first := named[0]; {
	case first.Marker.Owner != "":
		return first, true // checkManageable names the owner
	case len(named) > 1:
		s.failAmbiguous(b, named)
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

func (s TokenWithRulesSpec) checkManageable(b *builder, token *acl.Token) bool {
	switch {
	case token.Marker.Owner != "":
		b.fail(s.At, "%s belongs to the owner %q; change it through that consul_acl_sync",
			acl.Title(token), token.Marker.Owner)
	case token.AuthMethod != "" && !s.Absent:
		b.fail(s.at("token"), "that token comes from a login to %q; change the binding rules instead", token.AuthMethod)
	default:
		return true
	}
	return false
}

// warnOfDescriptions tells of a token that was found in spite of its description,
// and of one that has the name but outlives a removal.
func (s TokenWithRulesSpec) warnOfDescriptions(b *builder, tokens []*acl.Token) {
	redescribed := b.redescribed(s.Name)
	for _, token := range slices.Concat(redescribed, b.tokensCalled(s.Name)) {
		switch isMeant := slices.Contains(tokens, token); {
		case isMeant && slices.Contains(redescribed, token):
			b.warn(s.at("name"), "the description of token %s has been changed to %q, but its policy shows that "+
				"it is the token of this name", token.ID, token.Description)
		case !isMeant && s.RetireBefore > 1:
			b.warn(s.at("retire_before"), "token %s (%q) stays, because nothing shows that it is an older generation; "+
				"if it is one, delete it", token.ID, token.Description)
		}
	}
}
