package modules

import (
	"keyward/internal/ansible"
	"keyward/internal/estate"
)

func bindingRuleModule() *ansible.Module {
	module := ansible.Module{
		Name:    "consul_binding_rule",
		Summary: "Manage a Consul ACL binding rule",
		Doc: []string{
			"Creates, updates or removes one binding rule.",
			"Its selector and its bind name are checked before anything is written.",
		},
		SeeAlso: []string{"consul_auth_method", "consul_role", "consul_acl_sync"},
		Examples: `
- name: Give the web team's logins the identity of their service
  keyward.consul.consul_binding_rule:
    name: web services
    auth_method: workloads
    selector: value.team == "web"
    bind_type: service
    bind_name: ${value.service}
`,
	}
	return objectModule(module, func() estate.Args { return &estate.BindingRuleArgs{} })
}
