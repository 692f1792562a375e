package audit

import (
	"maps"
	"slices"
	"strings"

	"keyward/internal/access"
	"keyward/internal/acl"
	"keyward/internal/acl/release"
	"keyward/internal/diag"
)

// This file has what an audit says about the things that it could not see.

// Skip is a check that could not be made, or not in full. Its lack of findings means nothing.
type Skip struct {
	IDs    []ID
	Reason diag.Text
	// MayHide is set if the cause is access that could not be evaluated. It is the gravest finding that this might hide.
	MayHide Severity
}

func (a *auditor) skip(reason diag.Text, ids ...ID) { a.skipAccess("", reason, ids...) }

func (a *auditor) skipAccess(mayHide Severity, reason diag.Text, ids ...ID) {
	isSame := func(s Skip) bool { return s.Reason == reason && s.MayHide == mayHide }
	if !slices.ContainsFunc(a.skipped, isSame) { // each datacenter may have it
		a.skipped = append(a.skipped, Skip{ids, reason, mayHide})
	}
}

// mayHide returns the gravest finding that a holder's unknown access might be the cause of.
func (a *auditor) mayHide(h holder, isReportedAdmin bool) Severity {
	isEverybodys := func(token *acl.Token) bool {
		return token.ID == acl.AnonymousID || token.ID == a.Cluster.Tokenless.DefaultToken
	}
	_, mayAdminister := h.MayHave(access.Administration)
	runsCommands := a.Inspection.ScriptChecks == release.Yes || a.Inspection.RemoteExec == release.Yes
	if slices.ContainsFunc(h.tokens, isEverybodys) || !isReportedAdmin && (mayAdminister || runsCommands) {
		return High
	}
	return Medium
}

// noteUnknown takes holders whose access is partly unknown.
func (a *auditor) noteUnknown(mayHide Severity, uncertain []holder) {
	if len(uncertain) == 0 {
		return
	}
	count := 0
	for _, h := range uncertain {
		count += max(1, len(h.tokens))
	}
	reason := diag.Textf("for %s, %s", uncertain[0], uncertain[0].WhyUnknown())
	if count > 1 {
		reason = diag.Textf("the access of %d tokens or logins is partly unknown; %s", count, reason)
	}
	a.skipAccess(mayHide, reason,
		OpenAccess, LoginAdmin, Admin, PiercedDeny, SharedMerge, Powerful, BlindDiscovery, RedundantRule, EmptyToken)
}

func (a *auditor) noteOtherDatacenters() {
	if staleness := a.Inspection.Staleness; !staleness.IsEmpty() {
		a.skipAccess(High, staleness, IDs...)
	}
	isKnown := func(datacenter string) bool { return datacenter == a.Cluster.Datacenter }
	if others := slices.DeleteFunc(slices.Clone(a.Cluster.Datacenters), isKnown); len(others) > 0 {
		a.skip(diag.Textf("access was evaluated in %s only; audit %s too, with the option %s",
			a.Cluster.Datacenter, strings.Join(others, ", "), diag.Option("datacenter")),
			OpenAccess, LoginAdmin, Admin, LoginOpen, Powerful)
	}
	for _, datacenter := range slices.Sorted(maps.Keys(a.Estate.Unreached)) {
		reason := diag.Textf("the local tokens of %s could not be listed: %s", datacenter, a.Estate.Unreached[datacenter])
		a.skip(reason, RedundantRule, UnusedPolicy, UnusedRole)
	}
}

func (a *auditor) noteOtherNamespaces() {
	if !a.Offline && !a.Inspection.Community {
		a.skip(diag.Textf("the servers may be Consul Enterprise, and only one namespace and partition was read; "+
			"audit each, with the options %s and %s", diag.Option("namespace"), diag.Option("partition")), IDs...)
	}
}
