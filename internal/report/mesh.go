package report

import (
	"fmt"
	"strings"

	"keyward/internal/diag"
	"keyward/internal/mesh"
	"keyward/internal/output"
	"keyward/internal/query/export"
)

// This file shows the answers about connections.

// intentionFields are those by which a list in a result refers to an intention.
func intentionFields(pair mesh.Pair) Fields {
	fields := pair.Fields()
	fields["kind"], fields["name"] = mesh.Kind, pair.Name()
	return fields
}

// ConnectionChanges returns the elements of the result connection_changes.
func ConnectionChanges(changes []mesh.ConnectionChange) []Fields {
	list := make([]Fields, len(changes))
	for i, change := range changes {
		list[i] = change.Fields()
		list[i]["text"], list[i]["direction"] = change, change.Direction
		list[i]["before"], list[i]["after"] = change.From, change.To
		var except []Fields
		for _, pair := range change.Except {
			except = append(except, pair.Fields())
		}
		if except != nil {
			list[i]["except"] = except
		}
	}
	return list
}

// Connection is the answer of keyward why about a connection.
func Connection(pair mesh.Pair, d mesh.Decision) output.Result {
	title := fmt.Sprintf("CONNECT %s %s: %s", pair.Source, pair.Destination, strings.ToUpper(string(d.Verdict)))
	fix := []Fields{}
	if d.Verdict == mesh.Denied {
		fix = append(fix, (&mesh.Intention{Pair: pair, Action: mesh.Allow}).Fields())
	}
	lines := func() []output.Line {
		lines := []output.Line{output.Linef("%s", title).In(output.Bold), output.Linef("  It is %s.", d.Reason())}
		lines = append(lines, indented("  ", d.By.Describe())...)
		if d.Verdict == mesh.Denied {
			lines = append(lines, fixLines(pair, d)...)
		}
		return lines
	}
	fields := func() Fields {
		return Fields{"outcome": d.Verdict, "reason": d.Reason(), "intention": d.By.Fields(), "fix": fix}
	}
	return output.Result{Lines: lines, Fields: fields, Comment: asComment("A connection", lines)}
}

func fixLines(pair mesh.Pair, d mesh.Decision) []output.Line {
	heading := output.Linef("  To allow it, add this to the intentions:")
	if d.By != nil {
		heading = output.Linef("  If that deny is not meant for this connection, this intention overrides it:")
	}
	text, _ := export.OneIntention(&mesh.Intention{Pair: pair, Action: mesh.Allow}) // names can be written
	return append([]output.Line{heading}, indented("    ", text)...)
}

func indented(indent, text string) (lines []output.Line) {
	for line := range strings.Lines(text) {
		lines = append(lines, output.Linef("%s%s", indent, strings.TrimSuffix(line, "\n")))
	}
	return lines
}

func reachFields(reach mesh.Reach) Fields {
	services, allowed, unknown := []Fields{}, []Fields{}, []Fields{}
	for _, admission := range reach.Admitted {
		entry := mesh.Pair{Source: admission.Source, Destination: reach.Destination}.Fields()
		entry["verdict"], entry["reason"] = admission.Verdict, admission.Reason()
		if admission.Except != nil {
			entry["except"] = admission.Except
		}
		services = append(services, entry)
	}
	for _, holder := range reach.Holders {
		entry := tokenWithReason(holder.Token, holder.Reason())
		entry["poses_as"] = nil
		if holder.Means.PosesAs != "" {
			entry["poses_as"] = holder.Decision.Name
		}
		if holder.IsCertain() {
			allowed = append(allowed, entry)
		} else {
			unknown = append(unknown, entry)
		}
	}
	return Fields{"services": services, "allowed": allowed, "unknown": unknown, "indirect": listIndirect(reach.Indirect)}
}

func admissionTitle(admission mesh.Admission) string {
	if admission.Except == nil {
		return admission.Source.Title()
	}
	return admission.Source.Title() + " except " + diag.AbridgeTexts(admission.Except)
}

func reachResult(reach mesh.Reach, fields func() Fields) output.Result {
	result := output.Result{Fields: fields, Lines: func() (lines []output.Line) {
		for _, admission := range reach.Admitted {
			lines = append(lines, output.Linef("%s: %s", admissionTitle(admission), admission.Reason()))
		}
		for _, holder := range reach.Holders {
			lines = append(lines, output.Linef("%s: %s", titleWithAccessor(holder.Token), holder.Reason()))
		}
		return append(lines, indirectLines(reach.Indirect)...)
	}}
	if len(reach.Admitted) == 0 {
		result.Notes = []output.Line{output.Linef("The intentions admit no service to %s.", reach.Destination)}
	}
	return result
}
