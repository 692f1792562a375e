package engine

import (
	"context"
	"errors"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"keyward/internal/acl"
	"keyward/internal/diag/interrupt"
	"keyward/internal/mesh"
	"keyward/internal/plan"
)

// Concurrency bounds how many writes are under way at once. Consul allows a client 200 connections.
const Concurrency = 32

// gracePeriod is how long the writes under way may go on after another has failed.
const gracePeriod = 500 * time.Millisecond

// apply writes a plan. Consul has no ACL transactions, so it stops at the first failure and says what was written.
func (e Engine) apply(ctx context.Context, p *plan.Plan, unlock func()) (plan.Outcome, error) {
	w := &writer{store: e.Store, done: map[acl.Change]bool{}, stored: map[acl.Object]acl.Object{}}
	w.doneIntentions = map[mesh.Change]bool{}
	w.noteProgress = func() {
		if e.Progress != nil {
			e.Progress(len(w.done)+len(w.doneIntentions), p.ChangeCount())
		}
	}
	w.noteProgress()
	err := w.writePlan(ctx, p, unlock)

	outcome := plan.Outcome{Plan: p, Access: p.Access, Connections: p.Mesh.Connections, Stored: w.stored}
	for _, change := range p.Mesh.Changes {
		if w.doneIntentions[change] {
			outcome.DoneIntentions = append(outcome.DoneIntentions, change)
		}
	}
	for _, change := range p.Changes {
		if w.done[change] {
			outcome.Done = append(outcome.Done, change)
		}
	}
	done := append(plan.Stringers(outcome.Done...), plan.Stringers(outcome.DoneIntentions...)...)
	unconfirmed := append(plan.Stringers(w.unconfirmed...), plan.Stringers(w.unconfirmedIntentions...)...)
	outcome.Changed = len(done) > 0 || len(unconfirmed) > 0 || w.changedFile
	if err != nil {
		failure, isOfWrite := errors.AsType[*plan.Failure](err)
		if !isOfWrite {
			failure = &plan.Failure{Cause: err}
		}
		failure.Done, failure.Unconfirmed = done, unconfirmed
		outcome.Connections = p.Mesh.ConnectionsAfter(outcome.DoneIntentions, w.unconfirmedIntentions)
		outcome.Access = p.AccessAfter(outcome.Done, w.unconfirmed)
		return outcome, failure
	}
	return outcome, nil
}

// writer keeps the record of one apply.
type writer struct {
	store        Store
	noteProgress func()
	changedFile  bool

	mutex       sync.Mutex
	done        map[acl.Change]bool
	stored      map[acl.Object]acl.Object
	unconfirmed []acl.Change

	doneIntentions        map[mesh.Change]bool
	unconfirmedIntentions []mesh.Change
}

func (w *writer) writePlan(ctx context.Context, p *plan.Plan, unlock func()) error {
	pending := p.Deliveries
	for _, stage := range p.Order.Stages {
		// A new secret is in its file before an old one is retired, and otherwise only once its token has all its access.
		if first := stage[0]; first.After == nil && first.Before.Kind() == acl.TokenKind {
			ready, later := w.readyDeliveries(pending)
			if err := w.confirmAndDeliver(ctx, ready); err != nil {
				return err
			}
			pending = later
		}
		err := writeStage(ctx, stage, w.write)
		// The tokens are made by then, and need not wait for the keys of an auth method.
		if err != nil && stage[0].Object().Kind() == acl.AuthMethodKind {
			ready, _ := w.readyDeliveries(pending)
			_ = w.confirmAndDeliver(ctx, ready) // the first failure is the one to report
		}
		if err != nil {
			return err
		}
	}
	for _, stage := range p.Mesh.Stages {
		if err := writeStage(ctx, stage, w.writeIntentions); err != nil {
			return err
		}
	}
	// The files are written under the lock too, or else they could undo what the next run puts there.
	if err := w.confirmAndDeliver(ctx, pending); err != nil {
		return err
	}
	unlock()
	return writeStage(ctx, p.Order.AfterUnlock, w.write)
}

// confirmAndDeliver first makes sure that what has been written still stands, as it does not after a restore.
func (w *writer) confirmAndDeliver(ctx context.Context, deliveries []plan.Delivery) error {
	if err := w.store.ConfirmLock(ctx); err != nil {
		return err
	}
	var written []*acl.Token
	for _, delivery := range deliveries {
		if stored, isWritten := w.stored[delivery.Token].(*acl.Token); isWritten {
			written = append(written, stored)
		}
	}
	if err := confirmSecrets(ctx, w.store, written); err != nil {
		return err
	}
	return w.deliver(deliveries)
}

// readyDeliveries picks out the secret files whose token exists by now.
func (w *writer) readyDeliveries(deliveries []plan.Delivery) (ready, later []plan.Delivery) {
	for _, delivery := range deliveries {
		if delivery.Token != nil && (delivery.Token.IsStored() || w.stored[delivery.Token] != nil) {
			ready = append(ready, delivery)
		} else {
			later = append(later, delivery)
		}
	}
	return ready, later
}

// writeStage starts no write after one has failed. Those under way get a moment to
// finish, because a write that is cut off leaves its result unknown.
func writeStage[Change any](ctx context.Context, stage []Change, write func(context.Context, Change) error) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	group, untilFailure := errgroup.WithContext(ctx)
	context.AfterFunc(untilFailure, func() { time.AfterFunc(gracePeriod, cancel) })
	waiting := make(chan Change, len(stage))
	for _, change := range stage {
		waiting <- change
	}
	close(waiting)
	for range min(Concurrency, len(stage)) {
		group.Go(func() error {
			for change := range waiting {
				if untilFailure.Err() != nil { // after a failure, that one is the group's error
					return interrupt.ErrStopped
				}
				if err := write(ctx, change); err != nil {
					return err
				}
			}
			return nil
		})
	}
	return group.Wait()
}

func (w *writer) write(ctx context.Context, change acl.Change) error {
	stored, err := w.store.Write(ctx, change)
	w.mutex.Lock()
	defer w.mutex.Unlock()
	if errors.Is(err, acl.ErrUnconfirmed) {
		w.unconfirmed = append(w.unconfirmed, change)
	}
	if err != nil {
		return &plan.Failure{Cause: err, Failed: change}
	}
	w.done[change] = true
	w.noteProgress()
	if change.After != nil {
		w.stored[change.After] = stored
	}
	return nil
}

func (w *writer) writeIntentions(ctx context.Context, write mesh.Write) error {
	err := w.store.WriteIntentions(ctx, write)
	w.mutex.Lock()
	defer w.mutex.Unlock()
	if errors.Is(err, acl.ErrUnconfirmed) {
		w.unconfirmedIntentions = append(w.unconfirmedIntentions, write.Changes...)
	}
	if err != nil {
		return &plan.Failure{Cause: err, Failed: write}
	}
	for _, change := range write.Changes {
		w.doneIntentions[change] = true
	}
	w.noteProgress()
	return nil
}

func (w *writer) deliver(deliveries []plan.Delivery) error {
	for _, delivery := range deliveries {
		if err := w.deliverOne(delivery); err != nil {
			return err
		}
		w.changedFile = true
	}
	return nil
}

func (w *writer) deliverOne(delivery plan.Delivery) error {
	if delivery.Token == nil {
		return delivery.File.Remove()
	}
	secret := delivery.Token.Secret
	if stored, written := w.stored[delivery.Token].(*acl.Token); written {
		secret = stored.Secret
	}
	return delivery.File.Write(secret, delivery.KeepMode)
}
