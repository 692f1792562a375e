package engine

import (
	"context"
	"errors"
	"maps"
	"time"

	"keyward/internal/acl"
	"keyward/internal/diag/interrupt"
	"keyward/internal/plan"
	"keyward/internal/plan/guard"
)

// reader builds up a snapshot from what the planner says is missing.
type reader struct {
	store Store
	plan.Snapshot
}

func newReader(store Store) *reader {
	server := plan.Server{Lacks: map[string]string{}, TemplateRules: map[string]*acl.Rules{}}
	return &reader{store: store, Snapshot: plan.Snapshot{Server: server}}
}

// maxAttempts bounds how often reading starts again because objects were deleted meanwhile.
const maxAttempts = 10

// readUntilComplete starts from an empty estate, and fetches what try says is missing until nothing is.
// What has been learned about the server is kept, because that does not change during a task.
func (r *reader) readUntilComplete(ctx context.Context, try func(plan.Snapshot) plan.Missing) error {
	var err error
	for range maxAttempts {
		r.Estate, r.Mesh, r.Now = acl.NewEstate(), nil, time.Now()
		r.SearchedSecrets = map[string]bool{}
		err = r.complete(ctx, try)
		if !errors.Is(err, acl.ErrStale) {
			break
		}
	}
	return err
}

func (r *reader) complete(ctx context.Context, try func(plan.Snapshot) plan.Missing) error {
	for {
		missing, err := interrupt.Compute(ctx, func() plan.Missing { return try(r.Snapshot) })
		if err != nil || missing.IsEmpty() {
			return err
		}
		if err := r.fetchObjects(ctx, missing); err != nil {
			return err
		}
		if err := r.fetchMesh(ctx, missing); err != nil {
			return err
		}
		if err := r.fetchServerFacts(ctx, missing); err != nil {
			return err
		}
	}
}

// plan returns the plan of a request against the cluster as it is now.
func (r *reader) plan(ctx context.Context, request plan.Request) (*plan.Plan, error) {
	var p *plan.Plan
	err := r.readUntilComplete(ctx, func(snapshot plan.Snapshot) (missing plan.Missing) {
		if request.IsSync() { // its result names the tokens that it does not manage too
			if missing = plan.PossiblyExposed(snapshot.Estate); !missing.IsEmpty() {
				return missing
			}
		}
		p, missing = guard.Plan(snapshot, request)
		return missing
	})
	if err != nil {
		return nil, err // planning may still go on
	}
	return p, nil
}

// planUnchanged returns the plan of a request if its one object shows that there is nothing to do, and else nil.
func (r *reader) planUnchanged(ctx context.Context, request plan.Request) (*plan.Plan, error) {
	key, ok := plan.DirectRef(request)
	if !ok {
		return nil, nil
	}
	found, err := r.store.Find(ctx, key)
	if found == nil {
		return nil, err
	}
	r.Estate, r.SearchedSecrets = plan.Around(found), map[string]bool{}
	if r.Estate == nil {
		return nil, nil
	}
	var p *plan.Plan
	err = r.complete(ctx, func(snapshot plan.Snapshot) (missing plan.Missing) {
		if p, missing = guard.Plan(snapshot, request); !missing.MayBeUnchanged() {
			return plan.Missing{}
		}
		return missing
	})
	if err != nil && !errors.Is(err, acl.ErrStale) {
		return nil, err
	}
	if p == nil || !p.IsEmpty() || len(p.Problems) > 0 {
		return nil, nil
	}
	return p, nil
}

func (r *reader) fetchObjects(ctx context.Context, missing plan.Missing) error {
	if err := r.store.Load(ctx, r.Estate, missing.Kinds...); err != nil {
		return err
	}
	if err := r.store.FindBySecret(ctx, r.Estate, missing.Secrets); err != nil {
		return err
	}
	for _, secret := range missing.Secrets {
		r.SearchedSecrets[secret] = true
	}
	if missing.OtherDatacenters {
		if err := r.store.LoadOtherDatacenters(ctx, r.Estate); err != nil {
			return err
		}
	}
	return r.store.ReadInFull(ctx, r.Estate, missing.Objects)
}

func (r *reader) fetchMesh(ctx context.Context, missing plan.Missing) (err error) {
	if missing.Mesh != "" {
		r.Mesh, err = r.store.LoadMesh(ctx, r.Estate, missing.Mesh)
	}
	if missing.Catalog && err == nil {
		r.Server.Catalog, err = r.store.Catalog(ctx, r.Estate)
	}
	return err
}

func (r *reader) fetchServerFacts(ctx context.Context, missing plan.Missing) error {
	for _, feature := range missing.Features {
		reason, err := r.store.Lacks(ctx, feature)
		if err != nil {
			return err
		}
		r.Server.Lacks[feature.Name] = reason
	}
	if missing.Release {
		known, err := r.store.Release(ctx)
		if err != nil {
			return err
		}
		r.Server.Release = &known
	}
	if missing.Cluster {
		cluster, err := r.store.ClusterConfig(ctx, r.Estate)
		if err != nil {
			return err
		}
		r.Server.Cluster = &cluster
	}
	if missing.Tokenless {
		tokenless, err := r.store.TokenlessAccess(ctx)
		if err != nil {
			return err
		}
		r.Server.Tokenless = &tokenless
	}
	if missing.Staleness {
		staleness, err := r.store.Staleness(ctx)
		if err != nil {
			return err
		}
		r.Server.Staleness = &staleness
	}
	if missing.Services {
		services, err := r.store.Services(ctx)
		if err != nil {
			return err
		}
		r.Server.Services = append([]string{}, services...)
	}
	return r.fetchTemplates(ctx, missing)
}

func (r *reader) fetchTemplates(ctx context.Context, missing plan.Missing) error {
	if missing.Templates {
		listed, err := r.store.Templates(ctx)
		if err != nil {
			return err
		}
		r.Server.Templates = acl.TemplateCatalog{}
		maps.Copy(r.Server.Templates, listed)
	}
	for _, template := range missing.TemplateRules {
		rules, err := r.store.TemplateRules(ctx, template)
		if err != nil {
			return err
		}
		r.Server.TemplateRules[template.Call()] = rules
	}
	return nil
}

// unloaded says which of some kinds have yet to be listed.
func unloaded(estate *acl.Estate, kinds []acl.Kind) plan.Missing {
	var missing plan.Missing
	for _, kind := range kinds {
		if !estate.Loaded[kind] {
			missing.Kinds = append(missing.Kinds, kind)
		}
	}
	return missing
}
