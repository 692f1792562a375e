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
// allows is taking a policy name, so a policy of a fixed name serves as a lock.
// docs/storage.md describes it.

const (
	// defaultClaimPeriod is how long a claim may stand still before it counts as dead.
	defaultClaimPeriod = 8 * time.Second
	// renewals is how often its holder renews a claim within that period.
	renewals = 8
	// releaseBudget keeps a failed task from outlasting its timeout by much.
	releaseBudget = 2 * time.Second
)

var errClaimLost = errors.New("another run took this one for dead and has taken over")

func claimPeriod() time.Duration {
	if seconds, err := strconv.ParseFloat(os.Getenv("KEYWARD_CLAIM_SECONDS"), 64); err == nil && seconds > 0 {
		return time.Duration(seconds * float64(time.Second))
	}
	return defaultClaimPeriod
}

type claim struct {
	path   string
	body   object
	period time.Duration

	mutex sync.Mutex
	// renewed is when the last successful renewal was sent.
	renewed time.Time
	lost    bool
}

// Claim waits until no other run is writing, and keeps it so until release.
func (c *Client) Claim(ctx context.Context) (release func(), err error) {
	if c.localCaller {
		return func() {}, nil // it cannot write a policy, which is global
	}
	description := "Held by a running Keyward task, and safe to delete if none runs. Holder " + uuid.NewString()
	held := &claim{body: object{"Name": acl.ClaimName, "Description": description}, period: claimPeriod()}
	for {
		held.renewed = time.Now()
		policy, err := c.do(ctx, request{method: http.MethodPut, path: pathOf(acl.PolicyKind), body: held.body, verify: isObject})
		if isTaken(err) {
			policy, err = c.outwait(ctx, description)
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

func (c *Client) hold(ctx context.Context, held *claim) (release func()) {
	c.claim = held
	waiting, stop := context.WithCancel(ctx)
	ctx = context.WithoutCancel(ctx)
	renewing, abandon := context.WithCancel(ctx)
	var renewer sync.WaitGroup
	renewer.Go(func() {
		for pause(waiting, held.period/renewals) == nil {
			_ = c.renew(renewing, held) // fence sees to a failure
		}
	})
	return sync.OnceFunc(func() {
		budget := min(releaseBudget, c.timeout/2)
		ctx, cancel := context.WithTimeout(ctx, budget)
		defer cancel()
		stop()
		// A renewal that the server handles after the delete would bring the claim back.
		time.AfterFunc(budget/2, abandon)
		renewer.Wait()
		c.claim = nil
		// If this fails, the next run that writes ends the claim.
		_, _ = c.do(ctx, request{method: http.MethodDelete, path: held.path})
	})
}

func (c *Client) renew(ctx context.Context, held *claim) error {
	sent := time.Now()
	_, err := c.do(ctx, request{method: http.MethodPut, path: held.path, body: held.body})
	held.mutex.Lock()
	defer held.mutex.Unlock()
	if err == nil && sent.After(held.renewed) {
		held.renewed = sent
	}
	if held.lost = held.lost || says(err, "cannot find") || isTaken(err); held.lost {
		return errClaimLost
	}
	return err
}

// fence lets a write go ahead only while no other run can have taken the claim.
func (c *Client) fence(ctx context.Context) error {
	held := c.claim
	if held == nil {
		return nil
	}
	held.mutex.Lock()
	fresh := !held.lost && time.Since(held.renewed) < held.period/2
	held.mutex.Unlock()
	if fresh {
		return nil
	}
	if err := c.renew(ctx, held); err != nil {
		return errors.New(err.Error()) // whatever became of the renewal, the write was not sent
	}
	return nil
}

// Outwait returns when the present claim has ended, and ends it if its run is dead.
func (c *Client) Outwait(ctx context.Context) error {
	_, err := c.outwait(ctx, "")
	return err
}

// outwait returns the claim if it turns out to have the description own, as after a lost answer.
func (c *Client) outwait(ctx context.Context, own string) (gjson.Result, error) {
	period, start := claimPeriod(), time.Now()
	var first gjson.Result
	var index uint64
	var still time.Duration
	for last := start; ; {
		policy, err := c.do(ctx, request{path: pathOf(acl.PolicyKind) + "/name/" + acl.ClaimName, global: true, verify: isObject})
		id := policy.Get("ID").Str
		switch {
		case isMissing(err):
			return gjson.Result{}, nil
		case err != nil, own != "" && policy.Get("Description").Str == own:
			return policy, err
		case !first.Exists():
			first = policy
		case id != first.Get("ID").Str:
			return gjson.Result{}, nil
		}
		// Time in which we could not read is time in which the holder could not renew.
		if still += min(time.Since(last), period/renewals); policy.Get("ModifyIndex").Uint() != index {
			index, still = policy.Get("ModifyIndex").Uint(), 0
		}
		last = time.Now()
		switch {
		case still >= period && policy.Get("Rules").Str != "":
			return gjson.Result{}, fmt.Errorf("the policy %q has rules, so Keyward did not make it; rename it, since Keyward needs that name", acl.ClaimName)
		case still >= period:
			return gjson.Result{}, c.remove(ctx, request{path: pathOf(acl.PolicyKind) + "/" + id})
		case time.Since(start) > c.timeout:
			return gjson.Result{}, fmt.Errorf("another run has been writing (it holds the policy %q) for longer than timeout: %g seconds; raise timeout", acl.ClaimName, c.timeout.Seconds())
		}
		if err := pause(ctx, min(period/renewals, 10*time.Millisecond+rand.N(80*time.Millisecond))); err != nil {
			return gjson.Result{}, err
		}
	}
}
