package consul

import (
	"context"
	"errors"
	"net/http"
	"os"
	"strconv"
	"sync"
	"time"

	"github.com/google/uuid"
	"github.com/tidwall/gjson"

	"keyward/internal/acl"
	"keyward/internal/diag"
)

// Consul has no check-and-set for ACLs. The one atomic step that acl = "write" always
// allows is taking a policy name, so a policy with a fixed name serves as a lock.
// docs/storage.md describes it.

const (
	// defaultLockPeriod is how long a lock may go without a renewal before its holder counts as dead.
	defaultLockPeriod = 8 * time.Second
	// renewalsPerPeriod is how often the holder renews the lock within that period.
	renewalsPerPeriod = 8
	// unlockBudget keeps a failed task from outlasting its timeout by much.
	unlockBudget = 2 * time.Second
	// createGrace is how long a task that is told to stop still waits for the lock that it has asked for.
	createGrace = 500 * time.Millisecond
)

// lockDescription starts the description of the lock's policy. A random ID follows it.
const lockDescription = "Held by a running Keyward task, and safe to delete if none runs. Holder "

var errLockLost = errors.New("the lock is gone: either another run took this one for dead and has taken over " +
	"the lock, or somebody has restored a snapshot, which also undoes what was written")

func lockPeriod() time.Duration {
	if seconds, err := strconv.ParseFloat(os.Getenv("KEYWARD_CLAIM_SECONDS"), 64); err == nil && seconds > 0 {
		return time.Duration(seconds * float64(time.Second))
	}
	return defaultLockPeriod
}

// lock is the lock while we hold it.
type lock struct {
	id, path string
	body     object
	period   time.Duration

	mutex sync.Mutex
	// renewed is when the last successful renewal was sent.
	renewed time.Time
	lost    bool
}

func (l *lock) age() time.Duration {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	return time.Since(l.renewed)
}

// Lock waits until no other run is writing, and keeps other runs out until unlock is called.
func (c *Client) Lock(ctx context.Context) (unlock func(), err error) {
	if c.localCaller {
		return func() {}, nil // it cannot write a policy, because policies are global
	}
	description := lockDescription + uuid.NewString()
	held := &lock{body: object{"Name": acl.LockName, "Description": description}, period: lockPeriod()}
	create := request{method: http.MethodPut, path: pathOf(acl.PolicyKind), body: held.body, verify: isObject}
	// The lock turns out to be our own if the answer to our create was lost.
	isOwn := func(policy gjson.Result) bool { return policy.Get("Description").Str == description }
	mayExist := false
	for {
		// Looking first saves most of the creates that would fail, each of which the agent logs as an error.
		policy, err := c.watchLock(ctx, isOwn)
		if err == nil && !policy.Exists() {
			held.renewed = time.Now()
			policy, err = c.createLock(ctx, create)
			mayExist = mayExist || errors.Is(err, acl.ErrUnconfirmed)
		}
		if isTaken(err) {
			continue
		}
		if err != nil && mayExist {
			c.releaseUnconfirmedLock(ctx, isOwn)
		}
		if err != nil {
			return nil, err
		}
		held.id = policy.Get("ID").Str
		held.path = pathOf(acl.PolicyKind) + "/" + held.id
		return c.hold(ctx, held), nil
	}
}

// createLock is not cut off at once when the task is told to stop, because the server would make the lock all the same.
func (c *Client) createLock(ctx context.Context, create request) (gjson.Result, error) {
	patient, cancel := context.WithCancel(context.WithoutCancel(ctx))
	defer cancel()
	defer context.AfterFunc(ctx, func() { time.AfterFunc(createGrace, cancel) })()
	return c.do(patient, create)
}

// releaseUnconfirmedLock deletes the lock if it was made by a create whose answer never came.
func (c *Client) releaseUnconfirmedLock(ctx context.Context, isOwn func(policy gjson.Result) bool) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), min(unlockBudget, c.timeout/2))
	defer cancel()
	// If this fails, the next run that writes releases the lock.
	if policy, _ := c.readLock(ctx); isOwn(policy) {
		_, _ = c.do(ctx, request{method: http.MethodDelete, path: pathOf(acl.PolicyKind) + "/" + policy.Get("ID").Str})
	}
}

// ConfirmLock fails if the server no longer has the lock that this client holds.
func (c *Client) ConfirmLock(ctx context.Context) error {
	if c.lock == nil {
		return nil
	}
	_, err := c.do(ctx, request{path: c.lock.path, global: true, verify: isObject})
	if isMissing(err) {
		return errLockLost
	}
	return err
}

// hold renews the lock in the background until unlock is called.
func (c *Client) hold(ctx context.Context, held *lock) (unlock func()) {
	c.lock = held
	untilUnlock, stopRenewing := context.WithCancel(ctx)
	ctx = context.WithoutCancel(ctx) // a task that is told to stop still releases the lock
	renewal, abandonRenewal := context.WithCancel(ctx)
	var renewer sync.WaitGroup
	renewer.Go(func() {
		for pause(untilUnlock, held.period/renewalsPerPeriod) == nil {
			// Under a rate limit, each renewal takes the place of a write, and the writes renew the lock often enough.
			if !c.pacer.isLimited() || held.age() > held.period/2+held.period/renewalsPerPeriod {
				_ = c.renew(renewal, held) // keepLockFresh deals with a failure
			}
		}
	})
	return sync.OnceFunc(func() {
		budget := min(unlockBudget, c.timeout/2)
		ctx, cancel := context.WithTimeout(ctx, budget)
		defer cancel()
		stopRenewing()
		// A renewal that the server handles after the delete would bring the lock back.
		time.AfterFunc(budget/2, abandonRenewal)
		renewer.Wait()
		c.lock = nil
		// If this fails, the next run that writes releases the lock.
		_, _ = c.do(ctx, request{method: http.MethodDelete, path: held.path})
	})
}

func (c *Client) renew(ctx context.Context, held *lock) error {
	var sent time.Time
	noteAttempt := func(context.Context) error {
		sent = time.Now()
		return nil
	}
	_, err := c.do(ctx, request{method: http.MethodPut, path: held.path, body: held.body, before: noteAttempt})
	held.mutex.Lock()
	defer held.mutex.Unlock()
	if err == nil && sent.After(held.renewed) {
		held.renewed = sent
	}
	if says(err, "cannot find") || isTaken(err) {
		held.lost = true
	}
	if held.lost {
		return errLockLost
	}
	return err
}

// keepLockFresh lets a write go ahead only while no other run can have taken the lock.
func (c *Client) keepLockFresh(ctx context.Context) error {
	held := c.lock
	if held == nil {
		return nil
	}
	held.mutex.Lock()
	isFresh := !held.lost && time.Since(held.renewed) < held.period/2
	held.mutex.Unlock()
	if isFresh {
		return nil
	}
	if err := c.renew(ctx, held); err != nil {
		// The error is not wrapped. Whatever became of the renewal, the write itself was not sent.
		return diag.Errorf("%v", err)
	}
	return nil
}
