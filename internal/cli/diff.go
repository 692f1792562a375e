package cli

import (
	"slices"

	"keyward/internal/engine/offline"
	"keyward/internal/estate"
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
		},
		Examples: []string{
			"keyward diff main/acl acl",
			"keyward diff --also org/assertions.yml --gains fail --format markdown main/acl acl",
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
	reader := estate.Reader{Report: &s.report, AllowUnknownRules: a.offline.allowUnknownRules}

	oldReader := reader
	oldReader.MayBeEmpty = true
	older := oldReader.Read(append([]string{operands[0]}, a.also...)...)
	s.report.Problems = s.report.Problems.Errors() // the change may be the one that heeds a warning
	var newer plan.Request
	if len(s.report.Problems) == 0 {
		newer = reader.Read(append([]string{operands[1]}, a.also...)...)
	}
	newer.Strict = a.offline.strict
	newer.Authoritative = append(newer.Authoritative, a.offline.authoritative...)

	run := plan.Comparison{OutsideLinks: a.offline.outsideLinks, Gains: a.gains}
	outcome, err := offline.Compare(&s.report, a.offline.cluster(), older, newer, run)
	return a.review(s, outcome, outcome.Changed, err)
}
