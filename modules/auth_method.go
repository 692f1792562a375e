package modules

import (
	"maps"
	"slices"

	"keyward/internal/acl"
	"keyward/internal/ansible"
	"keyward/internal/plan"
)

func authMethodKind() kind {
	return kind{acl.AuthMethodKind, []ansible.Option{
		nameOption("The auth method's name. Consul ignores its case."),
		{Name: "type", Choices: slices.Sorted(maps.Keys(acl.ConfigKeys)), Doc: "Required for a new auth method. It cannot change."},
		descriptionOption,
		{Name: "display_name", Doc: "The name to show in a user interface."},
		{Name: "max_token_ttl", IfEmpty: "give a lifetime, or 0s for none", Doc: "How long the token of a login lives, such as `1h`. `0s` is for ever."},
		{Name: "token_locality", Choices: []string{"local", "global"}, Doc: "Whether the token of a login holds in one datacenter or in all."},
		{Name: "config", Type: ansible.Dict, SecretKeys: acl.CredentialKeys,
			Doc: "The type's settings, in snake_case or with Consul's own keys. It replaces the live ones whole, but an omitted credential stays. " +
				"Results and diffs hide credentials."},
		stateOption,
	}, authMethodSpec}
}

func authMethodSpec(r reader, v ansible.Values) plan.Spec {
	r.name(v, "name", acl.MethodNames)
	spec := plan.AuthMethodSpec{
		Header: r.header(v), Type: ansible.Optional[string](v, "type"), DisplayName: ansible.Optional[string](v, "display_name"),
		TokenLocality: ansible.Optional[string](v, "token_locality"), MaxTokenTTL: r.duration(v, "max_token_ttl"), Config: v.Mapping("config"),
	}
	r.Hide(slices.DeleteFunc(spec.Config.Credentials(), func(text string) bool { return text == acl.Hidden })...)
	return spec
}

func authMethodModule() *ansible.Module {
	return authMethodKind().module(ansible.Module{
		Name:    "consul_auth_method",
		Summary: "Manage a Consul ACL auth method",
		Doc:     []string{"Creates, updates or removes one auth method. Its binding rules and its logins' tokens go with it."},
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
	})
}
