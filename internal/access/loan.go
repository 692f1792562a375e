package access

import (
	"fmt"
	"iter"
	"slices"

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
	reason := diag.Textf("after a request by %s, a fault in Consul's cache can "+
		"turn %s in %s into %s for its other holders; %s", l.Lender, l.Rule, l.Source.Title(), l.Becomes, l.cure())
	return unknown{evidence: l.Becomes.String(), reason: reason}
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

// Add notes a loan.
func (l *Loans) Add(loan Loan) {
	if l.bySource == nil {
		l.bySource = map[SourceID][]Loan{}
	}
	l.list = append(l.list, loan)
	l.bySource[loan.Source.ID()] = append(l.bySource[loan.Source.ID()], loan)
}

// All returns each loan once, with the first of its lenders.
func (l Loans) All() []Loan { return l.list }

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
		if raised := (entry{rule: e.rule.Joined(loan.Becomes)}); raised.grants(resource, wanted) {
			return loan, true
		}
	}
	return Loan{}, false
}

// Reach reports whether any of the loans is of a source that a token has.
func (l Loans) Reach(objects Objects, token *acl.Token) bool {
	isLent := func(source *Source) bool { return len(l.bySource[source.ID()]) > 0 }
	return len(l.list) > 0 && slices.ContainsFunc(sourcesOfToken(objects, acl.ClusterConfig{}, token).sources, isLent)
}

// Borrowed returns the questions that the token's rules deny and a loan would allow, each with why that is unknown.
func (a *Access) Borrowed() iter.Seq2[Question, diag.Text] {
	entries := slices.Collect(a.entriesWhere(func(e *entry) bool { return len(e.loans) > 0 }, nil))
	slices.SortFunc(entries, compareEntries)
	return func(yield func(Question, diag.Text) bool) {
		for _, e := range entries {
			for _, resource := range []rules.Resource{rules.Service, Intention} {
				for _, level := range Levels(resource) {
					q := Question{resource, targetOf(e.rule.Target).NameMatch, level}
					loan, isLent := e.loanFor(resource, level)
					if isLent && !e.grants(resource, level) && !yield(q, loan.unknown().reason) {
						return
					}
				}
			}
		}
	}
}
