// Package output is the one way out for a result. It words it for its audience,
// masks the secrets in it, escapes it for its format, and prints it. It knows nothing of Consul.
package output

import (
	"fmt"
	"io"

	"keyward/internal/diag"
)

// Format is a form in which a command can print its result.
type Format string

// The formats.
const (
	Text     Format = "text"
	JSON     Format = "json"
	Markdown Format = "markdown"
	HTML     Format = "html"
	// GitHub is for problems alone.
	GitHub Format = "github"
)

// Result is what a command has to say besides its problems. It has a function for each
// format, of which only the chosen one is called. Where that is nil, there are only the problems.
type Result struct {
	Changed bool
	Lines   func() []Line
	Fields  func() Fields
	// Comment may show the problems itself.
	Comment func(problems []diag.Located) Comment
	// Page must pass every text that comes from a user through mask, and show it only as text.
	Page func(mask func(diag.Worded) string) (string, error)
	// File, if there are no Lines, is the text. It is the content of a file, and has its own escapes.
	File string
	// Notes go to standard error in every format.
	Notes []Line

	// IsProblems is true if the problems are what was asked for, so that they go to standard output.
	IsProblems bool
	// WithProblems, if it is set, makes the JSON from File and the list of problems, in place of Fields.
	WithProblems func(file string, problems []Fields) any
}

// Printer prints for the user of a command.
type Printer struct {
	Stdout, Stderr io.Writer
	Format         Format
	// Coloured is true if standard output takes a terminal's escape codes.
	Coloured bool
	// Report has the problems, and the secrets.
	Report *diag.Report
}

// Print prints a result with the problems. If the result cannot be printed, that is a further problem.
func (p Printer) Print(result Result) {
	p.Note(result.Notes...)
	if err := p.printResult(result); err != nil {
		p.Report.Problems.AddError(err)
	} else if p.Format == JSON {
		return // it has the problems
	}
	if p.Format == GitHub {
		fmt.Fprint(p.Stdout, annotations(maskedProblems(p.Report)))
		return
	}
	problems := p.Stderr
	if result.IsProblems {
		problems = p.Stdout
	}
	fmt.Fprint(problems, newCleaner(p.Report).text(ProblemLines(maskedProblems(p.Report)), false))
}

// Note prints lines to standard error at once.
func (p Printer) Note(lines ...Line) {
	if len(lines) > 0 {
		fmt.Fprint(p.Stderr, newCleaner(p.Report).text(lines, false))
	}
}

func (p Printer) printResult(result Result) error {
	if p.Format == JSON {
		return WriteJSON(p.Stdout, p.json(result))
	}
	c := newCleaner(p.Report)
	text, err := p.render(result, c)
	if *c.hasMasked {
		p.Report.Problems.Warnf(nil, "%s", notExact(p.Report, "it"))
	}
	if *c.hasMasked && p.Format == Markdown { // a comment shows its warnings itself
		text, err = p.render(result, c)
	}
	if err == nil {
		_, err = io.WriteString(p.Stdout, text)
	}
	return err
}

func (p Printer) render(result Result, c cleaner) (text string, err error) {
	switch {
	case p.Format == Markdown && result.Comment != nil:
		text = result.Comment(maskedProblems(p.Report)).render(c)
	case p.Format == HTML && result.Page != nil:
		text, err = result.Page(c.masked)
	case p.Format == Text && result.Lines != nil:
		text = c.text(result.Lines(), p.Coloured)
	case p.Format == Text:
		text = c.maskFile(result.File)
	}
	return text, err
}

func (p Printer) json(result Result) any {
	if result.WithProblems != nil {
		file := File(p.Report, result.File)
		return result.WithProblems(string(file), problemFields(p.Report))
	}
	object := Object{Audience: diag.Command, Changed: result.Changed}
	if result.Fields != nil {
		object.Fields = result.Fields()
	}
	return object.With(p.Report)
}

// File returns the content of a file that a command writes, without the secrets.
func File(report *diag.Report, content string) []byte {
	masked := report.Secrets.LongMasker()(content)
	if masked != content {
		report.Problems.Warnf(nil, "%s", notExact(report, "it"))
	}
	return []byte(masked)
}
