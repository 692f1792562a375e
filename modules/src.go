package modules

import (
	"cmp"
	"context"
	"slices"

	"keyward/internal/ansible"
	"keyward/internal/diag"
	"keyward/internal/diag/interrupt"
	"keyward/internal/estate"
	"keyward/internal/estate/schema"
	"keyward/internal/option"
	"keyward/internal/option/document"
	"keyward/internal/plan"
)

func srcOption(paths *[]string) option.Option {
	return option.Option{
		Name: "src", Value: option.Into(paths, option.OneOrMore(option.Path)), IfEmpty: "name a file, or leave it out",
		Doc: "A YAML or JSON file on the controller that has the keys of an estate, whose lists add to those in the task. " +
			"It can also be a folder of such files, or a list of files and folders. " +
			"A file may be encrypted with ansible-vault. It is not templated, and it loads far faster than a large task.",
	}
}

// readEstate returns the request that a task's own lists and the files in its option src make together.
func readEstate(
	ctx context.Context, task *ansible.Task, lists estate.Lists, src []string, allowUnknownRules bool,
) plan.Request {
	request, err := interrupt.Reporting(ctx, &task.Report, func(report *diag.Report) plan.Request {
		reader := estate.Reader{Report: report, AllowUnknownRules: allowUnknownRules}
		builder := reader.NewBuilder()
		builder.AddLists(lists)
		builder.AddSources(srcPath, sourcesOf(task, reader, src))
		return builder.Request()
	})
	if err != nil {
		task.Problems.AddError(&plan.Failure{Cause: err})
	}
	return request
}

var srcPath = diag.Path{"src"}

func sourcesOf(task *ansible.Task, reader estate.Reader, src []string) (sources []document.Location) {
	for i, path := range src {
		if source, sent := task.ControllerFiles(i, path); sent {
			sources = append(sources, source)
		} else { // there is no action plugin, so they are where the module runs
			sources = append(sources, reader.Open(srcPath, path)...)
		}
	}
	return sources
}

// offlineEstate is an estate that a task gives in place of a server.
type offlineEstate struct {
	inline *inlineEstate
	src    []string
}

// inlineEstate accepts the whole input of a sync, so that one variable can serve both modules.
type inlineEstate struct {
	lists  estate.Lists
	strict bool
	unused plan.Sync
}

func (e *inlineEstate) options() []option.Option {
	return slices.Concat(e.lists.Options(), estate.SyncOptions(&e.unused), []option.Option{schema.StrictOption(&e.strict)})
}

func (e *offlineEstate) options() []option.Option {
	return []option.Option{
		{
			Name: "estate", Brief: true,
			Value: option.Into(&e.inline, option.Optional(option.PlainStruct((*inlineEstate).options))),
			Doc:   "The input of `consul_acl_sync`, which is evaluated in place of a server's objects.",
		},
		srcOption(&e.src),
	}
}

func (e *offlineEstate) isGiven() bool { return e.inline != nil || e.src != nil }

func (e *offlineEstate) read(ctx context.Context, task *ansible.Task, allowUnknownRules bool) plan.Request {
	inline := cmp.Or(e.inline, &inlineEstate{})
	request := readEstate(ctx, task, inline.lists, e.src, allowUnknownRules)
	request.Strict = inline.strict
	return request
}
