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
	// holders has the tokens and logins that hold a policy with a service rule, without their access.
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
		if source.Policy == nil || !source.Rules.Set().Mentions(rules.Service) {
			continue
		}
		m.holders[source.Policy] = append(m.holders[source.Policy], holder{tokens: h.tokens, login: h.login})
		for _, rule := range source.Rules.Set().Rules {
			merged, found := h.MergedAt(rule.Target)
			if !found || rule.Resource != rules.Service || merged.Policy == "" || sameLevels(merged.Rule, rule) {
				continue
			}
			if key := (policyRule{source.Policy, merged.Rule}); !m.known[key] && mayComeFirst(h, source.Policy, rule.Target) {
				m.known[key] = true
				m.loans = append(m.loans, loan{policyRule{source.Policy, rule}, merged.Rule, h.String()})
			}
		}
	}
}

func sameLevels(a, b rules.Rule) bool { return a.Policy == b.Policy && a.Intentions == b.Intentions }

// mayComeFirst is true for every policy that has no ID yet.
func mayComeFirst(h holder, policy *acl.Policy, target rules.Target) bool {
	isForTarget := func(rule rules.Rule) bool { return rule.Target == target }
	return acl.IsPlanned(policy.ID) || !slices.ContainsFunc(h.Sources(), func(other *access.Source) bool {
		id := acl.ManagementID
		if other.Policy != nil {
			id = other.Policy.ID
		}
		isEarlier := other.Kind == access.PolicySource && id < policy.ID
		return isEarlier && slices.ContainsFunc(other.Rules.Set().Rules, isForTarget)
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
				Evidence: Evidence{l.rule.String(), acl.Title(l.policy), l.rule.Name, own.ExampleOf(l.rule.Target)},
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
		return access.Of(a.Estate, a.Setting, h.login.Token)
	}
	return access.Of(a.Estate, a.Setting, h.tokens[0])
}
