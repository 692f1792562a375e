package modules

import (
	"context"
	"slices"

	"keyward/internal/acl"
	"keyward/internal/ansible"
	"keyward/internal/connection"
	"keyward/internal/diag"
	"keyward/internal/estate"
	"keyward/internal/option"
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
		Returns: []ansible.Return{
			{
				Name: "estate", Type: option.DictName, When: "success",
				Doc:     "The objects, in the lists `policies`, `roles`, `tokens`, `auth_methods` and `binding_rules`.",
				Secrets: []string{"estate.tokens.secret_id", "estate.auth_methods.config"},
			},
			{
				Name: "tokens", Type: option.ListName, When: "details is true",
				Doc: "Every token that passes the filters, with its links and without its secret. Each also has `accessor_id`, " +
					"`name`, `description`, `owner`, `auth_method`, `local`, `created`, `expires`, " +
					"and `caller`, which is true for the task's own.",
			},
		},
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

type infoArgs struct {
	connection connection.Args
	lists      []string
	export     estate.ExportOptions
}

func (a *infoArgs) Options() []option.Option {
	options := []option.Option{
		{
			Name: "kinds", Value: option.Into(&a.lists, option.ListOf(option.Text)), Choices: estate.ListKeys(),
			Doc: "The lists to fill. If it is omitted, all five are filled.",
		},
		{
			Name: "filter", Value: option.Into(&a.export.Filter, estate.FilterType),
			IfEmpty: "write an expression, or leave it out",
			Doc: "A go-bexpr expression that selects elements by their fields, their `kind` and their `owner`. " +
				"It may use `and`, `or` and `not`.",
		},
		{
			Name: "details", Value: option.Into(&a.export.WithDetails, option.Bool), Default: false,
			Doc: "Whether to return `tokens` too, which also has those of logins and the task's own. `filter` applies to it.",
		},
		{
			Name: "older_than", Value: option.Into(&a.export.OlderThan, estate.AgeType),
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
	exported, err := a.connection.Engine(&task.Report).Export(ctx, a.export)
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
