package engine

import (
	"context"
	"errors"

	"keyward/internal/access/expect"
	"keyward/internal/acl"
	"keyward/internal/diag/interrupt"
	"keyward/internal/mesh"
	"keyward/internal/plan"
)

// Converge brings the cluster to the state that a request declares. Check mode takes the same
// path without the writes. Even with an error, the outcome says what was written.
func (e Engine) Converge(ctx context.Context, request plan.Request) (plan.Outcome, error) {
	outcome, err := e.converge(ctx, request)
	_, saysWhatWasWritten := errors.AsType[*plan.Failure](err)
	if err != nil && ctx.Err() != nil && !saysWhatWasWritten && !outcome.Changed {
		err = &plan.Failure{Cause: interrupt.ErrStopped}
	}
	return outcome, err
}

func (e Engine) converge(ctx context.Context, request plan.Request) (plan.Outcome, error) {
	e.Report.Problems.Add(plan.Validate(request)...)
	run := run{reader: newReader(e.Store), engine: e, request: request}
	if err := run.readSecretFiles(); err != nil {
		return plan.Outcome{}, err
	}
	if request.Mode() == plan.Apply {
		run.Files.RemoveLeftovers()
	}
	if err := e.connect(ctx); err != nil {
		return plan.Outcome{}, err
	}
	defer e.close(ctx)
	run.request.Expect = expect.MapCalls(request.Expect, e.lookup(ctx))
	outcome, err := run.converge(ctx)
	// A task about one intention holds no lock. If it loses a race, it has written nothing, and starts again.
	for attempt := 1; attempt < maxAttempts && request.IsOneObject() && errors.Is(err, mesh.ErrConflict); attempt++ {
		outcome, err = run.converge(ctx)
	}
	if outcome.Plan != nil {
		e.Report.Problems.Add(outcome.Plan.Problems...)
		e.hideLookalikes(outcome.Plan.PossibleSecrets())
	}
	if err != nil {
		return outcome, err
	}
	// The agent is asked only then, because one with no default token logs the question as an error.
	if outcome.ChangesExistingToken() {
		tokenless, _ := e.Store.TokenlessAccess(ctx) // the plan is true without it
		e.Report.Problems.Add(outcome.CheckTokenless(tokenless)...)
	}
	return outcome, e.Report.Err()
}

// run is one call of Converge. A refusal is no error to its methods, because it is among the plan's problems.
type run struct {
	*reader
	engine  Engine
	request plan.Request
}

func (r run) converge(ctx context.Context) (plan.Outcome, error) {
	p, err := r.planWithoutLock(ctx)
	switch {
	case err != nil:
		return plan.Outcome{Plan: p}, err
	case r.request.Mode() != plan.Apply || p.Problems.HasErrors():
		return p.Unapplied(), nil
	case r.request.Sync().IsAskedFirst && !p.IsEmpty():
		return r.askAndConverge(ctx, p)
	case p.NeedsLock():
		return r.lockAndConverge(ctx, p)
	}
	delivered, err := r.deliverWithoutLock(ctx, p)
	if !errors.Is(err, acl.ErrSecretLost) {
		return delivered, err
	}
	outcome, err := r.lockAndConverge(ctx, p)
	outcome.Changed = true
	return outcome, err
}

// askAndConverge holds no lock while somebody thinks. The plan that is made under the lock must be the one they saw.
func (r run) askAndConverge(ctx context.Context, shown *plan.Plan) (plan.Outcome, error) {
	r.engine.hideLookalikes(shown.PossibleSecrets())
	if err := r.engine.Confirm(shown.Unapplied()); err != nil {
		return plan.Outcome{}, err
	}
	sync := r.request.Sync()
	sync.Shown = shown
	r.request.Run = sync
	return r.lockAndConverge(ctx, shown)
}

func (r run) lockAndConverge(ctx context.Context, preliminary *plan.Plan) (plan.Outcome, error) {
	unlock, err := r.store.Lock(ctx)
	if err != nil {
		return plan.Outcome{Plan: preliminary}, &plan.Failure{Cause: err}
	}
	defer unlock()
	return r.convergeUnderLock(ctx, unlock)
}

// planWithoutLock finds out whether there is anything to write. In check mode, its plan is the final one.
func (r run) planWithoutLock(ctx context.Context) (*plan.Plan, error) {
	request := r.request
	if p, err := r.planUnchanged(ctx, request); p != nil || err != nil {
		return p, err
	}
	if err := r.store.CheckCaller(ctx); err != nil {
		return nil, err
	}
	p, err := r.plan(ctx, request)
	if err != nil || request.Mode() != plan.Apply || !p.Existing.Locked {
		return p, err
	}
	hasErrors := p.Problems.HasErrors()
	if !hasErrors && p.NeedsLock() {
		return p, nil // it will be made again under the lock
	}
	// What was read may be the middle of another run's work, so the answer waits for the end of that.
	// A caller that may not release a dead holder's lock still gets its answer.
	released := r.store.WaitForLock(ctx) == nil
	if released && (hasErrors || len(p.Deliveries) > 0) {
		return r.planAgain(ctx, request)
	}
	return p, nil
}

// planAgain reads the secret files again too, because the run that had the lock may have written them.
func (r run) planAgain(ctx context.Context, request plan.Request) (*plan.Plan, error) {
	if err := r.readSecretFiles(); err != nil {
		return nil, err
	}
	return r.plan(ctx, request)
}

// convergeUnderLock plans again. Consul has no check-and-set, so only what is read under the lock can be trusted.
func (r run) convergeUnderLock(ctx context.Context, unlock func()) (plan.Outcome, error) {
	r.UnderLock = true
	p, err := r.planAgain(ctx, r.request)
	if err != nil {
		return plan.Outcome{Plan: p}, err
	}
	if p.Problems.HasErrors() {
		return p.Unapplied(), nil
	}
	created, err := r.createPlaceholders(ctx, p)
	switch {
	case err != nil:
		return plan.Outcome{Plan: p, Changed: created}, err
	case created:
		return r.finishPlaceholders(ctx, p.Checksum, unlock)
	}
	return r.engine.apply(ctx, p, unlock)
}

// createPlaceholders makes the tokens whose secret only the legacy API accepts.
func (r run) createPlaceholders(ctx context.Context, p *plan.Plan) (created bool, err error) {
	for _, change := range p.Changes {
		token, isToken := change.After.(*acl.Token)
		if !isToken || !token.NeedsPlaceholder() {
			continue
		}
		if err := r.store.CreatePlaceholder(ctx, token); err != nil {
			return created, &plan.Failure{Cause: err, Unconfirmed: plan.Stringers(change)}
		}
		created = true
	}
	return created, nil
}

// finishPlaceholders plans once more, now that the server has chosen the placeholders' accessors.
// The checksum was checked before they were made, and it is still the one to report.
func (r run) finishPlaceholders(ctx context.Context, checksum string, unlock func()) (plan.Outcome, error) {
	if sync, isSync := r.request.Run.(plan.Sync); isSync {
		sync.Checksum, sync.Shown = "", nil
		r.request.Run = sync
	}
	p, err := r.plan(ctx, r.request)
	if err != nil {
		return plan.Outcome{Changed: true}, &plan.Failure{Cause: err, LeftPlaceholder: true}
	}
	p.Checksum = checksum
	if p.Problems.HasErrors() {
		return plan.Outcome{Plan: p, Changed: true}, nil
	}
	return r.engine.apply(ctx, p, unlock)
}
