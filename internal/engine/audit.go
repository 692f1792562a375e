package engine

import (
	"context"
	"time"

	"keyward/internal/access/expect"
	"keyward/internal/acl"
	"keyward/internal/audit"
	"keyward/internal/mesh"
	"keyward/internal/plan"
)

// Audit examines the real cluster. Findings that reach the options' FailOn are an error in the report.
func (e Engine) Audit(ctx context.Context, options audit.Options) (*audit.Result, error) {
	if err := e.open(ctx); err != nil {
		return nil, err
	}
	defer e.close(ctx)
	found, err := e.survey(ctx, Extent{
		Tokens:     func(estate *acl.Estate, _ acl.TokenlessAccess) []*acl.Token { return expect.Everybody(estate) },
		Unread:     audit.ToRead,
		WithLogins: true, WithTokenless: true, WithOtherDatacenters: true,
		Mesh: plan.MeshScope{Destination: mesh.Any}, WithCatalog: true,
	})
	if err != nil {
		return nil, err
	}
	inspection, err := e.Store.Inspect(ctx)
	if err != nil {
		return nil, err
	}
	if inspection.Community {
		found.Cluster.Blocks = acl.BlocksIgnored
	}
	inspection.Staleness, err = e.Store.Staleness(ctx)
	if err != nil {
		return nil, err
	}
	in := audit.Input{Estate: found.Estate, Cluster: found.Cluster, Inspection: inspection, Now: time.Now()}
	in.Mesh, in.Catalog = found.Mesh, found.catalog
	result, err := audit.Run(in, options)
	if err != nil {
		return nil, err
	}
	e.Report.Problems.Add(result.Problems...)
	e.Report.Secrets.HideExposed(result.ExposedSecrets...)
	return result, nil
}
