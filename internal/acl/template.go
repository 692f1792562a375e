package acl

import (
	"maps"
	"slices"
	"strings"

	"keyward/internal/release"
)

// Template is a templated policy. Variable names are in lower case.
type Template struct {
	Name        string            `json:"template_name"`
	Variables   map[string]string `json:"template_variables,omitempty"`
	Datacenters []string          `json:"datacenters,omitempty"`
}

// Call is the template with its variables, which together settle its rules.
func (t Template) Call() string { return strings.TrimSpace(t.Name + " " + variables(t.Variables)) }

// Identity is equal for two templates of which the server keeps only the first.
func (t Template) Identity() string {
	if schema, known := builtInTemplates[t.Name]; known && len(schema.Variables) == 0 {
		return t.Name
	}
	return t.Call()
}

func (t Template) String() string { return t.Call() + in(t.Datacenters...) }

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

// BuiltInTemplates serves where no server lists its own.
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
	return len(GrantsOf(o).Templates) > 0 || isRule && rule.BindType == "templated-policy"
}
