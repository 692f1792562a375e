package consul

import (
	"context"
	"fmt"
	"math/rand/v2"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"keyward/internal/acl"
	"keyward/internal/diag"
)

// waiter is one task's wait for the lock, however many holders come and go meanwhile.
type waiter struct {
	period  time.Duration
	started time.Time

	// holder is the ID of the lock's policy, and heldSince is when we first saw it.
	holder    string
	heldSince time.Time
	// renewalSeen is true once that holder has shown that it is alive.
	renewalSeen bool
	modifyIndex uint64
	// unrenewed is how long we have watched the holder go without a renewal.
	unrenewed time.Duration
}

func (c *Client) waiter() *waiter {
	if c.waiting == nil {
		c.waiting = &waiter{period: lockPeriod(), started: time.Now()}
	}
	return c.waiting
}

// WaitForLock returns when the present holder has released the lock. It releases the lock of a dead holder.
func (c *Client) WaitForLock(ctx context.Context) error {
	if c.localCaller {
		return nil // it sees only a copy of the lock, which may never change
	}
	first := ""
	_, err := c.watchLock(ctx, func(policy gjson.Result) bool {
		if first == "" {
			first = policy.Get("ID").Str
		}
		return policy.Get("ID").Str != first
	})
	return err
}

// watchLock returns nothing once the lock is free.
// If stopAt accepts the lock's policy before that, it returns the policy.
func (c *Client) watchLock(ctx context.Context, stopAt func(policy gjson.Result) bool) (gjson.Result, error) {
	w := c.waiter()
	var slept time.Duration
	for {
		asked := time.Now()
		policy, err := c.readLock(ctx)
		if err != nil || !policy.Exists() || stopAt(policy) {
			return policy, err
		}
		// A slow answer counts as a quick one, because while we could not read, the holder could not renew.
		w.observe(policy, slept+min(time.Since(asked), w.renewalInterval()))
		if w.unrenewed >= w.period {
			return gjson.Result{}, c.releaseDeadLock(ctx, policy)
		}
		left := time.Until(c.lockDeadline(w))
		if left <= 0 {
			return gjson.Result{}, c.describeTimeout(w)
		}
		slept = min(w.nextPause(), left)
		if err := pause(ctx, slept); err != nil {
			return gjson.Result{}, err
		}
	}
}

// maxPoliciesToList is the size up to which a list of the policies costs little more than a read of one.
const maxPoliciesToList = 500

// readLock returns the lock's policy, or nothing. It prefers the list of policies,
// because the agent logs an error for each read of a policy that does not exist.
func (c *Client) readLock(ctx context.Context) (gjson.Result, error) {
	if c.policyCount > maxPoliciesToList {
		path := pathOf(acl.PolicyKind) + "/name/" + acl.LockName
		policy, err := c.do(ctx, request{path: path, global: true, verify: isObject})
		if isMissing(err) {
			return gjson.Result{}, nil
		}
		return policy, err
	}
	list, err := c.do(ctx, request{path: listPathOf(acl.PolicyKind), global: true, verify: isList})
	for _, policy := range list.Array() {
		if strings.EqualFold(policy.Get("Name").Str, acl.LockName) {
			return policy, err
		}
	}
	return gjson.Result{}, err
}

func (w *waiter) renewalInterval() time.Duration { return w.period / renewalsPerPeriod }

func (w *waiter) observe(policy gjson.Result, elapsed time.Duration) {
	id, index := policy.Get("ID").Str, policy.Get("ModifyIndex").Uint()
	switch {
	case id != w.holder:
		*w = waiter{period: w.period, started: w.started, holder: id, heldSince: time.Now(), modifyIndex: index}
	case index != w.modifyIndex:
		w.modifyIndex = index
		w.renewalSeen = true
		w.unrenewed = 0
	default:
		w.unrenewed += elapsed
	}
}

// nextPause grows with the time waited. The more runs are waiting, the longer each waits, and so the less often
// it asks. A holder that has missed its renewals is watched closely, so that its lock is taken over in time.
func (w *waiter) nextPause() time.Duration {
	const shortest = 40 * time.Millisecond
	average := max(shortest, time.Since(w.started)/3)
	if w.unrenewed > 2*w.renewalInterval() {
		average = w.renewalInterval()
	}
	average = min(average, w.period/3)
	return average/2 + rand.N(average)
}

// lockDeadline bounds the whole wait if the task gives a timeout. Otherwise it only bounds
// the wait for one holder, so that any number of hosts can take their turns.
func (c *Client) lockDeadline(w *waiter) time.Time {
	if c.timeoutIsGiven {
		return w.started.Add(c.timeout)
	}
	return w.heldSince.Add(c.timeout)
}

func (c *Client) describeTimeout(w *waiter) error {
	timeout := timeoutOption.Is(c.timeout.Seconds())
	heldThroughout := w.heldSince.Sub(w.started) < w.renewalInterval() || !c.timeoutIsGiven
	switch {
	case w.unrenewed > 2*w.renewalInterval(), heldThroughout && !w.renewalSeen:
		return diag.Errorf("the lock (the policy %q) is not being renewed, so its holder has probably died. Taking it over "+
			"takes %g seconds, which %s seconds did not leave; raise %s",
			acl.LockName, w.period.Seconds(), timeout, timeoutOption)
	case heldThroughout:
		return diag.Errorf("another run has been writing (it holds the policy %q) "+
			"for longer than %s seconds; raise %s", acl.LockName, timeout, timeoutOption)
	}
	return diag.Errorf("other runs have been writing in turn (each holds the policy %q) for longer than "+
		"%s seconds; raise %s, or leave it out to wait for all of them", acl.LockName, timeout, timeoutOption)
}

func (c *Client) releaseDeadLock(ctx context.Context, listed gjson.Result) error {
	policy, err := c.read(ctx, acl.Decode(acl.PolicyKind, listed))
	switch {
	case err != nil || !policy.Exists():
		return err
	case policy.Get("Rules").Str != "":
		return fmt.Errorf("the policy %q has rules, so Keyward did not make it; "+
			"rename it, since Keyward needs that name", acl.LockName)
	}
	return c.remove(ctx, request{path: pathOf(acl.PolicyKind) + "/" + policy.Get("ID").Str})
}
