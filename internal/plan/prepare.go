package plan

import (
	"context"
	"errors"
	"slices"

	"keyward/internal/acl"
)

// Afresh calls read with a new estate until that does not go stale under it.
func Afresh(read func(*acl.Estate) error) (err error) {
	const attempts = 10
	for range attempts {
		if err = read(acl.NewEstate()); !errors.Is(err, acl.ErrStale) {
			break
		}
	}
	return err
}

// prepare loads, builds and guards. The plan is never nil. Its access changes are
// worked out only if the plan is final, or a checksum depends on them.
func prepare(ctx context.Context, store Reader, request Request, final bool) (p *Plan, err error) {
	p = &Plan{}
	err = Afresh(func(live *acl.Estate) error {
		built, err := load(ctx, store, live, request)
		if err != nil {
			return err
		}
		p = built
		if err := p.checkServer(ctx, store); err != nil || p.Refused() {
			return err
		}
		return p.judge(ctx, store, request, final || request.Sync != nil && request.Sync.Checksum != "")
	})
	return p, err
}

// load builds the plan, and fetches what it turns out to lack, until it lacks nothing.
// So an unchanged task reads only the lists of its own kinds.
func load(ctx context.Context, store Reader, live *acl.Estate, request Request) (*Plan, error) {
	kinds := acl.Kinds
	if request.Sync == nil {
		kinds = nil
		for _, spec := range request.Specs {
			kinds = append(kinds, spec.kinds()...)
		}
	}
	asked := map[string]bool{}
	for {
		if err := store.Load(ctx, live, kinds...); err != nil {
			return nil, err
		}
		p := build(&builder{request: request, asked: asked}, live)
		var err error
		switch {
		case len(p.unasked) > 0:
			for _, secret := range p.unasked {
				asked[secret] = true
			}
			err = store.Identify(ctx, live, p.unasked)
		case len(p.unread) > 0:
			err = store.Complete(ctx, p.unread)
		case len(p.Changes) > 0 && slices.ContainsFunc(AccessKinds, func(k acl.Kind) bool { return !live.Loaded[k] }):
			kinds = AccessKinds
		default:
			return p, nil
		}
		if err != nil {
			return nil, err
		}
	}
}

// AccessKinds are the kinds that a token's access rests on.
var AccessKinds = []acl.Kind{acl.PolicyKind, acl.RoleKind, acl.TokenKind}
