package guard

import (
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
