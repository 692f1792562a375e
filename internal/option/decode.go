package option

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"keyward/internal/diag"
	"keyward/internal/diag/spelling"
)

// Input is one value that a Type is asked to read.
type Input struct {
	*diag.Report
	At     diag.Path
	Option *Option
	// Raw is a value as package document gives it.
	Raw any
	// IsDefault is true if the option was omitted, so that Raw is its default.
	IsDefault bool
}

// Errorf reports an error in the input.
func (in Input) Errorf(format string, args ...any) { in.Problems.Errorf(in.At, format, args...) }

// Origin says where a mapping of options came from.
type Origin struct {
	At diag.Path
	// Invalid is true if one of the options has been reported. Later checks then do not call it missing as well.
	Invalid bool
}

// Decode checks a mapping against options, and stores each value where its option says.
// A null counts as omitted.
func Decode(report *diag.Report, at diag.Path, options []Option, given map[string]any) Origin {
	source := Origin{At: at}
	keysUsed := 0
	for i := range options {
		option := &options[i]
		name, raw, keys := find(report, at, option, given)
		keysUsed += keys
		if keys > 0 && raw == nil && option.IfNull != "" {
			report.Problems.Errorf(at.To(name), "has no value; %s", option.IfNull)
			source.Invalid = true
		}
		if !read(report, at, name, option, raw) {
			source.Invalid = true
		}
	}
	if keysUsed < len(given) {
		reportUnknown(report, at, options, given)
		source.Invalid = true
	}
	return source
}

// DecodeValue is Decode for the value of one option that stands alone, and not in a mapping.
func DecodeValue(report *diag.Report, at diag.Path, option Option, raw any) {
	option.Value.read(Input{Report: report, At: at, Option: &option, Raw: raw})
}

func read(report *diag.Report, parent diag.Path, name string, option *Option, raw any) (ok bool) {
	isDefault := raw == nil
	if isDefault {
		raw = option.Default
	}
	if raw == nil {
		if option.Required {
			report.Problems.Errorf(parent.To(name), "is required")
		}
		return !option.Required
	}
	if option.Secret {
		report.Secrets.Hide(fmt.Sprint(raw))
	}
	return option.Value.read(Input{Report: report, At: parent.To(name), Option: option, Raw: raw, IsDefault: isDefault})
}

// find looks for an option under its name and its aliases, and counts the keys that belong to it.
func find(report *diag.Report, at diag.Path, option *Option, given map[string]any) (name string, raw any, keys int) {
	name = option.Name
	raw, present := given[name]
	if present {
		keys++
	}
	for _, alias := range option.Aliases {
		other, present := given[alias]
		if !present {
			continue
		}
		keys++
		switch {
		case other == nil:
		case raw == nil:
			name, raw = alias, other
		case fmt.Sprint(other) != fmt.Sprint(raw):
			if option.Secret {
				report.Secrets.Hide(fmt.Sprint(other))
			}
			report.Problems.Errorf(at.To(alias), "is another name for %s, and the two differ; keep one", name)
		}
	}
	return name, raw, keys
}

func reportUnknown(report *diag.Report, at diag.Path, options []Option, given map[string]any) {
	var known []string
	for _, option := range options {
		known = append(known, option.names()...)
	}
	for _, name := range slices.Sorted(maps.Keys(given)) {
		switch start, _, _ := strings.Cut(name, ":"); {
		case slices.Contains(known, name):
		case slices.Contains(known, start):
			report.Problems.Errorf(at.To(start), "has no space after its colon; write %s: VALUE", start)
		case diag.MayShow(name):
			report.Problems.Errorf(at.To(name), "unknown option%s", spelling.HintOrList(name, known))
		default:
			report.Problems.Errorf(at.To(diag.HiddenKey(name)), "unknown option, which is not shown because it may hold "+
				"a secret; check that a colon and a space follow the option's name%s", spelling.Hint(name, known))
		}
	}
}
