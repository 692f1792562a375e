package report

import (
	"fmt"
	"slices"
	"strings"

	"keyward/internal/access/diff"
	"keyward/internal/audit"
	"keyward/internal/diag"
	"keyward/internal/output"
)

// Audit shows what an audit has found.
type Audit struct{ *audit.Result }

// maxTokens is how many tokens the result names for one finding.
const maxTokens = 100

// Fields are the results of consul_acl_audit.
func (a Audit) Fields() Fields {
	findings, waived, unused, skipped := []Fields{}, []Fields{}, []Fields{}, []Fields{}
	for _, f := range a.Findings {
		findings = append(findings, findingFields(f))
	}
	for _, w := range a.Waived {
		fields := findingFields(w.Finding)
		fields["reason"] = w.Reason
		waived = append(waived, fields)
	}
	for _, w := range a.UnusedWaivers {
		unused = append(unused, Fields{"id": w.ID, "subject": w.Subject, "reason": w.Reason})
	}
	for _, s := range a.Skipped {
		fields := Fields{"ids": s.IDs, "reason": s.Reason}
		if s.MayHide != "" {
			fields["may_hide"] = s.MayHide
		}
		skipped = append(skipped, fields)
	}
	summary := Fields{}
	for _, severity := range audit.Severities {
		summary[string(severity)] = a.Count(severity)
	}
	return Fields{
		"findings": findings, "summary": summary, "waived": waived, "unused_waivers": unused,
		"skipped_checks": skipped, // Ansible would take "skipped" to be about the task
	}
}

func findingFields(f audit.Finding) Fields {
	fields := Fields{
		"id":          f.ID,
		"severity":    f.Severity,
		"kind":        f.Subject.Kind,
		"subject":     f.Subject.Name,
		"message":     f.Message,
		"evidence":    Fields{"rule": f.Evidence.Rule, "source": f.Evidence.Source, "example": f.Evidence.Example},
		"fix":         f.Fix,
		"tokens":      tokenNames(f, maxTokens),
		"token_count": len(f.Tokens),
	}
	if f.Datacenters != nil {
		fields["datacenters"] = f.Datacenters
	}
	if f.Logins != nil {
		fields["logins"] = f.Logins
	}
	if f.Members != nil {
		fields["subjects"] = f.Members
	}
	return fields
}

func tokenNames(f audit.Finding, most int) []string {
	return diff.Change{Tokens: f.Tokens[:min(most, len(f.Tokens))]}.Names()
}

// verdict is the whole audit in one line. It never calls an audit clean that has skipped a check.
func (a Audit) verdict() string {
	verdict := fmt.Sprintf("Findings: %d high, %d medium, %d low.",
		a.Count(audit.High), a.Count(audit.Medium), a.Count(audit.Low))
	if len(a.Waived) > 0 {
		verdict += fmt.Sprintf(" Waived: %d.", len(a.Waived))
	}
	if len(a.Skipped) > 0 {
		verdict += " Some checks were skipped."
	}
	switch {
	case a.FailOn == "" || a.Problems.HasErrors():
	case len(a.Hiding()) > 0:
		verdict += " The gate passes only because it is not strict: unknown access might hide a finding that fails it."
	case len(a.Skipped) > 0:
		verdict += " The gate passes on those that were made."
	}
	return verdict
}

// titleOf counts the tokens of a subject that stands for several.
func titleOf(f audit.Finding) string {
	if f.Members == nil && f.IsAboutTokens() && len(f.Tokens) > 1 {
		return fmt.Sprintf("%d tokens %q", len(f.Tokens), f.Subject.Name)
	}
	return f.Title()
}

func describeEvidence(e audit.Evidence) string {
	if e.Rule == "" || e.Source == "" {
		return e.Rule + e.Source
	}
	text := e.Rule + " in " + e.Source
	if e.Example != "" && e.Example != e.Parsed.Name {
		text += fmt.Sprintf(", for example on %q", e.Example)
	}
	return text
}

// describeConcerned names the subjects or the tokens that the heading does not.
func describeConcerned(f audit.Finding) string {
	var names []string
	more := 0
	for _, concerned := range f.Concerned() {
		switch {
		case len(names) == diff.MaxNamed:
			more += concerned.Count
		case concerned.Count > 1:
			names = append(names, fmt.Sprintf("%s (%d tokens)", concerned.Name, concerned.Count))
		default:
			names = append(names, concerned.Name)
		}
	}
	text := strings.Join(names, ", ")
	if more > 0 {
		text += fmt.Sprintf(" and %d more", more)
	}
	switch {
	case text == "":
		return ""
	case f.Members != nil:
		return "They are: " + text
	}
	return "Tokens: " + text
}

func joinIDs(ids []audit.ID) string {
	names := make([]string, len(ids))
	for i, id := range ids {
		names[i] = string(id)
	}
	return strings.Join(names, ", ")
}

var severityStyles = map[audit.Severity]output.Style{
	audit.High: output.Bold + output.Red, audit.Medium: output.Bold + output.Yellow, audit.Low: output.Bold,
}

// findingLines starts with a heading.
func findingLines(f audit.Finding) []output.Line {
	heading := output.Linef("%s %s: %s", strings.ToUpper(string(f.Severity)), f.ID, titleOf(f))
	lines := []output.Line{heading.In(severityStyles[f.Severity]), output.Linef("  %s", f.Message)}
	if evidence := describeEvidence(f.Evidence); evidence != "" {
		lines = append(lines, output.Linef("  Evidence: %s", evidence))
	}
	if concerned := describeConcerned(f); concerned != "" {
		lines = append(lines, output.Linef("  %s", concerned))
	}
	if f.Logins != nil {
		lines = append(lines, output.Linef("  Logins: %s", diag.Abridge(f.Logins, strings.TrimSpace)))
	}
	if f.Datacenters != nil {
		lines = append(lines, output.Linef("  Only in: %s", strings.Join(f.Datacenters, ", ")))
	}
	return append(lines, output.Linef("  Fix: %s", f.Fix))
}

func (a Audit) skippedLines(prefix string) (lines []output.Line) {
	for _, s := range a.Skipped {
		lines = append(lines, output.Linef("%s%s: %s", prefix, joinIDs(s.IDs), s.Reason))
	}
	return lines
}

func (a Audit) waivedLines(prefix string) (lines []output.Line) {
	for _, w := range a.Waived {
		lines = append(lines, output.Linef("%s%s, %s: %s", prefix, w.ID, w.Title(), w.Reason))
	}
	return lines
}

// Printed is the audit as a command prints it.
func (a Audit) Printed(version string) output.Result {
	page := func(mask func(diag.Worded) string) (string, error) { return a.page(version, mask) }
	return output.Result{Lines: a.lines, Fields: a.Fields, Comment: a.comment, Page: page}
}

func (a Audit) lines() (lines []output.Line) {
	for _, f := range a.Findings {
		lines = append(lines, findingLines(f)...)
		lines = append(lines, blankLine)
	}
	lines = slices.Concat(lines, a.waivedLines("Waived "), a.skippedLines("Skipped "))
	return append(lines, output.Linef("%s", a.verdict()).In(output.Bold))
}

func (a Audit) comment([]diag.Located) output.Comment {
	var findings []output.Line
	for _, f := range a.Findings {
		findings = append(findings, findingLines(f)...)
	}
	return output.Comment{
		Heading: "Keyward audit", Title: a.verdict(), First: "the gravest findings",
		Sections: []output.Section{
			{Heading: "Findings", Lines: findings},
			{Heading: "Skipped", Lines: a.skippedLines(""), IsAside: true},
			{Heading: "Waived", Lines: a.waivedLines(""), IsAside: true},
		},
	}
}
