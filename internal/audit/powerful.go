package audit

import (
	"slices"
	"strings"

	"keyward/internal/access"
	"keyward/internal/acl"
	"keyward/internal/acl/release"
	"keyward/internal/acl/rules"
	"keyward/internal/diag"
)

// power is a permission that reaches further than it looks.
type power struct {
	access.Question
	severity Severity
	// onlyPrefixes is true where a rule for one name is what its holder needs to do its job.
	onlyPrefixes bool
	reach, fix   string
}

const (
	nameEach  = "Name each one that its holders need, in place of the prefix."
	keepApart = "Remove the rule, or move it to a policy that only operators hold."
)

func oneKey(name string, level rules.Level) access.Question {
	return access.Question{Resource: rules.Key, NameMatch: access.NameMatch{Name: name}, Level: level}
}

var vaultsKeys = access.Question{
	Resource: rules.Key, NameMatch: access.NameMatch{Name: "vault/", Prefix: true}, Level: rules.Write,
}

// powers has the stronger level of a resource first. Only the first that a rule gives is reported.
var powers = []power{
	{
		Question: access.AnyName(rules.Agent, rules.Write), severity: Medium, fix: keepApart,
		reach: "Agent write can replace an agent's tokens, its default token included, and make it leave or join.",
	},
	{
		Question: access.AnyName(rules.Operator, rules.Write), severity: Medium, fix: keepApart,
		reach: "Operator write can read and set the configuration of the mesh's CA, which may hold its private key, " +
			"and remove Raft peers.",
	},
	{
		Question: access.AnyName(rules.Mesh, rules.Write), severity: Medium, fix: keepApart,
		reach: "Mesh write can set the defaults of every proxy, and the entries of gateways and exports.",
	},
	{
		Question: access.AnyName(rules.Keyring, rules.Write), severity: Medium, fix: keepApart,
		reach: "Keyring write can read, add, switch and remove the gossip keys.",
	},
	{
		Question: access.AnyName(rules.Keyring, rules.Read), severity: Medium, fix: keepApart,
		reach: "Keyring read returns the gossip key itself.",
	},
	{
		Question: access.AnyName(rules.Service, rules.Write), severity: Medium, onlyPrefixes: true, fix: nameEach,
		reach: "Service write gets a service's mesh certificate and key, so this can pose as every service that it covers.",
	},
	{
		Question: access.AnyName(access.Intention, rules.Write), severity: Medium, onlyPrefixes: true, fix: nameEach,
		reach: "Intentions write can admit any source to every service that this covers.",
	},
	{
		Question: access.AnyName(rules.Node, rules.Write), severity: Medium, onlyPrefixes: true, fix: nameEach,
		reach: "Node write can redirect or remove the services on a node, with no service rule.",
	},
	{
		Question: access.AnyName(rules.Session, rules.Write), severity: Low, onlyPrefixes: true, fix: nameEach,
		reach: "Session write can end other clients' sessions on a node, which frees their locks and can delete their keys.",
	},
	{
		Question: access.AnyName(rules.Event, rules.Write), severity: Low, onlyPrefixes: true, fix: nameEach,
		reach: "Event write can fire events with any payload, which watches hand to their handlers.",
	},
	{
		Question: access.AnyName(rules.Query, rules.Write), severity: Low, onlyPrefixes: true, fix: nameEach,
		reach: "Query write can store a token in a prepared query, which lends its reads to anybody who runs that.",
	},
	{
		Question: vaultsKeys, severity: Medium,
		reach: "This can overwrite or delete what Vault stores in Consul by default, its leader lock included.",
		fix:   `Narrow the rule, or deny key_prefix "vault/" beside it. If this is Vault's own policy, waive it.`,
	},
}

var reviewerJWT = power{
	Question: access.AnyName(rules.ACL, rules.Read), severity: Medium, fix: keepApart,
	reach: "ACL read shows the configuration of auth methods, which has the reviewer JWT for Kubernetes in clear.",
}

// powersHere adds those that depend on the cluster.
func (a *auditor) powersHere() []power {
	isKubernetes := func(method *acl.AuthMethod) bool { return method.Type == "kubernetes" }
	if slices.ContainsFunc(acl.Here[*acl.AuthMethod](a.Estate), isKubernetes) {
		return append(slices.Clip(powers), reviewerJWT)
	}
	return powers
}

func (a *auditor) checkPowers(h holder) {
	type use struct {
		resource rules.Resource
		target   rules.Target
	}
	reported := map[use]bool{}
	for _, p := range a.powers {
		if !h.AllowsAny(p.Resource) {
			continue
		}
		for _, d := range h.OpenCases(p.Question) {
			rule, source := d.Rule()
			isOwnRule := source != nil && (rule.Resource == p.Resource || p.Resource == access.Intention)
			isNeeded := isOwnRule && p.sparesOwn() && h.isNamedBy(rule, source)
			isPowerful := isOwnRule && p.isIn(rule) && !isNeeded
			if !isPowerful || d.Verdict() != access.Allowed || reported[use{p.Resource, rule.Target}] {
				continue
			}
			reported[use{p.Resource, rule.Target}] = true
			f := Finding{ID: Powerful, Severity: p.severity, Message: diag.Plain(p.reach), Fix: p.fix, cause: p.Question}
			if p.onlyPrefixes && rule.Name != "" {
				f.Severity = Low
			}
			f.Evidence = evidenceIn(source, rule, d.Name)
			a.addForSource(f, h, source)
		}
	}
	a.checkCommands(h)
}

// sparesOwn is true where a holder needs the power over what has its own name.
func (p power) sparesOwn() bool { return p.onlyPrefixes || p.Question == vaultsKeys }

// isIn is false for a rule that is too narrow for the power. An exact rule for the empty name matches nothing.
func (p power) isIn(rule rules.Rule) bool {
	return rule.Prefix || !p.onlyPrefixes && (rule.Name != "" || !rule.Resource.IsNamed())
}

// isNamedBy reports whether a rule's prefix starts with its holder's own name, as web- does in the policy web.
func (h holder) isNamedBy(rule rules.Rule, source *access.Source) bool {
	startsWith := func(name string) bool {
		rest, found := strings.CutPrefix(rule.Name, name)
		return found && name != "" && (rest == "" || strings.ContainsAny(rest[:1], "-_./"))
	}
	isForeign := func(token *acl.Token) bool { return !startsWith(token.Label()) }
	isOwn := startsWith(source.Name) || source.Role != nil && startsWith(source.Role.Name) ||
		len(h.tokens) > 0 && !slices.ContainsFunc(h.tokens, isForeign)
	return rule.Prefix && isOwn
}

// addForSource makes the object in which a source is written the subject of a finding.
func (a *auditor) addForSource(f Finding, h holder, source *access.Source) {
	switch {
	case source.Kind == access.PolicySource:
		f.Subject = Subject{acl.PolicyKind.Key(), source.Name}
	case source.Role != nil:
		f.Subject = subjectOf(source.Role)
	case h.login != nil:
		f.Subject = subjectOf(h.login.Rule)
	default:
		a.addForEach(f, h.tokens)
		return
	}
	a.add(f, h.concerned()...)
}

// checkCommands finds who can run commands on the agent's host. The cause is the agent's setting.
func (a *auditor) checkCommands(h holder) {
	if a.Inspection.ScriptChecks == release.Yes {
		for _, resource := range []rules.Resource{rules.Service, rules.Node} {
			if d, found := allowedByRule(h.Access, access.AnyName(resource, rules.Write)); found {
				a.add(Finding{
					ID: Powerful, Severity: High, Subject: cluster, Evidence: evidenceOf(d), cause: anyEvidence("script checks"),
					Message: diag.Plain("The agent has enable_script_checks, so a token that may write a service, " +
						"or the agent's node, can run commands on its host."),
					Fix: "Replace enable_script_checks with enable_local_script_checks.",
				}, h.concerned()...)
			}
		}
	}
	if a.Inspection.RemoteExec == release.Yes {
		_, firesEvent := allowedByRule(h.Access, access.Question{
			Resource: rules.Event, NameMatch: access.NameMatch{Name: "_rexec"}, Level: rules.Write,
		})
		if d, found := allowedByRule(h.Access, oneKey("_rexec/x/job", rules.Write)); found && firesEvent {
			a.add(Finding{
				ID: Powerful, Severity: High, Subject: cluster, Evidence: evidenceOf(d), cause: anyEvidence("remote exec"),
				Message: diag.Plain("The agent allows remote exec, so write on the keys and the event _rexec " +
					"can run commands on its host."),
				Fix: "Set disable_remote_exec = true.",
			}, h.concerned()...)
		}
	}
}

func (a *auditor) notePowersUnseen() {
	const what = "whether the agent runs script checks or remote commands "
	switch {
	case a.Offline:
		a.skip(diag.Plain(what+"can be seen only on a cluster"), Powerful)
	case a.Inspection.ScriptChecks == release.Unknown, a.Inspection.RemoteExec == release.Unknown:
		a.skip(diag.Plain(what+`can be seen only with agent = "read"`), Powerful)
	}
}
