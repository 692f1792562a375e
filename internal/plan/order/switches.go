package order

import (
	"slices"

	"keyward/internal/access/diff"
	"keyward/internal/acl/rules"
)

// Writes that make the same edit to one target act together as one switch. Of the rules for one target, the
// strongest counts. So the switch flips with the first of those writes if the edit makes the rule stronger, and else
// with the last. A name's answer changes at most once if no switch above its own can show through.
// Any order is then as good as another.

// editSwitch is the equal edits that some members make to one target.
type editSwitch struct {
	diff.Edit
	members map[int]bool
}

func (s editSwitch) flipsAtFirst() bool { return rules.Stronger(s.From, s.To) == s.To }

func (s editSwitch) isPartOf(other editSwitch) bool {
	for member := range s.members {
		if !other.members[member] {
			return false
		}
	}
	return true
}

// hides reports whether the names under a switch never see a wider one flip on its own. So the wider one must not
// flip before the rule for those names comes, and must have flipped when that rule goes:
//
//	the rule is       the wider one flips with   that holds if
//	there all along   any write                  always
//	added             its first write            each of its writes adds the rule
//	added             its last write             each write that adds the rule is one of its writes
//	removed           its first write            each write that removes the rule is one of its writes
//	removed           its last write             each of its writes removes the rule
func (s editSwitch) hides(wider editSwitch) bool {
	switch {
	case s.From != "" && s.To != "":
		return true
	case s.flipsAtFirst() == wider.flipsAtFirst():
		return wider.isPartOf(s)
	}
	return s.isPartOf(wider)
}

// changeEachNameOnce reports whether each name only ever has its first answer or its last, in every order of some
// edits. They must be sorted by their targets.
func changeEachNameOnce(edits []ownedEdit) bool {
	var above []editSwitch
	for len(edits) > 0 {
		current := editSwitch{edits[0].Edit, map[int]bool{}}
		for ; len(edits) > 0 && edits[0].Target == current.Target; edits = edits[1:] {
			if !edits[0].IsSimple() || edits[0].Edit != current.Edit {
				return false
			}
			current.members[edits[0].member] = true
		}

		above = slices.DeleteFunc(above, func(wider editSwitch) bool { return !wider.Covers(current.Target) })
		if slices.ContainsFunc(above, func(wider editSwitch) bool { return !current.hides(wider) }) {
			return false
		}
		above = append(above, current)
	}
	return true
}
