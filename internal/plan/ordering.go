package plan

import (
	"keyward/internal/access/diff"
	"keyward/internal/acl"
	"keyward/internal/diag"
	"keyward/internal/plan/order"
)

// howToSplit works because a new policy or role grants nothing until a token links to it,
// and a token's links change in one write.
const howToSplit = "To avoid that, split the change. Give the policies and roles that change new names, so that each " +
	"token switches over in one write, and remove the old ones afterwards. Rotate tokens in a run of their own"

// orderChanges gives the plan the safest order that can be found, and reports what is not safe about it.
func (b *builder) orderChanges() {
	input := order.Input{
		Existing: b.Existing,
		Desired:  b.Desired,
		Changes:  b.Changes,
		Cluster:  b.cluster,
		Expect:   b.request.Expect,
		LocksOut: b.locksOut,
	}
	if len(b.refusals) > 0 { // the order is then only for show, and further vetoes would hide the cause
		input.Expect, input.LocksOut = nil, nil
	}
	b.Order = order.Of(input)
	b.Changes = nil
	for _, stage := range append(b.Order.Stages, b.Order.AfterUnlock) {
		b.Changes = append(b.Changes, stage...)
	}

	if b.Order.StrandsCaller {
		b.refuse(nil, "in every order that was found, the task's own %s loses acl:write before the last write; "+
			"run it with another token", ownToken)
	}
	for _, expectation := range b.Order.Broken {
		b.refuse(expectation.At, "holds before and after the change, but no order of the writes was found "+
			"that keeps it in between. %s", howToSplit)
	}
	if transient := b.Order.Transient; len(transient) > 0 {
		b.warn(nil, "no safe order of the writes was found. Between two writes, and for good if the task fails there, %s. "+
			"The result transient_access has the whole list. %s", transient[0], howToSplit)
	}
}

// AccessAfter returns who has gained or lost what if only some of the plan's changes were made.
// What the unconfirmed ones would change on top of that has an unknown direction.
func (p *Plan) AccessAfter(done, unconfirmed []acl.Change) []diff.Change {
	written := p.Existing.Clone()
	for _, change := range done {
		written.Apply(change)
	}
	changes := diff.Estates(p.Existing, written, p.cluster)
	// The writes of one stage are independent of each other, so they can be taken together.
	perhaps := written.Clone()
	for _, change := range unconfirmed {
		perhaps.Apply(change)
	}
	for _, change := range diff.Estates(written, perhaps, p.cluster) {
		change.Direction = diff.Unsure
		change.Reason = diag.Plain("it is not known whether the server stored a write")
		changes = append(changes, change)
	}
	return changes
}
