package report

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"keyward/internal/diag"
)

const (
	// maxMarkdown leaves some room below the 65,536 characters of a comment on GitHub, whose limit is a low one.
	maxMarkdown = 60_000
	// ownWords is room for the headings and notes.
	ownWords = 2_000
	// maxProblems keeps many errors or warnings from crowding out the gains.
	maxProblems = 6_000
	maxLine     = 1_000
)

// section is a heading over lines of users' text.
type section struct {
	heading, language string
	lines             []string
	// omitted counts the lines that did not fit, and clipped is true if the end of any line did not.
	omitted int
	clipped bool
}

// Markdown shows the plan as a comment on a pull request. Without a whole plan, it shows the problems alone.
// Users' text appears only in code blocks, where nothing in it can be markup.
func (p Plan) Markdown(problems []diag.Located, mask func(string) string) string {
	errors, warnings := &section{heading: "Errors"}, &section{heading: "Warnings"}
	for _, problem := range problems {
		if problem.Severity == diag.Error {
			errors.lines = append(errors.lines, ProblemLine(problem))
		} else {
			warnings.lines = append(warnings.lines, ProblemLine(problem))
		}
	}
	gains, losses := &section{heading: "Access gained"}, &section{heading: "Access lost"}
	changes := &section{heading: "Changes", language: "diff"}
	title := "There is no plan."
	var notes []string
	if p.IsWhole() {
		title = p.verdict()
		gains.lines, losses.lines = p.gainsAndLosses()
		changes.lines = p.changeLines()
		notes = p.notes()
	}

	room := maxMarkdown - ownWords
	room -= errors.fit(maxProblems, mask)
	room -= warnings.fit(maxProblems, mask)
	for _, s := range []*section{gains, losses, changes} {
		room -= s.fit(room, mask)
		if s.omitted > 0 {
			room = 0
		}
	}
	return comment("Keyward", title, notes, "the gains", errors, gains, losses, warnings, changes)
}

// comment joins sections that have been made to fit. first says what was kept if not everything was.
func comment(heading, title string, notes []string, first string, sections ...*section) string {
	if slices.ContainsFunc(sections, func(s *section) bool { return s.omitted > 0 || s.clipped }) {
		notes = append(notes, "**This report is shortened** to fit a comment, with "+first+" first. "+
			"`--format text` and `--format json` give all of it.")
	}
	parts := append([]string{"### " + heading + "\n\n**" + title + "**"}, notes...)
	for _, s := range sections {
		parts = append(parts, s.render()...)
	}
	return strings.Join(parts, "\n\n") + "\n"
}

func (p Plan) notes() []string {
	var notes []string
	if !p.Plan.IsEmpty() {
		notes = slices.Concat(p.reassurance(), p.omission())
	}
	if p.Plan.Checksum != "" {
		notes = append(notes, "Checksum: `"+p.Plan.Checksum+"`")
	}
	return notes
}

// fit keeps the lines that there is room for, and returns how much of it they take.
func (s *section) fit(room int, mask func(string) string) (used int) {
	linesSize, longestFence := 0, 0
	for i, line := range s.lines {
		line = mask(line)
		if len(line) > maxLine {
			line = strings.ToValidUTF8(line[:maxLine], "") + " ..."
			s.clipped = true
		}
		linesSize += len(line) + len("\n")
		longestFence = max(longestFence, len(fenceFor(line)))
		if linesSize+2*longestFence > room {
			s.lines, s.omitted = s.lines[:i], len(s.lines)-i
			break
		}
		s.lines[i] = line
		used = linesSize + 2*longestFence
	}
	return used
}

// render returns the section's paragraphs.
func (s *section) render() []string {
	if len(s.lines) == 0 && s.omitted == 0 {
		return nil
	}
	parts := []string{"#### " + s.heading}
	if body := joinLines(s.lines); body != "" {
		fence := fenceFor(body)
		parts = append(parts, fence+s.language+"\n"+body+fence)
	}
	if s.omitted > 0 {
		parts = append(parts, fmt.Sprintf("%d lines are left out here.", s.omitted))
	}
	return parts
}

var backticks = regexp.MustCompile("`+")

// fenceFor returns a fence that nothing in a text can close.
func fenceFor(text string) string {
	longest := len("``")
	for _, run := range backticks.FindAllString(text, -1) {
		longest = max(longest, len(run))
	}
	return strings.Repeat("`", longest+1)
}
