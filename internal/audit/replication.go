package audit

import (
	"slices"
	"strings"

	"keyward/internal/access"
	"keyward/internal/acl"
	"keyward/internal/acl/rules"
	"keyward/internal/diag"
)

// checkReplication finds a replication token that cannot read what it must copy. The servers do not say which token
// that is, so it goes by a token that may read ACLs, and that is called so itself or by the policy that allows that.
func (a *auditor) checkReplication(h holder) {
	reads, readsACLs := allowedByRule(h.Access, access.AnyName(rules.ACL, rules.Read))
	if !readsACLs {
		return
	}
	isCalledSo := func(name string) bool { return strings.Contains(strings.ToLower(name), "replication") }
	_, source := reads.Rule()
	isOther := func(token *acl.Token) bool { return !isCalledSo(source.Name) && !isCalledSo(token.Label()) }
	tokens := slices.DeleteFunc(slices.Clone(h.tokens), isOther)
	if len(tokens) == 0 {
		return
	}
	cases := slices.Concat(
		h.Cases(access.AnyName(rules.Service, rules.Read)), h.Cases(access.AnyName(access.Intention, rules.Read)))
	if d, isBlind := access.FirstOf(cases, access.Denied); isBlind {
		a.addForEach(Finding{
			ID: BlindReplication, Severity: High, Evidence: Evidence{Rule: d.Reason().String()},
			Message: diag.Plain("By its name this is a replication token, and it may not read every service and its " +
				"intentions. A secondary datacenter deletes the config entries and intentions that it cannot read."),
			Fix: `Add service_prefix "" with read, and take away what denies a service or its intentions.`,
		}, tokens)
	}
}
