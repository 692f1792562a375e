package engine

import (
	"context"
	"slices"
	"time"

	"keyward/internal/acl"
	"keyward/internal/mesh"
	"keyward/internal/plan"
	"keyward/internal/plan/guard"
	"keyward/internal/query/export"
)

// Exported is the result of an export.
type Exported struct {
	Elements []export.Element
	// Details is nil unless the options ask for it.
	Details []map[string]any
}

// Export returns the existing objects in the form of an estate file.
func (e Engine) Export(ctx context.Context, options export.Options) (Exported, error) {
	if err := e.open(ctx); err != nil {
		return Exported{}, err
	}
	defer e.close(ctx)
	kinds := options.Kinds
	if !slices.Contains(kinds, acl.TokenKind) { // any other object may show a token's secret
		kinds = append(slices.Clip(kinds), acl.TokenKind)
	}
	var intentions exportedMesh
	r := newReader(e.Store)
	err := r.readUntilComplete(ctx, func(snapshot plan.Snapshot) plan.Missing {
		missing := unloaded(snapshot.Estate, kinds)
		missing.Objects = export.Unread(snapshot.Estate, &e.Report.Secrets, options)
		if missing.IsEmpty() {
			missing = plan.PossiblyExposed(snapshot.Estate)
		}
		if missing.IsEmpty() && options.ForFiles {
			intentions, missing = exportedMeshIn(snapshot, options)
		}
		if missing.IsEmpty() {
			possible := export.PossibleSecrets(snapshot.Estate, &e.Report.Secrets, options)
			possible = append(possible, export.PossibleSecretsIn(intentions.Mesh, snapshot.Estate, options)...)
			missing.Secrets = slices.DeleteFunc(possible, func(secret string) bool { return snapshot.SearchedSecrets[secret] })
		}
		return missing
	})
	if err != nil {
		return Exported{}, err
	}
	if err := e.checkCopy(ctx, r.Estate); err != nil {
		return Exported{}, err
	}
	whyNotEnterprise, err := e.Store.Lacks(ctx, acl.EnterpriseEdition)
	if err != nil {
		return Exported{}, err
	}
	elements, problems := export.Elements(r.Estate, whyNotEnterprise != "", &e.Report.Secrets, options)
	e.Report.Problems.Add(problems...)
	exported := Exported{Elements: elements}
	if options.ForFiles {
		elements, problems := export.Intentions(intentions.Mesh, intentions.catalog, options)
		exported.Elements = append(exported.Elements, elements...)
		e.Report.Problems.Add(problems...)
	}
	if options.WithDetails && !problems.HasErrors() {
		exported.Details, problems = export.Details(r.Estate, options, time.Now())
		e.Report.Problems.Add(problems...)
	}
	return exported, e.Report.Err()
}

type exportedMesh struct {
	*mesh.Mesh
	catalog *mesh.Catalog
}

func exportedMeshIn(snapshot plan.Snapshot, options export.Options) (found exportedMesh, missing plan.Missing) {
	found.Mesh, missing = plan.MeshScope{Destination: mesh.Any}.In(snapshot)
	if missing.IsEmpty() && options.WithUpstreams {
		found.catalog, missing = plan.CatalogIn(snapshot)
	}
	return found, missing
}

// checkCopy fails if the global objects were read from a copy that is out of date. A sync of those would undo changes.
func (e Engine) checkCopy(ctx context.Context, estate *acl.Estate) error {
	if !estate.IsCopy {
		return nil
	}
	staleness, err := e.Store.Staleness(ctx)
	if err != nil || staleness.IsEmpty() {
		return err
	}
	return guard.StaleCopy(staleness)
}
