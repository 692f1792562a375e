package plan

import (
	"slices"

	"keyward/internal/access/diff"
	"keyward/internal/access/expect"
	"keyward/internal/acl"
	"keyward/internal/diag"
	"keyward/internal/mesh"
)

// Outcome is a plan together with how far it got.
type Outcome struct {
	// Plan is nil if the work failed before there was one.
	Plan *Plan
	// Done lists the changes that were made, or that in check mode would be.
	Done    []acl.Change
	Changed bool
	// Access says who gains or loses what through those changes, even if they are only a part of the plan.
	Access []diff.Change
	// DoneIntentions and Connections say the same of the mesh.
	DoneIntentions []mesh.Change
	Connections    []mesh.ConnectionChange
	// Refused is true if a guard stopped the plan before any write. Done and Access then say what it would have done.
	Refused bool
	// Stored maps each planned object that has been written to the server's answer.
	Stored map[acl.Object]acl.Object
}

// Effect returns what became of the object of the request's spec with an index.
// If the object was written, After is as the server stored it, and so has its IDs.
func (o Outcome) Effect(index int) Effect {
	effect := o.Plan.Effects[index]
	if stored, written := o.Stored[effect.After]; written {
		effect.After = stored
	}
	return effect
}

// Unapplied is the outcome of a plan that has errors, or that is made in check mode.
func (p *Plan) Unapplied() Outcome {
	if p.Problems.HasErrors() && !p.Refused {
		return Outcome{Plan: p}
	}
	return Outcome{
		Plan: p, Done: p.Changes, Access: p.Access, DoneIntentions: p.Mesh.Changes, Connections: p.Mesh.Connections,
		Refused: p.Refused, Changed: !p.Refused && p.HasNews(),
	}
}

// Differs reports whether the cluster is not yet as the request declares it, or may not be.
func (o Outcome) Differs() bool {
	p := o.Plan
	if o.Changed || p == nil {
		return o.Changed
	}
	return len(p.Kept) > 0 || p.HasDrift() || p.HasUnmanagedDifference() || p.HasBreach || !p.Staleness.IsEmpty()
}

// HasUnmanagedDifference is true if there are unmanaged objects, and the request is a project, for which they count.
func (p *Plan) HasUnmanagedDifference() bool {
	return p.Request.Project != nil && len(p.Unmanaged)+len(p.Mesh.Unmanaged) > 0
}

// ChangesExistingToken reports whether the access of any token that the server had before may have changed.
// The losses of a retired generation and of a token that expires do not count. Both are routine for the tokens of
// agents, and asking for the default token leaves an error in the agent's log.
func (o Outcome) ChangesExistingToken() bool {
	for _, change := range o.Access {
		for _, token := range change.Tokens {
			isRoutine := change.Direction == diff.Loses && (o.Plan.retiredIDs[token.ID] || token.Expires())
			if token.IsStored() && !isRoutine {
				return true
			}
		}
	}
	return false
}

// CheckTokenless warns if a token's gain or loss is one for everybody who can reach the agent.
func (o Outcome) CheckTokenless(tokenless acl.TokenlessAccess) (problems diag.List) {
	token, _ := expect.TokenlessToken(o.Plan.Existing, tokenless) // without it, there is nothing to say
	if token == nil {
		return nil
	}
	changes := slices.DeleteFunc(slices.Clone(o.Access), func(change diff.Change) bool {
		return !slices.ContainsFunc(change.Tokens, func(other *acl.Token) bool { return other.ID == token.ID })
	})
	isLoss := func(change diff.Change) bool { return change.Direction == diff.Loses }
	if i := slices.IndexFunc(changes, isLoss); i >= 0 {
		problems.Warnf(nil, "requests without a token lose access, because they act as %s, which %s; "+
			"give the clients that need that a token of their own first", acl.Title(token), changes[i].Delta)
	}
	if token.ID != acl.AnonymousID && len(slices.DeleteFunc(changes, isLoss)) > 0 {
		problems.Warnf(nil, "%s is the agent's default token, so requests without a token gain what it gains",
			acl.Title(token))
	}
	return problems
}
