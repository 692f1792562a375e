package consul

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"
	"golang.org/x/sync/errgroup"

	"keyward/internal/acl"
	"keyward/internal/diag/redact"
)

// maxReaders bounds how many reads are under way at once.
const maxReaders = 16

func pathOf(kind acl.Kind) string { return "/v1/acl/" + strings.ReplaceAll(kind.Key(), "_", "-") }
func listPathOf(kind acl.Kind) string {
	return "/v1/acl/" + strings.ReplaceAll(kind.ListKey(), "_", "-")
}

// inParallel returns the result of a read for each input, in the order of the inputs.
func inParallel[In, Out any](
	ctx context.Context, inputs []In, read func(context.Context, In) (Out, error),
) ([]Out, error) {
	results := make([]Out, len(inputs))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(maxReaders)
	for i, input := range inputs {
		group.Go(func() (err error) {
			results[i], err = read(ctx, input)
			return err
		})
	}
	return results, group.Wait()
}

// Load lists the kinds that the estate does not have yet.
func (c *Client) Load(ctx context.Context, estate *acl.Estate, kinds ...acl.Kind) error {
	estate.CallerID = c.callerID
	estate.InSecondary, estate.IsCopy = c.secondary, c.localCaller
	kinds = slices.DeleteFunc(slices.Clone(acl.Kinds), func(kind acl.Kind) bool {
		return estate.Loaded[kind] || !slices.Contains(kinds, kind)
	})
	lists, err := inParallel(ctx, kinds, c.listKind)
	if err != nil {
		return err
	}
	for i, kind := range kinds {
		estate.Loaded[kind] = true
		if kind == acl.PolicyKind {
			c.policyCount = len(lists[i])
		}
		for _, o := range lists[i] {
			if kind == acl.PolicyKind && strings.EqualFold(o.Base().Name, acl.LockName) {
				estate.Locked = true
				c.lockNameIsTaken = !strings.HasPrefix(o.Base().Description, lockDescription)
				continue
			}
			estate.Put(c.adopt(o))
		}
	}
	return nil
}

func (c *Client) listKind(ctx context.Context, kind acl.Kind) ([]acl.Object, error) {
	global := false
	switch kind {
	case acl.TokenKind:
		return c.listTokens(ctx)
	case acl.PolicyKind, acl.RoleKind:
		global = true
	case acl.AuthMethodKind, acl.BindingRuleKind:
	}
	return c.list(ctx, kind, global)
}

// list asks the primary datacenter if global is true, and otherwise the task's own.
func (c *Client) list(ctx context.Context, kind acl.Kind, global bool) ([]acl.Object, error) {
	if !global && !c.replicatesTokens {
		return nil, nil
	}
	isLagging := func(err error) bool { return !global && c.callerIsLagging(err) }
	return c.listBy(ctx, kind, request{global: global, isLagging: isLagging})
}

func (c *Client) listBy(ctx context.Context, kind acl.Kind, r request) ([]acl.Object, error) {
	r.path, r.verify = listPathOf(kind), isList
	answer, err := c.do(ctx, r)
	return acl.DecodeList(answer, func(entry gjson.Result) acl.Object { return acl.DecodeListEntry(kind, entry) }), err
}

func isList(answer gjson.Result) error {
	if !answer.IsArray() && answer.Raw != "null" {
		return errWrongShape
	}
	return nil
}

func isObject(answer gjson.Result) error {
	if !answer.Get("CreateIndex").Exists() {
		return errWrongShape
	}
	return nil
}

// policyLag is how long a secondary may refuse the caller only because it lacks the caller's newest policy.
const policyLag = 10 * time.Second

// callerIsLagging reports whether a secondary's refusal may pass once replication has caught up.
// The primary has accepted the caller, so the secondary will come to know it.
func (c *Client) callerIsLagging(err error) bool {
	if c.primary == "" {
		return false
	}
	return says(err, "ACL not found") || says(err, "Permission denied") && time.Since(c.dialled) < policyLag
}

// listCurrentTokens takes the global tokens from the primary, and the local ones from the task's datacenter.
func (c *Client) listCurrentTokens(ctx context.Context) ([]acl.Object, error) {
	inPrimary, err := c.list(ctx, acl.TokenKind, true)
	if err != nil || c.primary == "" {
		return inPrimary, err
	}
	inSecondary, err := c.list(ctx, acl.TokenKind, false)
	global := slices.DeleteFunc(inPrimary, acl.Object.IsLocal)
	local := slices.DeleteFunc(inSecondary, func(o acl.Object) bool { return !o.IsLocal() })
	return append(global, local...), err
}

// read returns an object's JSON. If the object does not exist, neither does the result.
func (c *Client) read(ctx context.Context, o acl.Object) (gjson.Result, error) {
	answer, err := c.do(ctx, request{path: pathOf(o.Kind()) + "/" + o.Base().ID, global: !o.IsLocal(), verify: isObject})
	if isMissing(err) {
		return gjson.Result{}, nil
	}
	return answer, err
}

// ReadInFull replaces list entries with complete objects. It fails with acl.ErrStale if one is gone.
// If it is the caller that has gone, the next list says so.
func (c *Client) ReadInFull(ctx context.Context, estate *acl.Estate, objects []acl.Object) error {
	var distinct []acl.Object
	seen := make(map[acl.Object]bool, len(objects))
	for _, o := range objects {
		if !seen[o] {
			distinct = append(distinct, o)
		}
		seen[o] = true
	}
	complete, err := inParallel(ctx, distinct, c.readInFull)
	if err != nil {
		return err
	}
	return c.putAll(ctx, estate, complete)
}

func (c *Client) readInFull(ctx context.Context, o acl.Object) (acl.Object, error) {
	if isPending(o) {
		return nil, errNoAccessor
	}
	answer, err := c.read(ctx, o)
	switch {
	case err != nil:
		return nil, err
	case !answer.Exists():
		return nil, acl.ErrStale
	}
	complete := acl.Decode(o.Kind(), answer)
	if !strings.EqualFold(complete.Base().ID, o.Base().ID) {
		return nil, c.notConsul()
	}
	return complete, nil
}

// FindBySecret adds the tokens that have these secrets to the estate, in full.
func (c *Client) FindBySecret(ctx context.Context, estate *acl.Estate, secrets []string) error {
	tokens, err := inParallel(ctx, secrets, c.self)
	if err != nil {
		return err
	}
	var found []acl.Object
	for i, token := range tokens {
		if token == nil {
			continue
		}
		c.secrets.Hide(secrets[i])
		if listedBeforeItsAccessor := estate.Token(pendingIDOf(token)); listedBeforeItsAccessor != nil {
			estate.Remove(listedBeforeItsAccessor)
		}
		found = append(found, token)
	}
	return c.putAll(ctx, estate, found)
}

// putAll adds objects that have just been read in full.
func (c *Client) putAll(ctx context.Context, estate *acl.Estate, objects []acl.Object) error {
	for i, o := range objects {
		objects[i] = c.adopt(o)
	}
	if err := c.markLegacyTokens(ctx, objects); err != nil {
		return err
	}
	for _, o := range objects {
		estate.Put(o)
	}
	return nil
}

// adopt notes what the client must know later about an object that
// the server has shown, and returns it as the engine is to see it.
func (c *Client) adopt(o acl.Object) acl.Object {
	if method, ok := o.(*acl.AuthMethod); ok {
		c.secrets.Hide(method.Config.Credentials()...)
	}
	// A short secret may be an ordinary word, which messages about other things need.
	if token, ok := o.(*acl.Token); ok && (token.IsExposed() || len(token.Secret) >= redact.LongSecret) {
		c.secrets.Hide(token.Secret)
	}
	if o.Kind() == acl.BindingRuleKind {
		c.knownRules.Store(o.Base().ID, true)
	}
	return c.withoutFence(o)
}

func decodeToken(j gjson.Result) *acl.Token { return acl.Decode(acl.TokenKind, j).(*acl.Token) }

func texts(list gjson.Result) []string { return acl.DecodeList(list, gjson.Result.String) }
