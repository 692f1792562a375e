// Package recipe expands the pieces of an estate that have parameters. It works on parsed values, and it is pure.
package recipe

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"keyward/internal/diag"
	"keyward/internal/option"
	"keyward/internal/option/document"
)

// Recipe is a piece of an estate with parameters.
type Recipe struct {
	At          diag.Path
	Name        string
	Description string
	// Parameters have their defaults. That of a required one is nil.
	Parameters map[string]*string
	// Body has the lists as they were written.
	Body map[string]any
	// unused has the parameters whose values go nowhere.
	unused map[string]bool
}

// Use asks for a recipe, once or for each of several sets of values.
type Use struct {
	at      diag.Path
	recipe  string
	with    map[string]string
	forEach []map[string]string
}

// RecipesOption declares the option "recipes". lists are the options that a recipe can hold.
func RecipesOption(recipes *[]Recipe, lists []option.Option) option.Option {
	bind := func(r *Recipe) []option.Option { return r.options(lists) }
	return option.Option{
		Name: "recipes", Value: option.Into(recipes, option.ListOf(option.Convert(option.Struct(bind), checkRecipe))),
		Doc: "Pieces of an estate with parameters, which `use` refers to. In a recipe, `${var.NAME}` stands for a value.",
	}
}

func (r *Recipe) options(lists []option.Option) []option.Option {
	options := []option.Option{
		{
			Name: "name", Value: option.Into(&r.Name, option.Text), Required: true, IfEmpty: "give a name",
			Doc: "The name by which `use` refers to the recipe.",
		},
		{Name: "description", Value: option.Into(&r.Description, option.Text), Doc: "What the recipe is for."},
		{
			Name: "parameters", Value: option.Into(&r.Parameters, option.MappingOf(defaultType)),
			Doc: "The name of each parameter with its default, or with null if it is required.",
		},
	}
	for _, list := range lists {
		unread := option.Raw(nil)
		unread.Shape = list.Value.Shape
		keep := func(raw any) {
			if r.Body == nil {
				r.Body = map[string]any{}
			}
			r.Body[list.Name] = raw
		}
		options = append(options, option.Option{
			Name: list.Name, Value: option.Call(keep, unread), Brief: true, Doc: "As `" + list.Name + "` in an estate.",
		})
	}
	return options
}

var defaultType = option.Type[*string]{Parse: func(in option.Input) (*string, bool) {
	if in.Raw == nil {
		return nil, true
	}
	return option.Optional(option.Text).Parse(in)
}}

var parameterName = regexp.MustCompile(`^[A-Za-z_][\w-]*$`)

// checkRecipe finds a misspelt parameter even in a recipe that nothing uses.
// It leaves an invalid recipe without a body.
func checkRecipe(in option.Input, parsed option.Parsed[Recipe]) (Recipe, bool) {
	recipe, known := parsed.Value, len(in.Problems)
	recipe.At = in.At
	recipe.unused = map[string]bool{}
	body := fmt.Sprint(recipe.Body)
	for _, name := range recipe.parameterNames() {
		recipe.unused[name] = !strings.Contains(body, "${var."+name+"}") && !strings.Contains(body, "rules_file:")
		if !parameterName.MatchString(name) {
			in.Problems.Errorf(in.At.To("parameters", diag.KeyStep(name)), "a name has only letters, digits, _ and -")
		}
	}
	if !parsed.Invalid {
		for at, text := range document.Texts(in.At, recipe.Body) {
			if err := recipe.checkReferences(text); err != nil {
				in.Problems.AddErrorAt(at, err)
			}
		}
	}
	if parsed.Invalid || in.Problems[known:].HasErrors() {
		recipe.Body = nil
	}
	return recipe, true
}

func (r Recipe) parameterNames() []string { return slices.Sorted(maps.Keys(r.Parameters)) }

// UseOption declares the option "use".
func UseOption(uses *[]Use) option.Option {
	place := func(in option.Input, parsed option.Parsed[Use]) (Use, bool) {
		if parsed.Invalid {
			return Use{}, false
		}
		parsed.Value.at = in.At
		return parsed.Value, true
	}
	return option.Option{
		Name: "use", Value: option.Into(uses, option.ListOf(option.Convert(option.Struct((*Use).options), place))),
		Doc: "The recipes whose objects are added to the estate, each with its values.",
	}
}

func (u *Use) options() []option.Option {
	values := option.MappingOf(option.Text)
	return []option.Option{
		{
			Name: "recipe", Value: option.Into(&u.recipe, option.Text), Required: true, IfEmpty: "name a recipe",
			Doc: "The name of one of the estate's recipes, or of a built-in one such as `keyward/vault`.",
		},
		{
			Name: "with", Value: option.Into(&u.with, values), Literal: true,
			Doc: "A text for each parameter that is required, or that is not to have its default.",
		},
		{
			Name: "for_each", Value: option.Into(&u.forEach, option.ListOf(values)), Literal: true,
			IfNull: "write [] to use the recipe for nothing, or leave for_each out to use it once",
			Doc:    "Further values, for each of which the recipe is used once. They win over those in `with`.",
		},
	}
}
