package modules

import (
	"maps"
	"regexp"
	"slices"
	"strings"

	"keyward/internal/ansible"
	"keyward/internal/plan"
	"keyward/internal/rules"
)

var unknownRulesOption = ansible.Option{Name: "unknown_rules", Choices: []string{"fail", "warn"}, Default: "fail",
	Doc: "What to do with words in rule text that Consul would silently ignore. `warn` stores them untouched."}

func rulesOption(doc string) ansible.Option {
	return ansible.Option{Name: "rules", Type: ansible.Raw, Options: ruleFields,
		Doc: doc + " A list of typed rules, or text in HCL or Consul's JSON form, or that JSON form as a mapping."}
}

// ruleFields are the fields of a typed rule. The rules package judges how they combine.
var ruleFields = func() (options []ansible.Option) {
	add := func(name string, literal bool, doc string) {
		options = append(options, ansible.Option{Name: name, Literal: literal, Doc: doc})
	}
	for _, resource := range rules.Named {
		add(string(resource), true, "The name of the "+string(resource)+" that the rule is about.")
		add(string(resource)+"_prefix", true, "The start of the "+string(resource)+" names that the rule is about.")
	}
	add("policy", false, "`read`, `write` or `deny`, or for keys `list`.")
	add("intentions", false, "In a service or identity rule, the level for its intentions.")
	add("match", false, "`exact` or `prefix`, to say what a bare name means.")
	for _, resource := range rules.Global {
		add(string(resource), false, "The level for "+string(resource)+", as a rule of its own.")
	}
	add(rules.Gateway, true, "A service that a terminating gateway stands for, or `*` for all.")
	for _, word := range rules.ScopeWords {
		add(word, true, "The Enterprise "+strings.Replace(word, "_", " ", 1)+" that the rule holds in.")
	}
	return options
}()

// rules reads rules in any of their forms. It returns nil for omitted ones.
func (r reader) rules(at ansible.Path, raw any, bareIsPrefix bool) *plan.RulesSpec {
	if raw == nil {
		return nil
	}
	spec := &plan.RulesSpec{Lenient: r.lenient}
	if text, _ := raw.(string); ansible.StartsWith(raw, "[") && len(text) <= rules.MaxBytes {
		var ok bool
		if raw, ok = r.Unpack(at, text); !ok {
			return spec
		}
	}
	options := rules.Options{BareIsPrefix: bareIsPrefix, AllowUnknown: r.lenient}
	var issues []rules.Issue
	switch v := raw.(type) {
	case string:
		spec.Document, issues = rules.Parse(v, options)
		if len(at) > 0 {
			r.explainText(at, v, issues)
		}
	case map[string]any:
		spec.Document, issues = rules.FromMapping(v, options)
	case []any:
		spec.Document, issues = rules.FromEntries(r.entries(at, v), options)
	default:
		r.Addf(at, "must be a list of rules, or text in HCL or JSON")
	}
	for _, issue := range issues {
		r.Problems = append(r.Problems, ansible.Problem{
			At: at.To(issue.At.Path...), Line: issue.At.Line, Column: issue.At.Column, Message: issue.Message, Warning: issue.Warning,
		})
	}
	return spec
}

var fileName = regexp.MustCompile(`^\S+\.(hcl|json|ya?ml)$`)

// explainText names the slips that give an option text in place of rules.
func (r reader) explainText(at ansible.Path, text string, issues []rules.Issue) {
	switch {
	case strings.TrimSpace(text) == "":
		r.Warnf(at, "is empty text (an unset variable?), which removes every rule; if that is meant, write []")
	case len(issues) == 0:
	case fileName.MatchString(text):
		r.Addf(at, "takes rules, not a file's name; use lookup('file', ...) or lookup('template', ...)")
	case ansible.StartsWith(text, "- "):
		r.Addf(at, "is YAML as text; pass the list itself, as the from_yaml filter gives it")
	}
}

// entries leaves nil in the place of an element that it has refused.
func (r reader) entries(at ansible.Path, list []any) []rules.Entry {
	entries := make([]rules.Entry, len(list))
	for i, element := range list {
		given, ok := element.(map[string]any)
		if !ok {
			r.Addf(at.To(i), "must be a mapping, such as {key_prefix: app/, policy: read}")
			continue
		}
		v, entry := r.Decode(at.To(i), ruleFields, given), rules.Entry{}
		for _, word := range slices.Sorted(maps.Keys(given)) {
			switch {
			case v.Has(word):
				entry[word] = v.String(word)
			case given[word] == nil && slices.ContainsFunc(ruleFields, func(o ansible.Option) bool { return o.Name == word && o.Literal }):
				r.Addf(at.To(i, word), `has no value; give a name, or write "" for everything, as a prefix`)
				v.Faulty = true
			}
		}
		if !v.Faulty {
			entries[i] = entry
		}
	}
	return entries
}
