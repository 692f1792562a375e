package audit

import (
	"fmt"
	"strings"

	"keyward/internal/access"
	"keyward/internal/acl"
	"keyward/internal/release"
	"keyward/internal/rules"
)

// This file has the checks of who can get in, and who can then do everything.

// allowedByRule returns a case in which a rule, and not the default policy, gives an access.
func allowedByRule(a *access.Access, q access.Question) (access.Decision, bool) {
	for _, d := range a.Cases(q) {
		if _, source := d.Rule(); source != nil && d.Verdict() == access.Allowed {
			return d, true
		}
	}
	return access.Decision{}, false
}

func (a *auditor) checkAdmin(h holder) (isAdmin bool) {
	d, isAdmin := allowedByRule(h.Access, access.Administration)
	if isAdmin {
		a.addForEach(Finding{
			ID: Admin, Severity: High, Evidence: evidenceOf(d),
			Message: `A token with acl = "write" can read every other token's secret, and give itself any access.`,
			Fix:     `Take that link away, or lower the rule to acl = "read". If this is a known administrator, waive it.`,
		}, h.tokens)
	}
	return isAdmin
}

func (a *auditor) checkLogins() {
	for _, login := range a.logins {
		if d, found := login.MayHave(a.Estate, a.Setting, access.Administration); found && d.Verdict() == access.Allowed {
			a.add(Finding{
				ID: LoginAdmin, Severity: High, Subject: subjectOf(login.Rule), Evidence: evidenceOf(d),
				Message: fmt.Sprintf(`All %s get acl = "write", and with it any access.`, login),
				Fix:     loginAdminFix(login.Rule),
			})
		}
	}
	for _, rule := range acl.Here[*acl.BindingRule](a.Estate) {
		if strings.TrimSpace(rule.Selector) == "" {
			a.add(Finding{
				ID: LoginOpen, Severity: Medium, Subject: subjectOf(rule), Evidence: Evidence{Rule: describeBinding(rule)},
				Message: fmt.Sprintf("The rule has no selector, so it applies to everybody whom %q accepts.", rule.AuthMethod),
				Fix:     "Give it a selector that names who is meant.",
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
	switch a.Setting.DefaultAllow {
	case release.Yes:
		a.add(Finding{
			ID: OpenAccess, Severity: High, Subject: cluster, Evidence: Evidence{Rule: `default_policy = "allow"`},
			Message: "The default policy is allow, so anybody may read and write whatever no rule denies them, except ACLs.",
			Fix:     `Give each client a token (keyward learn finds its rules), and then set default_policy = "deny".`,
		})
	case release.Unknown:
		a.skip("the servers' default policy could not be learned; set default_policy", OpenAccess)
	case release.No:
	}
	if anonymous := a.Estate.Token(acl.AnonymousID); anonymous != nil {
		a.checkOpenToken(anonymous, subjectOf(anonymous), "Anybody", "Take that link from the anonymous token")
	}
	switch token, err := access.TokenlessToken(a.Estate, a.Setting.Entrances); {
	case a.Offline:
		a.skip("an agent's default token, which requests without a token act as, can be seen only on a cluster", OpenAccess)
	case err != nil:
		a.skip(err.Error(), OpenAccess)
	case token != nil && token.ID != acl.AnonymousID:
		who := fmt.Sprintf("Through the agent's default %s, anybody who can reach the agent", acl.Title(token))
		const fix = "Give the agent a default token that can only read services and nodes, or none"
		a.checkOpenToken(token, tokenless, who, fix)
	}
}

func (a *auditor) checkOpenToken(token *acl.Token, subject Subject, who, fix string) {
	own := access.Of(a.Estate, a.Setting, token)
	check := func(resource rules.Resource, level rules.Level) bool {
		d, found := allowedByRule(own, access.AnyName(resource, level))
		if !found {
			return false
		}
		rule, _ := d.Rule()
		open := access.Question{Resource: resource, Level: level}
		open.Name, open.Prefix = rule.Name, rule.Prefix
		severity := High
		if level == rules.Read && rule.Name != "" {
			severity = Medium // a folder may be public on purpose
		}
		a.add(Finding{
			ID: OpenAccess, Severity: severity, Subject: subject, Evidence: evidenceOf(d),
			Message: fmt.Sprintf("%s can %s, with no token.", who, open),
			Fix:     fix + ", and give the clients that need this a token of their own.",
		}, token)
		return true
	}
	if check(rules.ACL, rules.Write) {
		return
	}
	for _, resource := range access.Resources {
		followsOperator := (resource == rules.Mesh || resource == rules.Peering) && !hasOwnRule(own, resource)
		if !followsOperator && !check(resource, rules.Write) && (resource == rules.Key || resource == rules.ACL) {
			check(resource, rules.Read)
		}
	}
}

func hasOwnRule(a *access.Access, resource rules.Resource) bool {
	_, found := a.MergedAt(rules.Target{Resource: resource})
	return found
}
