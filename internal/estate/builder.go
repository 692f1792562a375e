package estate

import (
	"keyward/internal/diag"
	"keyward/internal/estate/recipe"
	"keyward/internal/option"
	"keyward/internal/option/document"
	"keyward/internal/plan"
)

// Builder puts the lists of a task and of any number of files together.
type Builder struct {
	reader Reader
	parts  []Lists
	files  []*File
	// byStep finds the file that a path leads into, and byPath one that another names.
	byStep map[*diag.File]*File
	byPath map[filePath]*File
	budget recipe.Budget
}

type filePath struct {
	source *document.Location
	below  string
}

// NewBuilder returns an empty estate.
func (r Reader) NewBuilder() *Builder {
	e := &Builder{byStep: map[*diag.File]*File{}, byPath: map[filePath]*File{}}
	r.estate = e
	e.reader = r
	return e
}

// AddLists adds lists that have been decoded.
func (e *Builder) AddLists(lists Lists) { e.parts = append(e.parts, lists) }

// AddContent adds the parsed content of an estate file. Its problems are reported under a path.
func (e *Builder) AddContent(at diag.Path, content map[string]any) {
	var lists Lists
	option.Decode(e.reader.Report, at, lists.Options(), content)
	e.AddLists(lists)
}

// Request expands the recipes, reads the rules, and returns all that the estate declares.
func (e *Builder) Request() (request plan.Request) {
	var recipes []recipe.Recipe
	var uses []recipe.Use
	for _, lists := range e.parts {
		e.reader.add(&request, lists)
		recipes = append(recipes, lists.recipes...)
		uses = append(uses, lists.uses...)
	}

	var lists Lists
	options := lists.recipeOptions()
	for instance := range recipe.Expand(e.reader.Report, recipes, uses, &e.budget) {
		lists = Lists{}
		option.Decode(e.reader.Report, instance.At, options, instance.Content)
		inRecipe := e.reader
		inRecipe.values = instance.Values
		if instance.Recipe.IsBuiltIn() {
			inRecipe.builtInUse = &plan.BuiltInUse{Recipe: instance.Recipe.Name}
		}
		inRecipe.add(&request, lists)
	}

	for _, file := range e.files {
		e.reportIfUnused(file)
		request.Files = append(request.Files, file.step)
		if file.isEstate || file.isRules {
			request.Declaring = append(request.Declaring, file.step)
		}
	}
	if !e.checkLinks(request.Limits) {
		request = plan.Request{}
	}
	if e.reader.Report.Problems.HasErrors() {
		for _, file := range e.files {
			file.suspectSecrets(&e.reader.Report.Secrets)
		}
	}
	return request
}

func (r Reader) add(request *plan.Request, lists Lists) {
	for _, object := range lists.objects {
		request.Specs = append(request.Specs, object.args.Spec(r, object.source))
	}
	for _, limit := range lists.limits {
		request.Limits = append(request.Limits, r.limit(limit))
	}
	request.Issuers = append(request.Issuers, lists.issuers...)
	request.HasIntentions = request.HasIntentions || lists.hasIntentions
	request.Intentions = append(request.Intentions, lists.intentions...)
	request.Expect = append(request.Expect, lists.expect...)
	request.ExpectConnections = append(request.ExpectConnections, lists.connections...)
	request.Authoritative = append(request.Authoritative, lists.authoritative...)
}
