package output

import (
	"cmp"
	"encoding/json"
	"io"
	"slices"
	"strings"

	"keyward/internal/diag"
)

// Fields are a result, or a part of one. A value that is diag.Worded becomes a text when they are printed.
type Fields = map[string]any

// Object is a result in JSON, which has the same form for a task and for a command.
type Object struct {
	Audience diag.Audience
	Changed  bool
	Fields   Fields
	// Secrets are the paths at which the fields are meant to hold a secret.
	Secrets []string
	// Err, if it is set, is shown in place of the report's errors.
	Err error
	// Masked names the further parts of the result in which a secret has been masked.
	Masked []string
}

// With returns the object with a report's problems, and without its secrets.
func (o Object) With(report *diag.Report) Fields {
	object, maskedPaths := report.Secrets.Fields(wordFields(o.Fields, o.Audience), o.Secrets)
	object["changed"] = o.Changed

	maskedPaths = append(maskedPaths, o.Masked...)
	mask := problemMasker(report, o.Err != nil)
	clean := func(text string) string { return diag.Printable(mask(text)) }
	if err := cmp.Or(o.Err, report.Problems.Err()); err != nil {
		object["failed"] = true
		object["msg"] = clean(diag.Textf("%v", err).For(o.Audience))
	}
	warnings := report.Problems.Texts(diag.Warning, o.Audience)
	if len(maskedPaths) > 0 {
		warnings = append(warnings, notExact(report, strings.Join(maskedPaths, ", ")))
	}
	for i, warning := range warnings {
		warnings[i] = clean(warning)
	}
	if len(warnings) > 0 {
		object["warnings"] = warnings
	}
	return object
}

// notExact is the warning for a result in which something has been masked.
func notExact(report *diag.Report, where string) string {
	if report.Secrets.HidesLookalikes() {
		return "the result is not exact, because a secret, or a UUID that may be one, is masked in " + where +
			"; if it is one, take it out of that name, description or rule, and replace its token"
	}
	return "the result is not exact, because a secret is masked in " + where +
		"; take it out of that name, description or rule, and replace its token"
}

// problemMasker also masks what only looks like a secret, if the run has failed.
func problemMasker(report *diag.Report, hasFailed bool) func(string) string {
	mask := report.Secrets.Masker()
	if !hasFailed && !report.Problems.HasErrors() {
		return mask
	}
	maskSuspects := report.Secrets.SuspectMasker()
	return func(text string) string { return maskSuspects(mask(text)) }
}

// maskedProblems returns the report's problems as a command shows them.
func maskedProblems(report *diag.Report) []diag.Located {
	problems, mask := report.Problems.Located(), problemMasker(report, false)
	for i := range problems {
		problems[i].Message = mask(problems[i].Message)
	}
	return problems
}

// ParagraphCleaner returns a function that masks and escapes a text of several lines, which Ansible prints as it is.
func ParagraphCleaner(report *diag.Report) func(string) string {
	mask := report.Secrets.Masker()
	return func(text string) string { return diag.Printable(mask(text)) }
}

func wordFields(fields Fields, audience diag.Audience) Fields {
	if fields == nil {
		return nil
	}
	worded := make(Fields, len(fields))
	for name, value := range fields {
		worded[name] = word(value, audience)
	}
	return worded
}

func word(value any, audience diag.Audience) any {
	switch v := value.(type) {
	case diag.Worded:
		return v.For(audience)
	case Fields:
		return wordFields(v, audience)
	case []Fields:
		list := slices.Clone(v)
		for i := range list {
			list[i] = wordFields(list[i], audience)
		}
		return list
	}
	return value
}

func problemFields(report *diag.Report) []Fields {
	list := []Fields{}
	for _, problem := range maskedProblems(report) {
		list = append(list, Fields{
			"file":     problem.File,
			"line":     problem.Line,
			"column":   problem.Column,
			"severity": problem.Severity.String(),
			"message":  problem.Message,
		})
	}
	return list
}

// WriteJSON prints a value on one line.
func WriteJSON(w io.Writer, value any) error {
	encoder := json.NewEncoder(w)
	encoder.SetEscapeHTML(false)
	return encoder.Encode(value)
}
