package access

import (
	"slices"

	"keyward/internal/acl"
	"keyward/internal/diag"
)

// Judge compares moments in the middle of an apply with its ends. Cases that are alike are worked out only once.
type Judge struct {
	narrower *narrower
	known    map[string]Interim
}

// NewJudge returns one for the moments of a setting.
func NewJudge(setting acl.Setting) *Judge { return &Judge{newNarrower(setting), map[string]Interim{}} }

// Transition is one token's way from the start of an apply to its end.
type Transition struct{ Before, After *Moment }

// Interim is how a moment in the middle of an apply compares with both its ends.
type Interim struct {
	// Gains has the access that the token has, or may have, only in the middle.
	Gains []Shift
	// Loses is true if the token lacks an access that it has at both ends.
	Loses bool
}

// Compare compares a moment with both ends, by the rules that can be read.
// It also counts the rules that it had to merge.
func (j *Judge) Compare(t Transition, middle *Moment) (interim Interim, work int) {
	moments, key := j.narrower.narrow(t.Before, middle, t.After)
	interim, isKnown := j.known[key]
	if !isKnown || key == "" {
		interim = Transition{moments[0], moments[2]}.compare(moments[1])
		j.known[key] = interim
		for _, moment := range moments {
			work += len(moment.Access().entries)
		}
	}
	return interim, work
}

func (t Transition) compare(middle *Moment) Interim {
	var interim Interim
	compareIn := func(datacenter string) []Shift {
		was, now, is := t.Before.in(datacenter), middle.in(datacenter), t.After.in(datacenter)
		move := func(q Question) (Direction, diag.Text) {
			before, during, after := was.decide(q), now.decide(q), is.decide(q)
			if before.Verdict() == Allowed && after.Verdict() == Allowed && during.Verdict() != Allowed {
				interim.Loses = true
			}
			return briefGain(before, during, after)
		}
		return shiftsOf(move, was, now, is)
	}
	interim.Gains = acrossDatacenters(compareIn, t.Before, middle, t.After)
	return interim
}

// briefGain is Gains if only the middle decision allows, and Unsure if that may be so.
func briefGain(before, during, after Decision) (direction Direction, reason diag.Text) {
	if grantsNoMore(during, before) || grantsNoMore(during, after) {
		return "", reason
	}
	if doubts := slices.Concat(during.doubts, before.doubts, after.doubts); len(doubts) > 0 {
		return Unsure, doubts[0].reason
	}
	return Gains, reason
}

// grantsNoMore reports whether d allows only if other does, however their doubts turn out.
func grantsNoMore(d, other Decision) bool {
	if d.Verdict() == Denied || other.Verdict() == Allowed {
		return true
	}
	return sameDoubts(d.doubts, other.doubts) && (other.Granted || !d.Granted)
}

// Unreadable returns a shift if the token has rules that cannot be read at all, and the moment differs
// from both ends. Those rules may merge with any other, so Compare does not have the last word there.
func (t Transition) Unreadable(middle *Moment) []Shift {
	if t.Before.areLocal() && middle.areLocal() && t.After.areLocal() {
		return nil
	}
	compareIn := func(datacenter string) []Shift {
		was, now, is := t.Before.in(datacenter), middle.in(datacenter), t.After.in(datacenter)
		doubts := slices.Concat(now.doubts[""], was.doubts[""], is.doubts[""])
		if len(doubts) == 0 || now.Token == nil || len(compare(was, now, nil)) == 0 || len(compare(now, is, nil)) == 0 {
			return nil
		}
		return []Shift{{Direction: Unsure, Reason: doubts[0].reason}}
	}
	return acrossDatacenters(compareIn, t.Before, middle, t.After)
}

// Breaks reports whether a "cannot" or an "only" that the token meets at both ends may not hold in the middle.
func (t Transition) Breaks(middle *Moment, e Expectation) bool {
	mayBeOpen := func(m *Moment) bool { return e.mayBeOpen(m.Access(), m.setting) }
	return mayBeOpen(middle) && !mayBeOpen(t.Before) && !mayBeOpen(t.After)
}
