package guard

import (
	"keyward/internal/diag"
	"keyward/internal/plan"
)

// Drift warns of what the option since has left out, and of the assertions that do not hold because of that.
// A refusal would mend none of them, since the cluster is no better without the rest of the plan.
func Drift(p *plan.Plan) (r Result) {
	if !p.HasDrift() {
		return r
	}
	r.warn(nil, "the cluster still differs from the files in %s; change the files to match, or %s",
		diag.AbridgeTexts(p.DriftTitles()),
		diag.Set(diag.Option("restore").Is("KIND/NAME")))
	if len(p.Refusals) > 0 {
		return r
	}
	ofAssertions := Expectations(p)
	for _, refusal := range ofAssertions.Refusals {
		r.warn(refusal.At.Path, "does not hold while the drift stays: %s", refusal.Message)
	}
	r.Missing = ofAssertions.Missing
	return r
}
