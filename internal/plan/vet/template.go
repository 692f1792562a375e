package vet

import (
	"fmt"
	"maps"
	"slices"

	"keyward/internal/acl"
	"keyward/internal/diag"
	"keyward/internal/diag/spelling"
)

// identityTemplates take a name that must be that of a service or node identity.
var identityTemplates = []string{"builtin/service", "builtin/node"}

func (v *vetter) templates(list []acl.Template) {
	for _, template := range list {
		v.template(at("templated_policies"), at("templated_policies"), template.Name, template.Variables)
	}
}

// template checks a templated policy whose name is at one place, and whose variables are at another.
func (v *vetter) template(nameAt, variablesAt diag.Place, name string, variables map[string]string) {
	schema, known := v.server.Templates[name]
	if !known {
		hint := spelling.HintOrList(name, v.server.Templates.Names())
		v.fail(nameAt, fmt.Sprintf("Consul has no template %q%s", name, hint))
		return
	}
	misspelt := false
	for _, variable := range slices.Sorted(maps.Keys(variables)) {
		switch {
		case slices.Contains(schema.Variables, variable):
		case variable == "name": // the server takes this one on any template
			v.warn(variablesAt, fmt.Sprintf("%s takes no variable, so name has no effect; leave it out", name))
		case len(schema.Variables) == 0:
			v.fail(variablesAt, fmt.Sprintf("%s takes no variable; leave %q out", name, variable))
		default:
			misspelt = true
			hint := spelling.HintOrList(variable, schema.Variables)
			v.fail(variablesAt, fmt.Sprintf("%s has no variable %q%s", name, variable, hint))
		}
	}
	for _, variable := range schema.Required {
		if variables[variable] == "" && !misspelt {
			v.fail(variablesAt, fmt.Sprintf("%s needs the variable %s, as in {%[2]s: web}", name, variable))
		}
	}
	value := variables["name"]
	if value != "" && slices.Contains(identityTemplates, name) && !acl.IdentityNames.Accepts(value) {
		v.fail(variablesAt, fmt.Sprintf("%q is not a name that %s takes; use %s", value, name, acl.IdentityNames))
	}
}
