package consul

import (
	"cmp"
	"context"
	"maps"
	"time"

	"github.com/tidwall/gjson"

	"keyward/internal/acl"
	"keyward/internal/diag"
)

// A secondary datacenter decides access by its own copy of the global objects. If its replication has stalled, that
// copy is not what the primary shows, and it is all that a caller with a local token can read.

// Staleness says why the task's datacenter may not have the primary's global objects. It is empty if it has them.
func (c *Client) Staleness(ctx context.Context) (diag.Text, error) {
	if !c.secondary {
		return diag.Text{}, nil
	}
	status, err := c.do(ctx, request{path: "/v1/acl/replication", unscoped: true})
	if err != nil {
		return diag.Text{}, err
	}
	// Until it has a copy, a secondary asks the primary about each token and policy.
	policies, err := c.listCopies(ctx, acl.PolicyKind)
	if err != nil || len(policies) == 0 {
		return diag.Text{}, err
	}
	primary := status.Get("SourceDatacenter").Str
	var cause diag.Text
	switch lastError := status.Get("LastError"); {
	case lastError.Time().After(status.Get("LastSuccess").Time()):
		message := cmp.Or(status.Get("LastErrorMessage").Str, "see the log of its leader")
		cause = diag.Textf("it last failed at %s: %s", lastError.Str, message)
	case c.localCaller:
		cause, err = c.whyUnreachable(ctx, primary)
	default:
		cause, err = c.whyBehind(ctx)
	}
	if err != nil || cause.IsEmpty() {
		return diag.Text{}, err
	}
	return diag.Textf("this datacenter's replication of ACLs from %s has stalled (%s)", primary, cause), nil
}

// whyUnreachable is for a replication that waits for an answer, and so has no error yet.
func (c *Client) whyUnreachable(ctx context.Context, primary string) (diag.Text, error) {
	probe := request{
		path: "/v1/status/leader", secret: new(""), unscoped: true,
		datacenter: primary, timeout: min(c.timeout, otherDatacenterWait),
	}
	if _, err := c.do(ctx, probe); err != nil && !isRefusal(err) {
		return diag.Textf("%v", err), ctx.Err()
	}
	return diag.Text{}, nil
}

// whyBehind compares the copy with the original, because servers without a replication token report no error.
// Replication takes a moment, so only the objects that differ all the while count.
func (c *Client) whyBehind(ctx context.Context) (diag.Text, error) {
	const interval = 250 * time.Millisecond
	deadline := time.Now().Add(min(c.timeout, policyLag))
	behind, err := c.differingObjects(ctx)
	for err == nil && len(behind) > 0 {
		if time.Now().After(deadline) {
			return diag.Textf("its copy differs in %d of the objects; check the replication token of its servers",
				len(behind)), nil
		}
		if err := pause(ctx, interval); err != nil {
			return diag.Text{}, err
		}
		var still map[string]bool
		still, err = c.differingObjects(ctx)
		maps.DeleteFunc(behind, func(id string, _ bool) bool { return !still[id] })
	}
	return diag.Text{}, err
}

// differingObjects returns the global objects that are not the same here as in the primary, by their kind and ID.
func (c *Client) differingObjects(ctx context.Context) (map[string]bool, error) {
	kinds := []acl.Kind{acl.PolicyKind, acl.RoleKind}
	if c.whyNothingLocal == "" {
		kinds = append(kinds, acl.TokenKind)
	}
	differing := map[string]bool{}
	for _, kind := range kinds {
		originals, err := c.list(ctx, kind, true)
		if err != nil {
			return nil, err
		}
		copies, err := c.listCopies(ctx, kind)
		if err != nil {
			return nil, err
		}
		there, here := hashesOf(originals), hashesOf(copies)
		for _, hashes := range []map[string]string{there, here} {
			for id := range hashes {
				if here[id] != there[id] {
					differing[kind.Key()+id] = true
				}
			}
		}
	}
	return differing, nil
}

// hashesOf passes over local tokens, and over the lock, which comes and goes.
func hashesOf(objects []acl.Object) map[string]string {
	hashes := map[string]string{}
	for _, o := range objects {
		if !o.IsLocal() && o.Base().Name != acl.LockName {
			hashes[o.Base().ID] = gjson.Get(o.Base().Raw, "Hash").Str
		}
	}
	return hashes
}

// listCopies lists the task's own datacenter, even if that holds nothing local.
func (c *Client) listCopies(ctx context.Context, kind acl.Kind) ([]acl.Object, error) {
	return c.listBy(ctx, kind, request{isLagging: c.callerIsLagging})
}
