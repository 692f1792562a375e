package engine

import (
	"keyward/internal/access"
	"keyward/internal/acl"
	"keyward/internal/diag"
	"keyward/internal/plan"
	"keyward/internal/release"
	"keyward/internal/secretfile"
)

// Simulate returns the estate that a request would make of an empty cluster of some release.
// It needs no server, reads no secret file, and leaves the request's expectations to Evaluate.
func Simulate(report *diag.Report, server release.Range, request plan.Request) (*acl.Estate, error) {
	request.Sync = &plan.Sync{}
	report.Problems.Add(plan.Validate(request)...)
	if err := report.Err(); err != nil {
		return nil, err
	}
	snapshot := plan.Snapshot{
		Estate:  access.EmptyCluster(),
		Files:   map[string]*secretfile.File{},
		Server:  plan.Server{Release: &server},
		Offline: true,
	}
	for _, spec := range request.Specs {
		if path := spec.Base().SecretFile; path != "" {
			snapshot.Files[path] = secretfile.Unread(path)
		}
	}
	p, _ := plan.Build(snapshot, request) // an offline snapshot lacks nothing
	report.Problems.Add(p.Problems...)
	return p.After, report.Err()
}
