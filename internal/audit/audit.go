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
	"keyward/internal/diag"
)

// Input is a cluster, or an estate as a cluster would hold it. Unread must name nothing in it.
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
	Input
	Findings []Finding
	Waived   []Waived
	// UnusedWaivers match no finding.
	UnusedWaivers []Waiver
	Skipped       []Skip
	// Problems has a warning for each unused waiver, and an error if a finding reaches FailOn.
	Problems diag.List
}

// Skip is a check that could not be made, or not in full. Its lack of findings means nothing.
type Skip struct {
	IDs    []ID
	Reason diag.Text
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

// Unread returns the objects of which only a list entry has been read, in which a check would take a field that is
// not shown for an empty one. A token's entry lacks only its secret, unless it may be a legacy token.
func Unread(estate *acl.Estate) (unread []acl.Object) {
	for o := range estate.Objects() {
		token, isToken := o.(*acl.Token)
		if o.Base().Partial && (!isToken || token.MaybeLegacy) {
			unread = append(unread, o)
		}
	}
	return unread
}

// Run makes every check. It refuses an estate that is not whole.
func Run(in Input, options Options) (*Result, error) {
	if unread := Unread(in.Estate); len(unread) > 0 {
		return nil, fmt.Errorf("internal error, please report it: %s was not read for the audit", acl.Title(unread[0]))
	}
	a := &auditor{
		Input:     in,
		Options:   options,
		collector: collector{byKey: map[subjectKey]*Finding{}},
		byRules:   map[*acl.Rules]*access.Access{},
		evaluator: access.NewEvaluator(in.Estate, in.Setting),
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
	result := &Result{Input: in, Findings: grouped(kept), Waived: waived, UnusedWaivers: unused, Skipped: a.skipped}
	result.judge(options.FailOn)
	return result, nil
}

// judge fills in the Problems.
func (r *Result) judge(failOn Severity) {
	for _, waiver := range r.UnusedWaivers {
		r.Problems.Warnf(waiver.At, "no finding has the id %s and the subject %q; correct the waiver, or remove it",
			waiver.ID, waiver.Subject)
	}
	passes := func(f Finding) bool { return !f.Severity.Reaches(failOn) }
	if failing := slices.DeleteFunc(slices.Clone(r.Findings), passes); len(failing) > 0 {
		first := failing[0]
		r.Problems.Errorf(nil, "findings of %s severity or more: %d; fix them, or waive them. "+
			"The first is %s, about %s: %s", failOn, len(failing), first.ID, first.Title(), first.Message)
	}
}

type auditor struct {
	Input
	Options
	collector
	evaluator *access.Evaluator
	bindable  map[acl.Object]bool
	logins    []access.Login
	powers    []power
	byRules   map[*acl.Rules]*access.Access
	skipped   []Skip
}

func (a *auditor) skip(reason diag.Text, ids ...ID) { a.skipped = append(a.skipped, Skip{ids, reason}) }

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

// checkHolders makes the checks that are about a token's merged rules. It keeps none of those, as they can be large.
func (a *auditor) checkHolders() {
	merges, redundancy := newMerges(), newRedundancy()
	var doubtful []holder
	check := func(h holder) {
		if !h.IsCertain() {
			doubtful = append(doubtful, h)
		}
		if a.checkAdmin(h) {
			return // whatever else it has is small beside that
		}
		allowing := h.Allowing()
		a.checkPowers(h, allowing)
		a.checkPiercedDenies(h, allowing)
	}
	for _, tokens := range access.Classes(acl.Here[*acl.Token](a.Estate), access.LinksOf) {
		h := holder{Access: a.evaluator.Of(tokens[0]), tokens: tokens}
		check(h)
		a.checkEmpty(h)
		merges.note(h)
		redundancy.note(a.Estate, h)
	}
	for _, login := range a.logins {
		h := holder{Access: a.evaluator.Of(login.Token), login: &login}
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
	reason := diag.Textf("for %s, %s", doubtful[0], doubtful[0].Doubt())
	if count > 1 {
		reason = diag.Textf("the access of %d tokens or logins is partly unknown; %s", count, reason)
	}
	a.skip(reason, OpenAccess, LoginAdmin, Admin, PiercedDeny, SharedMerge, Powerful, RedundantRule, EmptyToken)
}

func (a *auditor) noteOtherDatacenters() {
	isKnown := func(datacenter string) bool { return datacenter == a.Setting.Datacenter }
	if others := slices.DeleteFunc(slices.Clone(a.Setting.Datacenters), isKnown); len(others) > 0 {
		a.skip(diag.Textf("access was evaluated in %s only; audit %s too, with the option %s",
			a.Setting.Datacenter, strings.Join(others, ", "), diag.Option("datacenter")),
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
