package engine

import (
	"context"

	"keyward/internal/acl"
	"keyward/internal/estate"
	"keyward/internal/plan"
)

// Export returns the live objects in the form of an estate file.
func (e Engine) Export(ctx context.Context, options estate.ExportOptions) ([]estate.Element, error) {
	if err := e.open(ctx); err != nil {
		return nil, err
	}
	defer e.close(ctx)
	r := newReader(e.Store)
	err := r.readUntilComplete(ctx, func(snapshot plan.Snapshot) plan.Missing {
		missing := unloaded(snapshot.Estate, options.Kinds)
		missing.Objects = estate.Unread(snapshot.Estate, options)
		if missing.IsEmpty() {
			return plan.PossiblyExposed(snapshot.Estate)
		}
		return missing
	})
	if err != nil {
		return nil, err
	}
	whyNotEnterprise, err := e.Store.Lacks(ctx, acl.EnterpriseEdition)
	if err != nil {
		return nil, err
	}
	elements, problems := estate.Export(r.Estate, whyNotEnterprise != "", &e.Report.Secrets, options)
	e.Report.Problems.Add(problems...)
	return elements, e.Report.Err()
}
