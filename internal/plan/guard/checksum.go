package guard

import (
	"slices"

	"keyward/internal/diag"
	"keyward/internal/plan"
)

// Checksum refuses a plan if another one was reviewed.
func Checksum(p *plan.Plan) (r Result) {
	reviewed, at := p.Request.Sync().Checksum, diag.Path{diag.Option("plan_checksum")}
	switch {
	case reviewed == "" || reviewed == p.Checksum || p.Problems.HasErrors():
	case p.IsEmpty():
		r.warn(at, "is that of an earlier plan; nothing is left to change")
	default:
		r.refuse(at, "is stale: the estate or the server has changed since that plan; "+
			"review the new one%s", diag.Either(" with --check --diff", ""))
	}
	return r
}

// Shown refuses a plan if somebody has agreed to another one. Unlike a checksum, that covers the secret files too.
func Shown(p *plan.Plan) (r Result) {
	shown := p.Request.Sync().Shown
	if shown == nil || p.IsEmpty() || p.Problems.HasErrors() {
		return r
	}
	sameDelivery := func(a, b plan.Delivery) bool { return a.String() == b.String() && a.File.Content == b.File.Content }
	if shown.Checksum != p.Checksum || !slices.EqualFunc(shown.Deliveries, p.Deliveries, sameDelivery) {
		r.refuse(nil, "the cluster or a secret file has changed since the plan was shown, so nothing was written; "+
			"run the command again")
	}
	return r
}
