package guard

import (
	"cmp"

	"keyward/internal/acl"
	"keyward/internal/diag"
	"keyward/internal/plan"
)

// OtherDatacenters warns of those whose local tokens the plan could not see.
func OtherDatacenters(p *plan.Plan) (r Result) {
	for _, datacenter := range p.Unreached {
		r.warn(nil, "the local tokens of %s could not be listed, so the plan does not show what they gain or lose: %s",
			datacenter, p.Existing.Unreached[datacenter])
	}
	return r
}

// Replication reports that it has stalled.
// It lets a local caller go on with local objects, since those are meant to outlast an outage.
func Replication(p *plan.Plan) (r Result) {
	if p.Staleness.IsEmpty() {
		return r
	}
	for i, spec := range p.Request.Specs {
		if p.Existing.IsCopy && !isAboutLocalObject(spec, p.Effects[i]) {
			r.Problems.AddError(StaleCopy(p.Staleness))
			return r
		}
	}
	r.warn(nil, "%s, so it may not enforce what the plan shows", p.Staleness)
	return r
}

// StaleCopy is the error for work on global objects by a caller that can read only an outdated copy of them.
func StaleCopy(staleness diag.Text) error {
	return diag.Errorf("the state of the global objects is unknown, because %s; mend that, or use a global %s",
		staleness, ownToken)
}

func isAboutLocalObject(spec plan.Spec, effect plan.Effect) bool {
	if o := cmp.Or(effect.After, effect.Before); o != nil {
		return o.IsLocal()
	}
	token, _ := spec.(plan.TokenSpec)
	return token.Token.Local || acl.New(spec.Kind()).IsLocal()
}
