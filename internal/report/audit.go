package report

import (
	"fmt"
	"slices"
	"strings"

	"keyward/internal/access"
	"keyward/internal/acl"
	"keyward/internal/audit"
	"keyward/internal/diag"
	"keyward/internal/engine"
)

// Audit shows what an audit has found.
type Audit struct{ *engine.Audit }

// maxTokens is how many tokens the result names for one finding.
const maxTokens = 100

// Fields are the results of consul_acl_audit. There are none if there was no audit.
func (a Audit) Fields() Fields {
	if a.Audit == nil {
		return nil
	}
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
		skipped = append(skipped, Fields{"ids": s.IDs, "reason": s.Reason})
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
	if f.Members != nil {
		fields["subjects"] = f.Members
	}
	return fields
}

func tokenNames(f audit.Finding, most int) []string {
	return access.Change{Tokens: f.Tokens[:min(most, len(f.Tokens))]}.Names()
}

// HideLookalikes treats as secret each UUID in a token's label that is no accessor. People paste
// secrets there, an auditor's token cannot tell, and a report is made to be passed on.
func (a Audit) HideLookalikes(secrets *diag.Secrets) {
	for _, token := range acl.All[*acl.Token](a.Estate) {
		for _, uuid := range diag.UUID.FindAllString(token.Label(), -1) {
			if a.Estate.Token(uuid) == nil {
				secrets.Hide(uuid)
			}
		}
	}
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
	return verdict
}

// titleOf counts the tokens of a subject that stands for several.
func titleOf(f audit.Finding) string {
	if f.Members == nil && f.Subject.Kind == acl.TokenKind.Key() && len(f.Tokens) > 1 {
		return fmt.Sprintf("%d tokens %q", len(f.Tokens), f.Subject.Name)
	}
	return f.Title()
}

func headingOf(f audit.Finding) string {
	return diag.OneLine(fmt.Sprintf("%s %s: %s", strings.ToUpper(string(f.Severity)), f.ID, titleOf(f)))
}

// detailsOf returns the lines under a finding's heading.
func detailsOf(f audit.Finding) []string {
	lines := []string{f.Message}
	if evidence := describeEvidence(f.Evidence); evidence != "" {
		lines = append(lines, "Evidence: "+evidence)
	}
	if concerned := describeConcerned(f); concerned != "" {
		lines = append(lines, concerned)
	}
	lines = append(lines, "Fix: "+f.Fix)
	for i, line := range lines {
		lines[i] = "  " + diag.OneLine(line)
	}
	return lines
}

func describeEvidence(e audit.Evidence) string {
	if e.Rule == "" || e.Source == "" {
		return e.Rule + e.Source
	}
	text := e.Rule + " in " + e.Source
	if e.Example != "" && !strings.Contains(e.Rule, fmt.Sprintf("%q", e.Example)) {
		text += fmt.Sprintf(", for example on %q", e.Example)
	}
	return text
}

// describeConcerned names the subjects or the tokens that the heading does not.
func describeConcerned(f audit.Finding) string {
	const most = access.MaxNamed
	list := func(label string, names []string, total int) string {
		text := label + strings.Join(names, ", ")
		if total > len(names) {
			text += fmt.Sprintf(" and %d more", total-len(names))
		}
		return text
	}
	switch {
	case f.Members != nil:
		return list("They are: ", f.Members[:min(most, len(f.Members))], len(f.Members))
	case f.Subject.Kind != acl.TokenKind.Key() && len(f.Tokens) > 0:
		return list("Tokens: ", slices.Compact(tokenNames(f, most)), len(f.Tokens))
	}
	return ""
}

func (a Audit) skippedLines() (lines []string) {
	for _, s := range a.Skipped {
		lines = append(lines, diag.OneLine(fmt.Sprintf("%s: %s", joinIDs(s.IDs), s.Reason)))
	}
	return lines
}

func joinIDs(ids []audit.ID) string {
	names := make([]string, len(ids))
	for i, id := range ids {
		names[i] = string(id)
	}
	return strings.Join(names, ", ")
}

func (a Audit) waivedLines() (lines []string) {
	for _, w := range a.Waived {
		lines = append(lines, diag.OneLine(fmt.Sprintf("%s, %s: %s", w.ID, w.Title(), w.Reason)))
	}
	return lines
}

var severityColours = map[audit.Severity]string{audit.High: bold + red, audit.Medium: bold + yellow, audit.Low: bold}

// Text shows the audit on a terminal.
func (a Audit) Text(mask func(string) string, coloured bool) string {
	paint := painter(mask, coloured)
	var lines []string
	for _, f := range a.Findings {
		lines = append(lines, paint(severityColours[f.Severity], headingOf(f))...)
		lines = append(lines, paint("", append(detailsOf(f), "")...)...)
	}
	for _, line := range a.waivedLines() {
		lines = append(lines, paint("", "Waived "+line)...)
	}
	for _, line := range a.skippedLines() {
		lines = append(lines, paint("", "Skipped "+line)...)
	}
	return joinLines(append(lines, paint(bold, a.verdict())...))
}

// Markdown shows the audit as a comment on a pull request.
func (a Audit) Markdown(mask func(string) string) string {
	findings := &section{heading: "Findings"}
	for _, f := range a.Findings {
		findings.lines = slices.Concat(findings.lines, []string{headingOf(f)}, detailsOf(f))
	}
	skipped := &section{heading: "Skipped", lines: a.skippedLines()}
	waived := &section{heading: "Waived", lines: a.waivedLines()}
	room := maxMarkdown - ownWords - skipped.fit(maxProblems, mask) - waived.fit(maxProblems, mask)
	findings.fit(room, mask)
	return comment("Keyward audit", a.verdict(), nil, "the gravest findings", findings, skipped, waived)
}
