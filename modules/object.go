package modules

import (
	"context"
	"slices"

	"keyward/internal/acl"
	"keyward/internal/ansible"
	"keyward/internal/estate"
	"keyward/internal/estate/schema"
	"keyward/internal/option"
)

// objectModule completes the module of one kind of object, of which m has the name and the documentation.
func objectModule(m ansible.Module, newObject func() estate.Args) *ansible.Module {
	kind := newObject().Kind()
	m.Doc = append(m.Doc, "An omitted option keeps its live value, and an empty list clears it.")
	m.Groups = inBothGroups
	m.Returns = []ansible.Return{
		{
			Name: kind.Key(), Type: option.DictName, When: "success",
			Doc: "The " + kind.String() + " as Consul shows it, or as it would after a real run. " +
				"It is null if there is none. " + pendingDoc,
			Sample:  objectSamples[kind],
			Secrets: []string{"token.SecretID"},
		},
		operationReturn,
		accessReturn,
		omittedReturn,
		transientReturn,
		loginReturn,
		refusedReturn,
		{
			Name: "check_mode", Type: option.BoolName, When: "success", Sample: "false",
			Doc: "Whether the task ran in check mode. The variable `ansible_check_mode` shows only `--check`, " +
				"and not the keyword `check_mode`.",
		},
	}
	m.NewArgs = func() ansible.Args { return &objectArgs{object: newObject()} }
	return &m
}

type objectArgs struct {
	convergeArgs
	object            estate.Args
	allowUnknownRules bool
}

func (a *objectArgs) Options() []option.Option {
	options := a.object.Options(false)
	if a.object.Kind() == acl.PolicyKind {
		options = append(options, schema.UnknownRulesOption(&a.allowUnknownRules))
	}
	return slices.Concat(options, a.sharedOptions(), a.connection.Declare("token"))
}

func (a *objectArgs) Run(ctx context.Context, task *ansible.Task) (ansible.Result, error) {
	reader := estate.Reader{Report: &task.Report, AllowUnknownRules: a.allowUnknownRules}
	spec := a.object.Spec(reader, task.Source)
	result, effect, err := a.convergeOne(ctx, task, spec)
	if err != nil && (!isBlind(task, err) || result.Fields == nil) {
		return result, err
	}
	withSecret := !spec.Base().SecretFile.IsSet()
	result.Fields[a.object.Kind().Key()] = objectJSON(effect.After, withSecret)
	result.Fields["check_mode"] = task.Check
	return result, err
}
