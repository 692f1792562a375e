package engine

import (
	"context"

	"keyward/internal/acl"
	"keyward/internal/plan"
	"keyward/internal/query"
)

// Secrets returns the secret of each token in a query. It only reads.
func (e Engine) Secrets(ctx context.Context, q query.SecretQuery) ([]string, error) {
	if err := e.open(ctx); err != nil {
		return nil, err
	}
	defer e.close(ctx)
	r := newReader(e.Store)
	err := r.readUntilComplete(ctx, func(snapshot plan.Snapshot) plan.Missing {
		missing := unloaded(snapshot.Estate, []acl.Kind{acl.TokenKind})
		missing.Objects = q.Unread(snapshot.Estate)
		return missing
	})
	if err != nil {
		return nil, err
	}

	secrets := q.Answer(e.Report, r.Estate)
	return secrets, e.Report.Err()
}
