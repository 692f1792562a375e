package modules

import (
	"context"
	"slices"

	"keyward/internal/acl"
	"keyward/internal/ansible"
	"keyward/internal/diag"
	"keyward/internal/diag/interrupt"
	"keyward/internal/estate"
	"keyward/internal/estate/project"
	"keyward/internal/estate/schema"
	"keyward/internal/option"
	"keyward/internal/option/document"
	"keyward/internal/plan"
)

// estateArgs say where a task finds its estate. A module binds those fields of the input that it has options for.
type estateArgs struct {
	project.Input
	src, since  []string
	projectFile string
	restore     []plan.Reference
}

func (a *estateArgs) fileOptions() []option.Option {
	return []option.Option{
		{
			Name: "src", Value: option.Into(&a.src, option.OneOrMore(option.Path)), IfEmpty: "name a file, or leave it out",
			Doc: "A YAML or JSON file on the controller that has the keys of an estate, whose lists add to those in the task. " +
				"It can also be a folder of such files, or a list of files and folders. " +
				"A file may be encrypted with ansible-vault. It is not templated, and it loads far faster than a large task.",
		},
		project.Option(&a.projectFile, "A project file on the controller, such as `keyward.yml`. "+
			"It takes the place of `src`, of the task's lists, and of the options that it has as keys."),
	}
}

// read returns the request that the task's own lists and its files make together.
// A project may add to what the task says of the cluster.
func (a *estateArgs) read(ctx context.Context, task *ansible.Task, overrides *acl.Overrides) plan.Request {
	request, err := interrupt.Reporting(ctx, &task.Report, func(report *diag.Report) plan.Request {
		in := a.Input
		in.At, in.Overrides = diag.Path{"src"}, *overrides
		in.Sources = sourcesOf(task, report, "src", a.src...)
		if a.projectFile != "" {
			for _, source := range sourcesOf(task, report, "project", a.projectFile) {
				in = in.With(report, diag.Path{"project"}, source)
			}
		}
		*overrides = in.Overrides
		request := in.Request(report)
		old := sourcesOf(task, report, "since", project.OldPaths(a.projectFile, a.since)...)
		request.Since = in.Since(report, old, a.restore)
		return request
	})
	if err != nil {
		task.Problems.AddError(&plan.Failure{Cause: err})
		request.Run = a.Sync
	}
	return request
}

// checkApartFromProjects refuses a src that would leave the owner and the limits of a project out.
func (a *estateArgs) checkApartFromProjects(task *ansible.Task) {
	if a.projectFile != "" { // that refuses any src
		return
	}
	for i, path := range a.src {
		around, sent := task.ControllerSurroundings(i)
		if !sent {
			around = project.SurroundingsOf(path)
		}
		if overlap := project.OverlapIn(around, path); overlap != nil {
			task.Problems.Errorf(diag.Path{"src"}, "%s; give that file as project, in place of src", overlap.String())
		}
	}
}

func sourcesOf(task *ansible.Task, report *diag.Report, option string, paths ...string) (sources []document.Location) {
	for i, path := range paths {
		if source, sent := task.ControllerFiles(option, i, path); sent {
			sources = append(sources, source)
		} else { // there is no action plugin, so they are where the module runs
			sources = append(sources, estate.Reader{Report: report}.Open(diag.Path{option}, path)...)
		}
	}
	return sources
}

// offlineEstate is an estate that a task gives in place of a server.
type offlineEstate struct {
	estateArgs
	inline *inlineEstate
}

// inlineEstate accepts the whole input of a sync, so that one variable can serve both modules.
type inlineEstate struct {
	lists  estate.Lists
	strict bool
	unused project.Input
}

func (e *inlineEstate) options() []option.Option {
	further := []option.Option{schema.StrictOption(&e.strict), estate.UnlimitedOption(&e.unused.Unlimited)}
	return slices.Concat(e.lists.Options(), estate.SyncOptions(&e.unused.Sync), further)
}

func (e *offlineEstate) options() []option.Option {
	return append([]option.Option{{
		Name: "estate", Brief: true,
		Value: option.Into(&e.inline, option.Optional(option.PlainStruct((*inlineEstate).options))),
		Doc:   "The input of `consul_acl_sync`, which is evaluated in place of a server's objects.",
	}}, e.fileOptions()...)
}

func (e *offlineEstate) isGiven() bool { return e.inline != nil || e.src != nil || e.projectFile != "" }

func (e *offlineEstate) read(ctx context.Context, task *ansible.Task, overrides *acl.Overrides) plan.Request {
	if e.inline != nil {
		e.Lists, e.Strict = e.inline.lists, e.inline.strict
	}
	return e.estateArgs.read(ctx, task, overrides)
}
