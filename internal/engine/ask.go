package engine

import (
	"context"

	"github.com/tidwall/gjson"

	"keyward/internal/access/calls"
	"keyward/internal/acl"
	"keyward/internal/acl/release"
	"keyward/internal/diag/redact"
	"keyward/internal/mesh"
	"keyward/internal/plan"
	"keyward/internal/query"
)

// Ask answers a query about the real cluster. It reads only what the tokens in question depend on.
func (e Engine) Ask(ctx context.Context, q query.Query) (query.Answer, error) {
	q.Validate(e.Report)
	if err := e.open(ctx); err != nil {
		return query.Answer{}, err
	}
	defer e.close(ctx)
	extent := Extent{Tokens: q.TokensIn, WithLogins: q.NeedsLogins(), WithTokenless: q.NeedsTokenless()}
	extent.Secret, extent.Unread = q.ShowSecret, q.Unread
	extent.Mesh = plan.MeshScope{Destination: q.MeshScope(), WithoutACLs: !q.IsAboutTokens()}
	found, err := e.survey(ctx, extent)
	if err == nil && found.Mesh != nil {
		err = found.Mesh.Err()
	}
	if err == nil && q.IsAboutTokens() {
		found.Cluster.Staleness, err = e.Store.Staleness(ctx)
	}
	if err != nil {
		return query.Answer{}, err
	}
	e.hideLookalikes(plan.Lookalikes(found.Estate, found.Mesh, acl.Object.StoredDescription))
	found.Lookup = e.lookup(ctx)
	return query.Evaluate(e.Report, found.Subject, q), nil
}

// hideLookalikes masks some UUIDs, which are given by their digits.
func (e Engine) hideLookalikes(uuids map[string][]acl.Object) {
	if len(uuids) > 0 {
		e.Report.Secrets.HideLookalikes(func(uuid string) bool { return uuids[redact.Digits(uuid)] == nil })
	}
}

// lookup lets the table of calls find names with the caller's token.
func (e Engine) lookup(ctx context.Context) calls.Lookup {
	return func(path string) gjson.Result { return e.Store.Lookup(ctx, path) }
}

// Extent says how much of a cluster a question needs.
type Extent struct {
	// Tokens chooses those that are to be evaluated.
	Tokens func(*acl.Estate, acl.TokenlessAccess) []*acl.Token
	// Secret, unless it is empty, is that of a token which must be found by it.
	Secret string
	// Unread, if it is set, names further objects that must be read in full.
	Unread                                          func(*acl.Estate) []acl.Object
	WithLogins, WithTokenless, WithOtherDatacenters bool
	// Mesh has no destination if no intentions are needed. WithCatalog adds the catalog, if there is a mesh.
	Mesh        plan.MeshScope
	WithCatalog bool
}

// Survey reads all that the evaluator needs for an extent. The conformance tests compare its verdicts on that.
func (e Engine) Survey(ctx context.Context, extent Extent) (*acl.Estate, acl.ClusterConfig, error) {
	if err := e.open(ctx); err != nil {
		return nil, acl.ClusterConfig{}, err
	}
	defer e.close(ctx)
	found, err := e.survey(ctx, extent)
	return found.Estate, found.Cluster, err
}

// surveyed is what has been read for an extent.
type surveyed struct {
	query.Subject
	catalog *mesh.Catalog
}

func (e Engine) survey(ctx context.Context, extent Extent) (surveyed, error) {
	var found surveyed
	err := newReader(e.Store).readUntilComplete(ctx, func(snapshot plan.Snapshot) (missing plan.Missing) {
		found.Estate, found.Cluster.DefaultAllow = snapshot.Estate, release.Unknown
		if !extent.Mesh.WithoutACLs {
			found.Cluster, missing = extent.clusterIn(snapshot)
		}
		if missing.IsEmpty() && extent.Mesh.Destination != "" {
			found.Mesh, missing = extent.Mesh.In(snapshot)
		}
		if missing.IsEmpty() && extent.WithCatalog && found.Mesh.Err() == nil {
			found.catalog, missing = plan.CatalogIn(snapshot)
		}
		return missing
	})
	if err != nil {
		return surveyed{}, err // the work may still go on
	}
	return found, nil
}

// clusterIn returns the config in which the tokens can be evaluated, unless something is missing.
func (extent Extent) clusterIn(snapshot plan.Snapshot) (acl.ClusterConfig, plan.Missing) {
	estate, server := snapshot.Estate, snapshot.Server
	missing := unloaded(estate, acl.AccessKinds)
	if extent.WithLogins && server.Cluster != nil && !server.Cluster.HasNoLogins {
		missing = unloaded(estate, acl.Kinds)
	}
	missing.Tokenless = extent.WithTokenless && server.Tokenless == nil
	missing.OtherDatacenters = extent.WithOtherDatacenters && estate.Unreached == nil
	if missing.IsEmpty() {
		missing = plan.PossiblyExposed(estate)
	}
	if missing.IsEmpty() && extent.Secret != "" && !snapshot.SearchedSecrets[extent.Secret] {
		missing.Secrets = []string{extent.Secret}
	}
	if missing.IsEmpty() && extent.Unread != nil {
		missing.Objects = extent.Unread(estate)
	}
	missing.Cluster = server.Cluster == nil
	if !missing.IsEmpty() {
		return acl.ClusterConfig{}, missing
	}
	view := plan.View{Estate: estate, Tokens: extent.Tokens(estate, server.KnownTokenless())}
	return plan.ClusterConfigFor(server, estate, view)
}
