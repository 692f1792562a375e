package cli

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"keyward/internal/diag"
	"keyward/internal/engine/offline"
	"keyward/internal/estate"
	"keyward/internal/estate/project"
	"keyward/internal/estate/schema"
	"keyward/internal/option"
	"keyward/internal/output"
	"keyward/internal/plan"
)

func diffCommand() *Command {
	return &Command{
		Name:     "diff",
		Operands: "OLD NEW",
		Summary:  "Show who gains or loses what between two estates",
		Doc: []string{
			"Each estate is a file or a folder, and OLD may be an empty one.",
			"The command needs no server. It shows what a sync with `prune` would do to a cluster that holds OLD " +
				"and nothing else, and it checks the assertions of NEW.",
			"With `--project`, OLD and NEW are two checkouts. The command then also shows how the project file changes, " +
				"and it refuses whatever an apply would refuse without asking the server.",
		},
		Examples: []string{
			"keyward diff main/acl acl",
			"keyward diff --project keyward.yml --gains fail --format markdown ../main .",
		},
		newArgs: func() commandArgs { return &diffArgs{} },
	}
}

type diffArgs struct {
	reviewFlags
	offline offlineFlags
	gains   plan.Reaction
	also    []string
}

func (a *diffArgs) options() []option.Option {
	return slices.Concat(a.reviewFlags.options(), []option.Option{
		a.offline.projectOption("The path of a project file in each of the two checkouts."),
		schema.GainsOption(&a.gains),
		{
			Name: "also", Value: option.Into(&a.also, option.ListOf(option.Path)), IfEmpty: "name a file or a folder",
			Doc: "A file or folder that is added to both estates, such as an organisation's assertions.",
		},
	}, a.offline.options())
}

func (a *diffArgs) run(s *session, operands []string) (output.Result, error) {
	if len(operands) != 2 {
		return output.Result{}, misuse("diff takes two estates, the old and the new; give further files with --also")
	}
	defer s.showProgress(func() string { return "Comparing the estates" })()
	compare := a.compareEstates
	if a.offline.projectFile != "" {
		compare = a.compareProjects
	}
	run := plan.Comparison{OutsideLinks: a.offline.outsideLinks, Gains: a.gains}
	outcome, err := compare(&s.report, operands[0], operands[1], run)
	return a.review(s, outcome, outcome.Changed, err)
}

func (a *diffArgs) compareEstates(
	report *diag.Report, oldPath, newPath string, run plan.Comparison,
) (plan.Outcome, error) {
	if overlap := project.FindOverlap(newPath); overlap != nil {
		return plan.Outcome{}, misuse("%v; compare two checkouts, with --project %s", overlap, project.DefaultName)
	}
	read := func(in project.Input, path string) plan.Request {
		in.Sources = estate.Reader{Report: report}.Open(nil, append([]string{path}, a.also...)...)
		return in.Request(report)
	}
	older := read(project.Input{AllowUnknownRules: a.offline.AllowUnknownRules, MayBeEmpty: true}, oldPath)
	report.Problems = report.Problems.Errors() // the change may be the one that heeds a warning
	var newer plan.Request
	if len(report.Problems) == 0 {
		newer = read(a.offline.Input, newPath)
	}
	return offline.Compare(report, a.offline.Overrides.Apply(a.offline.place), older, newer, run)
}

func (a *diffArgs) compareProjects(
	report *diag.Report, oldPath, newPath string, run plan.Comparison,
) (plan.Outcome, error) {
	file := a.offline.projectFile
	switch info, err := os.Stat(oldPath); {
	case a.also != nil:
		return plan.Outcome{}, misuse("a project is the whole estate, so --also cannot add to it")
	case !filepath.IsLocal(file):
		return plan.Outcome{}, misuse("--project is read in each of the two checkouts; give its path from there")
	case err != nil || !info.IsDir():
		return plan.Outcome{}, fmt.Errorf("there is no folder %s; give the checkout to compare with", oldPath)
	}
	oldFile, newFile := filepath.Join(oldPath, file), filepath.Join(newPath, file)
	return offline.CompareProjects(report, a.offline.Input, a.offline.place, oldFile, newFile, run)
}
