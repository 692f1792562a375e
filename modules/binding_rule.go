package modules

import (
	"strings"

	"keyward/internal/acl"
	"keyward/internal/ansible"
	"keyward/internal/plan"
	"keyward/internal/vet"
)

// bindingRuleKind takes nameless rules in an estate, which must be able to hold any export.
func bindingRuleKind(inEstate bool) kind {
	name := nameOption("The rule's name within its auth method. Consul has no such field, so the stored description starts with the name and a colon.")
	if name.Required = !inEstate; inEstate {
		name.Doc += " A rule without one is identified by all that it says."
	}
	return kind{acl.BindingRuleKind, []ansible.Option{
		name,
		{Name: "auth_method", Required: true, IfEmpty: "name an auth method", Doc: "The auth method whose logins it applies to."},
		descriptionOption,
		{Name: "selector", Doc: "An expression over a login's attributes. Empty matches every login."},
		{Name: "bind_type", Choices: []string{"service", "node", "role", "policy", "templated-policy"}, Doc: "What a login gets. Required for a new rule."},
		{Name: "bind_name", Doc: "The name of that, which may hold attributes such as `${value.service}`. Required for a new rule."},
		{Name: "bind_vars", Type: ansible.Dict, Doc: "The variables of a templated policy."},
		stateOption,
	}, bindingRuleSpec}
}

func bindingRuleSpec(r reader, v ansible.Values) plan.Spec {
	r.checkDescription(v, "name")
	if strings.Contains(v.String("name"), acl.NameSeparator) {
		r.Addf(v.At.To("name"), "cannot hold %q, which ends the name in the stored description", acl.NameSeparator)
	}
	if err := vet.SelectorSyntax(v.String("selector")); err != nil {
		r.Addf(v.At.To("selector"), `is not an expression (%v); one looks like: value.team == "web"`, err)
	}
	return plan.BindingRuleSpec{
		Header: r.header(v), AuthMethod: r.name(v, "auth_method", acl.MethodNames), Selector: ansible.Optional[string](v, "selector"),
		BindType: ansible.Optional[string](v, "bind_type"), BindName: ansible.Optional[string](v, "bind_name"), BindVars: r.variables(v, "bind_vars"),
	}
}

func bindingRuleModule() *ansible.Module {
	return bindingRuleKind(false).module(ansible.Module{
		Name:    "consul_binding_rule",
		Summary: "Manage a Consul ACL binding rule",
		Doc:     []string{"Creates, updates or removes one binding rule. Its selector and bind name are checked before any write."},
		Examples: `
- name: Give the web team's logins the identity of their service
  keyward.consul.consul_binding_rule:
    name: web services
    auth_method: workloads
    selector: value.team == "web"
    bind_type: service
    bind_name: ${value.service}
`,
	})
}
