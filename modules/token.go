package modules

import (
	"keyward/internal/ansible"
	"keyward/internal/estate"
)

func tokenModule() *ansible.Module {
	module := ansible.Module{
		Name:    "consul_token",
		Summary: "Manage a Consul ACL token",
		Doc: []string{
			"Creates, updates or removes one token.",
			"Any of `name`, `accessor_id` and `secret_id` identifies the token, and its secret is returned in `token.SecretID`.",
		},
		SeeAlso: []string{"consul_acl", "consul_policy", "consul_role", "consul_agent_token", "consul_acl_sync"},
		Examples: `
- name: Make a token for a service
  keyward.consul.consul_token:
    name: web
    roles: [web]
  register: web

- name: Rotate it, and put the new secret where the service reads it
  keyward.consul.consul_token:
    name: web
    generation: 2
    secret_file: {path: ~/web.token, mode: "0400"}

- name: Let requests without a token use DNS
  keyward.consul.consul_token:
    accessor_id: anonymous
    policies: [dns]
    links: add
`,
	}
	return objectModule(module, func() estate.Args { return &estate.TokenArgs{} })
}
