package modules

import (
	"slices"

	"keyward/internal/ansible"
	"keyward/internal/option"
)

var accessReturns = []ansible.Return{
	{
		Name: "allowed", Type: option.ListName, When: "who_can is given",
		Doc: "The tokens that have the access.",
		Sample: `[{name: web, accessor_id: ` + sampleID + `,
			reason: 'allowed by key "a" { policy = "write" } in policy "web"'}]`,
		Fields: []ansible.Field{
			{Name: "name", Type: option.StrName, Doc: "The token's name, or else its description."},
			{Name: "accessor_id", Type: option.StrName, Doc: "Its accessor. It is null without a server."},
			{Name: "reason", Type: option.StrName, Doc: "The deciding rule, and where it comes from."},
			{Name: "example", Type: option.StrName, Doc: "For a prefix, a name to which that applies."},
			{
				Name: "poses_as", Type: option.StrName,
				Doc: "For `connect`, an admitted service whose certificate it can get. " +
					"It is null if it can only rewrite the intentions.",
			},
			{Name: "everywhere", Type: option.BoolName, Doc: "For a prefix, whether the token has the access on all of it."},
		},
	},
	{
		Name: "services", Type: option.ListName, When: "who_can asks about connect",
		Doc:    "The services that the intentions admit.",
		Sample: `[{source: web, destination: db, verdict: allowed, reason: 'allowed by intention "web => db"'}]`,
		Fields: slices.Concat(pairFields, []ansible.Field{
			{Name: "except", Type: option.ListName, Doc: "The services that a `*` does not stand for, if any."},
			{Name: "verdict", Type: option.StrName, Doc: "It is `allowed`, `unknown`, or `partial` for some requests."},
			{Name: "reason", Type: option.StrName, Doc: "The deciding intention."},
		}),
	},
	{
		Name: "indirect", Type: option.ListName, When: "who_can is given",
		Doc: "The other ways to the access.",
		Sample: `[{way: login, name: "login:ci", auth_method: ci, conditions: [], certain: true,
			reason: 'write key "a" is allowed by key "a" { policy = "write" } in role "web", policy "web"'}]`,
		Fields: append([]ansible.Field{
			{Name: "way", Type: option.StrName, Doc: "It is `administrator`, `login`, `issuer` or `tokenless`."},
			{Name: "name", Type: option.StrName, Doc: "What the list of an `only` would call it."},
			{Name: "reason", Type: option.StrName, Doc: "The deciding rule, and where it comes from."},
			{Name: "certain", Type: option.BoolName, Doc: "It is false if the access is unknown."},
			{Name: "accessor_id", Type: option.StrName, Doc: "An administrator's accessor."},
		}, loginFields...),
	},
	{
		Name: "unknown", Type: option.ListName, When: "who_can or show is given",
		Doc:    "The tokens whose access cannot be evaluated completely, in the same form as `allowed`.",
		Sample: "[]",
	},
	{
		Name: "effective", Type: option.ListName, When: "show is given",
		Doc:    "The token's merged rules, as a list of typed rules.",
		Sample: `[{key_prefix: app/, policy: read}]`,
	},
	{
		Name: "outcome", Type: option.StrName, When: "explain is given",
		Doc: "What becomes of the call. It is `allowed`, `denied`, `unknown`, " +
			"or `filtered` for a success with rows left out.",
		Sample: "filtered",
	},
	{
		Name: "reason", Type: option.StrName, When: "explain is given",
		Doc:    "Why the call has that outcome.",
		Sample: "it needs to read all nodes, which is denied by the default policy",
	},
	{
		Name: "needs", Type: option.ListName, When: "explain is given",
		Doc: "What the call needs.",
		Sample: `[{access: read, resource: node, name: "", prefix: true, shortfall: filtered, verdict: denied,
			reason: denied by the default policy}]`,
		Fields: []ansible.Field{
			{Name: "access", Type: option.StrName, Doc: "The level."},
			{Name: "resource", Type: option.StrName, Doc: "The resource."},
			{Name: "name", Type: option.StrName, Doc: "The name, or the prefix."},
			{Name: "prefix", Type: option.BoolName, Doc: "Whether it is needed on every name under `name`."},
			{Name: "shortfall", Type: option.StrName, Doc: "The outcome without it, which is `denied` or `filtered`."},
			{Name: "verdict", Type: option.StrName, Doc: "For this token, it is `allowed`, `denied` or `unknown`."},
			{Name: "reason", Type: option.StrName, Doc: "The deciding rule, and where it comes from."},
		},
	},
	{
		Name: "fix", Type: option.ListName, When: "explain is given",
		Doc:    "The least typed rules that, added to the token, would let the call work in full.",
		Sample: `[{node_prefix: "", policy: read}]`,
	},
	{
		Name: "no_token", Type: option.BoolName, When: "explain is given",
		Doc: "It is true if the token is the one of requests without a token, and must not get the rules in `fix`. " +
			"Those are then the rules for a new token of the client's own.",
		Sample: "false",
	},
	{
		Name: "overrides", Type: option.ListName, When: "explain is given",
		Doc:    "A sentence for each deny that the fix would override, or that would have to be removed.",
		Sample: "[]",
	},
	{
		Name: "default_policy", Type: option.StrName, When: "success",
		Doc: "The default policy that the answers assume. " +
			"It is `allow` or `deny`, or `unknown` if it could not be learned.",
		Sample: "deny",
	},
}
