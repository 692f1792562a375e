package plan

import (
	"slices"

	"keyward/internal/acl"
	"keyward/internal/diag"
	"keyward/internal/mesh"
	"keyward/internal/plan/order"
)

// Build works out the changes for a request that has passed Validate. If the snapshot lacks something that they
// depend on, it returns no plan and says what is missing. It asks for as little as it can, so an unchanged
// task reads only the lists of its own kinds.
func Build(snapshot Snapshot, request Request) (*Plan, Missing) {
	p := &Plan{Request: request, Server: snapshot.Server, Files: snapshot.Files, Now: snapshot.Now}
	p.underLock = snapshot.UnderLock
	b := &builder{Plan: p, snapshot: snapshot}
	steps := []func(){
		b.requireOwnKinds,
		b.requireStaleness,
		b.requireMesh,
		b.planChanges,
		b.requireAccessKinds,
		b.requireOtherDatacenters,
		b.requireCluster,
		b.requireLoginKinds,
		b.planMesh,
	}
	for _, step := range steps {
		step()
		if !b.missing.IsEmpty() {
			return nil, b.missing
		}
	}
	return p, Missing{}
}

// builder holds the state of one call of Build.
type builder struct {
	*Plan
	snapshot Snapshot
	missing  Missing
	// mesh is nil if there are no intentions to plan.
	mesh *mesh.Mesh

	// bindingRules has the existing ones.
	bindingRules ruleIndex
	// declared holds what the specs identify their objects by, with the file of each, in order to find repeats.
	declared   map[declaration]diag.Path
	plannedIDs int
}

func (b *builder) requireOwnKinds() {
	if !b.Request.IsOneObject() {
		b.requireKinds(acl.Kinds)
		return
	}
	for _, spec := range b.Request.Specs {
		b.requireKinds(spec.kindsToLoad())
	}
}

func (b *builder) requireAccessKinds() {
	if b.NeedsEvaluator() {
		b.requireKinds(acl.AccessKinds)
	}
}

// requireCluster also asks for the release that the writes are checked against, which saves a round of planning.
func (b *builder) requireCluster() {
	b.missing.Cluster = b.Server.Cluster == nil && b.NeedsEvaluator()
	b.missing.Release = b.Server.Release == nil && len(b.Writes()) > 0
}

func (b *builder) requireLoginKinds() {
	if b.NeedsEvaluator() && !b.Server.Cluster.HasNoLogins && slices.ContainsFunc(b.Changes, canAffectLogins) {
		b.requireKinds(acl.Kinds)
	}
}

// canAffectLogins is true even for a new policy or role, because a binding rule may be waiting for its name.
func canAffectLogins(change acl.Change) bool { return change.Object().Kind() != acl.TokenKind }

func (b *builder) requireKinds(kinds []acl.Kind) {
	for _, kind := range kinds {
		if !b.snapshot.Estate.Loaded[kind] && !b.Request.IsOffline() {
			b.missing.Kinds = append(b.missing.Kinds, kind)
		}
	}
}

// requireFullRead asks for an object to be read in full, if only its list entry has been.
func (b *builder) requireFullRead(o acl.Object) {
	if o.Base().IsListEntry {
		b.missing.Objects = append(b.missing.Objects, o)
	}
}

func (b *builder) planChanges() {
	b.start()
	// A spec can link only to earlier kinds, so its links are planned before it is.
	for _, kind := range acl.Kinds {
		for i, spec := range b.Request.Specs {
			if spec.Kind() == kind {
				b.Effects[i] = spec.plan(b)
				b.checkUnstated(spec.Base(), b.Effects[i])
			}
		}
	}
	b.removeRulesOfRemovedMethods()
	if !b.Request.IsOneObject() {
		b.planIssuers()
		b.planUnlisted()
		b.warnOfReplacedTokens()
	}
	slices.SortStableFunc(b.Changes, order.Compare)

	// A search for a secret reads its token in full, and can change which other objects matter.
	if len(b.missing.Secrets) > 0 {
		b.missing.Objects = nil
	}
}

func (b *builder) start() {
	existing := b.snapshot.Estate
	specs := len(b.Request.Specs)
	b.Existing, b.Desired = existing.Clone(), existing.Clone()
	b.Desired.Expired = nil
	b.Remarks = slices.Clone(b.Request.Comparison().Remarks)
	b.Effects = make([]Effect, specs)
	b.Listed = make([]Listed, 0, specs)
	b.listed = make(map[acl.Object]bool, 2*specs)
	b.declared = make(map[declaration]diag.Path, specs)
	b.retiredIDs = map[string]bool{}
	b.predecessors = map[*acl.Token]*acl.Token{}
	b.restoreMarkers()
	b.restoreLostMarkers()
	b.restoreOwnGenerations()
	b.renameLinks()
	b.tokens = newTokenIndex(b.Existing)
	b.bindingRules = newRuleIndex(b.Existing)
}

// fail reports that there can be no plan for the request.
func (b *builder) fail(at diag.Path, format string, args ...any) {
	b.Problems.Errorf(at, format, args...)
}

func (b *builder) warn(at diag.Path, format string, args ...any) {
	b.Problems.Warnf(at, format, args...)
}
