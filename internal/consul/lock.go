package consul

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"net/http"
	"os"
	"strconv"
	"sync"
	"time"

	"github.com/google/uuid"
	"github.com/tidwall/gjson"

	"keyward/internal/acl"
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
)

var errLockLost = errors.New("another run took this one for dead and has taken over the lock")

func lockPeriod() time.Duration {
	if seconds, err := strconv.ParseFloat(os.Getenv("KEYWARD_CLAIM_SECONDS"), 64); err == nil && seconds > 0 {
		return time.Duration(seconds * float64(time.Second))
	}
	return defaultLockPeriod
}

// lock is the lock while we hold it.
type lock struct {
	path   string
	body   object
	period time.Duration

	mutex sync.Mutex
	// renewed is when the last successful renewal was sent.
	renewed time.Time
	lost    bool
}

// Lock waits until no other run is writing, and keeps other runs out until unlock is called.
func (c *Client) Lock(ctx context.Context) (unlock func(), err error) {
	if c.localCaller {
		return func() {}, nil // it cannot write a policy, because policies are global
	}
	description := "Held by a running Keyward task, and safe to delete if none runs. Holder " + uuid.NewString()
	held := &lock{body: object{"Name": acl.LockName, "Description": description}, period: lockPeriod()}
	create := request{method: http.MethodPut, path: pathOf(acl.PolicyKind), body: held.body, verify: isObject}
	for {
		held.renewed = time.Now()
		policy, err := c.do(ctx, create)
		if isTaken(err) {
			policy, err = c.waitForHolder(ctx, description)
		}
		if err != nil {
			return nil, err
		}
		if policy.Exists() {
			held.path = pathOf(acl.PolicyKind) + "/" + policy.Get("ID").Str
			return c.hold(ctx, held), nil
		}
	}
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
			_ = c.renew(renewal, held) // confirmLock deals with a failure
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
	sent := time.Now()
	_, err := c.do(ctx, request{method: http.MethodPut, path: held.path, body: held.body})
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

// confirmLock lets a write go ahead only while no other run can have taken the lock.
func (c *Client) confirmLock(ctx context.Context) error {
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
		return errors.New(err.Error())
	}
	return nil
}

// WaitForLock returns when the present holder has released the lock. It releases the lock of a dead holder.
func (c *Client) WaitForLock(ctx context.Context) error {
	_, err := c.waitForHolder(ctx, "")
	return err
}

// waitForHolder is WaitForLock, except that it returns the lock's policy if that has our own description.
// That happens when the answer to our create was lost.
func (c *Client) waitForHolder(ctx context.Context, ownDescription string) (gjson.Result, error) {
	read := request{path: pathOf(acl.PolicyKind) + "/name/" + acl.LockName, global: true, verify: isObject}
	start := time.Now()
	watch := holderWatch{period: lockPeriod(), lastRead: start}
	for {
		policy, err := c.do(ctx, read)
		switch {
		case isMissing(err):
			return gjson.Result{}, nil
		case err != nil:
			return gjson.Result{}, err
		case ownDescription != "" && policy.Get("Description").Str == ownDescription:
			return policy, nil
		case watch.id != "" && watch.id != policy.Get("ID").Str:
			return gjson.Result{}, nil // another run has the lock by now
		}
		watch.observe(policy)
		if watch.holderIsDead() {
			return gjson.Result{}, c.releaseDeadLock(ctx, policy)
		}
		if time.Since(start) > c.timeout {
			return gjson.Result{}, fmt.Errorf("another run has been writing (it holds the policy %q) "+
				"for longer than timeout: %g seconds; raise timeout", acl.LockName, c.timeout.Seconds())
		}
		jitter := 10*time.Millisecond + rand.N(80*time.Millisecond)
		if err := pause(ctx, min(watch.period/renewalsPerPeriod, jitter)); err != nil {
			return gjson.Result{}, err
		}
	}
}

func (c *Client) releaseDeadLock(ctx context.Context, policy gjson.Result) error {
	if policy.Get("Rules").Str != "" {
		return fmt.Errorf("the policy %q has rules, so Keyward did not make it; "+
			"rename it, since Keyward needs that name", acl.LockName)
	}
	return c.remove(ctx, request{path: pathOf(acl.PolicyKind) + "/" + policy.Get("ID").Str})
}

// holderWatch measures how long the holder of a lock has gone without renewing it.
type holderWatch struct {
	period      time.Duration
	id          string
	modifyIndex uint64
	lastRead    time.Time
	unrenewed   time.Duration
}

func (w *holderWatch) observe(policy gjson.Result) {
	// A long gap between our reads counts as a short one, because while we could not read, the holder could not renew.
	w.unrenewed += min(time.Since(w.lastRead), w.period/renewalsPerPeriod)
	w.lastRead = time.Now()
	w.id = policy.Get("ID").Str
	if index := policy.Get("ModifyIndex").Uint(); index != w.modifyIndex {
		w.modifyIndex = index
		w.unrenewed = 0
	}
}

func (w *holderWatch) holderIsDead() bool { return w.unrenewed >= w.period }
