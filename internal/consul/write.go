package consul

import (
	"context"
	"net/http"
	"strings"

	"github.com/tidwall/gjson"

	"keyward/internal/acl"
	"keyward/internal/diag"
)

// object is a JSON object.
type object = map[string]any

// Write makes one change. It returns the object as it is now stored, or nil after a removal.
func (c *Client) Write(ctx context.Context, change acl.Change) (stored acl.Object, err error) {
	err = c.pacer.do(ctx, func(stopAtRateLimit bool) (err error) {
		stored, err = c.write(ctx, change, request{stopAtRateLimit: stopAtRateLimit})
		return err
	})
	return stored, err
}

func (c *Client) write(ctx context.Context, change acl.Change, r request) (acl.Object, error) {
	o := change.Object()
	if isPending(o) {
		return nil, errNoAccessor
	}
	r.method = http.MethodPut
	r.path = pathOf(o.Kind()) + "/" + o.Base().ID
	r.before = c.keepLockFresh
	if change.After == nil {
		return nil, c.remove(ctx, r)
	}
	if !o.Base().IsStored() {
		o = c.withIDs(o)
		r.path = pathOf(o.Kind())
		r.findCreated = func(ctx context.Context) (gjson.Result, error) { return c.findCreated(ctx, o) }
	}
	body := bodyOf(o)
	c.fence(o, body)
	r.body = body
	r.verify = isObject
	// A secondary checks a local token's links against its own copy of the policies.
	r.isLagging = func(err error) bool {
		linkIsLagging := c.primary != "" && says(err, "No such ACL")
		return o.IsLocal() && (linkIsLagging || c.callerIsLagging(err))
	}
	answer, err := c.do(ctx, r)
	switch {
	case c.isFencedOut(err):
		return nil, &requestError{cause: err, message: diag.Textf("%v", errLockLost)}
	case err != nil:
		return nil, err
	}
	return c.adopt(acl.Decode(o.Kind(), answer)), nil
}

func (c *Client) withIDs(o acl.Object) acl.Object {
	token, isToken := o.(*acl.Token)
	if !isToken {
		return o
	}
	token = token.WithIDs()
	c.secrets.Hide(token.Secret)
	return token
}

// bodyOf returns what a write sends.
func bodyOf(o acl.Object) object {
	fields := acl.JSON(o)
	omitted := []string{"CreateIndex", "ModifyIndex", "Hash", "CreateTime"}
	if o.Kind() == acl.TokenKind && o.Base().IsStored() {
		omitted = append(omitted, "SecretID", "Rules", "Legacy", "ExpirationTTL")
	}
	for _, name := range omitted {
		delete(fields, name)
	}
	addEmptyVariables(fields)
	return fields
}

// addEmptyVariables gives {} to each template that has no variables. Where they are absent, the
// leader of a secondary datacenter crashes as it replicates the role or token. The token of a
// login gets its variables from the binding rule.
func addEmptyVariables(fields object) {
	templates, _ := fields["TemplatedPolicies"].([]any)
	for _, element := range templates {
		if template, ok := element.(object); ok && template["TemplateVariables"] == nil {
			template["TemplateVariables"] = object{}
		}
	}
	if fields["BindType"] == acl.BindsTemplate && fields["BindVars"] == nil {
		fields["BindVars"] = object{}
	}
}

// findCreated returns an object as the server has it, if an attempt to create it went through.
func (c *Client) findCreated(ctx context.Context, o acl.Object) (gjson.Result, error) {
	if !acl.IsPlanned(o.Base().ID) { // we have chosen the ID, as for a token or an auth method
		return c.read(ctx, o)
	}
	list, err := c.list(ctx, o.Kind(), !o.IsLocal())
	for _, listed := range list {
		if c.takeAsCreated(o, listed) {
			return c.read(ctx, listed)
		}
	}
	return gjson.Result{}, err
}

// takeAsCreated returns true if a listed object is the one that we tried to create.
// A binding rule has no unique name, so each one that is new to us is taken by only one create.
func (c *Client) takeAsCreated(o, listed acl.Object) bool {
	if o.Kind().HasUniqueNames() {
		return strings.EqualFold(o.Base().Name, listed.Base().Name)
	}
	if !acl.Same(o, listed) {
		return false
	}
	_, wasKnown := c.knownRules.LoadOrStore(listed.Base().ID, true)
	return !wasKnown
}

// remove takes "not found" as success only if the caller is still known. From 1.15 on,
// that is also the answer to an unknown caller.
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
