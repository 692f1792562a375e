package diff

import (
	"cmp"

	"keyward/internal/access"
	"keyward/internal/acl"
	"keyward/internal/diag"
)

// IntermediateStates compares states in the middle of an apply with its ends.
// Cases that are alike are worked out only once.
type IntermediateStates struct {
	narrower *narrower
	known    map[string]IntermediateState
}

// NewIntermediateStates returns a comparer for the tokens of one cluster.
func NewIntermediateStates(cluster acl.ClusterConfig) *IntermediateStates {
	return &IntermediateStates{newNarrower(cluster), map[string]IntermediateState{}}
}

// Transition is one token's way from the start of an apply to its end.
type Transition struct{ Before, After *access.TokenState }

// IntermediateState is how a state in the middle of an apply compares with both its ends.
type IntermediateState struct {
	// Gains has the access that the token has, or may have, only in the middle.
	Gains []Delta
	// Loses is true if the token lacks an access that it has at both ends.
	Loses bool
}

// Compare compares a state with both ends, by the rules that can be read.
// It also counts the rules that it had to merge.
func (s *IntermediateStates) Compare(t Transition, middle *access.TokenState) (found IntermediateState, work int) {
	narrowed := s.narrower.narrow(t.Before, middle, t.After)
	key := narrowed.key()
	found, isKnown := s.known[key]
	if !isKnown || key == "" {
		states := narrowed.states()
		found = Transition{states[0], states[2]}.compare(states[1])
		s.known[key] = found
		for _, state := range states {
			work += state.Access().Size()
		}
	}
	return found, work
}

func (t Transition) compare(middle *access.TokenState) IntermediateState {
	var found IntermediateState
	compareIn := func(datacenter string) []Delta {
		existing, now, desired := t.Before.In(datacenter), middle.In(datacenter), t.After.In(datacenter)
		move := func(q access.Question) (Direction, diag.Text) {
			before, during, after := existing.DecideByKnownRules(q), now.DecideByKnownRules(q), desired.DecideByKnownRules(q)
			if before.Verdict() == access.Allowed && after.Verdict() == access.Allowed && during.Verdict() != access.Allowed {
				found.Loses = true
			}
			return briefGain(before, during, after)
		}
		return deltasOf(move, existing, now, desired)
	}
	found.Gains = acrossDatacenters(compareIn, t.Before, middle, t.After)
	return found
}

// briefGain is Gains if only the middle decision allows, and Unsure if that may be so.
func briefGain(before, during, after access.Decision) (direction Direction, reason diag.Text) {
	if grantsNoMore(during, before) || grantsNoMore(during, after) {
		return "", reason
	}
	if why := cmp.Or(during.WhyUnknown(), before.WhyUnknown(), after.WhyUnknown()); !why.IsEmpty() {
		return Unsure, why
	}
	return Gains, reason
}

// grantsNoMore reports whether d allows only if other does, however their unknowns turn out.
func grantsNoMore(d, other access.Decision) bool {
	if d.Verdict() == access.Denied || other.Verdict() == access.Allowed {
		return true
	}
	return d.HasSameUnknowns(other) && (other.Granted || !d.Granted)
}

// Unreadable returns a delta if the token has rules that cannot be read at all, and the state differs
// from both ends. Those rules may merge with any other, so Compare does not have the last word there.
func (t Transition) Unreadable(middle *access.TokenState) []Delta {
	if t.Before.IsDivisible() && middle.IsDivisible() && t.After.IsDivisible() {
		return nil
	}
	compareIn := func(datacenter string) []Delta {
		existing, now, desired := t.Before.In(datacenter), middle.In(datacenter), t.After.In(datacenter)
		reason := cmp.Or(now.WhyAllUnknown(), existing.WhyAllUnknown(), desired.WhyAllUnknown())
		if reason.IsEmpty() || now.Token == nil {
			return nil
		}
		if len(compare(existing, now, nil)) == 0 || len(compare(now, desired, nil)) == 0 {
			return nil
		}
		return []Delta{{Direction: Unsure, Reason: reason}}
	}
	return acrossDatacenters(compareIn, t.Before, middle, t.After)
}
