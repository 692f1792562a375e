package access

import (
	"fmt"
	"slices"
	"strings"

	"keyward/internal/acl"
	"keyward/internal/acl/rules"
	"keyward/internal/diag"
)

// When Consul merges a token's service rules for one name, it writes the result into its cached copy of the first of
// them. A server goes by the policies' IDs, but a client agent starts with those that it has cached, so any policy
// can be the first. Identities and templates come after all policies, in no known order.
// Every token that holds the same source then gets the merged level, until the cache drops it.
// We call that a loan, and the token that causes it the lender.

// Loan is a level that a source's rule can come to have in Consul's cache.
type Loan struct {
	Source *Source
	// Rule is what the source says, and Becomes is what the cache can make of it.
	Rule, Becomes rules.Rule
	// Lender names a token, or some logins.
	Lender string
}

func (l Loan) unknown() unknown {
	return unknown{evidence: l.Becomes.String(), reason: diag.Textf("after a request by %s, a fault in Consul's cache can "+
		"turn %s in %s into %s for its other holders; %s", l.Lender, l.Rule, l.Source.Title(), l.Becomes, l.cure())}
}

func (l Loan) cure() string {
	if l.Source.Kind != PolicySource {
		return fmt.Sprintf("let %s have only one rule for %s, and then restart the agents", l.Lender, l.Rule.Target)
	}
	return fmt.Sprintf("let %s have only one rule for %s, for instance through a copy of that policy without it, "+
		"and change the policy's description to clear the cache", l.Lender, l.Rule.Target)
}

// Loans are all that the tokens and logins of an estate can cause.
type Loans struct {
	list     []Loan
	bySource map[SourceID][]Loan
}

// All returns each loan once, with the first of its lenders.
func (l Loans) All() []Loan { return l.list }

// SourceID is equal for the sources that share one copy in the cache.
type SourceID struct {
	kind SourceKind
	id   string
}

func (s *Source) ID() SourceID {
	switch {
	case s.Policy != nil:
		return SourceID{s.Kind, s.Policy.ID}
	case s.Kind == PolicySource:
		return SourceID{s.Kind, acl.ManagementID}
	}
	return SourceID{s.Kind, s.Name}
}

// FindLoans finds the loans in the setting's datacenter, or in any if it has none. It passes over rules that have not
// been read; Lenders says which matter. mayLend, unless it is nil, chooses the tokens and binding rules that count.
func FindLoans(estate *acl.Estate, cluster acl.ClusterConfig, mayLend func(acl.Object) bool) Loans {
	merges := serviceMerges(estate, cluster, mayLend)
	type cachedRule struct {
		source SourceID
		target rules.Target
	}
	loans := Loans{bySource: map[SourceID][]Loan{}}
	lent := map[cachedRule][]rules.Rule{}
	// A rule that has been raised takes that level into the next merge, so this goes on until nothing new turns up.
	for isNew := true; isNew; {
		isNew = false
		for _, merge := range merges {
			var levels []rules.Rule
			for _, c := range merge.parts {
				levels = append(append(levels, c.rule), lent[cachedRule{c.source.ID(), c.rule.Target}]...)
			}
			for _, first := range merge.mayComeFirst() {
				cached := cachedRule{first.source.ID(), first.rule.Target}
				for _, level := range levels {
					becomes := joined(joined(first.rule, merge.certain()), level)
					if becomes == first.rule || slices.Contains(lent[cached], becomes) {
						continue
					}
					isNew = true
					lent[cached] = append(lent[cached], becomes)
					loan := Loan{first.source, first.rule, becomes, merge.lender}
					loans.list = append(loans.list, loan)
					loans.bySource[cached.source] = append(loans.bySource[cached.source], loan)
				}
			}
		}
	}
	return loans
}

// joined returns a rule with the stronger levels of two.
func joined(rule, other rules.Rule) rules.Rule {
	rule.Policy = rules.Stronger(rule.Policy, other.Policy)
	rule.Intentions = rules.Stronger(rule.Intentions, other.Intentions)
	return rule
}

// Borrow makes an answer unknown where the token's rules deny, and a loan would allow.
func (a *Access) Borrow(loans Loans) *Access {
	a.loans = loans
	for _, reading := range a.readings() {
		for _, source := range reading.sources {
			for _, loan := range loans.bySource[source.ID()] {
				if reading.entry(targetOf(loan.Rule.Target)) != nil {
					e := reading.ownEntry(loan.Rule.Target)
					e.loans = append(e.loans, loan)
				}
			}
		}
	}
	return a
}

// loanFor returns a loan through which an entry would grant an access.
func (e *entry) loanFor(resource rules.Resource, wanted rules.Level) (Loan, bool) {
	for _, loan := range e.loans {
		if raised := (entry{rule: joined(e.rule, loan.Becomes)}); raised.grants(resource, wanted) {
			return loan, true
		}
	}
	return Loan{}, false
}

// DependsOnLenders reports whether a loan could make an expectation false.
func (e Expectation) DependsOnLenders() bool {
	return (e.Cannot || e.Only != nil) && (e.Call != nil || Governing(e.Resource) == rules.Service)
}

// NewlyLent returns what the tokens and logins of one estate can borrow in another, and could not have before.
func NewlyLent(before, after *acl.Estate, cluster acl.ClusterConfig) (ofTokens []Change, ofLogins []LoginChange) {
	desired := FindLoans(after, cluster, nil)
	if len(desired.list) == 0 {
		return nil, nil
	}
	existing := FindLoans(before, cluster, nil)
	earlier, later := NewEvaluator(before, cluster), NewEvaluator(after, cluster)
	newlyLent := func(from, to *acl.Token) (deltas []Delta) {
		for _, e := range later.Of(to).Borrow(desired).borrowing() {
			deltas = append(deltas, e.lentBeyond(earlier.Of(from).Borrow(existing))...)
		}
		return deltas
	}

	var changes Collector
	staying := slices.DeleteFunc(acl.Here[*acl.Token](after), func(t *acl.Token) bool { return before.Token(t.ID) == nil })
	linksAtBothEnds := func(token *acl.Token) [2]Links { return [2]Links{LinksOf(before.Token(token.ID)), LinksOf(token)} }
	for _, alike := range Classes(staying, linksAtBothEnds) {
		for _, delta := range newlyLent(before.Token(alike[0].ID), alike[0]) {
			changes.Add(delta, alike...)
		}
	}

	var logins grouping[LoginChange]
	earlierMethods := BindingsByMethod(before)
	for _, l := range LoginClasses(after, cluster.Datacenter) {
		method := l.Rule.AuthMethod
		from := earlierMethods[MethodKey{Name: strings.ToLower(method)}].TokenFor(ConditionSet{l.Condition}, cluster.Datacenter)
		for _, delta := range newlyLent(from, l.Token) {
			key := groupKey{LoginKey(method, l.Conditions) + delta.Key(), delta.Reason}
			logins.add(key, LoginChange{delta, method, l.Conditions})
		}
	}
	return changes.Changes(), logins.values()
}

// borrowing returns the entries that have loans.
func (a *Access) borrowing() []*entry {
	entries := slices.Collect(a.entriesWhere(func(e *entry) bool { return len(e.loans) > 0 }, nil))
	slices.SortFunc(entries, func(x, y *entry) int { return x.rule.Compare(y.rule.Target) })
	return entries
}

// lentBeyond returns what only loans give for an entry's names, and another access denies.
func (e *entry) lentBeyond(other *Access) (deltas []Delta) {
	match := targetOf(e.rule.Target).NameMatch
	for _, resource := range []rules.Resource{rules.Service, Intention} {
		for _, level := range Levels(resource) {
			loan, isLent := e.loanFor(resource, level)
			if isLent && !e.grants(resource, level) && other.DecideByKnownRules(Question{resource, match, level}).Verdict() == Denied {
				deltas = append(deltas, Delta{
					Direction: Unsure, Levels: []rules.Level{level}, Resource: resource, NameMatch: match, Reason: loan.unknown().reason,
				})
			}
		}
	}
	return deltas
}

// Reach reports whether any of the loans is of a source that a token has.
func (l Loans) Reach(objects Objects, token *acl.Token) bool {
	isLent := func(source *Source) bool { return len(l.bySource[source.ID()]) > 0 }
	return len(l.list) > 0 && slices.ContainsFunc(sourcesOfToken(objects, acl.ClusterConfig{}, token).sources, isLent)
}
