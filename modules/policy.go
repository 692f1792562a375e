package modules

import (
	"strings"

	"keyward/internal/acl"
	"keyward/internal/ansible"
	"keyward/internal/plan"
	"keyward/internal/rules"
)

func policyKind() kind {
	return kind{acl.PolicyKind, []ansible.Option{
		nameOption("The policy's name. Consul ignores its case."),
		descriptionOption,
		rulesOption("The policy's rules. A bare name is exact."),
		datacentersOption("valid_datacenters"),
		{Name: "verbatim", Type: ansible.Bool, Default: false,
			Doc: "Store the text in `rules` byte for byte, unchecked. An export sets it on stored text that the checks would refuse or mend."},
		stateOption,
	}, policySpec}
}

func policySpec(r reader, v ansible.Values) plan.Spec {
	spec := plan.PolicySpec{Header: r.header(v), Datacenters: listed(r, v.Strings("valid_datacenters"))}
	if strings.EqualFold(r.name(v, "name", acl.PolicyNames), acl.ClaimName) {
		r.Addf(v.At.To("name"), "Keyward needs this name for its own use; choose another")
	}
	switch text, isText := v.Raw("rules").(string); {
	case !v.Bool("verbatim"):
		spec.Rules = r.rules(v.At.To("rules"), v.Raw("rules"), false)
	case isText && len(text) <= rules.MaxBytes:
		spec.Rules = &plan.RulesSpec{Document: rules.Verbatim(text), Lenient: true}
	default:
		r.Addf(v.At.To("verbatim"), "needs rules as text, of at most %d MiB", rules.MaxBytes>>20)
	}
	if spec.Rules == nil && r.whole {
		spec.Rules = &plan.RulesSpec{}
	}
	return spec
}

func policyModule() *ansible.Module {
	return policyKind().module(ansible.Module{
		Name:    "consul_policy",
		Summary: "Manage a Consul ACL policy",
		Doc:     []string{"Creates, updates or removes one policy. Rules are compared by meaning, and words that Consul would ignore are refused."},
		Options: []ansible.Option{unknownRulesOption},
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
	})
}
