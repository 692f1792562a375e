package cli

import (
	"context"
	"fmt"
	"slices"

	"keyward/internal/consul"
	"keyward/internal/diag"
	"keyward/internal/diag/interrupt"
	"keyward/internal/engine"
	"keyward/internal/estate"
	"keyward/internal/estate/project"
	"keyward/internal/estate/schema"
	"keyward/internal/option"
	"keyward/internal/output"
	"keyward/internal/plan"
)

func planCommand() *Command {
	return &Command{
		Name:     "plan",
		Operands: "[ESTATE]...",
		Summary:  "Show what consul_acl_sync would do to a cluster",
		Doc: []string{
			"The files and folders add up to one estate. Without any, the command plans the project in `keyward.yml`.",
			"The command finds the agent and its token through the `CONSUL_` variables, " +
				"and that token needs only `acl = \"read\"`.",
			"A sync or an apply with the same estate and options has the same checksum.",
		},
		Examples: []string{
			"keyward plan --owner platform --prune acl",
			"keyward plan --exit-code --auth-method ci --bearer-token-file jwt",
		},
		newArgs: func() commandArgs { return &planArgs{} },
	}
}

type planArgs struct {
	reviewFlags
	estateFlags
	server  serverFlags
	since   []string
	restore []plan.Reference
}

func (a *planArgs) options() []option.Option {
	return slices.Concat(a.reviewFlags.options(), []option.Option{
		a.projectOption("A project file, in place of the estate and of the flags that it has as keys."),
		project.SinceOption(&a.since, option.ListOf(option.Path)),
		project.RestoreOption(&a.restore),
	}, estate.SyncOptions(&a.Sync), []option.Option{
		schema.AuthoritativeOption(&a.Authoritative),
		schema.ChecksumOption(&a.Sync.Checksum),
		schema.UnknownRulesOption(&a.AllowUnknownRules),
		schema.LockoutOption(&a.Sync.AllowLockout),
		schema.StrictOption(&a.Strict),
	}, a.server.options())
}

func (a *planArgs) run(s *session, operands []string) (output.Result, error) {
	if err := a.defaultToProject("plan", operands); err != nil {
		return output.Result{}, err
	}
	ctx, stopListening := untilSignal()
	defer stopListening()
	a.Sync.Mode = plan.Review
	request, err := a.read(ctx, s, operands)
	if err != nil {
		return output.Result{}, err
	}
	client := a.server.dial(&s.report)
	defer s.showProgress(planning(client))()
	outcome, err := engine.Engine{Store: client, Report: &s.report}.Converge(ctx, request)
	return a.review(s, outcome, outcome.Differs(), err)
}

func planning(client *consul.Client) func() string {
	return func() string { return fmt.Sprintf("Planning, %d requests so far", client.Requests()) }
}

// read comes before the client is made, because a project may state facts about the cluster.
func (a *planArgs) read(ctx context.Context, s *session, operands []string) (plan.Request, error) {
	if overlap := project.FindOverlap(operands...); overlap != nil {
		return plan.Request{}, misuse("%v; leave the path out, and give --project %s", overlap, overlap.ProjectFile)
	}
	if err := a.server.finish(s); err != nil {
		return plan.Request{}, err
	}
	defer s.showProgress(func() string { return "Reading the estate" })()
	request, err := interrupt.Reporting(ctx, &s.report, func(report *diag.Report) plan.Request {
		in := a.open(report, operands, &a.server)
		request := in.Request(report)
		old := estate.Reader{Report: report}.Open(project.SincePath, project.OldPaths(a.projectFile, a.since)...)
		request.Since = in.Since(report, old, a.restore)
		return request
	})
	if err != nil {
		return plan.Request{}, &plan.Failure{Cause: err}
	}
	return request, nil
}
