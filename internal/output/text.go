package output

import (
	"strings"

	"keyward/internal/diag"
)

// Line is one line of a result. Whatever its text holds, it stays one line.
type Line struct {
	Text  diag.Worded
	Style Style
}

// Style is how a line is shown. Apart from Verbatim, it is the escape code for a terminal.
type Style string

// The styles.
const (
	Normal Style = ""
	Bold   Style = "\x1b[1m"
	Red    Style = "\x1b[31m"
	Green  Style = "\x1b[32m"
	Yellow Style = "\x1b[33m"
	// Verbatim is for a line of a file, such as HCL, which has its own escapes.
	Verbatim Style = "verbatim"

	reset = "\x1b[0m"
)

// Linef formats a line in the normal style.
func Linef(format string, args ...any) Line { return Line{Text: diag.Textf(format, args...)} }

// In returns the line in a style.
func (l Line) In(style Style) Line { return Line{l.Text, style} }

// FileLines shows the content of a file.
func FileLines(content string) (lines []Line) {
	for line := range strings.Lines(content) {
		lines = append(lines, Line{diag.Plain(strings.TrimSuffix(line, "\n")), Verbatim})
	}
	return lines
}

// ProblemLines has a line for each problem.
func ProblemLines(problems []diag.Located) (lines []Line) {
	for _, problem := range problems {
		lines = append(lines, Linef("%s", problem))
	}
	return lines
}

// ForTask joins lines for a task's diff, which is masked as a whole.
func ForTask(lines []Line) string {
	var text strings.Builder
	for _, line := range lines {
		text.WriteString(diag.OneLine(line.Text.For(diag.Task)) + "\n")
	}
	return text.String()
}

// cleaner makes texts fit to be shown to the user of a command.
type cleaner struct {
	mask, maskFile func(string) string
	// hasMasked becomes true once either function has changed a text.
	hasMasked *bool
}

func newCleaner(report *diag.Report) cleaner {
	hasMasked := new(bool)
	noting := func(mask func(string) string) func(string) string {
		return func(text string) string {
			masked := mask(text)
			*hasMasked = *hasMasked || masked != text
			return masked
		}
	}
	return cleaner{noting(report.Secrets.Masker()), noting(report.Secrets.LongMasker()), hasMasked}
}

func (c cleaner) masked(text diag.Worded) string { return c.mask(text.For(diag.Command)) }

func (c cleaner) prose(text diag.Worded) string { return diag.OneLine(c.masked(text)) }

func (c cleaner) line(line Line) string {
	if line.Style == Verbatim {
		return c.maskFile(line.Text.For(diag.Command))
	}
	return c.prose(line.Text)
}

func (c cleaner) text(lines []Line, coloured bool) string {
	var text strings.Builder
	for _, line := range lines {
		if coloured && line.Style != Normal && line.Style != Verbatim {
			text.WriteString(string(line.Style) + c.line(line) + reset + "\n")
		} else {
			text.WriteString(c.line(line) + "\n")
		}
	}
	return text.String()
}
