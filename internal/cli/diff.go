package cli

import (
	"slices"

	"keyward/internal/ansible"
	"keyward/internal/engine"
	"keyward/internal/estate"
	"keyward/internal/option"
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
		},
		Examples: []string{
			"keyward diff main/acl acl",
			"keyward diff --also org/assertions.yml --gains fail --format markdown main/acl acl",
		},
		newArgs: func() commandArgs { return &diffArgs{} },
	}
}

type diffArgs struct {
	review  reviewFlags
	offline offlineFlags
	gains   plan.Reaction
	also    []string
}

func (a *diffArgs) options() []option.Option {
	return slices.Concat(a.review.options(), []option.Option{
		estate.GainsOption(&a.gains),
		{
			Name: "also", Value: option.Into(&a.also, option.ListOf(option.Path)), IfEmpty: "name a file or a folder",
			Doc: "A file or folder that is added to both estates, such as an organisation's assertions.",
		},
	}, a.offline.options())
}

func (a *diffArgs) run(p Program, operands []string) int {
	if len(operands) != 2 {
		return p.misuse("diff takes two estates, the old and the new; give further files with --also")
	}
	stop := p.showProgress(func() string { return "Comparing the estates" })
	task := &ansible.Task{}
	reader := estate.Reader{Report: &task.Report, AllowUnknownRules: a.offline.allowUnknownRules}

	oldReader := reader
	oldReader.MayBeEmpty = true
	older := readEstate(oldReader, append([]string{operands[0]}, a.also...)...)
	task.Problems = task.Problems.Errors() // the change may be the one that heeds a warning
	var newer plan.Request
	if len(task.Problems) == 0 {
		newer = readEstate(reader, append([]string{operands[1]}, a.also...)...)
	}
	older.OutsideLinks, newer.OutsideLinks = a.offline.outsideLinks, a.offline.outsideLinks
	newer.Strict = a.offline.strict

	outcome, err := engine.Compare(&task.Report, a.offline.setting(), older, newer, a.gains)
	stop()
	return p.showReview(a.review, task, outcome, err)
}
