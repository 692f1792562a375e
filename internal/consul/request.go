package consul

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"time"

	"github.com/cenkalti/backoff/v5"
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
	// secret, when set, is sent instead of the caller's.
	secret *string
	// global sends a read to the primary datacenter. Consul forwards writes itself.
	global bool
	// bare leaves out the namespace and partition, and here the datacenter too.
	bare, here bool
	// silent is true where the answer has no body.
	silent bool
	// verify may find fault with an answer, which counts as transient.
	verify func(gjson.Result) error
	// lagging tells the errors that replication will mend.
	lagging func(error) bool
	// before runs ahead of every attempt.
	before func(context.Context) error
	// find looks for what an attempt with a lost answer may have created.
	find func(context.Context) (gjson.Result, error)
}

// do makes a request, and repeats it for up to the timeout while the fault is one that passes.
func (c *Client) do(ctx context.Context, r request) (gjson.Result, error) {
	ctx, cancel := context.WithTimeout(ctx, c.timeout)
	defer cancel()
	waits := backoff.ExponentialBackOff{InitialInterval: 25 * time.Millisecond, RandomizationFactor: 0.5, Multiplier: 2, MaxInterval: time.Second}
	failure := &requestError{}
	for {
		if found, err := r.prepare(ctx, failure.unconfirmed); err != nil {
			return found, &requestError{cause: err, message: err.Error(), unconfirmed: failure.unconfirmed}
		} else if found.Exists() {
			return found, nil
		}
		answer, err := c.attempt(ctx, r)
		if err == nil {
			return answer, nil
		}
		transient, unanswered := classify(err, r.method == "")
		// A name that is taken after a lost answer is most likely taken by that write.
		transient = transient || r.lagging != nil && r.lagging(err) || failure.unconfirmed && r.find != nil && isTaken(err)
		failure.unconfirmed = failure.unconfirmed || unanswered && r.method != ""
		if failure.cause == nil || ctx.Err() == nil { // the last real fault says more than "time is up"
			failure.cause = err
		}
		if !transient || pause(ctx, waits.NextBackOff()) != nil {
			failure.message = c.explain(failure.cause, errors.Is(ctx.Err(), context.DeadlineExceeded))
			return gjson.Result{}, failure
		}
	}
}

func (r request) prepare(ctx context.Context, unconfirmed bool) (found gjson.Result, err error) {
	if r.before != nil {
		err = r.before(ctx)
	}
	if err == nil && unconfirmed && r.find != nil {
		return r.find(ctx)
	}
	return found, err
}

func (c *Client) writeOptions(ctx context.Context, r request) *api.WriteOptions {
	options := &api.WriteOptions{Token: c.secret}
	if r.secret != nil {
		options.Token = *r.secret
	}
	if !r.here {
		options.Datacenter = c.datacenter
	}
	if r.global && c.primary != "" {
		options.Datacenter = c.primary
	}
	if !r.bare {
		options.Namespace, options.Partition = c.namespace, c.partition
	}
	return options.WithContext(ctx)
}

// queryOptions are consistent for a read, so that a deposed leader cannot hide a write.
func queryOptions(o *api.WriteOptions, consistent bool) *api.QueryOptions {
	options := &api.QueryOptions{Token: o.Token, Datacenter: o.Datacenter, Namespace: o.Namespace, Partition: o.Partition, RequireConsistent: consistent}
	return options.WithContext(o.Context())
}

func (c *Client) attempt(ctx context.Context, r request) (gjson.Result, error) {
	var raw json.RawMessage
	var err error
	switch options := c.writeOptions(ctx, r); {
	case r.method == http.MethodDelete:
		_, err = c.api.Raw().Delete(r.path, queryOptions(options, false))
	case r.silent:
		_, err = c.api.Raw().Write(r.path, r.body, nil, options)
	case r.method == http.MethodPut:
		_, err = c.api.Raw().Write(r.path, r.body, &raw, options)
	case r.call != nil:
		raw, err = asJSON(r.call(queryOptions(options, true)))
	default:
		raw, err = c.query(r.path, queryOptions(options, true))
	}
	answer := gjson.ParseBytes(raw)
	if err == nil && r.verify != nil {
		err = r.verify(answer)
	}
	return answer, err
}

func (c *Client) query(path string, options *api.QueryOptions) (raw json.RawMessage, err error) {
	meta, err := c.api.Raw().Query(path, &raw, options)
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
