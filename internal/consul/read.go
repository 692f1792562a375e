package consul

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"
	"golang.org/x/sync/errgroup"

	"keyward/internal/acl"
)

// readers bounds the reads under way at once.
const readers = 16

func pathOf(kind acl.Kind) string { return "/v1/acl/" + strings.ReplaceAll(kind.Key(), "_", "-") }

func inParallel[T any](ctx context.Context, things []T, work func(context.Context, int, T) error) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(readers)
	for i, thing := range things {
		group.Go(func() error { return work(ctx, i, thing) })
	}
	return group.Wait()
}

// Load lists the kinds that the estate does not have yet.
func (c *Client) Load(ctx context.Context, estate *acl.Estate, kinds ...acl.Kind) error {
	estate.CallerID = c.callerID
	kinds = slices.DeleteFunc(slices.Clone(acl.Kinds), func(k acl.Kind) bool { return estate.Loaded[k] || !slices.Contains(kinds, k) })
	lists := make([][]acl.Object, len(kinds))
	err := inParallel(ctx, kinds, func(ctx context.Context, i int, kind acl.Kind) (err error) {
		if kind == acl.TokenKind {
			lists[i], err = c.listTokens(ctx)
		} else {
			lists[i], err = c.list(ctx, kind, kind == acl.PolicyKind || kind == acl.RoleKind)
		}
		return err
	})
	if err != nil {
		return err
	}
	for i, kind := range kinds {
		estate.Loaded[kind] = true
		for _, o := range lists[i] {
			if kind == acl.PolicyKind && strings.EqualFold(o.Base().Name, acl.ClaimName) {
				estate.Claimed = true
				continue
			}
			c.note(o)
			estate.Put(o)
		}
	}
	return nil
}

func (c *Client) list(ctx context.Context, kind acl.Kind, global bool) ([]acl.Object, error) {
	if !global && !c.replicatesTokens {
		return nil, nil
	}
	answer, err := c.do(ctx, request{
		path: "/v1/acl/" + strings.ReplaceAll(kind.ListKey(), "_", "-"), global: global,
		lagging: func(err error) bool { return !global && c.callerLags(err) },
		verify: func(list gjson.Result) error {
			if !list.IsArray() && list.Raw != "null" {
				return errWrongShape
			}
			return nil
		},
	})
	return each(answer, func(entry gjson.Result) acl.Object {
		o := decoders[kind](entry)
		o.Base().Partial = kind != acl.RoleKind && kind != acl.BindingRuleKind
		if policy, ok := o.(*acl.Policy); ok {
			policy.Rules = nil
		}
		return o
	}), err
}

// policyLag is how long a secondary's refusal may be for want of the caller's newest policy.
const policyLag = 10 * time.Second

// callerLags reports whether replication may mend a secondary's refusal. The primary
// has vouched for the caller, so the secondary will come to know it.
func (c *Client) callerLags(err error) bool {
	return c.primary != "" && (says(err, "ACL not found") || says(err, "Permission denied") && time.Since(c.dialled) < policyLag)
}

// listCurrentTokens takes, in a secondary, the global tokens from the primary and its own from itself.
func (c *Client) listCurrentTokens(ctx context.Context) ([]acl.Object, error) {
	tokens, err := c.list(ctx, acl.TokenKind, true)
	if err != nil || c.primary == "" {
		return tokens, err
	}
	own, err := c.list(ctx, acl.TokenKind, false)
	return append(slices.DeleteFunc(tokens, acl.IsLocal), slices.DeleteFunc(own, func(o acl.Object) bool { return !acl.IsLocal(o) })...), err
}

// read returns an object's JSON, which does not exist if the object does not.
func (c *Client) read(ctx context.Context, o acl.Object) (gjson.Result, error) {
	answer, err := c.do(ctx, request{path: pathOf(o.Kind()) + "/" + o.Base().ID, global: !acl.IsLocal(o), verify: isObject})
	if isMissing(err) {
		return gjson.Result{}, nil
	}
	return answer, err
}

func isObject(answer gjson.Result) error {
	if !answer.Get("CreateIndex").Exists() {
		return errWrongShape
	}
	return nil
}

// Complete reads objects in full, in place. It fails with acl.ErrStale if one is gone;
// if the caller is what has gone, the next list says so.
func (c *Client) Complete(ctx context.Context, objects []acl.Object) error {
	seen := make(map[acl.Object]bool, len(objects))
	objects = slices.DeleteFunc(slices.Clone(objects), func(o acl.Object) bool {
		repeated := seen[o]
		seen[o] = true
		return repeated || !o.Base().Partial
	})
	err := inParallel(ctx, objects, func(ctx context.Context, _ int, o acl.Object) error {
		if strings.HasPrefix(o.Base().ID, pendingID) {
			return errNoAccessor
		}
		answer, err := c.read(ctx, o)
		if err == nil && !answer.Exists() {
			return acl.ErrStale
		} else if err == nil {
			c.fill(o, answer)
		}
		return err
	})
	if err != nil {
		return err
	}
	return c.confirmLegacy(ctx, objects)
}

// fill replaces an object with what the server says of it.
func (c *Client) fill(o acl.Object, answer gjson.Result) {
	switch v := o.(type) {
	case *acl.Policy:
		known := v.Rules
		if *v = *decodePolicy(answer); known != nil && known.Text == v.Rules.Text {
			v.Rules = known
		}
	case *acl.Role:
		v.Meta, v.Grants = decodeMeta(answer, "ID"), decodeGrants(answer)
	case *acl.Token:
		minted := v.Minted
		*v = *decodeToken(answer)
		v.Minted = minted
	case *acl.AuthMethod:
		*v = *decodeAuthMethod(answer)
		c.conceal(v.Config.Credentials()...)
	case *acl.BindingRule:
		*v = *decodeBindingRule(answer)
	}
	c.note(o)
}

func (c *Client) note(o acl.Object) {
	if o.Kind() == acl.BindingRuleKind {
		c.mutex.Lock()
		defer c.mutex.Unlock()
		c.knownRules[o.Base().ID] = true
	}
}

// Identify puts the tokens that have these secrets into the estate, in full.
func (c *Client) Identify(ctx context.Context, estate *acl.Estate, secrets []string) error {
	tokens := make([]acl.Object, len(secrets))
	err := inParallel(ctx, secrets, func(ctx context.Context, i int, secret string) error {
		token, err := c.self(ctx, secret)
		if token != nil {
			c.conceal(secret)
			tokens[i] = token
		}
		return err
	})
	if err != nil {
		return err
	}
	tokens = slices.DeleteFunc(tokens, func(o acl.Object) bool { return o == nil })
	for _, token := range tokens {
		if twin := estate.Token(pendingIDOf(token)); twin != nil {
			estate.Remove(twin)
		}
		estate.Put(token)
	}
	return c.confirmLegacy(ctx, tokens)
}
