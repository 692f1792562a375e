package consul

import (
	"context"
	"slices"

	"keyward/internal/acl"
)

// Find reads one object in full. It returns nil if there is none, or if only the lists can tell.
func (c *Client) Find(ctx context.Context, key acl.ObjectRef) (acl.Object, error) {
	// In a secondary, it depends on the caller where objects are read. Otherwise, a read that works proves the caller.
	if c.secondary {
		// A local caller reads a copy, of which only a whole plan says whether it is current.
		if err := c.CheckCaller(ctx); err != nil || c.localCaller {
			return nil, err
		}
	}
	found, err := c.find(ctx, key)
	if isRefusal(err) || isMissing(err) || found == nil && err == nil {
		return nil, nil // the lists give the better message
	}
	if err != nil {
		return nil, err
	}
	// Another run is still writing a token that links to the lock.
	isFence := func(link acl.Link) bool { return link.Name == acl.LockName }
	if slices.ContainsFunc(acl.GrantsOf(found).Policies, isFence) {
		return nil, nil
	}
	objects := []acl.Object{c.adopt(found)}
	return objects[0], c.markLegacyTokens(ctx, objects)
}

func (c *Client) find(ctx context.Context, key acl.ObjectRef) (acl.Object, error) {
	path := pathOf(key.Kind) + "/name/" + key.Name
	if key.Kind == acl.TokenKind {
		path = pathOf(key.Kind) + "/" + key.Accessor
	}
	switch {
	case key.Secret != "":
		token, err := c.self(ctx, key.Secret)
		if token == nil {
			return nil, err
		}
		// Any token may read itself, so only a second read shows that the caller may read it, and in its namespace.
		path = pathOf(key.Kind) + "/" + token.ID
	case key.Accessor != "" && !acl.IsReserved(key.Accessor):
		// It may be a secret that was given by mistake, which must not get into a URL and so into the agent's log.
		if token, err := c.self(ctx, key.Accessor); token != nil || err != nil {
			return nil, err
		}
	}
	answer, err := c.do(ctx, request{path: path, global: true, verify: isObject})
	if err != nil {
		return nil, err
	}
	found := acl.Decode(key.Kind, answer)
	if found.IsLocal() && c.primary != "" { // it is the primary's, and not the task's datacenter's
		return nil, nil
	}
	return found, nil
}
