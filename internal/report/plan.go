package report

import (
	"slices"

	"keyward/internal/diag"
	"keyward/internal/output"
)

// Printed is the plan as a command prints it. Without a whole plan, there are only the problems.
func (p Plan) Printed() output.Result {
	result := output.Result{Changed: p.Changed, Comment: p.comment}
	if p.IsWhole() {
		result.Lines, result.Fields = p.lines, p.SyncFields
	}
	return result
}

// Applied is the outcome of an apply as a command prints it. It does not repeat a plan that has been shown.
func (p Plan) Applied(wasShown bool, err error) output.Result {
	switch {
	case p.Refused:
		return p.Printed()
	case err != nil && p.Changed: // the error says what was written
		return output.Result{Changed: true, Fields: p.FailureFields, Lines: p.accessAfterFailure}
	case err != nil:
		return output.Result{}
	}
	p.isApplied = true
	result := p.Printed()
	if wasShown {
		result.Lines = func() []output.Line { return []output.Line{output.Linef("%s", p.verdict()).In(output.Bold)} }
	}
	return result
}

func (p Plan) accessAfterFailure() []output.Line {
	shown, _ := p.shownAccess()
	return slices.Concat(accessLines("", shown), p.omission(), linesOf(p.Connections))
}

// lines are for a terminal, where the end is read first. So the access and the summary come last.
func (p Plan) lines() []output.Line {
	lines := append(p.changeLines(), p.driftLines()...)
	if p.Plan.HasNews() {
		gains, losses := p.gainsAndLosses()
		lines = append(lines, blankLine)
		lines = slices.Concat(lines, styled(output.Yellow, gains), losses, p.omission(), p.reassurance())
		lines = append(lines, blankLine)
	}
	lines = append(lines, output.Linef("%s", p.verdict()).In(output.Bold))
	if p.Plan.Checksum != "" {
		lines = append(lines, output.Linef("Checksum: %s", p.Plan.Checksum))
	}
	return lines
}

func (p Plan) comment(problems []diag.Located) output.Comment {
	bySeverity := map[diag.Severity][]diag.Located{}
	for _, problem := range problems {
		bySeverity[problem.Severity] = append(bySeverity[problem.Severity], problem)
	}
	comment := output.Comment{Heading: "Keyward", Title: "There is no plan.", First: "the gains"}
	var gains, losses, drift, changes []output.Line
	if p.IsWhole() {
		comment.Title, comment.Notes = p.verdict(), p.notes()
		gains, losses = p.gainsAndLosses()
		drift, changes = p.driftLines(), p.changeLines()
	}
	comment.Sections = []output.Section{
		{Heading: "Errors", Lines: output.ProblemLines(bySeverity[diag.Error]), IsAside: true},
		{Heading: "Access gained", Lines: gains},
		{Heading: "Access lost", Lines: losses},
		{Heading: "Drift", Lines: drift},
		{Heading: "Warnings", Lines: output.ProblemLines(bySeverity[diag.Warning]), IsAside: true},
		{Heading: "Changes", Language: "diff", Lines: changes},
	}
	return comment
}

func (p Plan) notes() (notes []string) {
	if p.Plan.HasNews() {
		for _, line := range slices.Concat(p.reassurance(), p.omission()) {
			notes = append(notes, line.Text.For(diag.Command))
		}
	}
	if p.Plan.Checksum != "" {
		notes = append(notes, "Checksum: `"+p.Plan.Checksum+"`")
	}
	return notes
}

// asComment puts the lines for a terminal into a comment.
func asComment(title string, lines func() []output.Line) func([]diag.Located) output.Comment {
	return func([]diag.Located) output.Comment {
		details := output.Section{Heading: "Details", Lines: lines()}
		return output.Comment{Heading: "Keyward", Title: title, First: "its start", Sections: []output.Section{details}}
	}
}
