package estate

import (
	"sync"

	"keyward/internal/access/expect"
	"keyward/internal/diag"
	"keyward/internal/estate/recipe"
	"keyward/internal/estate/schema"
	"keyward/internal/mesh"
	"keyward/internal/option"
	"keyward/internal/plan"
	"keyward/internal/query/export"
)

// Lists are the typed content of an estate file, or the same options of a task.
type Lists struct {
	objects []declared
	issuers []plan.IssuerSpec
	// hasIntentions is true if that list is given, even if it is empty.
	hasIntentions bool
	intentions    []plan.IntentionSpec
	connections   []mesh.Assertion
	expect        []expect.Expectation
	recipes       []recipe.Recipe
	uses          []recipe.Use
	limits        []option.Parsed[limitArgs]
	// authoritative is the place of that option, if it is true.
	authoritative []diag.Path
}

type declared struct {
	args   Args
	source option.Origin
}

// Options binds the lists.
func (l *Lists) Options() []option.Option {
	return append(l.recipeOptions(),
		recipe.RecipesOption(&l.recipes, recipeLists()),
		recipe.UseOption(&l.uses),
		limitsOption(&l.limits),
		schema.AuthoritativeOption(&l.authoritative),
	)
}

// ProjectOptions binds those that a project file can hold.
func (l *Lists) ProjectOptions() []option.Option {
	return []option.Option{limitsOption(&l.limits), schema.ExpectOption(&l.expect, &l.connections)}
}

// IsEmpty reports whether the lists declare nothing.
func (l *Lists) IsEmpty() bool {
	declared := len(l.objects) + len(l.issuers) + len(l.intentions) + len(l.recipes) + len(l.uses)
	return declared+len(l.expect)+len(l.connections)+len(l.limits) == 0
}

// recipeOptions are those that a recipe can hold.
func (l *Lists) recipeOptions() []option.Option {
	return append(l.exportedOptions(), schema.ExpectOption(&l.expect, &l.connections))
}

func (l *Lists) exportedOptions() []option.Option {
	return append(l.kindOptions(), IssuersOption(&l.issuers), l.intentionsOption())
}

var recipeLists = sync.OnceValue(new(Lists).recipeOptions)

func (l *Lists) kindOptions() []option.Option {
	return []option.Option{
		listOption[PolicyArgs](l),
		listOption[RoleArgs](l),
		listOption[TokenArgs](l),
		listOption[AuthMethodArgs](l),
		listOption[BindingRuleArgs](l),
	}
}

// argsPointer is a pointer to the arguments of one kind.
type argsPointer[T any] interface {
	*T
	Args
}

func listOption[T any, P argsPointer[T]](l *Lists) option.Option {
	kind := P(new(T)).Kind()
	element := option.Struct(func(args *T) []option.Option { return P(args).Options(true) })
	store := func(list []option.Parsed[T]) {
		for i := range list {
			l.objects = append(l.objects, declared{P(&list[i].Value), list[i].Origin})
		}
	}
	return option.Option{
		Name: kind.ListKey(), Value: option.Call(store, option.ListOf(element)),
		Doc: "Each element takes the options of `consul_" + kind.Key() + "`, except that an omitted list is an empty one.",
	}
}

// KindOptions returns the options of an estate's lists of objects.
func KindOptions() []option.Option { return new(Lists).kindOptions() }

// ExportedLists returns the options of the lists that an export writes.
func ExportedLists() []option.Option { return new(Lists).exportedOptions() }

// ListKeys returns the names of an estate's lists of objects.
func ListKeys() []string {
	var keys []string
	for _, list := range KindOptions() {
		keys = append(keys, list.Name)
	}
	return keys
}

// FilterOption declares the option "filter". withDetails is as for export.FilterType.
func FilterOption(filter **export.Filter, withDetails bool) option.Option {
	return option.Option{
		Name: "filter", Value: option.Into(filter, export.FilterType(withDetails)),
		IfEmpty: "write an expression, or leave it out",
		Doc: "A go-bexpr expression that selects elements by their fields, their `kind` and their `owner`. " +
			"It may use `and`, `or` and `not`.",
	}
}

// SyncOptions declare what a sync may do.
func SyncOptions(sync *plan.Sync) []option.Option {
	asInterface := func(_ option.Input, filter *export.Filter) (plan.Filter, bool) { return filter, true }
	return schema.SyncOptions(sync, option.Convert(export.FilterType(false), asInterface))
}
