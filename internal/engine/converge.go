package engine

import (
	"context"
	"fmt"
	"slices"

	"keyward/internal/access"
	"keyward/internal/acl"
	"keyward/internal/plan"
)

// Outcome is a plan together with how far it got.
type Outcome struct {
	// Plan is nil if the work failed before there was one.
	Plan *plan.Plan
	// Done lists the changes that were made, or that in check mode would be.
	Done    []acl.Change
	Changed bool
	// Access says who gains or loses what through those changes, even if they are only a part of the plan.
	Access []access.Change
	// Refused is true if a guard stopped the plan before any write. Done and Access then say what it would have done.
	Refused bool
	// stored maps each planned object that has been written to the server's answer.
	stored map[acl.Object]acl.Object
}

// Subject returns what became of the object of the request's spec with an index.
// If the object was written, After is as the server stored it, and so has its IDs.
func (o Outcome) Subject(index int) plan.Subject {
	subject := o.Plan.Subjects[index]
	if stored, written := o.stored[subject.After]; written {
		subject.After = stored
	}
	return subject
}

// Converge brings the cluster to the state that a request declares. Check mode takes the same
// path without the writes. Even with an error, the outcome says what was written.
func (e Engine) Converge(ctx context.Context, request plan.Request) (Outcome, error) {
	e.Report.Problems.Add(plan.Validate(request)...)
	run := run{reader: newReader(e.Store), request: request}
	run.Files = e.readSecretFiles(request)
	if err := e.connect(ctx); err != nil {
		return Outcome{}, err
	}
	defer e.close(ctx)
	run.request.Expect = access.MapCalls(request.Expect, e.lookup(ctx))
	outcome, err := run.converge(ctx)
	if outcome.Plan != nil {
		e.Report.Problems.Add(outcome.Plan.Problems...)
	}
	if err != nil {
		return outcome, err
	}
	e.warnOfDefaultToken(ctx, outcome)
	return outcome, e.Report.Err()
}

// warnOfDefaultToken says so if a token's gain is one for everybody who can reach the agent.
// It asks only if an existing token gains, because an agent with no default token logs the question as an error.
func (e Engine) warnOfDefaultToken(ctx context.Context, outcome Outcome) {
	gains := func(isMeant func(*acl.Token) bool) bool {
		return slices.ContainsFunc(outcome.Access, func(change access.Change) bool {
			return change.Direction != access.Loses && slices.ContainsFunc(change.Tokens, isMeant)
		})
	}
	if !gains((*acl.Token).IsStored) {
		return
	}
	entrances, _ := e.Store.Entrances(ctx) // the plan is true without it
	token := outcome.Plan.After.Token(entrances.DefaultToken)
	if gains(func(other *acl.Token) bool { return other == token }) {
		e.Report.Problems.Warnf(nil, "%s is the agent's default token, so requests without a token gain what it gains",
			acl.Title(token))
	}
}

// run is one call of Converge. A refusal is no error to its methods, because it is among the plan's problems.
type run struct {
	*reader
	request plan.Request
}

func (r run) converge(ctx context.Context) (Outcome, error) {
	p, err := r.planWithoutLock(ctx)
	switch {
	case err != nil:
		return Outcome{Plan: p}, err
	case r.request.Check || p.Problems.HasErrors():
		return unapplied(p), nil
	case len(p.Changes) == 0:
		return apply(ctx, r.store, p, func() {}) // secret files need no lock
	}

	unlock, err := r.store.Lock(ctx)
	if err != nil {
		return Outcome{Plan: p}, describeFailure(err, nil, nil)
	}
	defer unlock()
	return r.convergeUnderLock(ctx, unlock)
}

// unapplied is the outcome of a plan that has errors, or that is made in check mode.
func unapplied(p *plan.Plan) Outcome {
	if p.Problems.HasErrors() && !p.Vetoed {
		return Outcome{Plan: p}
	}
	return Outcome{Plan: p, Done: p.Changes, Access: p.Access, Refused: p.Vetoed, Changed: !p.Vetoed && !p.IsEmpty()}
}

// planWithoutLock finds out whether there is anything to write. In check mode, its plan is the final one.
func (r run) planWithoutLock(ctx context.Context) (*plan.Plan, error) {
	request := r.request
	request.Preliminary = !request.Check
	if p, err := r.planUnchanged(ctx, request); p != nil || err != nil {
		return p, err
	}
	if err := r.store.CheckCaller(ctx); err != nil {
		return nil, err
	}
	p, err := r.plan(ctx, request)
	if err != nil || request.Check || !p.Live.Locked {
		return p, err
	}
	refused := p.Problems.HasErrors()
	if !refused && len(p.Changes) > 0 {
		return p, nil // it will be made again under the lock
	}
	// What was read may be the middle of another run's work, so the answer waits for the end of that.
	// A caller that may not release a dead holder's lock still gets its answer.
	released := r.store.WaitForLock(ctx) == nil
	if released && refused {
		return r.plan(ctx, request)
	}
	return p, nil
}

// convergeUnderLock plans again. Consul has no check-and-set, so only what is read under the lock can be trusted.
func (r run) convergeUnderLock(ctx context.Context, unlock func()) (Outcome, error) {
	r.request.Preliminary = false
	p, err := r.plan(ctx, r.request)
	if err != nil {
		return Outcome{Plan: p}, err
	}
	if p.Problems.HasErrors() {
		return unapplied(p), nil
	}
	created, err := r.createPlaceholders(ctx, p)
	switch {
	case err != nil:
		return Outcome{Plan: p, Changed: created}, err
	case created:
		return r.finishPlaceholders(ctx, p.Checksum, unlock)
	}
	return apply(ctx, r.store, p, unlock)
}

// createPlaceholders makes the tokens whose secret only the legacy API accepts.
func (r run) createPlaceholders(ctx context.Context, p *plan.Plan) (created bool, err error) {
	for _, change := range p.Changes {
		token, isToken := change.After.(*acl.Token)
		if !isToken || !token.NeedsPlaceholder() {
			continue
		}
		if err := r.store.CreatePlaceholder(ctx, token); err != nil {
			return created, describeFailure(err, nil, []acl.Change{change})
		}
		created = true
	}
	return created, nil
}

// finishPlaceholders plans once more, now that the server has chosen the placeholders' accessors.
// The checksum was checked before they were made, and it is still the one to report.
func (r run) finishPlaceholders(ctx context.Context, checksum string, unlock func()) (Outcome, error) {
	if r.request.Sync != nil {
		sync := *r.request.Sync
		sync.Checksum = ""
		r.request.Sync = &sync
	}
	p, err := r.plan(ctx, r.request)
	if err != nil {
		err = fmt.Errorf("%w. The new token exists, with no access; run the task again to finish", err)
		return Outcome{Changed: true}, err
	}
	p.Checksum = checksum
	if p.Problems.HasErrors() {
		return Outcome{Plan: p, Changed: true}, nil
	}
	return apply(ctx, r.store, p, unlock)
}
