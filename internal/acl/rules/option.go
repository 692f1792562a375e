package rules

import (
	"maps"
	"regexp"
	"slices"
	"strings"

	"keyward/internal/diag"
	"keyward/internal/option"
)

// Option declares the option "rules". Its value is kept raw, because other options say how Decode is to read it.
func Option(raw *any, doc string) option.Option {
	return option.Option{
		Name:  "rules",
		Value: option.Into(raw, option.Raw(entryType.Options)),
		Doc: doc + " Give a list of typed rules, text in HCL or in Consul's JSON form, " +
			"or that JSON form as a mapping.",
	}
}

var entryType = option.Struct(entryOptions)

// entryOptions are the fields of a typed rule. FromEntries checks how they combine.
func entryOptions(entry *Entry) []option.Option {
	var options []option.Option
	add := func(o option.Option) {
		o.Value = option.Call(func(text string) { entry.set(o.Name, text) }, option.Text)
		options = append(options, o)
	}
	addName := func(word, doc string) { add(option.Option{Name: word, Literal: true, Doc: doc}) }

	for _, resource := range Named {
		word := string(resource)
		addName(word, "The name of the "+word+" that the rule is about.")
		addName(word+prefixSuffix, "The start of the "+word+" names that the rule is about.")
	}
	add(option.Option{Name: "policy", Doc: "The level, which is `read`, `write` or `deny`. Keys also have `list`."})
	add(option.Option{Name: "intentions", Doc: "The level for the intentions of a service or identity."})
	add(option.Option{Name: "match", Doc: "Whether a bare name is meant as `exact` or as a `prefix`."})
	for _, resource := range Global {
		word := string(resource)
		add(option.Option{Name: word, Doc: "The level for " + word + ", which is a rule of its own."})
	}
	addName(Gateway, "A service that a terminating gateway represents, or `*` for all services.")
	for _, word := range ScopeWords {
		addName(word, "The Enterprise "+strings.ReplaceAll(word, "_", " ")+" that the rule applies in.")
	}
	return options
}

func (e *Entry) set(word, text string) {
	if *e == nil {
		*e = Entry{}
	}
	(*e)[word] = text
}

// Decode reads rules in any of their forms, and reports their problems under a path.
func Decode(report *diag.Report, at diag.Path, raw any, options Options) Document {
	in := option.Input{Report: report, At: at, Raw: raw}
	if text, isText := raw.(string); isText && len(text) <= MaxBytes {
		unpacked, ok := in.Unpack("[")
		if !ok {
			return Document{}
		}
		raw = unpacked
	}
	var doc Document
	var problems diag.List
	switch value := raw.(type) {
	case string:
		doc, problems = Parse(value, options)
		if _, inside := at.Own().File(); len(inside) > 0 { // a whole file is no option, so the advice would not fit
			explainText(in, value, len(problems) > 0)
		}
	case map[string]any:
		doc, problems = FromMapping(value, options)
	case []any:
		doc, problems = FromEntries(decodeEntries(report, at, value), options)
	default:
		in.Errorf("must be a list of rules, or text in HCL or JSON")
	}
	report.Problems.Add(problems.Under(at)...)
	return doc
}

var fileName = regexp.MustCompile(`^\S+\.(hcl|json|ya?ml)$`)

// explainText names the usual mistakes through which an option gets other text than rules.
func explainText(in option.Input, text string, hasProblems bool) {
	trimmed := strings.TrimSpace(text)
	switch {
	case trimmed == "":
		in.Problems.Warnf(in.At, "is empty text (an unset variable?), which has no rules; if that is meant, write []")
	case hasProblems && fileName.MatchString(text):
		in.Errorf("takes rules, not a file's name; use lookup('file', ...) or lookup('template', ...)")
	case hasProblems && strings.HasPrefix(trimmed, "- "):
		in.Errorf("is YAML as text; pass the list itself, as the from_yaml filter gives it")
	}
}

// decodeEntries leaves nil in the place of an element that it has refused.
func decodeEntries(report *diag.Report, at diag.Path, list []any) []Entry {
	entries := make([]Entry, len(list))
	for i, element := range list {
		entries[i] = decodeEntry(option.Input{Report: report, At: at.To(i), Option: &plainOption, Raw: element})
	}
	return entries
}

// plainOption puts no conditions on a value.
var plainOption option.Option

func decodeEntry(in option.Input) Entry {
	given, isMapping := in.Raw.(map[string]any)
	if !isMapping {
		in.Errorf("must be a mapping, such as {key_prefix: app/, policy: read}")
		return nil
	}
	parsed, _ := entryType.Parse(in)
	// Otherwise a null counts as omitted, but for a name that would change what the rule covers.
	for _, word := range slices.Sorted(maps.Keys(given)) {
		if given[word] == nil && takesName(word) {
			in.Problems.Errorf(in.At.To(word), `has no value; give a name, or write "" for everything, as a prefix`)
			parsed.Invalid = true
		}
	}
	switch {
	case parsed.Invalid:
		return nil
	case parsed.Value == nil:
		return Entry{}
	}
	return parsed.Value
}

func takesName(word string) bool {
	return slices.ContainsFunc(entryType.Options, func(o option.Option) bool { return o.Name == word && o.Literal })
}
