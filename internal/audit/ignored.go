package audit

import (
	"fmt"
	"slices"
	"strings"

	"keyward/internal/acl"
	"keyward/internal/diag"
	"keyward/internal/release"
	"keyward/internal/rules"
)

// This file finds what Consul has stored, and then ignores or takes in another sense than it looks.

func (a *auditor) checkIgnoredRules() {
	for _, policy := range acl.All[*acl.Policy](a.Estate) {
		if !acl.BuiltIn(policy) {
			a.checkText(policy)
			a.checkEdition(policy)
			a.checkDatacenters(policy)
		}
	}
	for _, rule := range acl.Here[*acl.BindingRule](a.Estate) {
		a.checkBinding(rule)
	}
}

// ignored reports a rule. One that was meant to deny is grave, because somebody relies on it.
func (a *auditor) ignored(policy *acl.Policy, rule, message, fix string) {
	severity := Medium
	if strings.Contains(strings.ToLower(rule), `"deny"`) {
		severity = High
	}
	a.add(Finding{
		ID: IgnoredRule, Severity: severity, Subject: subjectOf(policy), Message: message, Fix: fix,
		Evidence: Evidence{Rule: rule, Source: acl.Title(policy)},
	})
}

func (a *auditor) checkText(policy *acl.Policy) {
	for _, slip := range rules.Slips(policy.Rules.Text) {
		what, fix, hasFix := strings.Cut(slip.Message, "; ")
		if !hasFix {
			fix = "correct it, or remove it"
		}
		if slip.Line > 0 {
			what = fmt.Sprintf("line %d: %s", slip.Line, what)
		}
		a.ignored(policy, slip.Text, diag.Sentence(what), diag.Sentence(fix))
	}
}

// checkEdition finds the rules that these servers do not know.
func (a *auditor) checkEdition(policy *acl.Policy) {
	server := a.Setting.Release
	for _, rule := range policy.Rules.Set().Rules {
		isTooNew := rule.Resource == rules.Mesh && server.Has(release.MeshRules) == release.No ||
			rule.Resource == rules.Peering && server.Has(release.PeeringRules) == release.No
		switch {
		case rule.Scope != rules.Scope{} && a.Inspection.Community:
			a.ignored(policy, rule.String(), "Community Edition ignores what is in a namespace or partition block.",
				"Move the rule out of the block, or remove it.")
		case rule.Sentinel && a.Inspection.Community:
			a.ignored(policy, rule.String(), "Community Edition ignores Sentinel code, so the rule applies without it.",
				"Remove the code, and narrow the rule as far as the code was meant to.")
		case isTooNew:
			a.ignored(policy, rule.String(), "This release of Consul ignores the rule, and operator governs what it would.",
				"Write a rule for operator, or remove it.")
		case rule.Resource == rules.Identity:
			a.ignored(policy, rule.String(), "An identity rule governs only the experimental catalog of Consul 1.17 to 1.19.",
				"Write a rule for service, or remove it.")
		}
	}
}

func (a *auditor) checkDatacenters(policy *acl.Policy) {
	known := a.Setting.Datacenters
	exists := func(datacenter string) bool { return slices.Contains(known, datacenter) }
	if len(known) > 0 && len(policy.Datacenters) > 0 && !slices.ContainsFunc(policy.Datacenters, exists) {
		a.ignored(policy, strings.Join(strings.Fields(policy.Rules.Set().Render()), " "),
			fmt.Sprintf("The policy holds only in %q, and the cluster has no such datacenter.", policy.Datacenters),
			"Correct valid_datacenters; the datacenters are "+strings.Join(known, ", ")+".")
	}
}

func (a *auditor) checkBinding(rule *acl.BindingRule) {
	kind, bindsObject := map[string]acl.Kind{"role": acl.RoleKind, "policy": acl.PolicyKind}[rule.BindType]
	if bindsObject && !strings.Contains(rule.BindName, "${") && a.Estate.Named(kind, rule.BindName) == nil {
		a.add(Finding{
			ID: IgnoredRule, Severity: Low, Subject: subjectOf(rule), Evidence: Evidence{Rule: describeBinding(rule)},
			Message: fmt.Sprintf("The %s that the rule binds does not exist. Logins will get any that is given its name.", kind),
			Fix:     "Correct the bind name, or remove the rule.",
		})
	}
}
