package audit

import (
	"fmt"
	"slices"
	"strings"

	"keyward/internal/access"
	"keyward/internal/acl"
	"keyward/internal/acl/rules"
	"keyward/internal/diag"
)

// This file finds what Consul has stored, and then ignores or takes in another sense than it looks.

func (a *auditor) checkIgnoredRules() {
	for _, policy := range acl.All[*acl.Policy](a.Estate) {
		if !acl.BuiltIn(policy) {
			mistakes := mistakesIn(policy.Rules.Text)
			a.reportIgnored(policy, slices.Concat(mistakes, a.unknownHere(policy), a.inNoDatacenter(policy)))
		}
	}
	for _, token := range acl.Here[*acl.Token](a.Estate) {
		if token.Legacy != nil {
			a.reportIgnored(token, ignoredInLegacy(token.Legacy.Text))
		}
	}
	for _, rule := range acl.Here[*acl.BindingRule](a.Estate) {
		a.checkBinding(rule)
	}
}

// ignoredRule is what a policy says in vain.
type ignoredRule struct {
	// text is the rule as it is shown.
	text, message, fix string
	// losesDeny makes the finding grave, because somebody relies on that deny.
	losesDeny bool
}

func (a *auditor) reportIgnored(holder acl.Object, ignored []ignoredRule) {
	for i, rule := range ignored {
		severity := Medium
		if rule.losesDeny {
			severity = High
		}
		a.add(Finding{
			ID: IgnoredRule, Severity: severity, Subject: subjectOf(holder), Message: diag.Plain(rule.message), Fix: rule.fix,
			Evidence: Evidence{Rule: rule.text, Source: acl.Title(holder)}, cause: i,
		})
	}
}

func ignoredInLegacy(text string) (ignored []ignoredRule) {
	for _, rule := range rules.IgnoredInLegacy(text) {
		ignored = append(ignored, ignoredRule{
			text:      rule.String(),
			message:   "In the rules of a legacy token, Consul ignores the words that came with policies.",
			fix:       "Upgrade the token with consul_acl, and give it this rule there.",
			losesDeny: rule.Denies(),
		})
	}
	// Other mistakes are about exact names, which a legacy token does not have.
	isHarmless := func(mistake ignoredRule) bool { return !mistake.losesDeny }
	return append(ignored, slices.DeleteFunc(mistakesIn(text), isHarmless)...)
}

func mistakesIn(text string) (ignored []ignoredRule) {
	for _, mistake := range rules.MistakesIn(text) {
		place := "In the rules"
		if mistake.Line > 0 {
			place = fmt.Sprint("Line ", mistake.Line)
		}
		message := fmt.Sprintf("%s: %s.", place, mistake.What)
		ignored = append(ignored, ignoredRule{mistake.Excerpt, message, mistake.Fix.Sentence(), mistake.LosesDeny})
	}
	return ignored
}

// unknownHere finds the rules that these servers do not know.
func (a *auditor) unknownHere(policy *acl.Policy) (ignored []ignoredRule) {
	for _, rule := range policy.Rules.Set().Rules {
		found := ignoredRule{losesDeny: rule.Denies()}
		switch fallback, _ := rule.Resource.Fallback(); {
		case rule.Scope != rules.Scope{} && a.Inspection.Community:
			found.message = "Community Edition ignores what is in a namespace or partition block."
			found.fix = "Move the rule out of the block, or remove it."
		case rule.Sentinel && a.Inspection.Community:
			found.message = "Community Edition ignores Sentinel code, so the rule applies without it."
			found.fix = "Remove the code, and narrow the rule as far as the code was meant to."
			found.losesDeny = false
		case access.Predates(a.Cluster.Release, rule.Resource):
			found.message = fmt.Sprintf("This release of Consul ignores the rule, and %s governs what it would.", fallback)
			found.fix = fmt.Sprintf("Write a rule for %s, or remove it.", fallback)
		case rule.Resource == rules.Identity:
			found.message = "An identity rule governs only the experimental catalog of Consul 1.17 to 1.19."
			found.fix = "Write a rule for service, or remove it."
		default:
			continue
		}
		found.text = rule.String()
		ignored = append(ignored, found)
	}
	return ignored
}

func (a *auditor) inNoDatacenter(policy *acl.Policy) []ignoredRule {
	known := a.Cluster.Datacenters
	exists := func(datacenter string) bool { return slices.Contains(known, datacenter) }
	if len(known) == 0 || len(policy.Datacenters) == 0 || slices.ContainsFunc(policy.Datacenters, exists) {
		return nil
	}
	set := policy.Rules.Set()
	return []ignoredRule{{
		text:      strings.Join(strings.Fields(set.Render()), " "),
		message:   fmt.Sprintf("The policy holds only in %q, and the cluster has no such datacenter.", policy.Datacenters),
		fix:       "Correct valid_datacenters; the datacenters are " + strings.Join(known, ", ") + ".",
		losesDeny: slices.ContainsFunc(set.Rules, rules.Rule.Denies),
	}}
}

func (a *auditor) checkBinding(rule *acl.BindingRule) {
	kind, bindsObject := map[string]acl.Kind{"role": acl.RoleKind, "policy": acl.PolicyKind}[rule.BindType]
	if bindsObject && !strings.Contains(rule.BindName, "${") && a.Estate.Named(kind, rule.BindName) == nil {
		a.add(Finding{
			ID: IgnoredRule, Severity: Low, Subject: subjectOf(rule), Evidence: Evidence{Rule: describeBinding(rule)},
			Message: diag.Textf("The %s that the rule binds does not exist. Logins will get any that is given its name.", kind),
			Fix:     "Correct the bind name, or remove the rule.",
		})
	}
}
