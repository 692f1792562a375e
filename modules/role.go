package modules

import (
	"slices"

	"keyward/internal/acl"
	"keyward/internal/ansible"
	"keyward/internal/plan"
)

func roleKind() kind {
	return kind{acl.RoleKind, slices.Concat(
		[]ansible.Option{nameOption("The role's name. Consul ignores its case."), descriptionOption, linksOption(acl.PolicyKind)},
		identityOptions(),
		[]ansible.Option{stateOption},
	), roleSpec}
}

func roleSpec(r reader, v ansible.Values) plan.Spec {
	r.name(v, "name", acl.RoleNames)
	return plan.RoleSpec{Header: r.header(v), Grants: r.grants(v)}
}

func roleModule() *ansible.Module {
	return roleKind().module(ansible.Module{
		Name:    "consul_role",
		Summary: "Manage a Consul ACL role",
		Doc:     []string{"Creates, updates or removes one role."},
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
	})
}
