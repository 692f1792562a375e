package report

import (
	"cmp"
	"slices"

	"keyward/internal/access/diff"
	"keyward/internal/acl"
	"keyward/internal/mesh"
	"keyward/internal/output"
)

// Diff is one part of what Ansible's --diff shows. Prepared comes after the comparison of Before and After.
type Diff struct {
	Title         string
	Before, After string
	Prepared      string
}

// SyncDiffs shows the plan to a reviewer, as a summary, then each object, and then who gains or loses what.
func (p Plan) SyncDiffs() []Diff {
	diffs := append([]Diff{{Prepared: p.headline() + "\n"}}, p.changeDiffs()...)
	return append(diffs, Diff{Prepared: output.ForTask(slices.Concat(p.driftLines(), p.consequences(), p.reassurance()))})
}

func (p Plan) changeDiffs() (diffs []Diff) {
	for _, change := range p.Done {
		before, after := p.Plan.Describe(change)
		diffs = append(diffs, Diff{Title: p.Plan.Title(change.Object()), Before: before, After: after})
	}
	for _, change := range p.DoneIntentions {
		title := change.Intention().Title()
		describe := func(i *mesh.Intention) string {
			if i == nil {
				return ""
			}
			return title + "\n" + i.Describe()
		}
		diffs = append(diffs, Diff{Title: title, Before: describe(change.Before), After: describe(change.After)})
	}
	return diffs
}

// CombinedDiff shows all of a task's changes as one diff.
func (p Plan) CombinedDiff() Diff {
	diff := Diff{Prepared: output.ForTask(p.consequences())}
	if effects := p.Plan.Effects; len(effects) == 1 && cmp.Or(effects[0].After, effects[0].Before) != nil {
		diff.Title = acl.Title(cmp.Or(effects[0].After, effects[0].Before))
	}
	// The order of the writes depends on the random accessor of a new consul_acl token.
	parts := p.changeDiffs()
	slices.SortStableFunc(parts, func(a, b Diff) int { return cmp.Compare(a.Title, b.Title) })
	for _, part := range parts {
		diff.Before += part.Before
		diff.After += part.After
	}
	return diff
}

// consequences is the end of a diff. It names the secret files, and says who gains and loses what.
func (p Plan) consequences() []output.Line {
	return slices.Concat(
		linesOf(p.Plan.Deliveries),
		linesOf(p.Plan.Remarks),
		accessLines("", p.toldAccess()),
		p.omission(),
		linesOf(p.Plan.Logins),
		linesOf(p.Connections),
		accessLines(betweenWrites, p.Plan.Order.Transient),
	)
}

// AccessText describes changes of access that come from no plan.
func AccessText(changes []diff.Change) string { return output.ForTask(accessLines("", changes)) }
