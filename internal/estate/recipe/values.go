package recipe

import (
	"maps"
	"slices"
	"strings"

	"keyward/internal/acl"
	"keyward/internal/diag"
	"keyward/internal/option"
	"keyward/internal/option/document"
)

// Values are those of one use of a recipe.
type Values struct {
	recipe        Recipe
	at            diag.Path
	element, with map[string]string
	budget        *Budget
}

func (v *Values) get(name string) (value string, found bool) {
	if value, found := v.element[name]; found {
		return value, true
	}
	if value, found := v.with[name]; found {
		return value, true
	}
	if byDefault := v.recipe.Parameters[name]; byDefault != nil {
		return *byDefault, true
	}
	return "", false
}

func (v *Values) areComplete(report *diag.Report) bool {
	missing := slices.DeleteFunc(v.recipe.parameterNames(), func(name string) bool {
		_, found := v.get(name)
		return found
	})
	if len(missing) > 0 {
		report.Problems.Errorf(v.at, "the recipe %q (%s) needs a value for %s; give that under with or for_each",
			v.recipe.Name, v.recipe.At, strings.Join(missing, " and "))
	}
	return len(missing) == 0
}

// instance returns false if it has reported an error.
func (v *Values) instance(report *diag.Report) (Instance, bool) {
	v.readAsTheProgram()
	f := filler{Values: v}
	at := v.at.To(diag.Via{}).To(v.recipe.At...)
	content := f.mapping(at, v.recipe.Body)
	if err := v.budget.Spend(document.NodeCost * len(v.recipe.Parameters)); err != nil {
		report.Problems.AddErrorAt(v.at, err)
		return Instance{}, false
	}
	report.Problems.Add(f.problems...)
	return Instance{Recipe: v.recipe, At: at, Content: content, Values: v}, len(f.problems) == 0
}

// filler copies the body of a recipe with the values in it.
type filler struct {
	*Values
	problems diag.List
}

// value takes the name of the option that the value is in, or is below.
func (f *filler) value(at diag.Path, name string, raw any) any {
	if f.budget.Spend(document.NodeCost) != nil {
		return nil
	}
	switch value := raw.(type) {
	case string:
		return f.text(at, name, value)
	case []any:
		list := make([]any, len(value))
		for i, element := range value {
			list[i] = f.value(at.To(i), name, element)
		}
		return list
	case map[string]any:
		return f.mapping(at, value)
	}
	return raw
}

func (f *filler) mapping(at diag.Path, given map[string]any) map[string]any {
	filled := make(map[string]any, len(given))
	for _, key := range slices.Sorted(maps.Keys(given)) {
		name := key
		if at[len(at)-1] == "bind_vars" {
			name = "bind_name"
		}
		switch {
		case IsIn(key):
			f.problems.Errorf(at.To(diag.KeyStep(key)), "a parameter can stand only in a value; write this key out")
		case key == "rules":
			filled[key] = given[key]
			f.spendOnRules(given[key])
		default:
			filled[key] = f.value(at.To(key), name, given[key])
		}
	}
	if namesNoFile(filled["secret_file"]) {
		delete(filled, "secret_file")
	}
	if filled["jwks_ca_cert"] == option.Filled("") && f.recipe.IsBuiltIn() {
		delete(filled, "jwks_ca_cert")
	}
	return filled
}

// spendOnRules counts rules as they are written. FillRule counts their values.
func (f *filler) spendOnRules(rules any) {
	for _, text := range document.Texts(nil, rules) {
		_ = f.budget.Spend(document.NodeCost + len(text)) // instance reports it
	}
}

func namesNoFile(secretFile any) bool {
	if mapping, isMapping := secretFile.(map[string]any); isMapping {
		secretFile = mapping["path"]
	}
	return secretFile == option.Filled("")
}

var (
	// serviceKeys are those that name an end of a connection.
	serviceKeys = []string{"source", "destination", "can_connect", "cannot_connect"}
	// partialKeys are those whose text matches more the shorter it is.
	partialKeys = []string{"description_prefix", "path_prefix", "prefix", "suffix", "contains"}
)

func (f *filler) text(at diag.Path, name, text string) any {
	if f.budget.Spend(len(text)) != nil || !IsIn(text) {
		return text
	}
	var filled string
	var err error
	switch key := acl.FoldKey(name); {
	case name == "selector":
		filled, err = f.fillSelector(text)
	case slices.Contains(serviceKeys, name):
		filled, err = f.fill(text, asPartOfService)
	case name == "path_regex", name == "regex":
		filled, err = f.fill(text, asPartOfPattern)
	case slices.Contains(partialKeys, name):
		filled, err = f.fill(text, asPartOfPrefix)
	case name == "bind_name", name == "bind_namespace":
		filled, err = f.fill(text, asPartOfBindName)
	case strings.HasPrefix(key, "bound"), key == "serveridheadervalue": // these say who may log in
		filled, err = f.fill(text, asPartOfSelector)
	default:
		filled, err = f.fill(text, asItIs)
	}
	if err != nil {
		f.problems.AddErrorAt(at, err)
	}
	return option.Filled(filled)
}
