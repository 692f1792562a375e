package ansible

import (
	"maps"
	"regexp"
	"slices"
	"strings"

	"keyward/internal/option"
)

var (
	codeSpan = regexp.MustCompile("`([^`]+)`")
	variable = regexp.MustCompile(`^[A-Z]+(_[A-Z]+)+$`)
	literal  = regexp.MustCompile(`^(true|false|null|\d+[a-z]?|\*|\[\])$`)
	// escaped has the characters that would end the text of O(), V() or E().
	escaped = strings.NewReplacer(`\`, `\\`, `)`, `\)`)
)

// vocabulary has what the words in a text can refer to.
type vocabulary struct {
	// references has the markup for the name of each option or result, without its closing bracket.
	references map[string]string
	values     []string
}

// withOptions adds options, which hide others of the same name. parent is the path to them, such as "login.".
func (v vocabulary) withOptions(parent string, options []option.Option) vocabulary {
	for _, o := range options {
		v = v.with(o.Name, "O("+parent+o.Name)
		v.values = slices.Concat(v.values, o.Choices)
	}
	return v
}

func (v vocabulary) with(name, reference string) vocabulary {
	references := map[string]string{}
	maps.Copy(references, v.references)
	references[name] = reference
	return vocabulary{references, v.values}
}

// markup turns the Markdown of our doc texts into Ansible's own markup. own are values that win over any name.
func (v vocabulary) markup(text string, own ...string) string {
	return codeSpan.ReplaceAllStringFunc(text, func(span string) string {
		code := strings.Trim(span, "`")
		name, value, hasValue := strings.Cut(code, ": ")
		switch reference := v.references[name]; {
		case reference != "" && hasValue:
			return reference + "=" + escaped.Replace(value) + ")"
		case reference != "" && !slices.Contains(own, code):
			return reference + ")"
		case slices.Contains(v.values, code), literal.MatchString(code):
			return "V(" + escaped.Replace(code) + ")"
		case variable.MatchString(code):
			return "E(" + code + ")"
		}
		return "C(" + code + ")"
	})
}

func (m *Module) vocabulary() (v vocabulary) {
	for _, r := range m.Returns {
		v = v.with(r.Name, "RV("+r.Name)
	}
	return v.withOptions("", m.Options())
}
