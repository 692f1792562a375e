package diff

import (
	"cmp"
	"slices"

	"keyward/internal/access"
	"keyward/internal/diag"
)

// Partial is one token in a plan that is applied only in part.
type Partial struct {
	// Existing has the states whose access the token counts as having now.
	Existing []*access.TokenState
	// Desired is its state if all is applied, and Result that after the part.
	Desired, Result *access.TokenState
	// Asked has pairs of states, of the token or of a part of it, whose differences the change asks for.
	Asked [][2]*access.TokenState
}

// Faults returns what the token gains although the change does not ask for it,
// and what it loses although it has that both now and if all is applied.
func (p Partial) Faults() []Delta {
	states := append([]*access.TokenState{p.Result, p.Desired}, p.Existing...)
	for _, pair := range p.Asked {
		states = append(states, pair[:]...)
	}
	faultsIn := func(datacenter string) []Delta {
		accesses := make([]*access.Access, len(states))
		for i, state := range states {
			accesses[i] = state.In(datacenter)
		}
		faults := deltasOf(func(q access.Question) (Direction, diag.Text) { return p.fault(datacenter, q) }, accesses...)
		if reason := p.whyUnknown(datacenter); !reason.IsEmpty() {
			faults = append(faults, Delta{Direction: Unsure, Reason: reason})
		}
		return faults
	}
	return acrossDatacenters(faultsIn, states...)
}

func (p Partial) fault(datacenter string, q access.Question) (Direction, diag.Text) {
	decide := func(state *access.TokenState) access.Decision { return state.In(datacenter).DecideByKnownRules(q) }
	result, desired := decide(p.Result), decide(p.Desired)
	gains, loses := true, mayRise(result, desired)
	for _, state := range p.Existing {
		existing := decide(state)
		gains = gains && mayRise(existing, result)
		loses = loses && mayRise(result, existing)
	}
	isAsked := func(pair [2]*access.TokenState) bool { return mayRise(decide(pair[0]), decide(pair[1])) }
	switch {
	case gains && (desired.Verdict() == access.Denied || !slices.ContainsFunc(p.Asked, isAsked)):
		return Gains, result.WhyUnknown()
	case loses:
		return Loses, result.WhyUnknown()
	}
	return "", diag.Text{}
}

// mayRise reports whether one answer may allow what another does not.
func mayRise(from, to access.Decision) bool {
	direction, _ := movement(from, to)
	return direction != "" && from.Verdict() != access.Allowed && to.Verdict() != access.Denied
}

// whyUnknown is for rules that cannot be read, with which any change of the token's rules may be a gain.
func (p Partial) whyUnknown(datacenter string) diag.Text {
	result := p.Result.In(datacenter)
	isSame := func(state *access.TokenState) bool { return state.In(datacenter).HasSameRules(result) }
	isAsked := func(pair [2]*access.TokenState) bool {
		return !pair[0].In(datacenter).HasSameRules(pair[1].In(datacenter))
	}
	reason := cmp.Or(result.WhyAllUnknown(), p.Existing[0].In(datacenter).WhyAllUnknown())
	if reason.IsEmpty() || slices.ContainsFunc(p.Existing, isSame) || slices.ContainsFunc(p.Asked, isAsked) {
		return diag.Text{}
	}
	return reason
}

// Access words what a delta is about, without its direction.
func (s Delta) Access() diag.Text { return diag.Either(s.object(diag.Task), s.object(diag.Command)) }
