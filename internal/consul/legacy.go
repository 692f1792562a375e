package consul

import (
	"context"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/tidwall/gjson"

	"keyward/internal/acl"
	"keyward/internal/acl/rules"
)

// pendingID starts the temporary ID of a legacy token that has yet to get its accessor.
const pendingID = "pending:"

func pendingIDOf(token acl.Object) string {
	return pendingID + gjson.Get(token.Base().Raw, "CreateIndex").Raw
}

func isPending(o acl.Object) bool { return strings.HasPrefix(o.Base().ID, pendingID) }

// accessorWait is how long we wait for Consul to give a new legacy token its accessor, which takes about a second.
const accessorWait = 3 * time.Second

// listTokens waits for the accessors of new legacy tokens. A token whose
// accessor takes longer stops only the tasks that are about that token.
func (c *Client) listTokens(ctx context.Context) ([]acl.Object, error) {
	lacksAccessor := func(o acl.Object) bool { return o.Base().ID == "" }
	deadline := time.Now().Add(min(accessorWait, c.timeout))
	for {
		tokens, err := c.listCurrentTokens(ctx)
		if err != nil {
			return nil, err
		}
		if !slices.ContainsFunc(tokens, lacksAccessor) || time.Now().After(deadline) {
			for _, token := range tokens {
				if lacksAccessor(token) {
					token.Base().ID = pendingIDOf(token)
				}
			}
			return tokens, nil
		}
		if err := pause(ctx, 50*time.Millisecond); err != nil {
			return nil, err
		}
	}
}

// markLegacyTokens finds the legacy tokens among objects that have just been read in full.
// A legacy token without rules can only be recognised by being in the legacy API's list.
func (c *Client) markLegacyTokens(ctx context.Context, objects []acl.Object) error {
	legacySecrets := sync.OnceValues(func() (map[string]bool, error) { return c.listLegacySecrets(ctx) })
	for _, o := range objects {
		token, isToken := o.(*acl.Token)
		if !isToken || !token.MaybeLegacy {
			continue
		}
		text := gjson.Get(token.Raw, "Rules").Str
		if text == "" {
			listed, err := legacySecrets()
			if err != nil {
				return err
			}
			if !listed[token.Secret] {
				continue
			}
		}
		token.Legacy = acl.NewRules(text, rules.Legacy(text))
		token.Placeholder = text == placeholderRules
	}
	return nil
}

func (c *Client) listLegacySecrets(ctx context.Context) (map[string]bool, error) {
	list, err := c.do(ctx, request{path: "/v1/acl/list", global: true, unscoped: true})
	if err != nil && !isRefusal(err) {
		return nil, err
	}
	secrets := map[string]bool{}
	for _, entry := range list.Array() {
		secrets[entry.Get("ID").Str] = true
	}
	return secrets, nil
}

// placeholderRules deny everything, so that a placeholder has no access under default allow either.
// A later run recognises a placeholder that was left behind by this exact text.
const placeholderRules = `# keyward seed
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

// CreatePlaceholder makes a token that has no access and a secret that is not a UUID. Only the legacy API can do that.
func (c *Client) CreatePlaceholder(ctx context.Context, token *acl.Token) error {
	c.secrets.Hide(token.Secret)
	_, err := c.do(ctx, request{
		method:   http.MethodPut,
		path:     "/v1/acl/create",
		body:     object{"ID": token.Secret, "Name": token.StoredDescription(), "Type": "client", "Rules": placeholderRules},
		unscoped: true,
		before:   c.keepLockFresh,
	})
	return err
}
