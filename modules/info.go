package modules

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/hashicorp/go-bexpr"

	"keyward/internal/acl"
	"keyward/internal/ansible"
	"keyward/internal/plan"
	"keyward/internal/spelling"
)

func infoModule() *ansible.Module {
	var lists []string
	for _, k := range estateKinds() {
		lists = append(lists, k.ListKey())
	}
	return &ansible.Module{
		Name:    "consul_acl_info",
		Summary: "List, filter and export a Consul ACL estate",
		Doc: []string{
			"Returns the live objects in the input shape of `consul_acl_sync`. It changes nothing.",
			"It leaves out built-in policies, the tokens of logins, and the caller's own token.",
			"A legacy token comes with a policy `legacy-ACCESSOR` that says what its rules mean. Syncing the two upgrades it in place.",
		},
		Options: slices.Concat([]ansible.Option{
			{Name: "kinds", Type: ansible.List, Choices: lists, Doc: "The lists to fill. Omitted, it is all five."},
			{Name: "filter", IfEmpty: "write an expression, or leave it out",
				Doc: "A go-bexpr expression, with `and`, `or` and `not`, over each element's fields and its `kind` and `owner`."},
			{Name: "return_secrets", Type: ansible.Bool, Default: false, Doc: "Include the secrets of tokens and the credentials of auth methods."},
		}, connectionOptions("token")),
		Returns: []ansible.Return{
			{Name: "estate", Type: ansible.Dict, When: "success", Doc: "The lists `policies`, `roles`, `tokens`, `auth_methods` and `binding_rules`."},
		},
		Examples: `
- name: Find the tokens of no owner that have the role web
  keyward.consul.consul_acl_info:
    kinds: [tokens]
    filter: owner == "" and "web" in roles
`,
		Groups: inBothGroups,
		Run:    runInfo,
	}
}

func runInfo(ctx context.Context, task *ansible.Task) (ansible.Result, error) {
	v := task.Args
	kinds := slices.DeleteFunc(slices.Clone(acl.Kinds), func(k acl.Kind) bool { return v.Has("kinds") && !slices.Contains(v.Strings("kinds"), k.ListKey()) })
	keep := readerFor(task).filter(v.String("filter"))
	client, err := connect(ctx, task)
	if err != nil {
		return ansible.Result{}, err
	}
	export, err := plan.Export(ctx, client, kinds, v.Bool("return_secrets"))
	if err != nil {
		return ansible.Result{}, err
	}
	note(&task.Report, export.Problems)
	estate := map[string][]fields{}
	for _, kind := range acl.Kinds {
		estate[kind.ListKey()] = []fields{}
	}
	for _, element := range export.Elements {
		if kept, err := keep(element); err != nil {
			task.Addf(ansible.Path{"filter"}, "%v", err)
			break
		} else if kept {
			estate[element.Kind.ListKey()] = append(estate[element.Kind.ListKey()], element.Fields)
		}
	}
	if err := task.Err(); err != nil {
		return ansible.Result{}, err
	}
	return ansible.Result{Fields: fields{"estate": estate}}, nil
}

// blankElement gives a filter every field that any kind has, so that one expression
// can serve all kinds and a misspelt field can be refused.
func blankElement() fields {
	blank := fields{"kind": "", "owner": ""}
	for _, k := range estateKinds() {
		for _, option := range k.options {
			blank[option.Name] = map[ansible.Type]any{
				ansible.Str: "", ansible.File: "", ansible.Int: 1, ansible.Bool: false, ansible.List: []any{}, ansible.Raw: []any{}, ansible.Dict: fields{},
			}[option.Type]
		}
	}
	return blank
}

func (r reader) filter(expression string) func(plan.Element) (bool, error) {
	if expression == "" {
		return func(plan.Element) (bool, error) { return true, nil }
	}
	at, blank := ansible.Path{"filter"}, blankElement()
	evaluator, err := bexpr.CreateEvaluator(expression, bexpr.WithMaxExpressions(acl.MaxExpressionSteps))
	if err != nil {
		r.Addf(at, `is not an expression (%v); one looks like: name matches "^web" and not (owner == "platform")`, err)
	}
	tested, _ := acl.TestedFields(expression)
	for _, path := range tested {
		if name, _, _ := strings.Cut(path, "."); blank[name] == nil {
			r.Addf(at, "no element has the field %q%s", name, spelling.HintOrList(name, slices.Sorted(maps.Keys(blank))))
		}
	}
	return func(element plan.Element) (bool, error) {
		datum := maps.Clone(blank)
		text, err := json.Marshal(element.Fields)
		if err == nil {
			err = json.Unmarshal(text, &datum)
		}
		if err != nil {
			return false, fmt.Errorf("cannot read a %s: %w", element.Kind, err)
		}
		datum["kind"], datum["owner"] = element.Kind.Key(), element.Owner
		return evaluator.Evaluate(datum)
	}
}
