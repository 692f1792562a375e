package vet

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/hashicorp/hil"
	"github.com/hashicorp/hil/ast"

	"keyward/internal/acl"
	"keyward/internal/acl/release"
	"keyward/internal/diag"
)

// bindNamings holds what each bind type takes as a name. The server stores a policy's name
// with a "/" too, but at login it applies the rule for roles, and the login fails.
var bindNamings = map[string]acl.Naming{
	"service": acl.IdentityNames,
	"node":    acl.IdentityNames,
	"role":    acl.RoleNames,
	"policy":  acl.MethodNames, // a policy's length, and no "/"
}

// sampleValue is the value that the server gives every attribute when it checks a bind name.
const sampleValue = "fake"

// maxBindNameBytes bounds the recursive parser. A name has at most 256.
const maxBindNameBytes = 4096

func (v *vetter) binding(rule *acl.BindingRule, l loginSchema) {
	if rule.BindType == acl.BindsTemplate {
		v.boundTemplate(rule, l)
		return
	}
	naming, known := bindNamings[rule.BindType]
	name, ok := v.interpolate(at("bind_name"), rule.BindName, l)
	switch {
	case !known, !ok, rule.BindName == "", naming.Accepts(name):
	case rule.BindType == "policy" && strings.Contains(name, "/"):
		v.fail(at("bind_name"), fmt.Sprintf(`Consul cannot bind the policy %q: with a "/" in the name, `+
			"every login that the rule matches fails; bind a role that links the policy", rule.BindName))
	default:
		v.fail(at("bind_name"), fmt.Sprintf(
			"%q, with its attributes filled in, is not a name that Consul takes for a %s; use %s",
			rule.BindName, rule.BindType, naming))
	}
}

func (v *vetter) boundTemplate(rule *acl.BindingRule, l loginSchema) {
	variables := map[string]string{}
	for _, name := range slices.Sorted(maps.Keys(rule.BindVars)) {
		value, ok := v.interpolate(at("bind_vars", name), rule.BindVars[name], l)
		if !ok {
			value = sampleValue // it has been reported
		}
		variables[name] = value
	}
	v.template(at("bind_name"), at("bind_vars"), rule.BindName, variables)
}

// interpolate fills in a text's ${...} as the server does when it checks a rule.
func (v *vetter) interpolate(place diag.Place, text string, l loginSchema) (filled string, ok bool) {
	if !strings.Contains(text, "${") {
		return text, true
	}
	if len(text) > maxBindNameBytes {
		v.fail(place, fmt.Sprintf(
			"is over the limit of %d bytes; split the rule into several, each with a selector", maxBindNameBytes))
		return "", false
	}
	tree, err := hil.Parse(text)
	if err != nil {
		v.fail(place, fmt.Sprintf(
			"%q is not a name that Consul takes (%v); an attribute is written as ${value.team}", text, err))
		return "", false
	}
	scope, ok := v.scopeFor(place, tree, l)
	if !ok {
		return "", false
	}
	result, err := hil.Eval(tree, &hil.EvalConfig{GlobalScope: scope})
	filled, isText := result.Value.(string)
	if err != nil || !isText {
		v.fail(place, fmt.Sprintf(
			"%q is not a name that Consul takes (%v); attributes are text, and there are no functions", text, err))
		return "", false
	}
	return filled, true
}

// scopeFor gives a value to each attribute in a tree. ok is false if a login lacks one.
func (v *vetter) scopeFor(place diag.Place, tree ast.Node, l loginSchema) (scope *ast.BasicScope, ok bool) {
	scope = &ast.BasicScope{VarMap: map[string]ast.Variable{}}
	conditional := false
	tree.Accept(func(node ast.Node) ast.Node {
		switch n := node.(type) {
		case *ast.VariableAccess:
			scope.VarMap[n.Name] = ast.Variable{Type: ast.TypeString, Value: sampleValue}
		case *ast.Conditional:
			conditional = true
		}
		return node
	})
	if conditional {
		v.failIf(v.lacks(release.ConditionalBindNames), place, fmt.Sprintf(
			"a conditional needs Consul %s or later, and this server is %s; write a rule for each case, with a selector",
			release.ConditionalBindNames.Since, v.server.Release))
	}
	ok = true
	for _, name := range slices.Sorted(maps.Keys(scope.VarMap)) {
		switch {
		case !l.known(), slices.Contains(l.variables, name):
		case slices.Contains(l.selectable, name):
			ok = false
			v.fail(place, fmt.Sprintf("%s is not a single text, so only a selector can use it; a name can hold: [%s]",
				name, strings.Join(l.variables, ", ")))
		default:
			ok = false
			v.fail(place, l.lacks(name, l.variables))
		}
	}
	return scope, ok
}
