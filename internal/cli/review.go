package cli

import (
	"keyward/internal/estate/schema"
	"keyward/internal/option"
	"keyward/internal/output"
	"keyward/internal/plan"
	"keyward/internal/report"
)

// This file has what the commands diff, plan and apply share.

// reviewFlags say how a plan is shown.
type reviewFlags struct {
	formatFlag
	exitCode    bool
	accessLimit *int
}

func (f *reviewFlags) options() []option.Option {
	return []option.Option{
		f.formatOption("How to print the plan. `json` has the results of `consul_acl_sync`, "+
			"and `markdown` fits into a comment on a pull request.", output.Markdown),
		{
			Name: "exit_code", Value: option.Into(&f.exitCode, option.Bool),
			Doc: "Exit with the status 3 if there are changes. Against a cluster, what is kept or left as drift counts too, " +
				"and in a project so does what is unmanaged.",
		},
		schema.AccessLimitOption(&f.accessLimit),
	}
}

// review returns what came of planning.
func (f *reviewFlags) review(s *session, outcome plan.Outcome, differs bool, err error) (output.Result, error) {
	if f.exitCode && differs && err == nil {
		s.status = exitChanges
	}
	return report.Plan{Outcome: outcome, AccessLimit: f.accessLimit}.Printed(), err
}
