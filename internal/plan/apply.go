package plan

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"keyward/internal/acl"
)

// Concurrency bounds the writes under way at once. Consul allows a client 200 connections.
const Concurrency = 16

// grace is how long writes under way may go on after another has failed.
const grace = 500 * time.Millisecond

// apply writes a plan. Consul has no ACL transactions, so it stops at the first
// failure and says what was written.
func apply(ctx context.Context, store Store, p *Plan, release func()) (Outcome, error) {
	var writes, lateWrites, removals, last []acl.Change
	for _, change := range p.Changes {
		switch {
		case p.late[change] && p.locksOut:
			last = append(last, change)
		case change.After == nil:
			removals = append(removals, change)
		case p.late[change]:
			lateWrites = append(lateWrites, change)
		default:
			writes = append(writes, change)
		}
	}
	w := writer{store: store, plan: p, done: map[acl.Change]bool{}}
	err := w.run(ctx, append(writes, lateWrites...))
	// A new secret is in its file before the old one is retired.
	delivered := false
	for _, delivery := range p.Deliveries {
		if err == nil && delivery.Token != nil {
			err = delivery.File.Write(delivery.Token.Secret)
			delivered = delivered || err == nil
		}
	}
	if err == nil {
		err = w.run(ctx, removals)
	}
	for _, delivery := range p.Deliveries {
		if err == nil && delivery.Token == nil {
			err = delivery.File.Remove()
		}
	}
	if err == nil && len(last) > 0 {
		release() // afterwards the caller could not
		err = w.run(ctx, last)
	}

	done := slices.DeleteFunc(slices.Clone(p.Changes), func(c acl.Change) bool { return !w.done[c] })
	if err != nil {
		err = failure(err, done, w.unconfirmed)
	}
	return Outcome{p, done, len(done)+len(w.unconfirmed) > 0 || delivered}, err
}

func failure(cause error, done, unconfirmed []acl.Change) error {
	state := "Nothing was written"
	if len(done) > 0 {
		state = "Already written: " + abridge(done, acl.Change.String)
	} else if len(unconfirmed) > 0 {
		state = "Nothing is known to be written"
	}
	if len(unconfirmed) > 0 {
		state += ". Perhaps written: " + abridge(unconfirmed, acl.Change.String)
	}
	return fmt.Errorf("%w. %s. Once the cause is mended, a rerun finishes the job", cause, state)
}

type writer struct {
	store Store
	plan  *Plan

	mutex       sync.Mutex
	done        map[acl.Change]bool
	unconfirmed []acl.Change
}

// run writes changes stage by stage. One that the caller's access rests on is a stage of its own.
func (w *writer) run(ctx context.Context, changes []acl.Change) error {
	for len(changes) > 0 {
		end := 1
		for end < len(changes) && stageOf(changes[end]) == stageOf(changes[0]) && !w.plan.careful[changes[0]] && !w.plan.careful[changes[end]] {
			end++
		}
		if err := w.stage(ctx, changes[:end]); err != nil {
			return err
		}
		changes = changes[end:]
	}
	return nil
}

func (w *writer) stage(ctx context.Context, changes []acl.Change) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	group, failed := errgroup.WithContext(ctx)
	context.AfterFunc(failed, func() { time.AfterFunc(grace, cancel) })
	group.SetLimit(Concurrency)
	for _, change := range changes {
		group.Go(func() error {
			if err := failed.Err(); err != nil {
				return err
			}
			return w.write(ctx, change)
		})
	}
	return group.Wait()
}

func (w *writer) write(ctx context.Context, change acl.Change) error {
	name := change.String()
	err := w.store.Write(ctx, change)
	w.mutex.Lock()
	defer w.mutex.Unlock()
	if w.done[change] = err == nil; err == nil {
		return nil
	}
	if errors.Is(err, acl.ErrUnconfirmed) {
		w.unconfirmed = append(w.unconfirmed, change)
	}
	return fmt.Errorf("could not %s: %w", name, err)
}
