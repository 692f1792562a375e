package enginetest

import (
	"testing"

	"keyward/internal/acl"
	"keyward/internal/acl/release"
	"keyward/internal/plan"
	"keyward/internal/secretfile"
)

// History lists what exists before a plan is made. Each estate is synced in turn, by its owner or by nobody.
type History []struct{ Owner, Estate string }

// Build returns the objects of a cluster that has this history.
func (h History) Build(tb testing.TB) *acl.Estate {
	tb.Helper()
	store := NewStore()
	for _, step := range h {
		MustConverge(tb, store, Sync(tb, plan.Sync{Owner: step.Owner}, step.Estate))
	}
	return store.Estate()
}

// SnapshotOf returns one that lacks nothing, of a server that is Consul 1.16.4.
func SnapshotOf(estate *acl.Estate) plan.Snapshot {
	server := release.Range{Oldest: "1.16.4", Newest: "1.16.4"}
	return plan.Snapshot{
		Estate:    estate,
		UnderLock: true,
		Files:     secretfile.Files{},
		Server: plan.Server{
			Services: []string{},
			Release:  &server,
			Lacks:    map[string]string{acl.LocalChange.Name: "", acl.EnterpriseEdition.Name: "", "type: jwt": ""},
			Cluster:  &acl.ClusterConfig{Datacenter: "dc1", Release: server},
		},
	}
}
