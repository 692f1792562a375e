package plan

import (
	"cmp"
	"regexp"
	"slices"
	"sync"

	"keyward/internal/acl"
	"keyward/internal/diag"
	"keyward/internal/mesh"
	"keyward/internal/option"
)

// IntentionSpec is what a task says about an intention.
type IntentionSpec struct {
	option.Origin
	mesh.Intention
	// HasDescription is false if that option is omitted.
	HasDescription, Absent bool
}

// MeshPlan is the part of a plan that is about intentions. Its meshes are empty unless the request ReadsMesh.
type MeshPlan struct {
	Existing, Desired *mesh.Mesh
	Changes           []mesh.Change
	// Listed has an element for each of the request's Intentions that exists, or is to.
	Listed []ListedIntention
	// Unmanaged and Drift are as in a Plan.
	Unmanaged []*mesh.Intention
	Drift     []IntentionDrift

	// Assess sets these.
	Connections []mesh.ConnectionChange
	Stages      [][]mesh.Write
}

// ListedIntention is as Listed.
type ListedIntention struct {
	mesh.Change
	At      diag.Path
	Differs bool
}

// IntentionDrift is a change that the option since has left out.
type IntentionDrift struct {
	mesh.Change
	// File is as in a Drift.
	File   string
	Reason diag.Text
}

func (s IntentionSpec) validate(v *validator) {
	if _, _, found := acl.FindMarker(s.Description); found {
		v.Errorf(s.At.To("description"), `has a "[keyward ...]" marker, which Keyward keeps itself; leave that part out`)
	}
	if s.Invalid || s.Absent {
		return
	}
	switch hasAction, hasPermissions := s.Action != "", s.Permissions != ""; {
	case hasAction && hasPermissions:
		v.Errorf(s.At.To("permissions"), "take the place of action; keep one")
	case !hasAction && !hasPermissions:
		v.Errorf(s.At, "needs action: allow, action: deny, or permissions")
	case hasPermissions && s.Destination == mesh.Any:
		v.Errorf(s.At.To("permissions"), "Consul takes none for every destination; name one service, or write action")
	}
	if name := s.Source.Name; s.Action != mesh.Deny && name != mesh.Any && regexp.QuoteMeta(name) != name {
		v.Warnf(s.At.To("source"), "before Consul 2.0.4, a proxy reads %q as a regular expression, "+
			"and so admits other names too; call the service by letters, digits and hyphens", name)
	}
}

func (b *builder) requireMesh() { b.mesh = b.readMesh() }

func (b *builder) planMesh() {
	b.Mesh = MeshPlan{Existing: mesh.New(), Desired: mesh.New()}
	if b.mesh == nil {
		return
	}
	b.Mesh.Existing = b.withLostMarkers(b.mesh)
	b.Mesh.Desired = b.Mesh.Existing.Clone()
	isListed := map[mesh.Pair]bool{}
	names := sync.OnceValue(func() caseIndex { return newCaseIndex(b.mesh) })
	for _, spec := range b.Request.Intentions {
		isNew := !spec.Absent && b.Mesh.Existing.Get(spec.Pair) == nil
		if b.declare(spec.At, spec.Title(), "") && (!isNew || names().admit(b, spec)) {
			b.planIntention(spec)
		}
		isListed[spec.Pair] = true
	}
	for _, spec := range b.Request.Intentions {
		if !spec.Absent {
			continue
		}
		if twin, exists := names().twinOf(spec.Pair); exists && !isListed[twin] {
			b.fail(spec.At, "%s differs from this only in case, and Consul confuses the two; to remove it, write its names",
				twin.Title())
		}
	}
	if !b.Request.IsOneObject() {
		b.planUnlistedIntentions(isListed)
	}
	slices.SortFunc(b.Mesh.Changes, func(a, b mesh.Change) int { return a.Intention().Compare(b.Intention().Pair) })
}

// readMesh returns nil if there are no intentions to plan, if they have yet to be read, or if they cannot be.
func (b *builder) readMesh() *mesh.Mesh {
	request := b.Request
	switch {
	case !request.ReadsMesh():
		if b.snapshot.Mesh != nil && len(b.snapshot.Mesh.All()) > 0 {
			b.warn(nil, "the new estate does not have the key intentions, so a sync leaves the old ones as they are; "+
				"to remove them, write intentions: []")
		}
		return nil
	case request.IsOffline():
		return cmp.Or(b.snapshot.Mesh, mesh.New()).Under(*cmp.Or(b.Server.Cluster, &acl.ClusterConfig{}))
	}
	scope := MeshScope{Destination: mesh.Any, NeedsRule: request.IsAboutMesh()}
	if request.IsOneObject() {
		scope = MeshScope{Destination: request.Intentions[0].Destination, WithoutACLs: true}
	}
	var existing *mesh.Mesh
	if existing, b.missing = scope.In(b.snapshot); existing == nil {
		return nil
	}
	switch err := existing.Err(); {
	case err == nil:
		return existing
	case request.IsAboutMesh(), !existing.IsOff && existing.WhyTooOld == "":
		b.Problems.AddError(err)
	case !existing.IsOff:
		b.warn(nil, "the plan does not cover intentions, because %s", existing.WhyTooOld)
	}
	return nil
}

func (b *builder) planIntention(spec IntentionSpec) {
	existing := b.Mesh.Existing.Get(spec.Pair)
	change := mesh.Change{Before: existing}
	if !spec.Absent {
		change.After = b.draftIntention(spec, existing)
	}
	differs := !mesh.Same(existing, change.After)
	if differs {
		b.recordIntention(change)
	} else {
		change.After = existing
	}
	if change.Intention() != nil {
		b.Mesh.Listed = append(b.Mesh.Listed, ListedIntention{change, spec.At, differs})
	}
}

func (b *builder) draftIntention(spec IntentionSpec, existing *mesh.Intention) *mesh.Intention {
	desired := *cmp.Or(existing, &mesh.Intention{Pair: spec.Pair})
	desired.Action, desired.Permissions, desired.MarkerIsDisplaced = spec.Action, spec.Permissions, false
	if spec.HasDescription || b.Request.IsAuthoritative() {
		desired.Description = spec.Description
	}
	desired.Marker.Owner = cmp.Or(b.Request.Sync().Owner, desired.Marker.Owner)

	marked := desired // as the sync of a project that is only compared will mark it
	marked.Marker.Owner = cmp.Or(b.Request.Comparison().Owner, marked.Marker.Owner)
	if excess := len(marked.StoredDescription()) - mesh.MaxDescription; excess > 0 {
		b.fail(spec.At.To("description"), "Consul takes %d bytes, including the owner's marker; shorten it by %d",
			mesh.MaxDescription, excess)
	}
	return &desired
}

func (b *builder) recordIntention(change mesh.Change) {
	b.Mesh.Changes = append(b.Mesh.Changes, change)
	b.Mesh.Desired.Apply(change)
}

func (b *builder) planUnlistedIntentions(isListed map[mesh.Pair]bool) {
	except := b.Request.Sync().UnmanagedExcept
	for _, existing := range b.Mesh.Existing.All() {
		switch {
		case isListed[existing.Pair]:
		case b.prunesOwner(existing.Marker.Owner):
			b.recordIntention(mesh.Change{Before: existing})
		case existing.Marker.Owner != "":
		case except == nil || !b.excepts(except.SelectsIntention(existing)):
			b.Mesh.Unmanaged = append(b.Mesh.Unmanaged, existing)
		}
	}
}

// assessMesh works out which connections open or close, and the order of the writes.
func (p *Plan) assessMesh() {
	if len(p.Mesh.Changes) == 0 {
		return
	}
	p.Mesh.Connections = mesh.Diff(p.Mesh.Existing, p.Mesh.Desired)
	p.Mesh.Stages = mesh.Stages(p.Mesh.Existing, p.Mesh.Changes)
	p.Mesh.Changes = nil
	for _, write := range slices.Concat(p.Mesh.Stages...) {
		p.Mesh.Changes = append(p.Mesh.Changes, write.Changes...)
	}
}

// ListedAsDesired returns the intentions that the request declares.
func (m MeshPlan) ListedAsDesired() (intentions []*mesh.Intention) {
	for _, listed := range m.Listed {
		if listed.After != nil {
			intentions = append(intentions, listed.After)
		}
	}
	return intentions
}

// Destinations returns those whose entry is written, in order.
func (m MeshPlan) Destinations() (names []string) {
	for _, change := range m.Changes {
		names = append(names, change.Intention().Destination)
	}
	return acl.Sorted(names)
}

// ConnectionsAfter is AccessAfter for connections.
func (m MeshPlan) ConnectionsAfter(done, unconfirmed []mesh.Change) []mesh.ConnectionChange {
	apply := func(before *mesh.Mesh, changes []mesh.Change) *mesh.Mesh {
		after := before.Clone()
		for _, change := range changes {
			after.Apply(change)
		}
		return after
	}
	written := apply(m.Existing, done)
	changes := mesh.Diff(m.Existing, written)
	for _, change := range mesh.Diff(written, apply(written, unconfirmed)) {
		changes = append(changes, change.MadeUnknown(whyUnconfirmed))
	}
	return changes
}
