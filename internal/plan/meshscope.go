package plan

import (
	"keyward/internal/access"
	"keyward/internal/acl"
	"keyward/internal/acl/rules"
	"keyward/internal/mesh"
)

// MeshScope says which intentions some work needs.
type MeshScope struct {
	// Destination is mesh.Any for all. Any other comes with the intentions for every destination.
	Destination string
	// WithoutACLs is for a caller that may have no access to the ACL objects.
	WithoutACLs bool
	// NeedsRule demands that the caller may read every intention, even if the server has none that it may not.
	NeedsRule bool
}

// In returns the mesh of a snapshot, with its default and its sight as far as the ACLs tell those.
// It returns nil if something is missing.
func (s MeshScope) In(snapshot Snapshot) (*mesh.Mesh, Missing) {
	read := snapshot.Mesh
	switch {
	case read == nil:
		return nil, Missing{Mesh: s.Destination}
	case read.IsOff, read.WhyTooOld != "":
		return read, Missing{}
	case s.WithoutACLs:
		trusted := *read // whoever may write the entry for every destination may read them all
		if trusted.Sight == mesh.Unconfirmed {
			trusted.Sight = mesh.Whole
		}
		return &trusted, Missing{}
	}
	needsRule := s.NeedsRule && read.Sight == mesh.Whole
	cluster, missing := ClusterConfigFor(snapshot.Server, snapshot.Estate)
	if !missing.IsEmpty() {
		return nil, missing
	}
	m := read.Under(cluster)
	if needsRule && snapshot.Estate.Caller() != nil {
		m.Sight = mesh.Unconfirmed
	}
	if m.Sight, missing = ConfirmSight(snapshot, m.Sight, access.Intention); !missing.IsEmpty() {
		return nil, missing
	}
	return m, Missing{}
}

// ConfirmSight takes an unconfirmed list to be whole if the caller may read every name of some resources.
func ConfirmSight(snapshot Snapshot, sight mesh.Sight, resources ...rules.Resource) (mesh.Sight, Missing) {
	estate := snapshot.Estate
	if sight != mesh.Unconfirmed || estate.Caller() == nil {
		return sight, Missing{}
	}
	cluster, missing := ClusterConfigFor(snapshot.Server, estate, View{estate, []*acl.Token{estate.Caller()}})
	if !missing.IsEmpty() {
		return sight, missing
	}
	caller := access.Of(estate, cluster, estate.Caller())
	for _, resource := range resources {
		if !caller.HasEverywhere(access.AnyName(resource, rules.Read)) {
			return sight, Missing{}
		}
	}
	return mesh.Whole, Missing{}
}

// CatalogIn returns the catalog of a snapshot, with its sight as far as the ACLs tell that.
// It returns nil if something is missing.
func CatalogIn(snapshot Snapshot) (*mesh.Catalog, Missing) {
	if snapshot.Server.Catalog == nil {
		return nil, Missing{Catalog: true}
	}
	catalog := *snapshot.Server.Catalog
	sight, missing := ConfirmSight(snapshot, catalog.Sight, rules.Service, rules.Node)
	if !missing.IsEmpty() {
		return nil, missing
	}
	catalog.Sight = sight
	return &catalog, Missing{}
}
