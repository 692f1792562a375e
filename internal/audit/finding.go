package audit

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"keyward/internal/access"
	"keyward/internal/access/expect"
	"keyward/internal/access/login"
	"keyward/internal/acl"
	"keyward/internal/acl/rules"
	"keyward/internal/diag"
)

// ID names a check. docs/reference/findings.md explains each.
type ID string

// The checks.
const (
	Admin            ID = "admin"
	LoginAdmin       ID = "login-admin"
	LoginOpen        ID = "login-open"
	OpenAccess       ID = "open-access"
	Powerful         ID = "powerful"
	IgnoredRule      ID = "ignored-rule"
	PiercedDeny      ID = "pierced-deny"
	SharedMerge      ID = "shared-merge"
	LoosePrefix      ID = "loose-prefix"
	RedundantRule    ID = "redundant-rule"
	UnusedPolicy     ID = "unused-policy"
	UnusedRole       ID = "unused-role"
	EmptyToken       ID = "empty-token"
	StaleToken       ID = "stale-token"
	ExposedSecret    ID = "exposed-secret"
	BlindDiscovery   ID = "blind-discovery"
	BlindReplication ID = "blind-replication"
	OpenMesh         ID = "open-mesh"
	BlockedUpstream  ID = "blocked-upstream"
	UnknownService   ID = "unknown-service"
)

// IDs lists the checks in the order of a report.
var IDs = []ID{
	OpenAccess, OpenMesh, ExposedSecret, LoginAdmin, Admin, BlindReplication, LoginOpen, IgnoredRule, PiercedDeny,
	SharedMerge, Powerful, LoosePrefix, BlindDiscovery, BlockedUpstream, UnknownService, RedundantRule, UnusedPolicy,
	UnusedRole, EmptyToken, StaleToken,
}

// Severity is how much a finding matters.
type Severity string

// The severities.
const (
	High   Severity = "high"
	Medium Severity = "medium"
	Low    Severity = "low"
)

// Severities lists them, the gravest first.
var Severities = []Severity{High, Medium, Low}

// Reaches reports whether s is at least as grave as a threshold. Nothing reaches the empty one.
func (s Severity) Reaches(threshold Severity) bool { return s.rank() <= threshold.rank() }

func (s Severity) rank() int { return slices.Index(Severities, s) }

// Subject is what a finding is about.
type Subject struct {
	// Kind is the key of a kind of object, or "issuer", "intention", "upstream" or "cluster".
	Kind string
	// Name is what a waiver calls it.
	Name string
}

var (
	cluster   = Subject{"cluster", "cluster"}
	tokenless = Subject{"cluster", expect.Tokenless}
)

// subjectOf makes one subject of all the tokens of an auth method's logins.
func subjectOf(o acl.Object) Subject {
	name := o.Label()
	if token, isToken := o.(*acl.Token); isToken && token.Issuer != "" {
		return Subject{"issuer", token.Issuer}
	}
	if token, isToken := o.(*acl.Token); isToken && token.AuthMethod != "" {
		name = expect.LoginPrefix + token.AuthMethod
	}
	if rule, isRule := o.(*acl.BindingRule); isRule {
		name = rule.AuthMethod + "/" + cmp.Or(rule.Name, rule.Description, rule.BindName)
	}
	return Subject{o.Kind().Key(), name}
}

// Evidence is the rule behind a finding. Any field may be empty.
type Evidence struct {
	Rule, Source string
	// Parsed is the rule, if it is one that Consul reads.
	Parsed rules.Rule
	// Example is a name to which the finding applies.
	Example string
}

func evidenceOf(d access.Decision) Evidence {
	rule, source := d.Rule()
	return Evidence{rule.String(), source.String(), rule, d.Name}
}

func evidenceIn(source *access.Source, rule rules.Rule, example string) Evidence {
	return Evidence{rule.String(), source.Title(), rule, example}
}

// Finding is one thing that is wrong, or worth a look.
type Finding struct {
	ID       ID
	Severity Severity
	Subject  Subject
	// Members has the subjects of a finding that stands for many. Its own Subject then only counts them.
	Members  []string
	Message  diag.Text
	Fix      string
	Evidence Evidence
	// Tokens are those that it concerns.
	Tokens []*acl.Token
	// Logins describes the future logins that it concerns.
	Logins []string
	// Datacenters are those in which it was found, if an audit of several has not found it in all.
	Datacenters []string
	// cause is a comparable value that tells apart the findings of one check that have the same rule as evidence.
	cause any
}

// anyEvidence is a cause that makes findings alike whatever their evidence is.
type anyEvidence string

// causeKey is equal for findings that differ only in their subject.
type causeKey struct {
	id       ID
	severity Severity
	kind     string
	cause    any
	evidence Evidence
}

func (f *Finding) causeKey() causeKey {
	key := causeKey{id: f.ID, severity: f.Severity, kind: f.Subject.Kind, cause: f.cause}
	if _, isAny := f.cause.(anyEvidence); !isAny {
		key.evidence = Evidence{Rule: f.Evidence.Rule, Source: f.Evidence.Source}
	}
	return key
}

// collector keeps one finding for each subject and cause.
type collector struct {
	findings []*Finding
	byKey    map[subjectKey]*Finding
	// datacenter is noted in each finding, unless it is empty.
	datacenter string
	// loginOf has the kind of login that a made-up token stands for.
	loginOf map[*acl.Token]login.Class
}

type subjectKey struct {
	causeKey
	name string
}

func (c *collector) add(f Finding, tokens ...*acl.Token) {
	key := subjectKey{f.causeKey(), f.Subject.Name}
	if c.byKey[key] == nil {
		c.byKey[key] = &f
		c.findings = append(c.findings, &f)
	}
	kept := c.byKey[key]
	for _, token := range tokens {
		if class, isMadeUp := c.loginOf[token]; isMadeUp {
			kept.Logins = append(kept.Logins, class.String())
		} else {
			kept.Tokens = append(kept.Tokens, token)
		}
	}
	if c.datacenter != "" && !slices.Contains(kept.Datacenters, c.datacenter) {
		kept.Datacenters = append(kept.Datacenters, c.datacenter)
	}
}

// addForEach makes each token the subject of a finding.
func (c *collector) addForEach(f Finding, tokens []*acl.Token) {
	for _, token := range tokens {
		f.Subject = subjectOf(token)
		c.add(f, token)
	}
}

// maxAlike is how many findings of one cause are listed apart.
const maxAlike = 5

// grouped makes one finding of many that have one cause, and puts the gravest findings first.
func grouped(findings []*Finding) []Finding {
	slices.SortStableFunc(findings, func(a, b *Finding) int {
		return cmp.Or(a.Severity.rank()-b.Severity.rank(), slices.Index(IDs, a.ID)-slices.Index(IDs, b.ID),
			cmp.Compare(a.Subject.Name, b.Subject.Name))
	})
	byCause := map[causeKey][]*Finding{}
	for _, f := range findings {
		byCause[f.causeKey()] = append(byCause[f.causeKey()], f)
	}
	var list []Finding
	for _, f := range findings {
		switch alike := byCause[f.causeKey()]; {
		case len(alike) <= maxAlike:
			list = append(list, tidied(*f))
		case alike[0] == f:
			list = append(list, groupOf(alike))
		}
	}
	return list
}

func groupOf(alike []*Finding) Finding {
	group := *alike[0]
	group.Tokens, group.Logins = nil, nil
	for _, f := range alike {
		group.Members = append(group.Members, f.Subject.Name)
		group.Tokens = append(group.Tokens, f.Tokens...)
		group.Logins = append(group.Logins, f.Logins...)
		if f.Datacenters == nil || group.Datacenters == nil {
			group.Datacenters = nil
		} else {
			group.Datacenters = acl.Sorted(slices.Concat(group.Datacenters, f.Datacenters))
		}
	}
	group, count := tidied(group), len(alike)
	if group.IsAboutTokens() { // several can share a name
		count = len(group.Tokens)
	}
	group.Subject.Name = fmt.Sprintf("%d %s", count, pluralOf(group.Subject.Kind))
	return group
}

func pluralOf(key string) string {
	if key == acl.PolicyKind.Key() {
		return acl.PolicyKind.ListKey()
	}
	return spoken(key) + "s"
}

func tidied(f Finding) Finding {
	f.Tokens = slices.DeleteFunc(f.Tokens, func(token *acl.Token) bool { return token.Issuer != "" })
	slices.SortFunc(f.Tokens, func(a, b *acl.Token) int { return acl.Compare(a, b) })
	f.Tokens, f.Logins = slices.Compact(f.Tokens), acl.Sorted(f.Logins)
	return f
}

// IsAboutTokens reports whether the finding's subjects are its tokens.
func (f Finding) IsAboutTokens() bool {
	isSubject := func(token *acl.Token) bool {
		name := subjectOf(token).Name
		return name == f.Subject.Name || slices.Contains(f.Members, name)
	}
	return f.Subject.Kind == acl.TokenKind.Key() && f.ID != ExposedSecret && len(f.Tokens) > 0 && isSubject(f.Tokens[0])
}

// Counted is a name, with the number of subjects or tokens that have it.
type Counted struct {
	Name  string `json:"name"`
	Count int    `json:"count"`
}

// Concerned lists the subjects or the tokens that the finding's title does not name.
func (f Finding) Concerned() (list []Counted) {
	counts := map[string]int{}
	switch {
	case f.Members != nil && !f.IsAboutTokens():
		for _, name := range f.Members {
			counts[name] = 1
		}
	case f.Members != nil || f.Subject.Kind != acl.TokenKind.Key():
		for _, token := range f.Tokens {
			counts[subjectOf(token).Name]++
		}
	}
	for _, name := range slices.Sorted(maps.Keys(counts)) {
		list = append(list, Counted{name, counts[name]})
	}
	return list
}
