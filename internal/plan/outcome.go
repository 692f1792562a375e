package plan

import (
	"slices"

	"keyward/internal/access"
	"keyward/internal/acl"
	"keyward/internal/diag"
)

// Outcome is a plan together with how far it got.
type Outcome struct {
	// Plan is nil if the work failed before there was one.
	Plan *Plan
	// Done lists the changes that were made, or that in check mode would be.
	Done    []acl.Change
	Changed bool
	// Access says who gains or loses what through those changes, even if they are only a part of the plan.
	Access []access.Change
	// Refused is true if a guard stopped the plan before any write. Done and Access then say what it would have done.
	Refused bool
	// Stored maps each planned object that has been written to the server's answer.
	Stored map[acl.Object]acl.Object
}

// Subject returns what became of the object of the request's spec with an index.
// If the object was written, After is as the server stored it, and so has its IDs.
func (o Outcome) Subject(index int) Subject {
	subject := o.Plan.Subjects[index]
	if stored, written := o.Stored[subject.After]; written {
		subject.After = stored
	}
	return subject
}

// Unapplied is the outcome of a plan that has errors, or that is made in check mode.
func (p *Plan) Unapplied() Outcome {
	if p.Problems.HasErrors() && !p.Vetoed {
		return Outcome{Plan: p}
	}
	return Outcome{Plan: p, Done: p.Changes, Access: p.Access, Refused: p.Vetoed, Changed: !p.Vetoed && !p.IsEmpty()}
}

// ExistingTokenGains reports whether any token that the server had before may have gained access.
func (o Outcome) ExistingTokenGains() bool { return o.gains((*acl.Token).IsStored) }

func (o Outcome) gains(isMeant func(*acl.Token) bool) bool {
	return slices.ContainsFunc(o.Access, func(change access.Change) bool {
		return change.Direction != access.Loses && slices.ContainsFunc(change.Tokens, isMeant)
	})
}

// CheckDefaultToken warns if a token's gain is one for everybody who can reach the agent.
func (o Outcome) CheckDefaultToken(entrances acl.Entrances) (problems diag.List) {
	token := o.Plan.After.Token(entrances.DefaultToken)
	if o.gains(func(other *acl.Token) bool { return other == token }) {
		problems.Warnf(nil, "%s is the agent's default token, so requests without a token gain what it gains",
			acl.Title(token))
	}
	return problems
}
