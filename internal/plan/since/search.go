package since

import (
	"slices"

	"keyward/internal/access/diff"
	"keyward/internal/acl"
	"keyward/internal/diag"
)

// This file finds few writes to leave out. With all of them left out no holder has a fault, so the search ends.

// firstFault returns a fault of a holder, or of one that it makes together with another. That is nil if there is none.
func (c *chooser) firstFault(h *holder) (*holder, diff.Delta) {
	if faults := c.faultsOf(h); len(faults) > 0 {
		return h, faults[0]
	}
	if h.together != nil {
		for joint := range h.together {
			if faults := c.faultsOf(joint); len(faults) > 0 {
				return joint, faults[0]
			}
		}
	}
	return nil, diff.Delta{}
}

// leaveOutFaults starts with the holders that have the fewest writes, for which the blame is the clearest.
func (c *chooser) leaveOutFaults(holders []*holder) {
	queue := slices.DeleteFunc(slices.Clone(holders), func(h *holder) bool { return !h.isSuspect() })
	slices.SortStableFunc(queue, func(a, b *holder) int { return len(a.writes) - len(b.writes) })
	isQueued := map[*holder]bool{}
	for _, h := range queue {
		isQueued[h] = true
	}
	enqueue := func(holders ...*holder) {
		for _, h := range holders {
			if !isQueued[h] {
				isQueued[h] = true
				queue = append(queue, h)
			}
		}
	}
	for ; len(queue) > 0; queue = queue[1:] {
		h := queue[0]
		isQueued[h] = false
		faulty, fault := c.firstFault(h)
		if faulty == nil {
			continue
		}
		blamed := c.blame(faulty, fault)
		if blamed == nil {
			c.Problems.Errorf(nil, "internal error, please report it: no write explains that %s", describe(faulty, fault))
			return
		}
		for _, left := range c.leave(blamed) {
			enqueue(left.holders...)
		}
		enqueue(h)
	}
}

// blame prefers a write without which the holder has no fault, and then one without which it does not have this one.
func (c *chooser) blame(h *holder, fault diff.Delta) (blamed *write) {
	candidates := slices.DeleteFunc(slices.Clone(h.writes), func(w *write) bool { return w.isLeft || w.isPinned })
	// First come those that undo an edit, and then the later kinds, which fewer other writes need.
	rank := func(w *write) int {
		if c.undoesEdit(w) {
			return -len(acl.Kinds) - int(w.Object().Kind())
		}
		return -int(w.Object().Kind())
	}
	slices.SortStableFunc(candidates, func(a, b *write) int { return rank(a) - rank(b) })
	isThisFault := func(other diff.Delta) bool { return other.Key() == fault.Key() }
	for _, candidate := range candidates {
		left := c.leave(candidate)
		remaining := c.faultsOf(h)
		c.takeBack(left...)
		if len(remaining) == 0 {
			return candidate
		}
		if blamed == nil && !slices.ContainsFunc(remaining, isThisFault) {
			blamed = candidate
		}
	}
	if blamed == nil && len(candidates) > 0 {
		return candidates[0]
	}
	return blamed
}

func (c *chooser) undoesEdit(w *write) bool {
	existing, isToken := w.Before.(*acl.Token)
	switch {
	case isToken:
		declared := c.declaredTokens[existing.ID]
		return declared == nil || !existing.SameGrants(declared.Grants)
	case w.Before == nil:
		return c.declared.Get(w.After.Kind(), w.After.Base().ID) != nil
	}
	return c.isEdited(w.Before)
}

// takeBackHarmless tries each write again, now that others are left out. One that stays out gets its reason here.
func (c *chooser) takeBackHarmless() {
	for again := true; again; {
		again = false
		for _, w := range c.writes {
			if !w.isLeft || w.isFinal || w.waitsFor() != nil {
				continue
			}
			c.takeBack(w)
			if w.reason = c.whyHarmful(w); w.reason.IsEmpty() {
				again = true
			} else {
				c.leave(w)
			}
		}
	}
}

func (c *chooser) whyHarmful(w *write) diag.Text {
	for _, h := range w.holders {
		if faulty, fault := c.firstFault(h); faulty != nil {
			return describe(faulty, fault)
		}
	}
	return diag.Text{}
}

func describe(h *holder, fault diff.Delta) diag.Text {
	if fault.Direction == diff.Loses {
		return diag.Textf("without another write that is left out, %s would lose %s", h.name, fault.Access())
	}
	verb := "would"
	if !fault.Reason.IsEmpty() {
		verb = "might"
	}
	return diag.Textf("although the change does not ask for it, %s %s gain %s", h.name, verb, fault.Access())
}
