package since

import (
	"slices"

	"keyward/internal/acl"
	"keyward/internal/diag"
	"keyward/internal/plan"
)

// write is one change of the plan.
type write struct {
	acl.Change
	// needs are the writes without which it cannot be made, and neededBy is the inverse.
	needs, neededBy []*write
	// holders are those whose access may depend on it.
	holders []*holder

	isLeft bool
	// isPinned is true if it is never left out, and isFinal if it is never taken back.
	isPinned, isFinal bool
	reason            diag.Text
}

type objectKey struct {
	kind acl.Kind
	id   string
}

func keyOf(o acl.Object) objectKey { return objectKey{o.Kind(), o.Base().ID} }

// listWrites links the writes. One needs the creation of what it links to, and a removal needs its users to let go.
func (c *chooser) listWrites() {
	c.byObject = make(map[objectKey]*write, len(c.Changes))
	for _, change := range c.Changes {
		w := &write{Change: change}
		c.writes = append(c.writes, w)
		c.byObject[keyOf(change.Object())] = w
	}
	for _, w := range c.writes {
		if w.After != nil {
			for _, used := range c.Desired.Uses(w.After) {
				if other := c.byObject[keyOf(used)]; other != nil && other.Before == nil {
					w.need(other)
				}
			}
		}
		if w.Before != nil {
			for _, used := range c.Existing.Uses(w.Before) {
				if other := c.byObject[keyOf(used)]; other != nil && other.After == nil {
					other.need(w)
				}
			}
		}
	}
}

func (w *write) need(other *write) {
	w.needs = append(w.needs, other)
	other.neededBy = append(other.neededBy, w)
}

func (w *write) pin() {
	w.isPinned = true
	for _, needed := range w.needs {
		needed.pin()
	}
}

// leave takes a write out of the result, with all that need it. It returns those that were in it.
func (c *chooser) leave(w *write) (left []*write) {
	if w.isLeft {
		return nil
	}
	w.isLeft = true
	put(c.result, w.After, w.Before)
	left = []*write{w}
	for _, dependent := range w.neededBy {
		left = append(left, c.leave(dependent)...)
	}
	return left
}

func (c *chooser) takeBack(writes ...*write) {
	for _, w := range writes {
		w.isLeft = false
		put(c.result, w.Before, w.After)
	}
}

// put replaces one form of an object with another. Either may be nil.
func put(estate *acl.Estate, from, to acl.Object) {
	if to == nil {
		estate.RemoveAlone(from)
	} else {
		estate.Put(to)
	}
}

// waitsFor returns a write that this one needs and that is left out, or nil.
func (w *write) waitsFor() *write {
	if i := slices.IndexFunc(w.needs, func(needed *write) bool { return needed.isLeft }); i >= 0 {
		return w.needs[i]
	}
	return nil
}

func (w *write) omission() plan.Omission {
	switch needed := w.waitsFor(); {
	case needed == nil || w.isFinal:
		return plan.Omission{Change: w.Change, Reason: w.reason}
	case w.After == nil:
		reason := diag.Textf("%s is left as it is, and still uses it", acl.Title(needed.Before))
		return plan.Omission{Change: w.Change, Reason: reason, IsKept: true}
	default:
		return plan.Omission{Change: w.Change, Reason: diag.Textf("it needs %s, which is left out", acl.Title(needed.After))}
	}
}
