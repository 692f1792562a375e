// Package diag has the one type for a problem with a user's input, and words it for a task or for a command.
package diag

import (
	"errors"
	"fmt"
	"slices"
	"strings"
)

// Path leads to a value through keys (string or Option), indexes (int) and files (*File).
type Path []any

// To returns the path of something inside p.
func (p Path) To(steps ...any) Path { return append(slices.Clip(p), steps...) }

func (p Path) String() string { return p.For(Task) }

// For returns the path as an audience would write it.
func (p Path) For(audience Audience) string {
	var text strings.Builder
	separator := "" // what comes before the next key
	for _, step := range p {
		switch step := step.(type) {
		case int:
			fmt.Fprintf(&text, "[%d]", step)
			separator = "."
		case *File:
			if step.Implied {
				continue
			}
			if text.Len() > 0 {
				text.WriteString(": ")
			}
			text.WriteString(step.Name)
			separator = ": "
		case Via:
			separator = ": "
		case Option:
			text.WriteString(separator + step.For(audience))
			separator = "."
		default:
			fmt.Fprintf(&text, "%s%v", separator, step)
			separator = "."
		}
	}
	return text.String()
}

// Place says where something is. The zero Place is the input as a whole.
type Place struct {
	Path Path
	// Line and Column count from 1. They are set if the place is inside the text that Path leads to.
	Line, Column int
}

// Severity says whether a problem stops the task.
type Severity int

// The severities.
const (
	Error Severity = iota
	Warning
)

func (s Severity) String() string {
	if s == Warning {
		return "warning"
	}
	return "error"
}

// Problem is one error or warning, with its place.
type Problem struct {
	Severity Severity
	At       Place
	Message  Text
	// IsAudited marks a warning about something that an audit reports itself.
	IsAudited bool
}

func (p Problem) Error() string { return p.For(Task) }

// For returns the message after its place.
func (p Problem) For(audience Audience) string {
	var words []string
	for _, part := range p.At.parts() {
		words = append(words, part.words(audience)...)
	}
	return joinWords(append(words, p.Message.For(audience)))
}

func (p Place) words(audience Audience) []string {
	words := []string{p.Path.For(audience)}
	if line, column := p.position(); line > 0 {
		words = append(words, fmt.Sprintf("line %d, column %d", line, column))
	}
	return words
}

func joinWords(words []string) string {
	return strings.Join(slices.DeleteFunc(words, func(word string) bool { return word == "" }), ": ")
}

// List collects problems, so that a user sees all of them at once.
type List []Problem

// Add appends problems.
func (l *List) Add(problems ...Problem) { *l = append(*l, problems...) }

// Addf appends a problem of any severity.
func (l *List) Addf(severity Severity, at Place, format string, args ...any) {
	l.Add(Problem{Severity: severity, At: at, Message: Textf(format, args...)})
}

// Errorf appends an error.
func (l *List) Errorf(at Path, format string, args ...any) {
	l.Addf(Error, Place{Path: at}, format, args...)
}

// Warnf appends a warning.
func (l *List) Warnf(at Path, format string, args ...any) {
	l.Addf(Warning, Place{Path: at}, format, args...)
}

// Auditedf appends a warning about something that an audit reports itself.
func (l *List) Auditedf(at Place, format string, args ...any) {
	l.Add(Problem{Severity: Warning, At: at, Message: Textf(format, args...), IsAudited: true})
}

// AddError appends a Go error. If that is a Problem, it keeps its place.
func (l *List) AddError(err error) { l.AddErrorAt(nil, err) }

// AddWarning appends a Go error that does not stop the work.
func (l *List) AddWarning(err error) { l.Warnf(nil, "%v", err) }

// AddErrorAt appends a Go error under a path.
func (l *List) AddErrorAt(at Path, err error) {
	if problem, ok := errors.AsType[Problem](err); ok {
		l.Add(List{problem}.Under(at)...)
		return
	}
	l.Errorf(at, "%v", err)
}

// Under returns the problems with a parent path in front of each of their paths.
func (l List) Under(parent Path) List {
	moved := slices.Clone(l)
	for i := range moved {
		moved[i].At.Path = parent.To(moved[i].At.Path...)
	}
	return moved
}

// HasErrors reports whether any problem is more than a warning.
func (l List) HasErrors() bool {
	return slices.ContainsFunc(l, func(p Problem) bool { return p.Severity == Error })
}

// Errors returns the problems without the warnings.
func (l List) Errors() List {
	return slices.DeleteFunc(slices.Clone(l), func(p Problem) bool { return p.Severity == Warning })
}

// maxShown keeps a message readable when one mistake is repeated throughout a large file.
const maxShown = 100

// Texts returns the problems of one severity as text. It counts those past the first hundred.
func (l List) Texts(severity Severity, audience Audience) []string {
	var texts []string
	omitted := 0
	for _, p := range l {
		switch {
		case p.Severity != severity:
		case len(texts) < maxShown:
			texts = append(texts, p.For(audience))
		default:
			omitted++
		}
	}
	if omitted > 0 {
		texts = append(texts, fmt.Sprintf("and %d more", omitted))
	}
	return texts
}

// Err returns all the errors as one Go error, or nil if there are none.
func (l List) Err() error {
	join := func(audience Audience) string {
		texts := l.Texts(Error, audience)
		if len(texts) == 1 {
			return texts[0]
		}
		return "the " + Run.For(audience) + " has several problems:\n- " + strings.Join(texts, "\n- ")
	}
	if !l.HasErrors() {
		return nil
	}
	return Errorf("%s", Either(join(Task), join(Command)))
}
