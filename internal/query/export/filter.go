package export

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/hashicorp/go-bexpr"

	"keyward/internal/acl"
	"keyward/internal/diag/spelling"
	"keyward/internal/mesh"
	"keyward/internal/option"
)

// Filter selects elements of an export with a go-bexpr expression.
type Filter struct {
	evaluator *bexpr.Evaluator
	blank     map[string]any
	// tested are the fields that the expression looks at.
	tested []string
	// searched are those in which it looks for a value.
	searched []string
}

// FilterType reads a filter from an option. withDetails is true if it may also be about the Details of tokens.
func FilterType(withDetails bool) option.Type[*Filter] {
	return option.Convert(option.Text, func(in option.Input, expression string) (*Filter, bool) {
		return parseFilter(in, expression, withDetails)
	})
}

func parseFilter(in option.Input, expression string, withDetails bool) (*Filter, bool) {
	evaluator, err := bexpr.CreateEvaluator(expression, bexpr.WithMaxExpressions(acl.MaxExpressionSteps))
	if err != nil {
		in.Errorf(`is not an expression (%v); one looks like: name matches "^web" and not (owner == "platform")`, err)
		return nil, false
	}
	filter := &Filter{evaluator: evaluator, blank: blankElement(withDetails), searched: acl.SearchedFields(expression)}
	known := slices.Sorted(maps.Keys(filter.blank))
	tested, _ := acl.TestedFields(expression) // it has just been parsed
	for _, path := range tested {
		name, _, _ := strings.Cut(path, ".")
		filter.tested = append(filter.tested, name)
		if !slices.Contains(known, name) {
			in.Errorf("no element has the field %q%s", name, spelling.HintOrList(name, known))
		}
	}
	return filter, true
}

// blankElement has every field that any kind has, so that one expression
// can serve all kinds, and so that a misspelt field can be refused.
func blankElement(withDetails bool) map[string]any {
	blank := map[string]any{"kind": "", "owner": "", "rules": []any{}, "verbatim": false}
	if withDetails {
		maps.Copy(blank, onlyInDetails)
	}
	for _, kind := range acl.Kinds {
		for _, field := range acl.Options(acl.New(kind), nil) {
			blank[field.Name] = blankValue(field.Value.Type)
		}
	}
	for _, field := range mesh.Options(new(mesh.Intention), nil) {
		blank[field.Name] = blankValue(field.Value.Type)
	}
	return blank
}

var onlyInDetails = map[string]any{"caller": false, "created": "", "expires": ""}

// NeedsDetails reports whether the filter, which may be nil, tests a field that only the Details have.
func (f *Filter) NeedsDetails() bool {
	return f != nil && slices.ContainsFunc(f.tested, func(field string) bool { return onlyInDetails[field] != nil })
}

func blankValue(name option.TypeName) any {
	switch name {
	case option.IntName:
		return 1 // the only number is a token's generation
	case option.BoolName:
		return false
	case option.ListName, option.RawName:
		return []any{}
	case option.DictName:
		return map[string]any{}
	case option.StrName, option.PathName:
	}
	return ""
}

// unlisted are the fields that an element may have only once its object has been read in full.
var unlisted = []string{
	"rules", "verbatim", "accessor_id", "secret_id", "config", "display_name", "max_token_ttl", "token_locality",
	"token_name_format", "namespace_rules",
}

// mayMatch takes the element of an object that has only been listed.
func (f *Filter) mayMatch(element Element) bool {
	if f == nil || f.testsUnlisted() {
		return true
	}
	matches, err := f.matches(element)
	return matches || err != nil
}

// nameKeys has, for each list of mappings, the key that "in" looks at.
var nameKeys = map[string]string{
	"service_identities": "service_name", "node_identities": "node_name", "templated_policies": "template_name",
}

// matches is true for every element if the filter is nil.
func (f *Filter) matches(element Element) (bool, error) {
	if f == nil {
		return true, nil
	}
	// The expression sees the element as a playbook would, which is as JSON.
	looked := map[string]any{}
	for _, name := range f.tested {
		if value := element.Fields[name]; value != nil {
			looked[name] = value
		}
	}
	text, err := json.Marshal(looked)
	if err != nil {
		return false, fmt.Errorf("cannot read a %s: %w", element.Kind, err)
	}
	fields := map[string]any{}
	for _, name := range f.tested {
		fields[name] = f.blank[name]
	}
	if err := json.Unmarshal(text, &fields); err != nil {
		return false, fmt.Errorf("cannot read a %s: %w", element.Kind, err)
	}
	for _, name := range f.searched {
		list, _ := fields[name].([]any)
		for i, element := range list {
			if mapping, isMapping := element.(map[string]any); isMapping && nameKeys[name] != "" {
				list[i] = mapping[nameKeys[name]]
			}
		}
	}
	fields["kind"] = element.kindKey()
	fields["owner"] = element.Owner
	return f.evaluator.Evaluate(fields)
}

// Selects judges an existing object by the element that an export would have for it.
func (f *Filter) Selects(o acl.Object) (selected, isKnown bool, err error) {
	element := Element{Kind: o.Kind(), Owner: o.Base().Marker.Owner, Fields: acl.Export(o)}
	if token, isToken := o.(*acl.Token); isToken {
		element.Fields["accessor_id"] = token.ID
	} else if o.Base().IsListEntry && f.testsUnlisted() {
		return false, false, nil
	}
	if policy, isPolicy := o.(*acl.Policy); isPolicy && policy.Rules != nil {
		new(exporter).addRules(element.Fields, policy.Rules)
	}
	selected, err = f.matches(element)
	return selected, true, err
}

func (f *Filter) testsUnlisted() bool {
	return slices.ContainsFunc(f.tested, func(field string) bool { return slices.Contains(unlisted, field) })
}
