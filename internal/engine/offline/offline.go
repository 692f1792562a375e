// Package offline lints, plans and audits without a server, on the cluster that estate files would make.
package offline

import (
	"slices"
	"time"

	"keyward/internal/access"
	"keyward/internal/acl"
	"keyward/internal/acl/release"
	"keyward/internal/audit"
	"keyward/internal/diag"
	"keyward/internal/mesh"
	"keyward/internal/plan"
	"keyward/internal/plan/guard"
	"keyward/internal/query"
	"keyward/internal/secretfile"
)

// Simulate returns what a request would make of an empty cluster. It needs no server,
// and reads no secret file. It passes over the request's limits, and leaves its expectations to package query.
func Simulate(
	report *diag.Report, cluster acl.ClusterConfig, request plan.Request, run plan.Simulation,
) (query.Subject, error) {
	p, err := simulate(report, cluster.Release, withoutLimits(request), run)
	if p == nil {
		return query.Subject{}, err
	}
	return subjectOf(p, cluster), err
}

// Foresee is check mode for a task that cannot see the cluster. It plans as if that were empty. If there is no such
// plan, that is no error, because earlier tasks may make what it lacks. The outcome then has no plan.
func Foresee(request plan.Request) plan.Outcome {
	request.Since, request.Expect, request.ExpectConnections = nil, nil, nil
	p, err := simulate(&diag.Report{}, release.Range{}, withoutLimits(request), plan.Simulation{OutsideLinks: true})
	if err != nil {
		return plan.Outcome{}
	}
	return p.Unapplied()
}

func subjectOf(simulated *plan.Plan, cluster acl.ClusterConfig) query.Subject {
	return query.Subject{Estate: simulated.Desired, Mesh: declaredMesh(simulated).Under(cluster), Cluster: cluster}
}

// declaredMesh has no default yet.
func declaredMesh(simulated *plan.Plan) *mesh.Mesh {
	return mesh.Of(simulated.Mesh.ListedAsDesired())
}

func withoutLimits(request plan.Request) plan.Request {
	request.Limits, request.Unlimited = nil, nil
	return request
}

func simulate(
	report *diag.Report, server release.Range, request plan.Request, run plan.Simulation,
) (*plan.Plan, error) {
	request.Run = run
	return planOffline(report, request, plan.Snapshot{
		Estate: access.EmptyCluster(),
		Files:  secretfile.Assume(request.SecretFiles(), nil),
		Server: plan.Server{Release: &server},
	})
}

func planOffline(report *diag.Report, request plan.Request, snapshot plan.Snapshot) (*plan.Plan, error) {
	report.Problems.Add(plan.Validate(request)...)
	if err := report.Err(); err != nil {
		return nil, err
	}
	snapshot.Now = time.Now()
	p, _ := guard.Plan(snapshot, request) // an offline snapshot lacks nothing
	report.Problems.Add(p.Problems...)
	return p, report.Err()
}

// Audit examines the cluster that a request would make of an empty one.
func Audit(
	report *diag.Report, cluster acl.ClusterConfig, request plan.Request, options audit.Options,
) (*audit.Result, error) {
	// Access that depends on an outside link is listed as skipped.
	made, err := Simulate(report, cluster, request, plan.Simulation{OutsideLinks: true})
	if err != nil {
		return nil, err
	}
	in := audit.Input{Estate: made.Estate, Mesh: made.Mesh, Cluster: cluster, Offline: true, Now: time.Now()}
	result, err := audit.Run(in, options)
	if err != nil {
		return nil, err
	}
	report.Secrets.HideExposed(result.ExposedSecrets...)
	warnings := slices.DeleteFunc(report.Problems, func(p diag.Problem) bool { return p.IsAudited })
	report.Problems = slices.Concat(warnings, result.Problems, access.CheckBlocks(made.Estate, cluster))
	return result, nil
}
