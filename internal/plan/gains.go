package plan

import (
	"slices"

	"keyward/internal/access/diff"
	"keyward/internal/access/lending"
	"keyward/internal/acl"
	"keyward/internal/acl/rules"
)

// assessHiddenGains works out what Consul's cache can newly lend. That takes the rules of all who may lend,
// so it is only for a run that asks about gains.
func (p *Plan) assessHiddenGains() Missing {
	if !p.Request.Gains().Reports() || len(p.Changes) == 0 && len(p.Logins) == 0 {
		return Missing{}
	}
	_, touched := diff.Touched(p.Existing, p.Desired, p.cluster)
	_, logins := diff.TouchedLogins(p.Existing, p.Desired, p.cluster).Tokens()
	borrowers := slices.Concat(touched, logins, p.Desired.IssuerTokens())
	cluster, missing := p.ClusterFor(View{p.Desired, lending.Lenders(p.Desired, borrowers)})
	if !missing.IsEmpty() {
		return missing
	}
	ofTokens, ofLogins := diff.NewlyLent(p.Existing, p.Desired, cluster)
	for _, change := range ofTokens {
		p.remark(change.Direction, "%s", change)
	}
	for _, change := range ofLogins {
		p.remark(change.Direction, "%s", change)
	}
	return Missing{}
}

// IsNew reports whether the plan creates a token, or finishes its placeholder.
func (p *Plan) IsNew(token *acl.Token) bool {
	existing := p.Existing.Token(token.ID)
	return existing == nil || existing.Placeholder
}

// GainsFirst returns changes of access in the order in which they matter to a reviewer.
func (p *Plan) GainsFirst(changes []diff.Change) []diff.Change {
	const (
		mayGainACLs = iota
		existingTokenGains
		newTokenGains
		loses
	)
	rank := func(change diff.Change) int {
		switch {
		case change.Direction == diff.Loses:
			return loses
		case change.Resource == rules.ACL || change.Resource == "":
			return mayGainACLs
		case slices.ContainsFunc(change.Tokens, func(token *acl.Token) bool { return !p.IsNew(token) }):
			return existingTokenGains
		}
		return newTokenGains
	}
	var ranked [loses + 1][]diff.Change
	for _, change := range changes {
		ranked[rank(change)] = append(ranked[rank(change)], change)
	}
	return slices.Concat(ranked[:]...)
}
