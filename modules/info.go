package modules

import (
	"context"
	"slices"

	"keyward/internal/acl"
	"keyward/internal/ansible"
	"keyward/internal/diag"
	"keyward/internal/engine/connection"
	"keyward/internal/estate"
	"keyward/internal/estate/schema"
	"keyward/internal/option"
	"keyward/internal/query/export"
)

func infoModule() *ansible.Module {
	return &ansible.Module{
		Name:    "consul_acl_info",
		Summary: "List, filter and export a Consul ACL estate",
		Doc: []string{
			"Returns a cluster's ACL objects, which we call its estate, in the form that `consul_acl_sync` takes.",
			"It changes nothing.",
			"It leaves out built-in policies, the tokens of logins, and the task's own `mgmt_token`. " +
				"With `details`, a further result lists every token.",
			"A legacy token comes with a policy `legacy-ACCESSOR` that has the meaning of its rules. " +
				"Syncing the two upgrades the token in place.",
		},
		Returns: infoReturns,
		SeeAlso: []string{"consul_acl_sync", "consul_acl_audit"},
		Examples: `
- name: Find the tokens of no owner that have the role web
  keyward.consul.consul_acl_info:
    kinds: [tokens]
    filter: owner == "" and "web" in roles

- name: Find the tokens of logins that are more than a month old
  keyward.consul.consul_acl_info:
    kinds: []
    details: true
    older_than: 30d
    filter: auth_method != ""
`,
		Groups:  inBothGroups,
		NewArgs: func() ansible.Args { return &infoArgs{} },
	}
}

var infoReturns = []ansible.Return{
	{
		Name: "estate", Type: option.DictName, When: "success",
		Doc: "The objects, as `consul_acl_sync` takes them.",
		Sample: `{policies: [{name: web, rules: [{service: web, policy: write}]}], roles: [],
				tokens: [{name: web, policies: [web]}], auth_methods: [], binding_rules: []}`,
		Fields: []ansible.Field{
			{Name: "policies", Type: option.ListName, Doc: "The policies."},
			{Name: "roles", Type: option.ListName, Doc: "The roles."},
			{Name: "tokens", Type: option.ListName, Doc: "The tokens."},
			{Name: "auth_methods", Type: option.ListName, Doc: "The auth methods."},
			{Name: "binding_rules", Type: option.ListName, Doc: "The binding rules."},
		},
		Secrets: []string{"estate.tokens.secret_id", "estate.auth_methods.config"},
	},
	{
		Name: "tokens", Type: option.ListName, When: "details is true",
		Doc: "Every token that passes the filters, with its links and without its secret.",
		Sample: `[{accessor_id: ` + sampleID + `, name: "", description: token created via login, owner: "",
				auth_method: ci, local: true, created: "2026-01-31T12:00:00Z", expires: null, caller: false, roles: [web]}]`,
		Fields: []ansible.Field{
			{Name: "accessor_id", Type: option.StrName, Doc: "Its accessor."},
			{Name: "name", Type: option.StrName, Doc: "Its name, which may be empty."},
			{Name: "description", Type: option.StrName, Doc: "Its description."},
			{Name: "owner", Type: option.StrName, Doc: "The owner of the sync that manages it, if any."},
			{Name: "auth_method", Type: option.StrName, Doc: "The auth method whose login made it, if any."},
			{Name: "local", Type: option.BoolName, Doc: "Whether it is valid in one datacenter only."},
			{Name: "created", Type: option.StrName, Doc: "When it was made. It is null for a legacy token."},
			{Name: "expires", Type: option.StrName, Doc: "When it expires. It is null if it does not."},
			{Name: "caller", Type: option.BoolName, Doc: "Whether it is the task's own token."},
		},
	},
}

type infoArgs struct {
	connection connection.Args
	lists      []string
	export     export.Options
}

func (a *infoArgs) Options() []option.Option {
	options := []option.Option{
		{
			Name: "kinds", Value: option.Into(&a.lists, option.ListOf(option.Text)), Choices: estate.ListKeys(),
			Doc: "The lists to fill. If it is omitted, all five are filled.",
		},
		estate.FilterOption(&a.export.Filter, true),
		{
			Name: "details", Value: option.Into(&a.export.WithDetails, option.Bool), Default: false,
			Doc: "Whether to return `tokens` too, which also has those of logins and the task's own. `filter` applies to it.",
		},
		{
			Name: "older_than", Value: option.Into(&a.export.OlderThan, schema.AgeType),
			Doc: "Limits the result `tokens` to those that were created longer ago than this, such as `30d`. " +
				"It needs `details`.",
		},
		{
			Name: "return_secrets", Value: option.Into(&a.export.WithSecrets, option.Bool), Default: false,
			Doc: "Whether to include the secrets of tokens and the credentials of auth methods.",
		},
	}
	return append(options, a.connection.Declare("token")...)
}

func (a *infoArgs) Run(ctx context.Context, task *ansible.Task) (ansible.Result, error) {
	lists := map[string][]fields{}
	for _, kind := range acl.Kinds {
		lists[kind.ListKey()] = []fields{}
		if a.lists == nil || slices.Contains(a.lists, kind.ListKey()) {
			a.export.Kinds = append(a.export.Kinds, kind)
		}
	}
	if a.export.OlderThan > 0 && !a.export.WithDetails {
		task.Problems.Errorf(diag.Path{"older_than"}, "filters only the result tokens; add details: true")
	}
	if a.export.Filter.NeedsDetails() && !a.export.WithDetails {
		task.Problems.Errorf(diag.Path{"filter"}, "tests a field that only the result tokens has; add details: true")
	}
	exported, err := forTask(&a.connection, task).Engine(&task.Report).Export(ctx, a.export)
	if err != nil {
		return ansible.Result{}, err
	}
	for _, element := range exported.Elements {
		key := element.Kind.ListKey()
		lists[key] = append(lists[key], element.Fields)
	}
	result := fields{"estate": lists}
	if a.export.WithDetails {
		result["tokens"] = exported.Details
	}
	return ansible.Result{Fields: result}, nil
}
