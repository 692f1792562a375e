package acl

import (
	"maps"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"keyward/internal/acl/release"
	"keyward/internal/option"
)

// Template is a templated policy. Variable names are in lower case.
type Template struct {
	Name        string            `json:"template_name"`
	Variables   map[string]string `json:"template_variables,omitempty"`
	Datacenters []string          `json:"datacenters,omitempty"`
}

var templates valueType[[]Template] = newGrantList(option.PlainStruct(templateOptions), decodeTemplate, mergeTemplates)

func templateOptions(t *Template) []option.Option {
	return []option.Option{
		{
			Name: "template_name", Value: option.Into(&t.Name, option.Text), Required: true, IfEmpty: "name a template",
			Doc: "The name of the template, such as `builtin/dns`.",
		},
		{
			Name: "template_variables", Value: option.Into(&t.Variables, variablesOption),
			Doc: "The template's variables, such as `name`.",
		},
		scopeOption(&t.Datacenters),
	}
}

func decodeTemplate(j gjson.Result) Template {
	return Template{
		Name:        j.Get("TemplateName").Str,
		Variables:   variables.decode(j.Get("TemplateVariables")),
		Datacenters: datacenters.decode(j.Get("Datacenters")),
	}
}

func (t Template) encode() jsonObject {
	return jsonObject{
		"TemplateName":      t.Name,
		"TemplateVariables": variables.encode(t.Variables),
		"Datacenters":       t.Datacenters,
	}
}

func (t Template) export() any { return t }

// key lets a task remove a template whichever datacenters it has.
func (t Template) key(mode LinkMode) string {
	if mode == RemoveLinks {
		return t.Call()
	}
	return t.String()
}

// mergeTemplates joins the templates that differ only in their datacenters, of which the server would keep the first.
func mergeTemplates(list []Template) []Template {
	return mergeScopes(list, Template.Identity, func(t *Template) *[]string { return &t.Datacenters })
}

// Call is the template with its variables, which together determine its rules.
func (t Template) Call() string {
	return strings.TrimSpace(t.Name + " " + describeVariables(t.Variables))
}

// Identity is equal for two templates of which the server keeps only the first.
func (t Template) Identity() string {
	if schema, known := builtInTemplates[t.Name]; known && len(schema.Variables) == 0 {
		return t.Name
	}
	return t.Call()
}

func (t Template) String() string { return t.Call() + describeScope(t.Datacenters...) }

// TemplateSchema says which variables a template takes.
type TemplateSchema struct {
	Variables, Required []string
}

// TemplateCatalog holds the templates that a server has, by name.
type TemplateCatalog map[string]TemplateSchema

var takesName = TemplateSchema{Variables: []string{"name"}, Required: []string{"name"}}

var builtInTemplates = TemplateCatalog{
	"builtin/service":      takesName,
	"builtin/node":         takesName,
	"builtin/api-gateway":  takesName,
	"builtin/dns":          {},
	"builtin/nomad-server": {},
	"builtin/nomad-client": {},
}

// BuiltInTemplates returns the templates of a release, for use where no server lists its own.
func BuiltInTemplates(server release.Range) TemplateCatalog {
	catalog := maps.Clone(builtInTemplates)
	if server.Has(release.MoreTemplates) == release.No {
		delete(catalog, "builtin/api-gateway")
		delete(catalog, "builtin/nomad-client")
	}
	return catalog
}

// Names lists the templates in order.
func (c TemplateCatalog) Names() []string { return slices.Sorted(maps.Keys(c)) }

// UsesTemplates reports whether an object names a templated policy.
func UsesTemplates(o Object) bool {
	rule, isRule := o.(*BindingRule)
	return len(GrantsOf(o).Templates) > 0 || isRule && rule.BindType == BindsTemplate
}
