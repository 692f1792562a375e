package plan

import (
	"context"
	"fmt"

	"keyward/internal/acl"
)

// Reader is the part of a server that a plan is made from.
type Reader interface {
	Server
	// Load lists the kinds that the estate does not have yet.
	Load(ctx context.Context, estate *acl.Estate, kinds ...acl.Kind) error
	// Complete reads objects in full, in place. It fails with acl.ErrStale if one is gone.
	Complete(ctx context.Context, objects []acl.Object) error
	// Identify puts the tokens that have these secrets into the estate, in full.
	Identify(ctx context.Context, estate *acl.Estate, secrets []string) error
	// Setting learns what else decides access, but for the rules of templates.
	Setting(ctx context.Context, estate *acl.Estate) (acl.Setting, error)
	// TemplateRules returns, by Template.Call, the rules of those templates that the server will show.
	TemplateRules(ctx context.Context, templates []acl.Template) (map[string]*acl.Rules, error)
}

// Store is a server that a plan can be applied to.
type Store interface {
	Reader
	// Claim waits until no other run is writing, and keeps it so until release.
	Claim(ctx context.Context) (release func(), err error)
	// Outwait returns when the present claim has ended, and ends it if its run is dead.
	Outwait(ctx context.Context) error
	// Seed makes a token with a free-text secret and no access.
	Seed(ctx context.Context, token *acl.Token) error
	// Write makes one change, and fills in its After from the server's answer.
	Write(ctx context.Context, change acl.Change) error
}

// Outcome is a plan with how far it got.
type Outcome struct {
	*Plan
	// Done lists the changes that were made, or in check mode would be.
	Done    []acl.Change
	Changed bool
}

// Converge brings the store to what the request says. Check mode is the same path
// without the writes. A refusal is no error: it is among the outcome's Problems.
// The outcome says what was written even when err is not nil.
func Converge(ctx context.Context, store Store, request Request) (Outcome, error) {
	p, err := prepare(ctx, store, request, request.Check)
	if err == nil && !request.Check && p.Live.Claimed && (p.Refused() || len(p.Changes) == 0) {
		// What was read may be the middle of another run's work. A caller that may
		// not end a dead claim still gets its answer.
		if store.Outwait(ctx) == nil && p.Refused() {
			p, err = prepare(ctx, store, request, false)
		}
	}
	switch {
	case err != nil || p.Refused():
		return Outcome{Plan: p}, err
	case request.Check:
		return Outcome{p, p.Changes, len(p.Changes)+len(p.Deliveries) > 0}, nil
	case len(p.Changes) == 0:
		return apply(ctx, store, p, func() {})
	}

	release, err := store.Claim(ctx)
	if err != nil {
		return Outcome{Plan: p}, failure(err, nil, nil)
	}
	defer release()
	// Consul has no check-and-set, so only what is read under the claim can be trusted.
	if p, err = prepare(ctx, store, request, true); err != nil || p.Refused() {
		return Outcome{Plan: p}, err
	}
	if seeded, err := seed(ctx, store, p); err != nil {
		return Outcome{Plan: p, Changed: seeded}, err
	} else if seeded {
		return applySeeded(ctx, store, request, p.Checksum, release)
	}
	return apply(ctx, store, p, release)
}

// seed makes the tokens whose secret only the legacy API takes.
func seed(ctx context.Context, store Store, p *Plan) (seeded bool, err error) {
	for _, change := range p.Changes {
		if token, ok := change.After.(*acl.Token); ok && token.NeedsSeed() {
			if err := store.Seed(ctx, token); err != nil {
				return seeded, failure(err, nil, []acl.Change{change})
			}
			seeded = true
		}
	}
	return seeded, nil
}

// applySeeded plans again, now that the server has chosen the seeds' accessors.
func applySeeded(ctx context.Context, store Store, request Request, checksum string, release func()) (Outcome, error) {
	if request.Sync != nil {
		sync := *request.Sync
		sync.Checksum, request.Sync = "", &sync
	}
	p, err := prepare(ctx, store, request, true)
	if err != nil {
		err = fmt.Errorf("%w. The new token exists, with no access; run the task again to finish", err)
	}
	if p.Checksum = checksum; err != nil || p.Refused() {
		return Outcome{Plan: p, Changed: true}, err
	}
	return apply(ctx, store, p, release)
}
