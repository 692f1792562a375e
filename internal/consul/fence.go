package consul

import (
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"keyward/internal/acl"
)

// A write can be delayed for a long time, for instance inside a leader that is frozen. If a create arrived after
// another run had taken over the lock and made the same token, there would be two tokens of one name, and nobody
// could tell which secret is in use. So a new token links to the lock's policy. The server refuses a link to a policy
// that is gone, in the same step in which it stores the token. The policy has no rules, and when it is deleted, the
// link disappears.

// fence adds that link to the body of a create. A secondary checks a local token's links
// against its own copy of the policies, which lags, so such a token does not get one.
func (c *Client) fence(o acl.Object, body object) {
	if c.lock == nil || o.Kind() != acl.TokenKind || o.Base().IsStored() || o.IsLocal() && c.secondary {
		return
	}
	links, _ := body["Policies"].([]any)
	body["Policies"] = append(links, object{"ID": c.lock.id})
}

// isFencedOut reports whether the server refused a write because our lock is gone.
func (c *Client) isFencedOut(err error) bool { return c.lock != nil && says(err, c.lock.id) }

// withoutFence returns an object as it will be once the lock has been released.
func (c *Client) withoutFence(o acl.Object) acl.Object {
	isFence := func(link acl.Link) bool { return strings.EqualFold(link.Name, acl.LockName) }
	if c.lockNameIsTaken || !slices.ContainsFunc(acl.GrantsOf(o).Policies, isFence) {
		return o
	}
	raw := o.Base().Raw
	list := gjson.Get(raw, "Policies")
	var links []string
	for _, link := range list.ForEach {
		if !isFence(acl.DecodeLink(link)) {
			links = append(links, link.Raw)
		}
	}
	before, after := raw[:list.Index], raw[list.Index+len(list.Raw):]
	text := before + "[" + strings.Join(links, ",") + "]" + after
	if comma := strings.LastIndex(before, ","); len(links) == 0 && comma >= 0 { // Consul leaves an empty list out
		text = before[:comma] + after
	}
	stripped := acl.Decode(o.Kind(), gjson.Parse(text))
	stripped.Base().IsListEntry = o.Base().IsListEntry
	return stripped
}
