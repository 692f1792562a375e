package plan

import (
	"maps"
	"slices"

	"keyward/internal/acl"
	"keyward/internal/diag"
	"keyward/internal/mesh"
)

// This file deals with the objects that the estate of the option since declares, and whose marker is gone.

// restoreLostMarkers makes them the owner's again, so that they count as edited by hand.
// That is not for tokens, which nothing but their marker tells from those that others have made.
func (b *builder) restoreLostMarkers() {
	since, owner := b.Request.Since, b.Request.Sync().Owner
	if since == nil || owner == "" {
		return
	}
	rules := newRuleIndex(b.Existing)
	for _, declared := range acl.All[acl.Object](since.Declared) {
		existing := b.Existing.Named(declared.Kind(), declared.Base().Name)
		if rule, isRule := declared.(*acl.BindingRule); isRule {
			existing = orNil(b.findRule(rule, rules))
		}
		if existing == nil || existing.Base().Marker.Owner != "" || acl.BuiltIn(existing) {
			continue
		}
		restored := acl.Copy(existing)
		restored.Base().Marker.Owner, restored.Base().MarkerIsDisplaced = owner, true
		if restored.Kind() == acl.BindingRuleKind {
			restored.Base().Name = declared.Base().Name
		}
		b.Existing.Put(restored)
		b.Desired.Put(restored)
		b.remark("", "%s has lost its marker, and counts as edited by hand", acl.Title(restored))
	}
}

// withLostMarkers is restoreLostMarkers for intentions.
func (b *builder) withLostMarkers(existing *mesh.Mesh) *mesh.Mesh {
	since, owner := b.Request.Since, b.Request.Sync().Owner
	if since == nil || owner == "" {
		return existing
	}
	existing = existing.Clone()
	for _, declared := range since.Mesh.All() {
		if found := existing.Get(declared.Pair); found != nil && found.Marker.Owner == "" {
			existing.Apply(mesh.Change{After: found.WithLostMarker(owner)})
			b.remark("", "%s has lost its marker, and counts as edited by hand", found.Title())
		}
	}
	return existing
}

// findRule goes by what a rule binds if none has its name, which is lost together with the description.
// Of two rules that bind the same, only one is taken for each that is declared.
func (b *builder) findRule(declared *acl.BindingRule, rules ruleIndex) (alike *acl.BindingRule) {
	for _, listed := range slices.Concat(rules.namedLike(declared), rules.bindingLike(declared)) {
		rule := b.Existing.Get(acl.BindingRuleKind, listed.ID).(*acl.BindingRule)
		bindsTheSame := rule.Selector == declared.Selector && rule.BindType == declared.BindType &&
			rule.BindName == declared.BindName && maps.Equal(rule.BindVars, declared.BindVars)
		isOwned := rule.Marker.Owner != ""
		switch {
		case rule.Name == declared.Name && (declared.Name != "" || bindsTheSame && isOwned):
			return rule
		case bindsTheSame && !isOwned && alike == nil:
			alike = rule
		}
	}
	return alike
}

// hasLostMarker reports whether a spec has found a token that was applied before, and that now has no owner.
func (s TokenSpec) hasLostMarker(b *builder, existing *acl.Token) bool {
	sync := b.Request.Sync()
	isUnowned := existing != nil && existing.Marker.Owner == "" && !acl.BuiltIn(existing)
	return isUnowned && sync.Owner != "" && !sync.Adopt && b.Request.Since.TokenFor(s, existing) != nil
}

// planUnmarked leaves such a token alone, and so unmanaged.
func (s TokenSpec) planUnmarked(b *builder, existing *acl.Token, family generations) Effect {
	s.Token.Grants = b.resolveLinks(s.Header, s.Token.Grants, s.Links)
	s.planOtherGenerations(b, family.otherThan(existing), existing)
	if s.Token.Name != "" { // assertions still find it
		named := *existing
		named.Name = s.Token.Name
		existing = &named
		b.Existing.Put(existing)
		b.Desired.Put(existing)
	}
	reason := diag.Textf("it has lost its marker, and is unmanaged; to take it back, %s", SetAdopt)
	b.Drift = append(b.Drift, Drift{Object: existing, Existing: existing, File: fileName(s.At), Reason: reason})
	return Effect{}
}
