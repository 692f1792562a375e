package consul

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"time"

	"keyward/internal/diag"
	"keyward/internal/diag/selfcheck"

	"github.com/hashicorp/consul/api"
	"github.com/tidwall/gjson"
)

// request is one call, which may take several attempts.
type request struct {
	// method is "" for GET.
	method, path string
	body         any
	// call takes the place of path, for a read that the library's raw access cannot make.
	call func(*api.QueryOptions) (any, error)
	// post does the same for a write.
	post func(*api.WriteOptions) (any, error)
	// once is true for a write that must not be repeated if the server may have acted on it.
	once bool
	// secret, when set, is sent instead of the caller's.
	secret *string
	// global sends a read to the primary datacenter. Consul forwards writes itself.
	global bool
	// unscoped leaves out the task's namespace and partition.
	unscoped bool
	// ownDatacenter leaves out the task's datacenter, so the agent's own answers.
	ownDatacenter bool
	// datacenter and timeout, if they are set, take the place of the task's.
	datacenter string
	timeout    time.Duration
	// stopAtRateLimit returns at once if the server limits the rate, for a caller that has its own way to wait.
	stopAtRateLimit bool
	// noAnswer is true where the answer has no body.
	noAnswer bool
	// isFiltered, if it is set, learns whether the server says that it has left rows out.
	isFiltered *bool
	// verify may reject an answer. classify decides whether the request is then repeated.
	verify func(gjson.Result) error
	// isLagging recognises the errors that will pass once replication has caught up.
	isLagging func(error) bool
	// before runs ahead of every attempt.
	before func(context.Context) error
	// findCreated looks for what an attempt whose answer was lost may have created.
	findCreated func(context.Context) (gjson.Result, error)
}

// do makes a request, and repeats it for up to the timeout while it fails for a reason that may pass.
func (c *Client) do(ctx context.Context, r request) (gjson.Result, error) {
	timeout := cmp.Or(r.timeout, c.timeout)
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	usualWaits, limitedWaits := waitsAfter(false), waitsAfter(true)
	failure := &requestError{}
	for {
		created, err := r.prepare(ctx, failure.unconfirmed)
		if err != nil {
			failure.cause, failure.message = err, diag.Textf("%v", err)
			return gjson.Result{}, failure
		}
		if created.Exists() {
			return created, nil
		}
		answer, err := c.attempt(ctx, r)
		if err == nil {
			return answer, nil
		}

		transient, unanswered := classify(err, r.isRead())
		repeat := transient || r.mayPass(err, failure.unconfirmed)
		if r.stopAtRateLimit && isRateLimit(err) && !failure.unconfirmed {
			return gjson.Result{}, errRateLimited
		}
		if r.once && unanswered && !says(err, "no cluster leader", "no known consul servers", "raft leader not found") {
			repeat = false
		}
		if unanswered && !r.isRead() {
			failure.unconfirmed = true
		}
		if failure.cause == nil || ctx.Err() == nil { // the last real error says more than "time is up"
			failure.cause = err
		}
		waits := usualWaits
		if isRateLimit(err) && !r.isRead() {
			waits = limitedWaits
		}
		if !repeat || pause(ctx, waits.NextBackOff()) != nil {
			failure.message = c.explain(failure.cause, diag.Text{})
			if errors.Is(ctx.Err(), context.DeadlineExceeded) {
				waited := diag.Textf(" (gave up after %s seconds)", timeoutOption.Is(timeout.Seconds()))
				failure.message = c.explain(failure.cause, waited)
			}
			return gjson.Result{}, failure
		}
	}
}

func (r request) isRead() bool { return r.method == "" }

// mayPass reports whether an error that is usually final is worth another attempt at this request.
func (r request) mayPass(err error, answerWasLost bool) bool {
	// A name that is taken after a lost answer has most likely been taken by that very write.
	takenByUs := answerWasLost && r.findCreated != nil && isTaken(err)
	return takenByUs || r.isLagging != nil && r.isLagging(err)
}

// prepare runs before each attempt. It returns the object if an earlier attempt turns out to have created it.
func (r request) prepare(ctx context.Context, answerWasLost bool) (gjson.Result, error) {
	if r.before != nil {
		if err := r.before(ctx); err != nil {
			return gjson.Result{}, err
		}
	}
	if answerWasLost && r.findCreated != nil {
		return r.findCreated(ctx)
	}
	return gjson.Result{}, nil
}

func (c *Client) writeOptions(ctx context.Context, r request) *api.WriteOptions {
	options := &api.WriteOptions{Token: c.secret}
	if r.secret != nil {
		options.Token = *r.secret
	}
	if !r.ownDatacenter {
		options.Datacenter = cmp.Or(r.datacenter, c.datacenter)
	}
	if r.global && c.primary != "" {
		options.Datacenter = c.primary
	}
	if !r.unscoped {
		options.Namespace, options.Partition = c.namespace, c.partition
	}
	return options.WithContext(ctx)
}

// queryOptions are consistent for a read, so that a deposed leader cannot hide a write.
func queryOptions(o *api.WriteOptions, consistent bool) *api.QueryOptions {
	options := &api.QueryOptions{
		Token:             o.Token,
		Datacenter:        o.Datacenter,
		Namespace:         o.Namespace,
		Partition:         o.Partition,
		RequireConsistent: consistent,
	}
	return options.WithContext(o.Context())
}

// Requests counts the requests that have been sent. A nil client has sent none.
func (c *Client) Requests() int64 {
	if c == nil {
		return 0
	}
	return c.requests.Load()
}

func (c *Client) attempt(ctx context.Context, r request) (gjson.Result, error) {
	if !r.isRead() {
		selfcheck.Wait()
	}
	c.requests.Add(1)
	var raw json.RawMessage
	var err error
	switch options := c.writeOptions(ctx, r); {
	case r.method == http.MethodDelete:
		_, err = c.api.Raw().Delete(r.path, queryOptions(options, false))
	case r.post != nil:
		raw, err = asJSON(r.post(options))
	case r.noAnswer:
		_, err = c.api.Raw().Write(r.path, r.body, nil, options)
	case r.method == http.MethodPut:
		_, err = c.api.Raw().Write(r.path, r.body, &raw, options)
	case r.call != nil:
		raw, err = asJSON(r.call(queryOptions(options, true)))
	default:
		raw, err = c.query(r, queryOptions(options, true))
	}
	answer := gjson.ParseBytes(raw)
	if err == nil && r.verify != nil {
		err = r.verify(answer)
	}
	return answer, err
}

func (c *Client) query(r request, options *api.QueryOptions) (raw json.RawMessage, err error) {
	meta, err := c.api.Raw().Query(r.path, &raw, options)
	if err == nil && r.isFiltered != nil {
		*r.isFiltered = meta.ResultsFilteredByACLs
	}
	if err == nil && meta.DefaultACLPolicy != "" {
		c.sendsPolicyHeader.Store(true)
	}
	return raw, err
}

func asJSON(answer any, err error) (json.RawMessage, error) {
	if err != nil {
		return nil, err
	}
	return json.Marshal(answer)
}
