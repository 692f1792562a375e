package since

import (
	"slices"

	"keyward/internal/diag"
	"keyward/internal/mesh"
	"keyward/internal/plan"
)

// meshChooser does for connections what a chooser does for the holders of access.
type meshChooser struct {
	// older and newer have only the intentions of the files, as a diff of those does.
	older, newer *mesh.Mesh
	// restored is the existing mesh after the writes of the option restore.
	existing, restored, desired, result *mesh.Mesh
	// changes has those that may be left out, and reasons those that are.
	changes map[mesh.Pair]mesh.Change
	reasons map[mesh.Pair]diag.Text
}

func leaveOutIntentions(p *plan.Plan) {
	c := &meshChooser{existing: p.Mesh.Existing, desired: p.Mesh.Desired, reasons: map[mesh.Pair]diag.Text{}}
	c.changes = map[mesh.Pair]mesh.Change{}
	var order []mesh.Pair
	for _, change := range p.Mesh.Changes {
		c.changes[change.Intention().Pair] = change
		order = append(order, change.Intention().Pair)
	}
	c.restore(p)
	if len(c.changes) == 0 {
		return
	}
	older, listed := p.Request.Since.Mesh, p.Mesh.ListedAsDesired()
	c.older, c.newer, c.result = mesh.Of(older.All()), mesh.Of(listed), c.desired.Clone()
	c.older.Default, c.newer.Default = older.Default, older.Default

	c.leaveOutFaults(order)
	c.takeBackHarmless(order)
	p.OmitIntentions(c.reasons)
}

func (c *meshChooser) restore(p *plan.Plan) {
	c.restored = c.existing
	for _, reference := range p.Request.Since.Restore {
		if !reference.IsIntention {
			continue
		}
		isMeant := func(change mesh.Change) bool { return reference.MeansIntention(change.Intention().Pair) }
		exists := func(i *mesh.Intention) bool { return reference.MeansIntention(i.Pair) }
		switch i := slices.IndexFunc(p.Mesh.Changes, isMeant); {
		case i >= 0:
			c.restored = c.restored.Clone()
			c.restored.Apply(p.Mesh.Changes[i])
			delete(c.changes, p.Mesh.Changes[i].Intention().Pair)
		case slices.ContainsFunc(c.desired.All(), exists):
			p.Problems.Warnf(reference.At, "the plan has no write for intention %q", reference.Name)
		default:
			p.Problems.Errorf(reference.At, `there is no intention %q; give a name that the drift has, such as "web => db"`,
				reference.Name)
		}
	}
}

// faultOf is empty if the result is right for one set of connections.
func (c *meshChooser) faultOf(pair mesh.Pair) diag.Text {
	gains := func(before, after *mesh.Mesh) bool { return mesh.MayGain(before, after, pair) }
	// If the cluster admits less than the older files did, what they admitted would come back with the gain.
	isAsked := gains(c.older, c.newer) && !gains(c.restored, c.older) && !gains(c.newer, c.result)
	switch {
	case c.result.Decide(pair).Effect == c.restored.Decide(pair).Effect:
	case gains(c.restored, c.result) && gains(c.existing, c.result) && !isAsked:
		return diag.Textf("although the change does not ask for it, %s would open%s", pair.Connection(), c.hint(pair))
	case gains(c.result, c.existing) && gains(c.result, c.desired):
		return diag.Textf("without another write that is left out, %s would close", pair.Connection())
	}
	return diag.Text{}
}

// hint is for a connection that the diff has judged by another default than the cluster's.
func (c *meshChooser) hint(pair mesh.Pair) diag.Text {
	if c.result.Decide(pair).By != nil || c.result.Default == c.newer.Default {
		return diag.Text{}
	}
	return diag.Textf(", by a default that the diff does not know unless %s states it",
		diag.Option("default_intention_policy"))
}

// firstFault looks at the connections that one intention bears on.
func (c *meshChooser) firstFault(pattern mesh.Pair) diag.Text {
	for pair := range c.meshes().PairsUnder(pattern) {
		if fault := c.faultOf(pair); !fault.IsEmpty() {
			return fault
		}
	}
	return diag.Text{}
}

func (c *meshChooser) meshes() mesh.Meshes { return mesh.Meshes{c.existing, c.desired, c.older} }

// leaveOutFaults ends, because a connection has no fault once all the writes that bear on it are left out.
func (c *meshChooser) leaveOutFaults(queue []mesh.Pair) {
	for queue = slices.Clone(queue); len(queue) > 0; queue = queue[1:] {
		for pair := range c.meshes().PairsUnder(queue[0]) {
			if fault := c.faultOf(pair); !fault.IsEmpty() {
				blamed := c.blame(pair)
				c.leave(blamed, fault)
				queue = append(queue, blamed)
			}
		}
	}
}

// blame prefers a write without which a connection has no fault, and otherwise takes the one that counts most.
func (c *meshChooser) blame(pair mesh.Pair) (blamed mesh.Pair) {
	candidates := pair.Candidates()
	written := slices.DeleteFunc(candidates[:], func(candidate mesh.Pair) bool {
		_, isPlanned := c.changes[candidate]
		return !isPlanned || !c.reasons[candidate].IsEmpty()
	})
	for _, candidate := range written {
		c.result.Apply(c.changes[candidate].Inverse())
		isMended := c.faultOf(pair).IsEmpty()
		c.result.Apply(c.changes[candidate])
		if isMended {
			return candidate
		}
	}
	return written[0]
}

func (c *meshChooser) leave(pair mesh.Pair, reason diag.Text) {
	c.reasons[pair] = reason
	c.result.Apply(c.changes[pair].Inverse())
}

// takeBackHarmless tries each write again, now that others are left out.
func (c *meshChooser) takeBackHarmless(order []mesh.Pair) {
	for again := true; again; {
		again = false
		for _, pair := range order {
			if c.reasons[pair].IsEmpty() {
				continue
			}
			delete(c.reasons, pair)
			c.result.Apply(c.changes[pair])
			if fault := c.firstFault(pair); fault.IsEmpty() {
				again = true
			} else {
				c.leave(pair, fault)
			}
		}
	}
}
