package cli

import (
	"errors"
	"fmt"

	"keyward/internal/ansible"
	"keyward/internal/diag"
	"keyward/internal/document"
	"keyward/internal/engine"
	"keyward/internal/estate"
	"keyward/internal/option"
	"keyward/internal/plan"
	"keyward/internal/report"
)

// This file has what the commands diff and plan share.

// reviewFlags say how a plan is shown.
type reviewFlags struct {
	format      string
	exitCode    bool
	accessLimit *int
}

func (f *reviewFlags) options() []option.Option {
	return []option.Option{
		{
			Name: "format", Value: option.Into(&f.format, option.Text),
			Choices: []string{"text", "json", "markdown"}, Default: "text",
			Doc: "How to print the plan. `json` has the results of `consul_acl_sync`, " +
				"and `markdown` fits into a comment on a pull request.",
		},
		{
			Name: "exit_code", Value: option.Into(&f.exitCode, option.Bool),
			Doc: "Exit with the status 3 if there are changes.",
		},
		estate.AccessLimitOption(&f.accessLimit),
	}
}

// readEstate returns the request that some files and folders make together.
func readEstate(reader estate.Reader, paths ...string) plan.Request {
	var files []document.File
	for _, path := range paths {
		files = append(files, reader.FilesAt(nil, path)...)
	}
	var request plan.Request
	reader.AddFiles(&request, nil, files)
	return request
}

// showReview prints what came of planning, and returns the exit status.
func (p Program) showReview(flags reviewFlags, task *ansible.Task, outcome engine.Outcome, err error) int {
	if err != nil && !errors.Is(err, diag.ErrReported) {
		task.Problems.AddError(err)
	}
	shown := report.Plan{Outcome: outcome, AccessLimit: flags.accessLimit}
	mask := task.Secrets.Masker()
	switch problems := task.Located(); flags.format {
	case "json":
		result := ansible.Result{Changed: outcome.Changed}
		if shown.IsWhole() {
			result.Fields = shown.SyncFields()
		}
		if status := p.printJSON(task.Output(nil, result, nil)); status != exitOK {
			return status
		}
	case "markdown":
		fmt.Fprint(p.Stdout, shown.Markdown(problems, mask))
		printProblems(p.Stderr, problems)
	default:
		if shown.IsWhole() {
			fmt.Fprint(p.Stdout, shown.Text(mask, p.usesColour()))
		}
		printProblems(p.Stderr, problems)
	}
	switch {
	case task.Problems.HasErrors():
		return exitFailed
	case flags.exitCode && outcome.Changed:
		return exitChanges
	}
	return exitOK
}
