package guard

import (
	"keyward/internal/acl"
	"keyward/internal/plan"
)

// OmittedRules keeps rules from being removed by leaving them out.
// It passes an authoritative estate, which has said that an omitted option means its default.
func OmittedRules(p *plan.Plan) (r Result) {
	for i, spec := range p.Request.Specs {
		existing, losesRules := p.Effects[i].Before, false
		if next, isToken := p.Effects[i].After.(*acl.Token); isToken && p.Predecessor(next) != nil {
			existing = p.Predecessor(next)
		}
		if existing == nil || p.Effects[i].After == nil || p.Request.IsAuthoritative() {
			continue
		}
		switch s := spec.(type) {
		case plan.PolicySpec:
			text := existing.(*acl.Policy).Rules
			losesRules = s.OmitsRules && !acl.BuiltIn(existing) && text != nil && !text.Set().Empty()
		case plan.TokenWithRulesSpec:
			losesRules = s.OmitsRules && !s.Management && r.hasRules(p.Existing, existing.(*acl.Token))
		}
		if losesRules {
			r.refuse(spec.Base().At, "%s would lose all its rules, because none are given; "+
				"list the rules, or write rules: [] to remove them", acl.Title(existing))
		}
	}
	return r
}

// hasRules counts every way in which a token has rules, and asks for those that have not been read.
func (r *Result) hasRules(estate *acl.Estate, token *acl.Token) bool {
	hasRules := token.HasLegacyAccess() || token.Count() > len(token.Policies)
	for _, link := range token.Policies {
		policy, _ := estate.Linked(acl.PolicyKind, link).(*acl.Policy)
		if policy != nil && policy.Rules == nil && policy.IsListEntry {
			r.Missing.Objects = append(r.Missing.Objects, policy)
		}
		hasRules = hasRules || policy == nil || policy.Rules == nil || !policy.Rules.Set().Empty()
	}
	return hasRules
}
