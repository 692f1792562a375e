package consul

import (
	"context"
	"net/http"
	"slices"
	"time"

	"github.com/tidwall/gjson"

	"keyward/internal/acl"
	"keyward/internal/rules"
)

// pendingID starts our stand-in for the accessor that a legacy token has yet to get.
const pendingID = "pending:"

func pendingIDOf(token acl.Object) string {
	return pendingID + gjson.Get(token.Base().Raw, "CreateIndex").Raw
}

// listTokens gives a new legacy token the second or so that Consul needs to assign its
// accessor. One that takes longer stops only the tasks that concern it.
func (c *Client) listTokens(ctx context.Context) ([]acl.Object, error) {
	pending := func(o acl.Object) bool { return o.Base().ID == "" }
	for deadline := time.Now().Add(min(3*time.Second, c.timeout)); ; {
		tokens, err := c.listCurrentTokens(ctx)
		if err != nil || !slices.ContainsFunc(tokens, pending) || time.Now().After(deadline) {
			for _, token := range tokens {
				if pending(token) {
					token.Base().ID = pendingIDOf(token)
				}
			}
			return tokens, err
		}
		if err := pause(ctx, 50*time.Millisecond); err != nil {
			return nil, err
		}
	}
}

// confirmLegacy settles which of the tokens, read in full, are legacy ones. Those with
// no rules show it only by being in the legacy API's list.
func (c *Client) confirmLegacy(ctx context.Context, objects []acl.Object) error {
	var listed map[string]bool
	for _, o := range objects {
		token, ok := o.(*acl.Token)
		if !ok || !token.Suspect {
			continue
		}
		text := gjson.Get(token.Raw, "Rules").Str
		if text == "" && listed == nil {
			list, err := c.do(ctx, request{path: "/v1/acl/list", global: true, bare: true})
			if err != nil && !isRefusal(err) {
				return err
			}
			listed = map[string]bool{}
			for _, entry := range list.Array() {
				listed[entry.Get("ID").Str] = true
			}
		}
		if text != "" || listed[token.Secret] {
			token.Legacy, token.Seed = acl.NewRules(text, rules.Legacy(text)), text == seedRules
		}
	}
	return nil
}

// isRefusal is true where the server has no such route, or will not show it to the caller.
func isRefusal(err error) bool {
	return slices.Contains([]int{http.StatusForbidden, http.StatusNotFound, http.StatusMethodNotAllowed, http.StatusGone}, statusOf(err))
}

// seedRules deny everything, so that a seed is powerless under default allow too. The
// exact text is how a later run knows a seed that was left behind.
const seedRules = `# keyward seed
agent "" { policy = "deny" }
event "" { policy = "deny" }
key "" { policy = "deny" }
node "" { policy = "deny" }
query "" { policy = "deny" }
service "" { policy = "deny" }
session "" { policy = "deny" }
keyring = "deny"
operator = "deny"
`

// Seed makes a token with a free-text secret and no access, which only the legacy API can.
func (c *Client) Seed(ctx context.Context, token *acl.Token) error {
	c.conceal(token.Secret)
	fields := object{"ID": token.Secret, "Name": token.Marker.Join(token.Description), "Type": "client", "Rules": seedRules}
	_, err := c.do(ctx, request{method: http.MethodPut, path: "/v1/acl/create", body: fields, bare: true, before: c.fence})
	return err
}
