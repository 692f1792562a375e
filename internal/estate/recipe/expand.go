package recipe

import (
	"fmt"
	"iter"
	"maps"
	"slices"

	"keyward/internal/diag"
	"keyward/internal/diag/spelling"
	"keyward/internal/option/document"
)

// Instance is a recipe with the values of one use.
type Instance struct {
	Recipe Recipe
	// At leads to the use, and from there to the recipe.
	At diag.Path
	// Content is as that of an estate file. Only its rules have yet to get their values, through Values.FillRule.
	Content map[string]any
	Values  *Values
}

// Expand yields the instances that some uses ask for. It stops once the budget is spent.
func Expand(report *diag.Report, recipes []Recipe, uses []Use, budget *Budget) iter.Seq[Instance] {
	return func(yield func(Instance) bool) {
		byName := index(report, recipes)
		for _, use := range uses {
			recipe, found := use.find(report, byName)
			if !found {
				continue
			}
			for values := range use.valuesFor(report, recipe) {
				values.budget = budget
				instance, ok := values.instance(report)
				if ok && !yield(instance) || budget.isSpent() {
					return
				}
			}
		}
	}
}

func index(report *diag.Report, recipes []Recipe) map[string]Recipe {
	byName := map[string]Recipe{}
	for _, recipe := range recipes {
		earlier, isRepeat := byName[recipe.Name]
		switch at := recipe.At.To("name"); {
		case recipe.Name == "":
		case recipe.IsBuiltIn():
			report.Problems.Errorf(at, "only built-in recipes start with %s; choose another name", builtInPrefix)
		case isRepeat:
			report.Problems.Errorf(at, "the recipe %q is defined twice, here and at %s; keep one", recipe.Name, earlier.At)
		default:
			byName[recipe.Name] = recipe
		}
	}
	return byName
}

// find returns false for a use or a recipe that has been reported as invalid too.
func (u Use) find(report *diag.Report, own map[string]Recipe) (Recipe, bool) {
	if recipe, found := own[u.recipe]; found || u.recipe == "" {
		return recipe, recipe.Body != nil
	}
	known := slices.Sorted(maps.Keys(own))
	for _, recipe := range BuiltIn() {
		if recipe.Name == u.recipe {
			return recipe, true
		}
		known = append(known, recipe.Name)
	}
	report.Problems.Errorf(u.at.To("recipe"), "there is no recipe %q%s", u.recipe, spelling.HintOrList(u.recipe, known))
	return Recipe{}, false
}

// valuesFor yields the sets of values that are complete, and reports the others.
func (u Use) valuesFor(report *diag.Report, recipe Recipe) iter.Seq[*Values] {
	return func(yield func(*Values) bool) {
		if !recipe.knowsAll(report, u.at.To("with"), u.with) {
			return
		}
		elements := u.forEach
		if elements == nil {
			elements = []map[string]string{{}}
		}
		for i, element := range elements {
			values := &Values{recipe: recipe, at: u.at, element: element, with: u.with}
			if u.forEach != nil {
				values.at = u.at.To("for_each", i)
			}
			isValid := element != nil && recipe.knowsAll(report, values.at, element)
			if isValid && values.areComplete(report) && !yield(values) {
				return
			}
		}
	}
}

func (r Recipe) knowsAll(report *diag.Report, at diag.Path, given map[string]string) bool {
	knowsAll := true
	for _, name := range slices.Sorted(maps.Keys(given)) {
		if _, isKnown := r.Parameters[name]; !isKnown {
			report.Problems.Errorf(at.To(diag.KeyStep(name)), "the recipe %q has no such parameter%s", r.Name, r.hint(name))
			knowsAll = false
		} else if given[name] != "" && r.unused[name] {
			report.Problems.Warnf(at.To(name), "the recipe %q has no use for this parameter; leave it out", r.Name)
		}
	}
	return knowsAll
}

func (r Recipe) hint(name string) string {
	if len(r.Parameters) == 0 {
		return "; it has no parameters at all"
	}
	return spelling.HintOrList(name, r.parameterNames())
}

// Budget bounds what recipes and files of rules add to an estate, as the aliases in one file are bounded.
type Budget struct{ spent int }

// Spend counts some bytes, and fails if they are too many.
func (b *Budget) Spend(bytes int) error {
	if b.spent += bytes; b.isSpent() {
		return fmt.Errorf("with its recipes and files of rules expanded, the estate is over the limit of %d MiB; "+
			"split it into several tasks", document.MaxBytes>>20)
	}
	return nil
}

func (b *Budget) isSpent() bool { return b.spent > document.MaxBytes }
