package plan

import "keyward/internal/acl"

// This file keeps rules from being removed by leaving them out.

const howToRemoveRules = "list the rules, or write rules: [] to remove them"

// checkOmittedRules passes an authoritative estate, which has said that an omitted option means its default.
func (s PolicySpec) checkOmittedRules(b *builder, existing *acl.Policy) {
	if !s.OmitsRules || b.request.isAuthoritative() || existing == nil || acl.BuiltIn(existing) {
		return
	}
	if existing.Rules != nil && !existing.Rules.Set().Empty() {
		b.refuse(s.At, "%s would lose all its rules, because none are given; %s", acl.Title(existing), howToRemoveRules)
	}
}

// checkOmittedRules counts every way in which the token has rules. It passes a token that is to be a management token.
func (s TokenWithRulesSpec) checkOmittedRules(b *builder, existing *acl.Token) {
	if !s.OmitsRules || s.Management || existing == nil || existing.Placeholder {
		return
	}
	hasRules := existing.HasLegacyAccess() || existing.Count() > len(existing.Policies)
	for _, link := range existing.Policies {
		policy, _ := b.Existing.Linked(acl.PolicyKind, link).(*acl.Policy)
		if policy != nil && policy.Rules == nil {
			b.requireFullRead(policy)
		}
		hasRules = hasRules || policy == nil || policy.Rules == nil || !policy.Rules.Set().Empty()
	}
	if hasRules {
		b.refuse(s.At, "%s would lose all its rules, because none are given; %s", acl.Title(existing), howToRemoveRules)
	}
}
