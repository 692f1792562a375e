package modules

import (
	"keyward/internal/ansible"
	"keyward/internal/estate"
)

func authMethodModule() *ansible.Module {
	module := ansible.Module{
		Name:    "consul_auth_method",
		Summary: "Manage a Consul ACL auth method",
		Doc: []string{
			"Creates, updates or removes one auth method.",
			"Removing it also removes its binding rules and the tokens of its logins.",
		},
		SeeAlso: []string{"consul_binding_rule", "consul_acl_sync"},
		Examples: `
- name: Accept JWTs that our issuer has signed
  keyward.consul.consul_auth_method:
    name: workloads
    type: jwt
    max_token_ttl: 1h
    config:
      jwt_validation_pub_keys: ["{{ issuer_public_key }}"]
      claim_mappings: {sub: service, team: team}
`,
	}
	return objectModule(module, func() estate.Args { return &estate.AuthMethodArgs{} })
}
