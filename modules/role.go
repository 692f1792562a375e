package modules

import (
	"keyward/internal/ansible"
	"keyward/internal/estate"
)

func roleModule() *ansible.Module {
	module := ansible.Module{
		Name:    "consul_role",
		Summary: "Manage a Consul ACL role",
		Doc: []string{
			"Creates, updates or removes one role.",
		},
		SeeAlso: []string{"consul_policy", "consul_token", "consul_binding_rule", "consul_acl_sync"},
		Examples: `
- name: Make a role of a policy and a service identity
  keyward.consul.consul_role:
    name: web
    policies: [web]
    service_identities: [web]

- name: Add a policy, and keep the role's others
  keyward.consul.consul_role:
    name: web
    policies: [dns]
    links: add
`,
	}
	return objectModule(module, func() estate.Args { return &estate.RoleArgs{} })
}
