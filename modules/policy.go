package modules

import (
	"keyward/internal/ansible"
	"keyward/internal/estate"
)

func policyModule() *ansible.Module {
	module := ansible.Module{
		Name:    "consul_policy",
		Summary: "Manage a Consul ACL policy",
		Doc: []string{
			"Creates, updates or removes one policy.",
			"Rules are compared by meaning, and words that Consul would ignore are refused.",
		},
		SeeAlso: []string{"consul_role", "consul_token", "consul_acl_sync"},
		Examples: `
- name: Write a policy with typed rules
  keyward.consul.consul_policy:
    name: web
    rules:
      - {service: web, policy: write}
      - {key_prefix: app/web/, policy: read}

- name: Write a policy in HCL
  keyward.consul.consul_policy:
    name: dns
    rules: |
      node_prefix "" { policy = "read" }
      service_prefix "" { policy = "read" }
`,
	}
	return objectModule(module, func() estate.Args { return &estate.PolicyArgs{} })
}
