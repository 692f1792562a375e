package audit

import (
	"slices"

	"keyward/internal/access"
	"keyward/internal/acl"
	"keyward/internal/acl/rules"
	"keyward/internal/diag"
)

// A rule is reported only if any number of the reported rules can be removed together. So of two equal rules
// only one is, and a rule that repeats a wider one is reported only if all the rules for its name agree.
// A deny is never reported, and neither is a rule that only repeats the default policy.

// redundancy holds, for each policy that has holders, the rules that none of those has needed so far.
type redundancy struct {
	spare map[*acl.Policy][]spareRule
	held  map[*acl.Policy][]*acl.Token
}

// spareRule has the rule that takes its place for the first holder.
type spareRule struct {
	rules.Rule
	cover     rules.Rule
	coverFrom *access.Source
}

func newRedundancy() *redundancy {
	return &redundancy{spare: map[*acl.Policy][]spareRule{}, held: map[*acl.Policy][]*acl.Token{}}
}

func (r *redundancy) note(estate *acl.Estate, h holder) {
	if !h.IsCertain() || !h.IsSameEverywhere() {
		r.keepAll(estate.Reach(h.tokens[0]))
		return
	}
	for _, source := range h.Sources() {
		policy := source.Policy
		if policy == nil {
			continue
		}
		candidates, known := r.spare[policy]
		if !known {
			for _, rule := range source.Rules.Set().Rules {
				candidates = append(candidates, spareRule{Rule: rule})
			}
		}
		kept := candidates[:0]
		for _, candidate := range candidates {
			cover, isSpare := coverOf(h, policy, candidate.Rule)
			if !known {
				candidate.cover, candidate.coverFrom = cover.Rule, cover.From
			}
			if isSpare {
				kept = append(kept, candidate)
			}
		}
		r.spare[policy] = slices.Clone(kept)
		if len(kept) > 0 {
			r.held[policy] = append(r.held[policy], h.concerned()...)
		}
	}
}

// keepAll notes that the rules of some objects may be needed.
func (r *redundancy) keepAll(objects []acl.Object) {
	for _, o := range objects {
		if policy, isPolicy := o.(*acl.Policy); isPolicy {
			r.spare[policy] = nil
		}
	}
}

// coverOf returns the rule that makes another spare for a holder.
func coverOf(h holder, policy *acl.Policy, rule rules.Rule) (cover access.Merged, isSpare bool) {
	merged, found := h.MergedAt(rule.Target)
	if !found || rule.Denies() || rule.Extra != "" {
		return cover, false
	}
	wins := merged.From.Policy == policy || merged.IntentionsFrom != nil && merged.IntentionsFrom.Policy == policy
	if !wins {
		return merged, true
	}
	above, found := h.MergedAbove(rule.Target)
	return above, found && sameLevels(above.Rule, merged.Rule) && merged.IsUnanimous()
}

func (a *auditor) reportRedundancy(r *redundancy) {
	if !a.seesAllUsers() {
		return
	}
	// Future logins may combine a policy with any other, and another datacenter's tokens were not evaluated.
	for o := range a.bindable {
		r.keepAll(append(a.Estate.Uses(o), o))
	}
	for _, token := range acl.All[*acl.Token](a.Estate) {
		if token.OtherDatacenter != "" {
			r.keepAll(a.Estate.Reach(token))
		}
	}
	for _, policy := range acl.All[*acl.Policy](a.Estate) {
		if acl.BuiltIn(policy) {
			continue
		}
		for _, rule := range r.spare[policy] {
			a.add(Finding{
				ID: RedundantRule, Severity: Low, Subject: subjectOf(policy),
				Evidence: Evidence{Rule: rule.String(), Source: acl.Title(policy), Parsed: rule.Rule, Example: rule.Name},
				Message: diag.Textf("No token that holds the policy needs this rule. For %s, %s in %s decides in the same way.",
					acl.Title(r.held[policy][0]), rule.cover, rule.coverFrom.Title()),
				Fix: "Remove the rule.",
			}, r.held[policy]...)
		}
	}
}

func sameLevels(a, b rules.Rule) bool { return a.Policy == b.Policy && a.Intentions == b.Intentions }
