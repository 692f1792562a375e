package audit

import (
	"slices"

	"keyward/internal/diag"
)

// This file decides whether an audit passes.

// Hiding returns the skipped checks that might hide a finding which fails the gate.
func (r *Result) Hiding() []Skip {
	isHarmless := func(s Skip) bool { return s.MayHide == "" || !s.MayHide.Reaches(r.FailOn) }
	return slices.DeleteFunc(slices.Clone(r.Skipped), isHarmless)
}

// decide fills in the Problems.
func (r *Result) decide(strict bool) {
	for _, waiver := range r.UnusedWaivers {
		r.Problems.Warnf(waiver.At, "no finding has the id %s and the subject %q; correct the waiver, or remove it",
			waiver.ID, waiver.Subject)
	}
	passes := func(f Finding) bool { return !f.Severity.Reaches(r.FailOn) }
	if failing := slices.DeleteFunc(slices.Clone(r.Findings), passes); len(failing) > 0 {
		first := failing[0]
		r.Problems.Errorf(nil, "findings of %s severity or more: %d; fix them, or waive them. "+
			"The first is %s, about %s: %s", r.FailOn, len(failing), first.ID, first.Title(), first.Message)
	}
	if strict && r.FailOn == "" {
		r.Problems.Errorf(diag.Path{diag.Option("strict")}, "needs a severity; %s too", diag.Set(diag.Option("fail_on")))
	}
	if hiding := r.Hiding(); strict && len(hiding) > 0 {
		r.Problems.Errorf(nil, "access that could not be evaluated might hide a finding of %s severity or more: %s",
			r.FailOn, hiding[0].Reason)
	}
}
