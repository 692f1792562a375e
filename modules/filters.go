package modules

import (
	"context"
	"errors"

	"keyward/internal/acl/rules"
	"keyward/internal/ansible"
	"keyward/internal/diag"
	"keyward/internal/estate"
	"keyward/internal/estate/schema"
	"keyward/internal/option"
)

func toHCLFilter() *ansible.Module {
	return &ansible.Module{
		Plugin:  ansible.Filter,
		Name:    "to_hcl",
		Summary: "Write Consul rules as canonical HCL",
		Doc:     []string{"Checks rules as a task would, and returns them as HCL. It needs no server."},
		Returns: []ansible.Return{{Name: ansible.ValueField, Type: option.StrName, Doc: "The rules as HCL."}},
		SeeAlso: []string{"consul_policy"},
		Examples: `
- name: Keep a policy as a file for the consul command
  ansible.builtin.copy:
    content: "{{ [{'key_prefix': 'app/', 'policy': 'read'}] | keyward.consul.to_hcl }}"
    dest: ~/app.hcl
    mode: "0644"
`,
		NewArgs: func() ansible.Args { return &toHCLArgs{} },
	}
}

func fromHCLFilter() *ansible.Module {
	return &ansible.Module{
		Plugin:  ansible.Filter,
		Name:    "from_hcl",
		Summary: "Read Consul rules into a list of typed rules",
		Doc: []string{
			"Checks rules as a task would, and returns them as typed rules. It needs no server.",
			"A rule about one name has `match: exact`, so the list means the same in `consul_acl` as in `consul_policy`.",
		},
		Returns: []ansible.Return{{Name: ansible.ValueField, Type: option.ListName, Doc: "The typed rules."}},
		SeeAlso: []string{"consul_policy"},
		Examples: `
- name: Add a deny to rules that were written as HCL
  keyward.consul.consul_policy:
    name: app
    rules: "{{ base | keyward.consul.from_hcl + [{'key_prefix': 'app/secret/', 'policy': 'deny'}] }}"
  vars:
    base: key_prefix "app/" { policy = "write" }
`,
		NewArgs: func() ansible.Args { return &fromHCLArgs{} },
	}
}

// rulesInput is the value that a filter or a test is applied to.
type rulesInput struct {
	raw                             any
	bareIsPrefix, allowUnknownRules bool
}

func (a *rulesInput) Options() []option.Option {
	input := rules.Option(&a.raw, "The rules.")
	input.Name, input.Required, input.Brief = "_input", true, true
	return []option.Option{
		input,
		{
			Name: "bare_is_prefix", Value: option.Into(&a.bareIsPrefix, option.Bool), Default: false,
			Doc: "Whether a bare name is a prefix, as it is in `consul_acl`. Otherwise it is exact, as in `consul_policy`.",
		},
		schema.UnknownRulesOption(&a.allowUnknownRules),
	}
}

func (a *rulesInput) read(task *ansible.Task) (rules.Document, error) {
	reader := estate.Reader{Report: &task.Report, AllowUnknownRules: a.allowUnknownRules}
	doc := reader.Rules(diag.Path{"rules"}, a.raw, a.bareIsPrefix)
	return doc, task.Err()
}

type toHCLArgs struct{ rulesInput }

func (a *toHCLArgs) Run(_ context.Context, task *ansible.Task) (ansible.Result, error) {
	doc, err := a.read(task)
	return ansible.Value(doc.Set.Render()), err
}

type fromHCLArgs struct{ rulesInput }

func (a *fromHCLArgs) Run(_ context.Context, task *ansible.Task) (ansible.Result, error) {
	doc, err := a.read(task)
	if err != nil {
		return ansible.Result{}, err
	}
	entries, isWhole := doc.Set.Entries()
	if !isWhole {
		return ansible.Result{}, errors.New("typed rules cannot say all that these rules do, " +
			"such as unknown words or Sentinel code; keep them as text")
	}
	for i, rule := range doc.Set.Rules {
		if rule.Resource.IsNamed() && !rule.Prefix {
			entries[i]["match"] = "exact"
		}
	}
	return ansible.Value(entries), nil
}
