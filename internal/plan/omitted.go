package plan

import "keyward/internal/acl"

// This file keeps rules from being removed by leaving them out.

const howToRemoveRules = "list the rules, or write rules: [] to remove them"

// checkOmittedRules passes an authoritative estate, which has said that an omitted option means its default.
func (s PolicySpec) checkOmittedRules(b *builder, live *acl.Policy) {
	if !s.OmitsRules || b.request.isAuthoritative() || live == nil || acl.BuiltIn(live) {
		return
	}
	if live.Rules != nil && !live.Rules.Set().Empty() {
		b.veto(s.At, "%s would lose all its rules, because none are given; %s", acl.Title(live), howToRemoveRules)
	}
}

// checkOmittedRules counts every way in which the token has rules. It passes a token that is to be a management token.
func (s TokenWithRulesSpec) checkOmittedRules(b *builder, live *acl.Token) {
	if !s.OmitsRules || s.Management || live == nil || live.Placeholder {
		return
	}
	hasRules := live.HasLegacyAccess() || live.Count() > len(live.Policies)
	for _, link := range live.Policies {
		policy, _ := b.Live.Linked(acl.PolicyKind, link).(*acl.Policy)
		if policy != nil && policy.Rules == nil {
			b.requireFullRead(policy)
		}
		hasRules = hasRules || policy == nil || policy.Rules == nil || !policy.Rules.Set().Empty()
	}
	if hasRules {
		b.veto(s.At, "%s would lose all its rules, because none are given; %s", acl.Title(live), howToRemoveRules)
	}
}
