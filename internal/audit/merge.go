package audit

import (
	"fmt"

	"keyward/internal/access"
	"keyward/internal/access/lending"
	"keyward/internal/acl"
	"keyward/internal/diag"
)

// holders has the tokens and logins that hold each policy, without their access.
type holders map[*acl.Policy][]holder

func (m holders) note(h holder) {
	for _, source := range h.Sources() {
		if source.Policy != nil {
			m[source.Policy] = append(m[source.Policy], holder{tokens: h.tokens, login: h.login})
		}
	}
}

// checkLoans finds the holders of a policy whose levels Consul's cache can change.
func (a *auditor) checkLoans(m holders) {
	for _, l := range lending.Find(a.Estate, a.Cluster, nil).All() {
		for _, h := range m[l.Source.Policy] {
			own := a.accessOf(h)
			has, _ := own.MergedAt(l.Rule.Target)
			if has.Joined(l.Becomes) == has.Rule {
				continue
			}
			a.add(Finding{
				ID: SharedMerge, Severity: Medium, Subject: subjectOf(l.Source.Policy), cause: l.Becomes,
				Evidence: Evidence{l.Rule.String(), acl.Title(l.Source.Policy), l.Rule, own.ExampleOf(l.Rule.Target)},
				Message: diag.Textf("After a request by %s, a fault in Consul's cache can turn this rule into %s "+
					"for the policy's other holders.", l.Lender, l.Becomes),
				Fix: fmt.Sprintf("Let %s have only one rule for %s, for instance through a copy of this policy without it. "+
					"Then change this policy's description, to clear the cache.",
					l.Lender, l.Rule.Target),
			}, h.concerned()...)
		}
	}
}

func (a *auditor) accessOf(h holder) *access.Access {
	if h.login != nil {
		return a.evaluator.Of(h.login.Token)
	}
	return a.evaluator.Of(h.tokens[0])
}
