package audit

import (
	"fmt"
	"strings"

	"keyward/internal/access"
	"keyward/internal/access/expect"
	"keyward/internal/access/explain"
	"keyward/internal/access/login"
	"keyward/internal/acl"
	"keyward/internal/acl/release"
	"keyward/internal/acl/rules"
	"keyward/internal/diag"
)

// This file has the checks of who can get in, and who can then do everything.

// allowedByRule returns a case in which a rule, and not the default policy, gives an access.
func allowedByRule(a *access.Access, q access.Question) (access.Decision, bool) {
	for _, d := range a.OpenCases(q) {
		if _, source := d.Rule(); source != nil && d.Verdict() == access.Allowed {
			return d, true
		}
	}
	return access.Decision{}, false
}

// grant is a rule that gives an access, or that may.
type grant struct {
	rule     rules.Rule
	evidence Evidence
	// whyUnknown is a further sentence for the message if the access is not certain.
	whyUnknown diag.Text
}

// grantOf also finds a rule whose effect is unknown, because a gate must not pass over an administrator.
func grantOf(a *access.Access, q access.Question) (grant, bool) {
	if d, found := allowedByRule(a, q); found {
		rule, _ := d.Rule()
		return grant{rule: rule, evidence: evidenceOf(d)}, true
	}
	d, isUnknown := access.FirstOf(a.OpenCases(q), access.Unknown)
	if !isUnknown {
		return grant{}, false
	}
	for _, source := range a.Sources() {
		for _, rule := range source.Rules.Set().Rules {
			level := rules.Level(strings.ToLower(string(rule.Policy)))
			if rule.Resource == q.Resource && level != rules.Deny && rules.Stronger(level, q.Level) == level {
				evidence := Evidence{Rule: rule.String(), Source: source.String(), Parsed: rule}
				return grant{rule, evidence, diag.Textf(" Whether that holds here is %s.", d.Reason())}, true
			}
		}
	}
	return grant{}, false
}

func (a *auditor) checkAdmin(h holder) (isAdmin bool) {
	g, isAdmin := grantOf(h.Access, access.Administration)
	if isAdmin {
		a.addForEach(Finding{
			ID: Admin, Severity: High, Evidence: g.evidence, cause: g.whyUnknown.IsEmpty(),
			Message: diag.Textf(`A token with acl = "write" can read every other token's secret, `+
				"and give itself any access.%s", g.whyUnknown),
			Fix: `If this is a known administrator, waive it; a cluster needs one. Otherwise give it acl = "read" at most.`,
		}, h.tokens)
	}
	return isAdmin
}

func (a *auditor) checkLogins() {
	for _, class := range a.logins {
		if _, found := grantOf(a.evaluator.Of(class.Own), access.Administration); !found {
			continue
		}
		if g, found := grantOf(a.evaluator.Of(class.Token), access.Administration); found {
			a.add(Finding{
				ID: LoginAdmin, Severity: High, Subject: subjectOf(class.Rule), Evidence: g.evidence,
				cause:   login.Key(class.Rule.AuthMethod, class.Conditions),
				Message: diag.Textf(`All %s get acl = "write", and with it any access.%s`, class, g.whyUnknown),
				Fix:     loginAdminFix(class.Rule),
			})
		}
	}
	for _, rule := range acl.Here[*acl.BindingRule](a.Estate) {
		if strings.TrimSpace(rule.Selector) == "" {
			a.add(Finding{
				ID: LoginOpen, Severity: Medium, Subject: subjectOf(rule), Evidence: Evidence{Rule: describeBinding(rule)},
				cause:   rule.AuthMethod,
				Message: diag.Textf("The rule has no selector, so it applies to everybody whom %q accepts.", rule.AuthMethod),
				Fix:     "Give it a selector that names who is meant.",
			})
		}
		for _, claim := range acl.UnguardedClaims(rule.Selector) {
			a.add(Finding{
				ID: LoginOpen, Severity: Medium, Subject: subjectOf(rule), Evidence: Evidence{Rule: rule.Selector}, cause: claim,
				Message: diag.Textf(`Consul takes "matches" as true for a login that has no %s, so the rule applies to that too.`,
					claim),
				Fix: fmt.Sprintf("Write %s and before that test.", claim.Guard()),
			})
		}
	}
}

func loginAdminFix(rule *acl.BindingRule) string {
	if strings.Contains(rule.BindName, "${") {
		return "Start the bind name with a fixed prefix that no administrator's " + rule.BindType + " has."
	}
	return "Bind something with less access. If these are known administrators, check the selector and waive it."
}

func describeBinding(rule *acl.BindingRule) string {
	return fmt.Sprintf("bind_type = %q, bind_name = %q", rule.BindType, rule.BindName)
}

func (a *auditor) checkOpenAccess() {
	switch a.Cluster.DefaultAllow {
	case release.Yes:
		a.add(Finding{
			ID: OpenAccess, Severity: High, Subject: cluster, Evidence: Evidence{Rule: `default_policy = "allow"`},
			Message: diag.Plain("The default policy is allow, so anybody may read and write whatever no rule denies them, " +
				"except ACLs."),
			Fix: `Give each client a token (keyward learn finds its rules), and then set default_policy = "deny".`,
		})
	case release.Unknown:
		reason := diag.Textf("the servers' default policy could not be learned; %s", diag.Set(diag.Option("default_policy")))
		a.skipAccess(High, reason, OpenAccess, EmptyToken)
	case release.No:
	}
	if anonymous := a.Estate.Token(acl.AnonymousID); anonymous != nil {
		a.checkOpenToken(anonymous, subjectOf(anonymous), "Anybody", "Take that link from the anonymous token")
	}
	switch token, err := expect.TokenlessToken(a.Estate, a.Cluster.Tokenless); {
	case a.Offline:
		a.skip(diag.Plain("an agent's default token, which requests without a token act as, "+
			"can be seen only on a cluster"), OpenAccess)
	case err != nil:
		a.skipAccess(High, diag.Textf("%v", err), OpenAccess)
	case token != nil && token.ID != acl.AnonymousID:
		who := fmt.Sprintf("Through the agent's default %s, anybody who can reach the agent", acl.Title(token))
		const fix = "Give the agent a default token that can only read services and nodes, or none"
		a.checkOpenToken(token, tokenless, who, fix)
	}
}

func (a *auditor) checkOpenToken(token *acl.Token, subject Subject, who, fix string) {
	own := a.evaluator.Of(token)
	reported := map[rules.Rule]bool{}
	check := func(resource rules.Resource, level rules.Level) bool {
		g, found := grantOf(own, access.AnyName(resource, level))
		if !found || level == rules.Read && reported[g.rule] {
			return false
		}
		reported[g.rule] = true
		open := access.Question{Resource: resource, Level: level}
		open.Name, open.Prefix = g.rule.Name, g.rule.Prefix
		severity := High
		if level == rules.Read && g.rule.Name != "" {
			severity = Medium // a folder may be public on purpose
		}
		a.add(Finding{
			ID: OpenAccess, Severity: severity, Subject: subject, Evidence: g.evidence, cause: open,
			Message: diag.Textf("%s can %s, with no token.%s", who, open, g.whyUnknown),
			Fix:     fix + ", and give the clients that need this a token of their own.",
		}, token)
		return true
	}
	if check(rules.ACL, rules.Write) {
		return
	}
	for _, resource := range access.Resources {
		if _, fallsBack := resource.Fallback(); !fallsBack || hasOwnRule(own, resource) {
			check(resource, rules.Write)
		}
	}
	for _, resource := range explain.SensitiveReads {
		check(resource, rules.Read)
	}
}

func hasOwnRule(a *access.Access, resource rules.Resource) bool {
	_, found := a.MergedAt(rules.Target{Resource: resource})
	return found
}
