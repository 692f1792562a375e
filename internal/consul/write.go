package consul

import (
	"context"
	"net/http"
	"strings"

	"github.com/google/uuid"
	"github.com/tidwall/gjson"

	"keyward/internal/acl"
)

// Write makes one change, and fills in its After from the server's answer.
func (c *Client) Write(ctx context.Context, change acl.Change) error {
	o := change.Object()
	if strings.HasPrefix(o.Base().ID, pendingID) {
		return errNoAccessor
	}
	r := request{method: http.MethodPut, path: pathOf(o.Kind()) + "/" + o.Base().ID, before: c.fence}
	if change.After == nil {
		return c.remove(ctx, r)
	}
	if o.Base().Raw == "" {
		c.mint(o)
		r.path = pathOf(o.Kind())
		r.find = func(ctx context.Context) (gjson.Result, error) { return c.findCreated(ctx, o) }
	}
	r.body, r.verify = body(o), isObject
	// A secondary checks a local token's links against its own copy of the policies.
	r.lagging = func(err error) bool {
		return acl.IsLocal(o) && (c.primary != "" && says(err, "No such ACL") || c.callerLags(err))
	}
	answer, err := c.do(ctx, r)
	if err == nil {
		c.fill(o, answer)
	}
	return err
}

// mint gives a new token both its IDs, so that repeating its creation cannot make a second.
func (c *Client) mint(o acl.Object) {
	token, ok := o.(*acl.Token)
	if !ok {
		return
	}
	if acl.IsPlanned(token.ID) {
		token.ID, token.Minted = uuid.NewString(), true
	}
	if token.Secret == "" {
		token.Secret = uuid.NewString()
	}
	if token.Marker != (acl.Marker{}) {
		token.Marker.Check = acl.Fingerprint(token.ID, token.Secret)
	}
	c.conceal(token.Secret)
}

// findCreated returns o as the server has it, if an attempt to create it went through.
func (c *Client) findCreated(ctx context.Context, o acl.Object) (gjson.Result, error) {
	if o.Kind() == acl.TokenKind || o.Kind() == acl.AuthMethodKind {
		return c.read(ctx, o)
	}
	list, err := c.list(ctx, o.Kind(), !acl.IsLocal(o))
	for _, other := range list {
		if c.isCreated(o, other) {
			return c.read(ctx, other)
		}
	}
	return gjson.Result{}, err
}

func (c *Client) isCreated(o, other acl.Object) bool {
	if o.Kind() != acl.BindingRuleKind {
		return strings.EqualFold(o.Base().Name, other.Base().Name)
	}
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if c.knownRules[other.Base().ID] || !acl.Same(o, other) {
		return false
	}
	c.knownRules[other.Base().ID] = true
	return true
}

// remove believes a 404 only of a caller that is still known: from 1.15 on, that
// is also the answer to an unknown one.
func (c *Client) remove(ctx context.Context, r request) error {
	r.method = http.MethodDelete
	_, err := c.do(ctx, r)
	if statusOf(err) != http.StatusNotFound || !says(err, "cannot find") {
		return err
	}
	caller, err := c.self(ctx, c.secret)
	if err == nil && caller == nil && c.secret != "" {
		return c.unknownCaller()
	}
	return err
}
