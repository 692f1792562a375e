// Package audit finds what is too open, ignored or unused in an estate. It is pure.
package audit

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"keyward/internal/access"
	"keyward/internal/acl"
)

// Input is a cluster, or an estate as a cluster would hold it. All its policies must have been read.
type Input struct {
	Estate     *acl.Estate
	Setting    acl.Setting
	Inspection acl.Inspection
	// Offline is true if there is no server.
	Offline bool
	Now     time.Time
}

// Options are the user's terms.
type Options struct {
	// MaxAge is the age from which a token is stale.
	MaxAge  time.Duration
	Waivers []Waiver
	// FailOn is the least severity that fails the audit. If it is empty, none does.
	FailOn Severity
}

// Result is what an audit has found.
type Result struct {
	Findings []Finding
	Waived   []Waived
	// UnusedWaivers match no finding.
	UnusedWaivers []Waiver
	Skipped       []Skip
}

// Skip is a check that could not be made, or not in full. Its lack of findings means nothing.
type Skip struct {
	IDs    []ID
	Reason string
}

// Count returns how many findings have a severity.
func (r Result) Count(severity Severity) (count int) {
	for _, f := range r.Findings {
		if f.Severity == severity {
			count++
		}
	}
	return count
}

// Run makes every check.
func Run(in Input, options Options) Result {
	a := &auditor{
		Input:     in,
		Options:   options,
		collector: collector{byKey: map[subjectKey]*Finding{}},
		byRules:   map[*acl.Rules]*access.Access{},
		bindable:  access.Bindable(in.Estate),
		logins:    access.LoginsOf(in.Estate, in.Setting.Datacenter),
	}
	a.powers = a.powersHere()
	a.checkHolders()
	a.checkOpenAccess()
	a.checkLogins()
	a.checkIgnoredRules()
	a.checkLoosePrefixes()
	a.checkUnused()
	a.checkStaleTokens()
	a.noteOtherDatacenters()
	a.noteOtherNamespaces()

	kept, waived, unused := waive(a.findings, options.Waivers)
	return Result{Findings: grouped(kept), Waived: waived, UnusedWaivers: unused, Skipped: a.skipped}
}

type auditor struct {
	Input
	Options
	collector
	bindable map[acl.Object]bool
	logins   []access.Login
	powers   []power
	byRules  map[*acl.Rules]*access.Access
	skipped  []Skip
}

func (a *auditor) skip(reason string, ids ...ID) { a.skipped = append(a.skipped, Skip{ids, reason}) }

// holder is the tokens that have the same links, or else one kind of login.
type holder struct {
	*access.Access
	tokens []*acl.Token
	login  *access.Login
}

func (h holder) String() string {
	if h.login != nil {
		return h.login.String()
	}
	return acl.Title(h.tokens[0])
}

// Classes groups tokens that have the same links.
func Classes(tokens []*acl.Token) (classes [][]*acl.Token) {
	indexes := map[string]int{}
	for _, token := range tokens {
		signature := access.Signature(token)
		if _, known := indexes[signature]; !known {
			indexes[signature] = len(classes)
			classes = append(classes, nil)
		}
		classes[indexes[signature]] = append(classes[indexes[signature]], token)
	}
	return classes
}

// checkHolders makes the checks that are about a token's merged rules. It keeps none of those, as they can be large.
func (a *auditor) checkHolders() {
	merges, redundancy := newMerges(), newRedundancy()
	var doubtful []holder
	check := func(h holder) {
		if h.Doubt() != "" {
			doubtful = append(doubtful, h)
		}
		if a.checkAdmin(h) {
			return // whatever else it has is small beside that
		}
		a.checkPowers(h)
		a.checkPiercedDenies(h)
	}
	for _, tokens := range Classes(acl.Here[*acl.Token](a.Estate)) {
		h := holder{Access: access.Of(a.Estate, a.Setting, tokens[0]), tokens: tokens}
		check(h)
		a.checkEmpty(h)
		merges.note(h)
		redundancy.note(a.Estate, h)
	}
	for _, login := range a.logins {
		h := holder{Access: access.Of(a.Estate, a.Setting, login.Token), login: &login}
		check(h)
		merges.note(h)
	}
	a.reportMerges(merges)
	a.reportRedundancy(redundancy)
	a.notePowersUnseen()
	a.noteDoubts(doubtful)
}

func (a *auditor) noteDoubts(doubtful []holder) {
	if len(doubtful) == 0 {
		return
	}
	count := 0
	for _, h := range doubtful {
		count += max(1, len(h.tokens))
	}
	reason := fmt.Sprintf("for %s, %s", doubtful[0], doubtful[0].Doubt())
	if count > 1 {
		reason = fmt.Sprintf("the access of %d tokens or logins is partly unknown; %s", count, reason)
	}
	a.skip(reason, OpenAccess, LoginAdmin, Admin, PiercedDeny, SharedMerge, Powerful, RedundantRule, EmptyToken)
}

func (a *auditor) noteOtherDatacenters() {
	isKnown := func(datacenter string) bool { return datacenter == a.Setting.Datacenter }
	if others := slices.DeleteFunc(slices.Clone(a.Setting.Datacenters), isKnown); len(others) > 0 {
		a.skip(fmt.Sprintf("access was evaluated in %s only; audit %s too, with the option datacenter",
			a.Setting.Datacenter, strings.Join(others, ", ")), OpenAccess, LoginAdmin, Admin, LoginOpen, Powerful)
	}
	for _, datacenter := range slices.Sorted(maps.Keys(a.Estate.Unreached)) {
		reason := fmt.Sprintf("the local tokens of %s could not be listed: %s", datacenter, a.Estate.Unreached[datacenter])
		a.skip(reason, RedundantRule, UnusedPolicy, UnusedRole)
	}
}

func (a *auditor) noteOtherNamespaces() {
	if !a.Offline && !a.Inspection.Community {
		a.skip("the servers may be Consul Enterprise, and only one namespace and partition was read; "+
			"audit each, with the options namespace and partition", IDs...)
	}
}

// seesAllUsers reports whether every token that could link to a policy or role is in the estate.
func (a *auditor) seesAllUsers() bool { return len(a.Estate.Unreached) == 0 }

func spoken(key string) string { return strings.ReplaceAll(key, "_", " ") }

func (s Subject) String() string {
	if s.Kind == cluster.Kind {
		return s.Name
	}
	return fmt.Sprintf("%s %q", spoken(s.Kind), s.Name)
}

// Title names a finding's subject in a sentence.
func (f Finding) Title() string {
	if f.Members != nil {
		return f.Subject.Name
	}
	return f.Subject.String()
}
