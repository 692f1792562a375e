package cli

import (
	"fmt"
	"slices"

	"keyward/internal/diag"
	"keyward/internal/diag/interrupt"
	"keyward/internal/engine"
	"keyward/internal/estate"
	"keyward/internal/estate/schema"
	"keyward/internal/option"
	"keyward/internal/output"
	"keyward/internal/plan"
)

func planCommand() *Command {
	return &Command{
		Name:     "plan",
		Operands: "ESTATE...",
		Summary:  "Show what consul_acl_sync would do to a cluster",
		Doc: []string{
			"The files and folders add up to one estate.",
			"The command finds the agent and its token through the `CONSUL_` variables, " +
				"and that token needs only `acl = \"read\"`.",
			"A sync with the same estate and options has the same checksum.",
		},
		Examples: []string{
			"keyward plan --owner platform --prune acl",
			"keyward plan --owner platform --prune --exit-code --auth-method ci --bearer-token-file jwt acl",
		},
		newArgs: func() commandArgs { return &planArgs{} },
	}
}

type planArgs struct {
	reviewFlags
	server                    serverFlags
	sync                      plan.Sync
	authoritative             []diag.Path
	allowUnknownRules, strict bool
}

func (a *planArgs) options() []option.Option {
	return slices.Concat(a.reviewFlags.options(), estate.SyncOptions(&a.sync), []option.Option{
		schema.AuthoritativeOption(&a.authoritative),
		schema.ChecksumOption(&a.sync.Checksum),
		schema.UnknownRulesOption(&a.allowUnknownRules),
		schema.LockoutOption(&a.sync.AllowLockout),
		schema.StrictOption(&a.strict),
	}, a.server.options())
}

func (a *planArgs) run(s *session, operands []string) (output.Result, error) {
	if len(operands) == 0 {
		return output.Result{}, misuse("plan needs an estate, which is a file or a folder")
	}
	if err := a.server.finish(s); err != nil {
		return output.Result{}, err
	}
	ctx, stopListening := untilSignal()
	defer stopListening()
	client := a.server.dial(&s.report)
	defer s.showProgress(func() string { return fmt.Sprintf("Planning, %d requests so far", client.Requests()) })()

	request, err := interrupt.Reporting(ctx, &s.report, func(report *diag.Report) plan.Request {
		return estate.Reader{Report: report, AllowUnknownRules: a.allowUnknownRules}.Read(operands...)
	})
	if err != nil {
		return output.Result{}, &plan.Failure{Cause: err}
	}
	a.sync.Mode = plan.Review
	request.Run = a.sync
	request.Strict = a.strict
	request.Authoritative = append(request.Authoritative, a.authoritative...)
	outcome, err := engine.Engine{Store: client, Report: &s.report}.Converge(ctx, request)
	return a.review(s, outcome, outcome.Differs(), err)
}
