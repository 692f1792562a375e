package audit

import (
	"fmt"
	"slices"

	"keyward/internal/access"
	"keyward/internal/acl"
	"keyward/internal/diag"
	"keyward/internal/rules"
)

// When Consul merges several service rules for one name, it writes the result into its cached copy
// of the first, which is that of the policy with the lowest ID. Identities and templates come after all policies.
// Every token that holds that policy then gets the merged level, until the cache drops it.

// merges holds the loans that some token causes.
type merges struct {
	loans []loan
	known map[policyRule]bool
	// holders has the tokens and logins that hold a policy, without their access.
	holders map[*acl.Policy][]holder
}

type policyRule struct {
	policy *acl.Policy
	rule   rules.Rule
}

// loan is a policy's rule, with what the merge for some lender makes of it.
type loan struct {
	policyRule
	merged rules.Rule
	lender string
}

func newMerges() *merges {
	return &merges{known: map[policyRule]bool{}, holders: map[*acl.Policy][]holder{}}
}

func (m *merges) note(h holder) {
	for _, source := range h.Sources() {
		if source.Policy != nil {
			m.holders[source.Policy] = append(m.holders[source.Policy], holder{tokens: h.tokens, login: h.login})
		}
	}
	for _, merged := range h.Contested() {
		if merged.Resource != rules.Service || merged.Policy == "" {
			continue
		}
		for _, c := range merged.Contributions {
			policy := c.Source.Policy
			key := policyRule{policy, merged.Rule}
			if policy != nil && !sameLevels(merged.Rule, *c.Rule) && !m.known[key] && mayComeFirst(policy, merged) {
				m.known[key] = true
				m.loans = append(m.loans, loan{policyRule{policy, *c.Rule}, merged.Rule, h.String()})
			}
		}
	}
}

func sameLevels(a, b rules.Rule) bool { return a.Policy == b.Policy && a.Intentions == b.Intentions }

// mayComeFirst is true for every policy that has no ID yet.
func mayComeFirst(policy *acl.Policy, merged access.Merged) bool {
	return acl.IsPlanned(policy.ID) || !slices.ContainsFunc(merged.Contributions, func(c access.Contribution) bool {
		id := acl.ManagementID
		if c.Source.Policy != nil {
			id = c.Source.Policy.ID
		}
		return c.Source.Kind == access.PolicySource && id < policy.ID
	})
}

func (a *auditor) reportMerges(m *merges) {
	for _, l := range m.loans {
		for _, h := range m.holders[l.policy] {
			own := a.accessOf(h)
			has, _ := own.MergedAt(l.rule.Target)
			borrowed := has.Rule
			borrowed.Policy = rules.Stronger(has.Policy, l.merged.Policy)
			borrowed.Intentions = rules.Stronger(has.Intentions, l.merged.Intentions)
			if borrowed == has.Rule {
				continue
			}
			a.add(Finding{
				ID: SharedMerge, Severity: Medium, Subject: subjectOf(l.policy), cause: l.merged,
				Evidence: Evidence{l.rule.String(), acl.Title(l.policy), l.rule, own.ExampleOf(l.rule.Target)},
				Message: diag.Textf("After a request by %s, a fault in Consul's cache can turn this rule into %s "+
					"for the policy's other holders.", l.lender, l.merged),
				Fix: fmt.Sprintf("Let %s have only one rule for %s, for instance through a copy of this policy without it. "+
					"Then change this policy's description, to clear the cache.",
					l.lender, l.rule.Target),
			}, h.tokens...)
		}
	}
}

func (a *auditor) accessOf(h holder) *access.Access {
	if h.login != nil {
		return a.evaluator.Of(h.login.Token)
	}
	return a.evaluator.Of(h.tokens[0])
}
