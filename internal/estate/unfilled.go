package estate

import (
	"iter"
	"strings"

	"keyward/internal/acl/rules"
	"keyward/internal/diag"
	"keyward/internal/estate/recipe"
	"keyward/internal/option/document"
)

// This file reports what looks as if it would be filled in, and is not.

// checkTexts takes the content of an estate file.
func (f *File) checkTexts(problems *diag.List, content map[string]any) {
	for path, text := range document.Texts(nil, content) {
		f.checkNoSwallowedSecret(problems, path, text)
		if path[0] != "recipes" {
			checkNoParameter(problems, f.At.To(path...), text)
		}
		f.checkNoTemplate(problems, path, text)
	}
}

// checkRules takes a file of rules, once for recipes and once for other policies.
// It passes over the comments, since those give no access.
func (f *File) checkRules(problems *diag.List, inRecipe bool) {
	if f.checked[inRecipe] {
		return
	}
	for path, text := range f.textsOfRules() {
		if !inRecipe {
			checkNoParameter(problems, f.At.To(path...), text)
		}
		if !f.checked[!inRecipe] {
			f.checkNoTemplate(problems, path, text)
		}
	}
	f.checked[inRecipe] = true
}

// textsOfRules yields the names in the rules. Those of HCL and of Consul's JSON form have no path.
func (f *File) textsOfRules() iter.Seq2[diag.Path, string] {
	at, raw := Unwrap(nil, f.Content)
	return func(yield func(diag.Path, string) bool) {
		var set rules.Set
		switch content := raw.(type) {
		case []any:
			document.Texts(at, content)(yield)
		case map[string]any:
			doc, _ := rules.FromMapping(content, rules.Options{}) // reading the policy's rules reports the problems
			set = doc.Set
		case string:
			if recipe.IsIn(content) || document.LooksTemplated(content) {
				set = rules.Stored(content)
			}
		}
		for _, name := range set.Names() {
			if !yield(at, name) {
				return
			}
		}
	}
}

func checkNoParameter(problems *diag.List, at diag.Path, text string) {
	if recipe.IsIn(text) {
		problems.Warnf(at, "holds ${var...}, which is replaced only in a recipe; write the value out")
	}
}

func (f *File) checkNoTemplate(problems *diag.List, path diag.Path, text string) {
	if !document.LooksTemplated(text) || f.locator.IsUnsafe(path) {
		return
	}
	severity := diag.Error
	if len(path) > 0 && path[len(path)-1] == "description" { // it gives no access, and an export may hold any
		severity = diag.Warning
	}
	braces := "{{"
	if !strings.Contains(text, braces) {
		braces = "{%"
	}
	problems.Addf(severity, diag.Place{Path: f.At.To(path...)},
		"holds %q, but the file is not templated; write the value out, use a recipe, "+
			"or give it the tag !unsafe if the braces are meant", braces)
}
