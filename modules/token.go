package modules

import (
	"slices"
	"strings"

	"keyward/internal/acl"
	"keyward/internal/ansible"
	"keyward/internal/plan"
)

func tokenKind(further ...ansible.Option) kind {
	return kind{acl.TokenKind, slices.Concat([]ansible.Option{
		{Name: "name", IfEmpty: "give a name, or leave it out",
			Doc: "A name that identifies the token, kept in a marker at the end of its description. `anonymous` is the built-in token."},
		{Name: "accessor_id", IfEmpty: emptyToken, Doc: "The token's accessor, or `anonymous`. It identifies the token, and cannot change."},
		{Name: "secret_id", Secret: true, IfEmpty: emptyToken, Doc: "The token's secret. It identifies the token, and cannot change. Omit it to have one made."},
		descriptionOption, linksOption(acl.PolicyKind), linksOption(acl.RoleKind),
	}, identityOptions(), []ansible.Option{
		{Name: "local", Type: ansible.Bool, Doc: "Whether the token holds in one datacenter only. It cannot change."},
		{Name: "expiration_ttl", IfEmpty: "give a lifetime, or 0s for none",
			Doc: "How long a new token lives, such as `8h`. It must be at least `1m`, and before Consul 1.16 at most `24h`. Once it has expired, the next run makes a new one."},
		secretFileOption, stateOption,
	}, further), tokenSpec}
}

var rotationOptions = []ansible.Option{
	{Name: "generation", Type: ansible.Int, Min: 1,
		Doc: "Raise it to mint a new token of this name beside the old ones, which keep following its links. Omitted, it is the newest."},
	{Name: "retire_before", Type: ansible.Int, Min: 1, Doc: "Generations below this one are deleted."},
}

func tokenSpec(r reader, v ansible.Values) plan.Spec {
	spec := plan.TokenSpec{
		Header: r.header(v), Accessor: v.String("accessor_id"), Secret: r.secret(v, "secret_id"), Grants: r.grants(v),
		Lifetime: r.duration(v, "expiration_ttl"),
		Local:    ansible.Optional[bool](v, "local"), Generation: v.Int("generation"), RetireBefore: v.Int("retire_before"), File: r.secretFile(v),
	}
	if spec.Name == acl.Anonymous && spec.Accessor == "" || spec.Accessor == acl.Anonymous {
		spec.Accessor = acl.AnonymousID
	}
	if spec.Name == acl.Anonymous && spec.Accessor == acl.AnonymousID {
		spec.Name = ""
	}
	switch {
	case spec.Name == acl.Anonymous:
		r.Addf(v.At.To("name"), "anonymous is the built-in token; leave accessor_id out, or choose another name")
	case spec.Accessor != "" && !acl.IsUUID(spec.Accessor):
		r.Addf(v.At.To("accessor_id"), "must be a UUID, or anonymous; to go by a name, use name")
	case acl.IsReserved(spec.Accessor) && spec.Accessor != acl.AnonymousID:
		r.Addf(v.At.To("accessor_id"), "is a value that Consul reserves; use a random UUID")
	case spec.Accessor != "" && strings.EqualFold(spec.Accessor, spec.Secret):
		r.Addf(v.At.To("accessor_id"), "must differ from secret_id, since an accessor is not secret")
	case spec.Name == "" && spec.Generation+spec.RetireBefore > 0:
		r.Addf(v.At, "generation and retire_before need a token with a name, other than the anonymous one")
	case spec.RetireBefore > max(1, spec.Generation):
		r.Addf(v.At.To("retire_before"), "would retire the current token too; set generation to %d or more", spec.RetireBefore)
	}
	r.checkIdentity(v, "name", "accessor_id", "secret_id")
	return spec
}

// checkIdentity deals with a token that none of the options identifies.
func (r reader) checkIdentity(v ansible.Values, options ...string) {
	choice := strings.Join(options, " or ")
	switch {
	case v.Faulty || slices.ContainsFunc(options, v.Has):
	case r.whole || v.String("state") == "absent":
		r.Addf(v.At, "nothing identifies the token; give %s", choice)
	default:
		r.Warnf(v.At, "nothing identifies the token, so every run creates another; give %s", choice)
	}
}

func tokenModule() *ansible.Module {
	return tokenKind().module(ansible.Module{
		Name:    "consul_token",
		Summary: "Manage a Consul ACL token",
		Doc:     []string{"Creates, updates or removes one token, which any of `name`, `accessor_id` and `secret_id` identifies. Its secret is in `token.SecretID`."},
		Examples: `
- name: Make a token for a service
  keyward.consul.consul_token:
    name: web
    roles: [web]
  register: web

- name: Let requests without a token use DNS
  keyward.consul.consul_token:
    accessor_id: anonymous
    policies: [dns]
    links: add
`,
	})
}
