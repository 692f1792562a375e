package engine

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"keyward/internal/acl"
	"keyward/internal/plan"
)

// Concurrency bounds how many writes are under way at once. Consul allows a client 200 connections.
const Concurrency = 16

// gracePeriod is how long the writes under way may go on after another has failed.
const gracePeriod = 500 * time.Millisecond

// apply writes a plan. Consul has no ACL transactions, so it stops at the first failure and says what was written.
func apply(ctx context.Context, store Writer, p *plan.Plan, unlock func()) (Outcome, error) {
	w := &writer{store: store, done: map[acl.Change]bool{}, stored: map[acl.Object]acl.Object{}}
	err := w.writePlan(ctx, p, unlock)

	outcome := Outcome{Plan: p, stored: w.stored}
	for _, change := range p.Changes {
		if w.done[change] {
			outcome.Done = append(outcome.Done, change)
		}
	}
	outcome.Changed = len(outcome.Done) > 0 || len(w.unconfirmed) > 0 || w.wroteFile
	if err != nil {
		return outcome, describeFailure(err, outcome.Done, w.unconfirmed)
	}
	return outcome, nil
}

func describeFailure(cause error, done, unconfirmed []acl.Change) error {
	state := "Nothing was written"
	if len(done) > 0 {
		state = "Already written: " + plan.Abridge(done, acl.Change.String)
	} else if len(unconfirmed) > 0 {
		state = "Nothing is known to be written"
	}
	if len(unconfirmed) > 0 {
		state += ". Perhaps written: " + plan.Abridge(unconfirmed, acl.Change.String)
	}
	return fmt.Errorf("%w. %s. Once the cause is fixed, a rerun finishes the job", cause, state)
}

// writer keeps the record of one apply.
type writer struct {
	store     Writer
	wroteFile bool

	mutex       sync.Mutex
	done        map[acl.Change]bool
	stored      map[acl.Object]acl.Object
	unconfirmed []acl.Change
}

func (w *writer) writePlan(ctx context.Context, p *plan.Plan, unlock func()) error {
	if err := w.writeStages(ctx, p.Order.Writes); err != nil {
		return err
	}
	if err := w.writeSecretFiles(p.Deliveries); err != nil {
		return err
	}
	if err := w.writeStages(ctx, p.Order.Removals); err != nil {
		return err
	}
	if err := removeSecretFiles(p.Deliveries); err != nil {
		return err
	}
	unlock()
	return w.writeStages(ctx, p.Order.AfterUnlock)
}

func (w *writer) writeStages(ctx context.Context, stages []plan.Stage) error {
	for _, stage := range stages {
		if err := w.writeStage(ctx, stage); err != nil {
			return err
		}
	}
	return nil
}

// writeStage starts no write after one has failed. Those under way get a moment to
// finish, because a write that is cut off leaves its result unknown.
func (w *writer) writeStage(ctx context.Context, stage plan.Stage) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	group, untilFailure := errgroup.WithContext(ctx)
	context.AfterFunc(untilFailure, func() { time.AfterFunc(gracePeriod, cancel) })
	group.SetLimit(Concurrency)
	for _, change := range stage {
		group.Go(func() error {
			if err := untilFailure.Err(); err != nil {
				return err
			}
			return w.write(ctx, change)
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
		return fmt.Errorf("could not %s: %w", change, err)
	}
	w.done[change] = true
	if change.After != nil {
		w.stored[change.After] = stored
	}
	return nil
}

func (w *writer) writeSecretFiles(deliveries []plan.Delivery) error {
	for _, delivery := range deliveries {
		if delivery.Token == nil {
			continue
		}
		secret := delivery.Token.Secret
		if stored, written := w.stored[delivery.Token].(*acl.Token); written {
			secret = stored.Secret
		}
		if err := delivery.File.Write(secret); err != nil {
			return err
		}
		w.wroteFile = true
	}
	return nil
}

func removeSecretFiles(deliveries []plan.Delivery) error {
	for _, delivery := range deliveries {
		if delivery.Token != nil {
			continue
		}
		if err := delivery.File.Remove(); err != nil {
			return err
		}
	}
	return nil
}
