package guard

import (
	"slices"

	"keyward/internal/access"
	"keyward/internal/access/diff"
	"keyward/internal/acl"
	"keyward/internal/acl/release"
	"keyward/internal/acl/rules"
	"keyward/internal/mesh"
	"keyward/internal/plan"
)

// IntentionEntries is about what a write does to the entry that holds an intention.
func IntentionEntries(p *plan.Plan) (r Result) {
	for _, destination := range p.Mesh.Destinations() {
		entry := p.Mesh.Existing.Entry(destination)
		if entry == nil {
			continue
		}
		const ends = "ends that API for this destination, and with it tools such as Terraform's consul_intention, " +
			"and drops the IDs and the metadata of its intentions"
		switch {
		case entry.IsLegacy && !p.Request.Adopts():
			r.refuse(nil, "the legacy API has made the intentions for %q, and the first write %s; if that is meant, %s",
				destination, ends, plan.SetAdopt)
		case entry.IsLegacy:
			r.warn(nil, "the legacy API has made the intentions for %q, and this plan %s", destination, ends)
		}
		if entry.ExternalSource != "" {
			r.warn(nil, "the intentions for %q are kept by %q, which may undo this change", destination, entry.ExternalSource)
		}
		if p.Mesh.Desired.Entry(destination).IsEmpty() && (entry.HasMeta || entry.JWT != "") {
			r.warn(nil, "the last intention for %q is removed, and with it the metadata and the JWT requirement of its entry, "+
				"which a revert does not bring back", destination)
		}
	}
	return r
}

// OpenPermissions warns of permissions that read as if they let only some requests through.
func OpenPermissions(p *plan.Plan) (r Result) {
	for _, listed := range p.Mesh.Listed {
		i := listed.After
		if listed.Differs && i != nil && i.Permissions != "" && !i.Permissions.MatchAll() &&
			p.Mesh.Desired.Default == release.Yes {
			r.warn(listed.At.To("permissions"), "a request that matches none of these is let through, because the default "+
				"decides about it, and not another intention; end them with {action: deny, http: {path_prefix: /}}")
		}
	}
	return r
}

// IntentionWriter stops a sync before its first write if the server would refuse one of its intentions.
// Those are written last, so the caller is judged with the access that the plan gives it.
func IntentionWriter(p *plan.Plan) (r Result) {
	caller, request := p.Desired.Caller(), p.Request
	isJudged := request.IsSync() && request.Mode() != plan.Review && !request.AllowsLockout()
	if !isJudged || caller == nil || len(p.Mesh.Changes) == 0 || p.Problems.HasErrors() {
		return r
	}
	cluster, missing := p.ClusterFor(plan.View{Estate: p.Desired, Tokens: []*acl.Token{caller}})
	if !missing.IsEmpty() {
		return Result{Missing: missing}
	}
	own, report := access.Of(p.Desired, cluster, caller), r.refuse
	if request.Mode() == plan.Check {
		report = r.warn
	}
	for _, destination := range p.Mesh.Destinations() {
		if d := own.Decide(access.Intention, destination, rules.Write); d.Verdict() == access.Denied {
			report(nil, "the %s cannot apply this plan, because writing the intentions for %q is %s; give it %s",
				ownToken, destination, d.Reason(), mesh.WriteRule(destination))
			break
		}
	}
	return r
}

// Upstreams warns of the connections that the plan cuts, and that a registered proxy declares.
func Upstreams(p *plan.Plan) (r Result) {
	mayCut := func(change mesh.ConnectionChange) bool { return change.Direction != diff.Gains }
	if !slices.ContainsFunc(p.Mesh.Connections, mayCut) || p.Request.IsOffline() || p.Problems.HasErrors() {
		return r
	}
	catalog, missing := plan.CatalogIn(plan.Snapshot{Estate: p.Existing, Server: p.Server})
	if catalog == nil {
		return Result{Missing: missing}
	}
	for _, upstream := range catalog.Upstreams {
		if mesh.MayGain(p.Mesh.Desired, p.Mesh.Existing, upstream) {
			r.warn(nil, "a proxy of %s declares the upstream %s, and afterwards that connection is %s; "+
				"allow it, or take the upstream out first", upstream.Source, upstream.Destination,
				p.Mesh.Desired.Decide(upstream).Reason())
		}
	}
	if why := catalog.WhyUnseen(); !why.IsEmpty() {
		r.warn(nil, "the plan may cut an upstream that it cannot see. %s", why)
	}
	return r
}
