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
}

// With returns the object with a report's problems, and without its secrets.
func (o Object) With(report *diag.Report) Fields {
	object, maskedPaths := report.Secrets.Fields(wordFields(o.Fields, o.Audience), o.Secrets)
	object["changed"] = o.Changed

	clean := ParagraphCleaner(report)
	if err := cmp.Or(o.Err, report.Problems.Err()); err != nil {
		object["failed"] = true
		object["msg"] = clean(diag.Textf("%v", err).For(o.Audience))
	}
	warnings := report.Problems.Texts(diag.Warning, o.Audience)
	if len(maskedPaths) > 0 {
		warnings = append(warnings, "the result is not exact, because a secret is masked in "+strings.Join(maskedPaths, ", ")+
			"; take it out of that name, description or rule, and replace its token")
	}
	for i, warning := range warnings {
		warnings[i] = clean(warning)
	}
	if len(warnings) > 0 {
		object["warnings"] = warnings
	}
	return object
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
	mask := report.Secrets.Masker()
	for _, problem := range report.Problems.Located() {
		list = append(list, Fields{
			"file":     problem.File,
			"line":     problem.Line,
			"column":   problem.Column,
			"severity": problem.Severity.String(),
			"message":  mask(problem.Message),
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
