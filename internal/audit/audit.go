// Package audit finds what is too open, ignored or unused in an estate. It is pure.
package audit

import (
	"fmt"
	"strings"
	"time"

	"keyward/internal/access"
	"keyward/internal/access/login"
	"keyward/internal/acl"
	"keyward/internal/diag"
	"keyward/internal/mesh"
)

// Input is a cluster, or an estate as a cluster would hold it. Unread must name nothing in it.
type Input struct {
	Estate     *acl.Estate
	Cluster    acl.ClusterConfig
	Inspection acl.Inspection
	// Mesh may be nil for none. Catalog is nil without a server, and unless the intentions could be read.
	Mesh    *mesh.Mesh
	Catalog *mesh.Catalog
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
	// Strict also fails it if access that could not be evaluated might hide such a finding.
	Strict bool
}

// Result is what an audit has found.
type Result struct {
	Input
	// FailOn is as in the Options.
	FailOn   Severity
	Findings []Finding
	Waived   []Waived
	// UnusedWaivers match no finding.
	UnusedWaivers []Waiver
	Skipped       []Skip
	// ExposedSecrets are those that some object shows. Whoever prints the result must mask them.
	ExposedSecrets []string
	// Problems has a warning for each unused waiver, and an error if a finding reaches FailOn.
	Problems diag.List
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
		if o.Base().IsListEntry && (!isToken || token.MaybeLegacy) {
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
		bindable:  login.Bindable(in.Estate),
	}
	a.powers = a.powersHere()
	a.checkAccessInEachDatacenter()
	exposed := a.checkExposedSecrets()
	a.checkIgnoredRules()
	a.checkLoosePrefixes()
	a.checkUnused()
	a.checkStaleTokens()
	a.checkMesh()
	a.noteOtherDatacenters()
	a.noteOtherNamespaces()

	kept, waived, unused := waive(a.findings, options.Waivers)
	result := &Result{
		Input: in, FailOn: options.FailOn, Findings: grouped(kept), Waived: waived, UnusedWaivers: unused, Skipped: a.skipped,
		ExposedSecrets: exposed,
	}
	result.decide(options.Strict)
	return result, nil
}

// checkAccessInEachDatacenter takes those that an estate names, unless it is known which one is meant.
func (a *auditor) checkAccessInEachDatacenter() {
	given := a.Cluster
	datacenters := a.Estate.Datacenters()
	if !a.Offline || given.Datacenter != "" || len(datacenters) == 0 {
		a.useCluster(given)
		a.checkAccess()
		return
	}
	datacenters = append(datacenters, access.OtherDatacenters)
	for _, datacenter := range datacenters {
		cluster := given
		cluster.Datacenter, a.datacenter = datacenter, datacenter
		a.useCluster(cluster)
		a.checkAccess()
	}
	a.datacenter = ""
	a.useCluster(given)
	for _, f := range a.findings {
		if len(f.Datacenters) == len(datacenters) {
			f.Datacenters = nil
		}
	}
}

func (a *auditor) useCluster(cluster acl.ClusterConfig) {
	a.Cluster = cluster
	a.evaluator = access.NewEvaluator(a.Estate, cluster)
	a.logins = login.Classes(a.Estate, cluster.Datacenter)
	a.loginOf = map[*acl.Token]login.Class{}
	for _, class := range a.logins {
		a.loginOf[class.Token] = class
	}
	a.byRules = map[*acl.Rules]*access.Access{}
}

func (a *auditor) checkAccess() {
	a.checkHolders()
	a.checkOpenAccess()
	a.checkLogins()
}

type auditor struct {
	Input
	Options
	collector
	evaluator *access.Evaluator
	bindable  map[acl.Object]bool
	logins    []login.Class
	powers    []power
	byRules   map[*acl.Rules]*access.Access
	skipped   []Skip
}

// holder is the tokens that have the same links, or else one kind of login.
type holder struct {
	*access.Access
	tokens []*acl.Token
	login  *login.Class
}

func (h holder) String() string {
	if h.login != nil {
		return h.login.String()
	}
	return acl.Title(h.tokens[0])
}

// concerned returns the tokens, or the made-up one of the logins.
func (h holder) concerned() []*acl.Token {
	if h.login != nil {
		return []*acl.Token{h.login.Token}
	}
	return h.tokens
}

// checkHolders makes the checks that are about a token's merged rules. It keeps none of those, as they can be large.
func (a *auditor) checkHolders() {
	byPolicy, redundancy := holders{}, newRedundancy()
	uncertain := map[Severity][]holder{}
	check := func(h holder) {
		isAdmin := a.checkAdmin(h)
		a.checkReplication(h)
		if !h.IsCertain() {
			mayHide := a.mayHide(h, isAdmin)
			uncertain[mayHide] = append(uncertain[mayHide], h)
		}
		if isAdmin {
			return // whatever else it has is small beside that
		}
		a.checkPowers(h)
		a.checkPiercedDenies(h)
		a.checkDiscovery(h)
	}
	for _, tokens := range access.Classes(acl.Here[*acl.Token](a.Estate), access.LinksOf) {
		h := holder{Access: a.evaluator.Of(tokens[0]), tokens: tokens}
		check(h)
		a.checkEmpty(h)
		byPolicy.note(h)
		redundancy.note(a.Estate, h)
	}
	for _, token := range a.Estate.IssuerTokens() {
		h := holder{Access: a.evaluator.Of(token), tokens: []*acl.Token{token}}
		check(h)
		byPolicy.note(h)
		redundancy.note(a.Estate, h)
	}
	for _, class := range a.logins {
		h := holder{Access: a.evaluator.Of(class.Token), login: &class}
		check(h)
		byPolicy.note(h)
	}
	a.checkLoans(byPolicy)
	a.reportRedundancy(redundancy)
	a.notePowersUnseen()
	for _, severity := range Severities {
		a.noteUnknown(severity, uncertain[severity])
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
