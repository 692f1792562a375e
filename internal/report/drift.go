package report

import (
	"cmp"
	"strings"

	"keyward/internal/acl"
	"keyward/internal/output"
	"keyward/internal/plan"
	"keyward/internal/query/export"
)

// This file shows what the option since has left out.

func listDrift(drift []plan.Drift) []Fields {
	list := make([]Fields, len(drift))
	for i, entry := range drift {
		list[i] = NameOf(entry.Object)
		list[i]["kind"] = entry.Kind().Key()
		list[i]["file"] = entry.File
		list[i]["reason"] = entry.Reason
	}
	return list
}

// driftLines show each object as it would stand in its file, so that the files can be made to match.
func (p Plan) driftLines() (lines []output.Line) {
	for _, entry := range p.Plan.Drift {
		lines = append(lines, output.Linef("leave %s: %s", acl.Title(entry.Object), entry.Reason).In(output.Bold))
		file := cmp.Or(entry.File, "the estate")
		if entry.Existing == nil && !p.Plan.Request.Since.Declares(entry.Object) {
			continue // it is new, and only waits
		}
		if entry.Existing == nil {
			lines = append(lines, output.Linef("  The cluster does not have it. To match that, remove it from %s.", file))
			continue
		}
		text, _ := export.One(p.Plan.Existing, entry.Existing) // what was read as JSON can be written
		lines = append(lines, output.Linef("  To match the cluster, %s would have:", file))
		for line := range strings.Lines(text) {
			lines = append(lines, output.Linef("  %s", strings.TrimSuffix(line, "\n")))
		}
	}
	return lines
}
