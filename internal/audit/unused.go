package audit

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"keyward/internal/access"
	"keyward/internal/acl"
	"keyward/internal/acl/release"
	"keyward/internal/acl/rules"
	"keyward/internal/diag"
)

// This file has the checks of objects that nobody seems to need.

func (a *auditor) checkUnused() {
	if !a.seesAllUsers() {
		return
	}
	if a.Cluster.Namespace.Unknown {
		a.skip(diag.Plain("the namespace's default policies and roles could not be read"), UnusedPolicy, UnusedRole)
		return
	}
	isUsed := map[acl.Object]bool{}
	defaults := &acl.Token{Grants: a.Cluster.Namespace.Grants}
	users := append(slices.Collect(a.Estate.Objects()), defaults)
	for _, token := range a.Estate.IssuerTokens() {
		users = append(users, token)
	}
	for _, user := range users {
		for _, used := range a.Estate.Uses(user) {
			isUsed[used] = true
		}
	}
	where := ""
	if a.Offline {
		where = " in this estate"
	}
	check := func(id ID, o acl.Object) {
		if !isUsed[o] && !a.bindable[o] && !acl.BuiltIn(o) {
			a.add(Finding{
				ID: id, Severity: Low, Subject: subjectOf(o),
				Message: diag.Textf("Nothing%s links to the %s, and no binding rule can hand it out.", where, o.Kind()),
				Fix:     "Remove it, unless another issuer of tokens links to it by name, as Vault's secrets engine does.",
			})
		}
	}
	for _, policy := range acl.All[*acl.Policy](a.Estate) {
		check(UnusedPolicy, policy)
	}
	for _, role := range acl.All[*acl.Role](a.Estate) {
		check(UnusedRole, role)
	}
}

// removeToken is careful because an agent keeps using the token that registered a service.
const removeToken = "Remove the token. If it has registered a service, register that again with another token first."

func (a *auditor) checkEmpty(h holder) {
	// Under default allow, a token with no rules may do nearly everything.
	if !h.IsCertain() || !h.IsSameEverywhere() || a.Cluster.DefaultAllow != release.No {
		return
	}
	if !h.AllowsNothing() {
		return
	}
	isAnonymous := func(token *acl.Token) bool { return token.ID == acl.AnonymousID }
	why, fix := "Its policies and roles have no rules.", "Give them rules, or remove the token."
	switch hasRules := func(source *access.Source) bool { return !source.Rules.Set().Empty() }; {
	case slices.ContainsFunc(h.Sources(), hasRules):
		why, fix = "Its rules only deny, or lose to a deny.", "Give it what it needs, or remove it."
	case h.tokens[0].Count() == 0:
		why, fix = "Consul drops a link silently when its policy or role is deleted.",
			"Give it back what it has lost, or remove it."
	}
	a.addForEach(Finding{
		ID: EmptyToken, Severity: Low, Message: diag.Textf("The token grants nothing. %s", why), Fix: fix, cause: why,
	}, slices.DeleteFunc(slices.Clone(h.tokens), isAnonymous))
}

func (a *auditor) checkStaleTokens() {
	if a.Offline {
		a.skip(diag.Plain("the ages of tokens, and the nodes, can be seen only on a cluster"), StaleToken)
		return
	}
	tokens := slices.DeleteFunc(acl.Here[*acl.Token](a.Estate), func(t *acl.Token) bool { return acl.BuiltIn(t) })
	a.checkAges(tokens)
	a.checkNodes(tokens)
}

func (a *auditor) checkAges(tokens []*acl.Token) {
	undated := 0
	for _, token := range tokens {
		switch created := token.Created(); {
		case created.IsZero():
			undated++
		case a.Now.Sub(created) > a.MaxAge:
			a.add(Finding{
				ID: StaleToken, Severity: Low, Subject: subjectOf(token), cause: anyEvidence("age"),
				Message: diag.Textf("The token is more than %s old. Consul does not record whether it is still used.",
					describeAge(a.MaxAge)),
				Fix: "Rotate it, or remove it. If it has registered a service, register that again with another token first.",
			}, token)
		}
	}
	if undated > 0 {
		a.skip(diag.Textf("the age of %d legacy tokens is not recorded", undated), StaleToken)
	}
}

func describeAge(age time.Duration) string {
	const day = 24 * time.Hour
	if age >= 2*day && age%day == 0 {
		return fmt.Sprintf("%d days", age/day)
	}
	return age.String()
}

// checkNodes trusts the catalog only for the nodes that the caller may read, since it leaves the others out silently.
func (a *auditor) checkNodes(tokens []*acl.Token) {
	inCatalog := map[string]bool{}
	for _, node := range a.Inspection.Nodes {
		inCatalog[strings.ToLower(node)] = true
	}
	caller := a.evaluator.Of(a.Estate.Caller())
	unseen := false
	for _, token := range tokens {
		for _, node := range a.nodesOf(token) {
			switch {
			case inCatalog[strings.ToLower(node)]:
			case a.Inspection.Nodes == nil || caller.Decide(rules.Node, node, rules.Read).Verdict() != access.Allowed:
				unseen = true
			default:
				a.add(Finding{
					ID: StaleToken, Severity: Low, Subject: subjectOf(token), cause: anyEvidence("node"),
					Evidence: Evidence{Source: fmt.Sprintf("node identity %q", node), Example: node},
					Message:  diag.Plain("The token is for a node that is not in the catalog. It has left, or it has yet to join."),
					Fix:      removeToken,
				}, token)
			}
		}
	}
	if unseen {
		a.skip(diag.Plain(`whether a token's node has left can be seen only with node_prefix "" = "read"`), StaleToken)
	}
}

// nodesOf returns the nodes of this datacenter whose identity a token has itself.
func (a *auditor) nodesOf(token *acl.Token) (nodes []string) {
	here := a.Cluster.Datacenter
	for _, identity := range token.Nodes {
		if identity.Datacenter == here {
			nodes = append(nodes, identity.Name)
		}
	}
	for _, template := range token.Templates {
		if template.Name == "builtin/node" && slices.Contains(template.Datacenters, here) {
			nodes = append(nodes, template.Variables["name"])
		}
	}
	return nodes
}

// checkDiscovery finds who may read services but no node.
// A rule that writes a service or its intentions has another use.
func (a *auditor) checkDiscovery(h holder) {
	if !h.IsCertain() || a.datacenter == access.OtherDatacenters && !h.IsSameEverywhere() {
		return
	}
	if _, seesNodes := h.MayHave(access.AnyName(rules.Node, rules.Read)); seesNodes {
		return
	}
	allowing := h.Allowing(rules.Service)
	i := slices.IndexFunc(allowing, func(m access.Merged) bool {
		return m.Policy == rules.Read && m.Intentions != rules.Write
	})
	if i < 0 {
		return
	}
	f := Finding{
		ID: BlindDiscovery, Severity: Low, Evidence: evidenceIn(allowing[i].From, allowing[i].Rule, ""),
		Message: diag.Plain("It may read services but no node, so DNS and the catalog give it empty answers, with no error."),
		Fix:     `Add node_prefix "" with read. If it never looks a service up, remove the rule.`,
	}
	if h.login == nil {
		a.addForEach(f, h.tokens)
		return
	}
	f.Subject = subjectOf(h.login.Rule)
	a.add(f)
}
