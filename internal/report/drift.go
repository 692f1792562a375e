package report

import (
	"cmp"

	"keyward/internal/acl"
	"keyward/internal/diag"
	"keyward/internal/output"
	"keyward/internal/plan"
	"keyward/internal/query/export"
)

// This file shows what the option since has left out.

func listDrift(p *plan.Plan) []Fields {
	list := make([]Fields, len(p.Drift))
	for i, entry := range p.Drift {
		list[i] = NameOf(entry.Object)
		list[i]["kind"] = entry.Kind().Key()
		list[i]["file"] = entry.File
		list[i]["reason"] = entry.Reason
	}
	for _, entry := range p.Mesh.Drift {
		fields := intentionFields(entry.Intention().Pair)
		fields["file"], fields["reason"] = entry.File, entry.Reason
		list = append(list, fields)
	}
	return list
}

// driftLines show each object as it would stand in its file, so that the files can be made to match.
func (p Plan) driftLines() (lines []output.Line) {
	since := p.Plan.Request.Since
	for _, entry := range p.Plan.Drift {
		left := leftAsDrift{acl.Title(entry.Object), entry.Reason, entry.File, "", since.Declares(entry.Object)}
		if entry.Existing != nil {
			left.existing, _ = export.One(p.Plan.Existing, entry.Existing) // what was read as JSON can be written
		}
		lines = append(lines, left.lines()...)
	}
	for _, entry := range p.Plan.Mesh.Drift {
		pair := entry.Intention().Pair
		left := leftAsDrift{pair.Title(), entry.Reason, entry.File, "", since.Mesh.Get(pair) != nil}
		if entry.Before != nil {
			left.existing, _ = export.OneIntention(entry.Before)
		}
		lines = append(lines, left.lines()...)
	}
	return lines
}

type leftAsDrift struct {
	title  string
	reason diag.Text
	file   string
	// existing is YAML, or empty if the cluster does not have it.
	existing    string
	wasDeclared bool
}

func (d leftAsDrift) lines() []output.Line {
	lines := []output.Line{output.Linef("leave %s: %s", d.title, d.reason).In(output.Bold)}
	switch file := cmp.Or(d.file, "the estate"); {
	case d.existing != "":
		lines = append(lines, output.Linef("  To match the cluster, %s would have:", file))
		return append(lines, indented("  ", d.existing)...)
	case d.wasDeclared:
		return append(lines, output.Linef("  The cluster does not have it. To match that, remove it from %s.", file))
	}
	return lines // it is new, and only waits
}
