package cli

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"keyward/internal/diag"
	"keyward/internal/option"
	"keyward/internal/option/document"
	"keyward/internal/output"
)

// session is one run of a command.
type session struct {
	Program
	report diag.Report
	// status, unless it is 0, is the exit status whatever the problems are.
	status int
	// shown has the warnings that have been printed while the work went on.
	shown map[diag.Text]bool
}

func (s *session) printer(format output.Format) output.Printer {
	coloured := usesColour(s.Stdout)
	return output.Printer{Stdout: s.Stdout, Stderr: s.Stderr, Format: format, Coloured: coloured, Report: &s.report}
}

// note prints a line to standard error while the work goes on.
func (s *session) note(format string, args ...any) {
	s.printer(output.Text).Note(output.Linef(format, args...))
}

// usageError says that the command line is wrong.
type usageError struct{ error }

func misuse(format string, args ...any) error { return usageError{fmt.Errorf(format, args...)} }

// finish is how every command ends. It returns the exit status.
func (s *session) finish(format output.Format, result output.Result, err error) int {
	if _, isMisuse := errors.AsType[usageError](err); isMisuse {
		return s.refuse(err, "keyward --help")
	}
	if err != nil && !errors.Is(err, diag.ErrReported) {
		s.report.Problems.AddError(err)
	}
	s.report.Problems = slices.DeleteFunc(s.report.Problems, func(p diag.Problem) bool {
		return p.Severity == diag.Warning && s.shown[p.Message]
	})
	s.printer(format).Print(result)
	return cmp.Or(s.status, exitStatus(s.report.Problems.HasErrors()))
}

// refuse answers a command line that is wrong.
func (s *session) refuse(err error, help string) int {
	s.note("keyward: %v", err)
	s.note("See %s.", help)
	return exitUsage
}

// formatFlag is a part of the arguments of each command that has --format.
type formatFlag struct{ chosen output.Format }

func (f *formatFlag) format() output.Format { return cmp.Or(f.chosen, output.Text) }

// formatOption offers text and JSON, and any further formats.
func (f *formatFlag) formatOption(doc string, further ...output.Format) option.Option {
	choices := []string{string(output.Text), string(output.JSON)}
	for _, format := range further {
		choices = append(choices, string(format))
	}
	return option.Option{
		Name: "format", Value: option.Into(&f.chosen, option.TextAs[output.Format]()),
		Choices: choices, Default: string(output.Text), Doc: doc,
	}
}

// readText reads a file, or standard input for the path "-".
func (s *session) readText(path string) ([]byte, error) {
	if path != "-" {
		return document.ReadText(path)
	}
	data, err := document.Read(s.Stdin)
	if err != nil {
		return nil, err
	}
	return document.Text(data)
}
