package cli

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"strings"
	"sync/atomic"

	"keyward/internal/diag/interrupt"
	"keyward/internal/engine"
	"keyward/internal/option"
	"keyward/internal/output"
	"keyward/internal/plan"
	"keyward/internal/report"
)

func applyCommand() *Command {
	return &Command{
		Name:     "apply",
		Operands: "[ESTATE]...",
		Summary:  "Bring a cluster to what an estate declares",
		Doc: []string{
			"The command takes what `plan` takes, and does what `consul_acl_sync` does. Its token needs `acl = \"write\"`.",
			"On a terminal it shows the plan and asks, and it then writes that plan or nothing. " +
				"Elsewhere it needs `--yes` or `--plan-checksum`.",
			"It prints no secret. To get one, give the token a `secret_file`.",
		},
		Examples: []string{
			"keyward apply",
			"keyward apply --yes --since ../applied",
			"keyward apply --owner platform --adopt acl",
		},
		newArgs: func() commandArgs { return &applyArgs{} },
	}
}

type applyArgs struct {
	planArgs
	yes bool
	// hasAsked is true once the user has seen the plan.
	hasAsked bool
}

func (a *applyArgs) options() []option.Option {
	return append([]option.Option{{
		Name: "yes", Value: option.Into(&a.yes, option.Bool), Doc: "Write the plan without asking.",
	}}, a.planArgs.options()...)
}

func (a *applyArgs) run(s *session, operands []string) (output.Result, error) {
	if err := a.defaultToProject("apply", operands); err != nil {
		return output.Result{}, err
	}
	a.Sync.IsAskedFirst = !a.yes && a.Sync.Checksum == ""
	if a.Sync.IsAskedFirst && !s.canAsk() {
		return output.Result{}, misuse("there is no terminal to ask on; give --yes, or a reviewed --plan-checksum")
	}
	ctx, stopListening := untilSignal()
	defer stopListening()
	request, err := a.read(ctx, s, operands)
	if err != nil {
		return output.Result{}, err
	}
	outcome, err := a.converge(ctx, s, request)
	if err == nil && (outcome.Plan.HasDrift() || a.exitCode && outcome.Differs()) {
		s.status = exitChanges
	}
	return report.Plan{Outcome: outcome, AccessLimit: a.accessLimit}.Applied(a.hasAsked, err), err
}

func (a *applyArgs) converge(ctx context.Context, s *session, request plan.Request) (plan.Outcome, error) {
	client := a.server.dial(&s.report)
	var written, total atomic.Int64
	status := func() string {
		if total.Load() == 0 {
			return planning(client)()
		}
		return fmt.Sprintf("Writing, %d of %d changes so far", written.Load(), total.Load())
	}
	stopProgress := s.showProgress(status)
	defer func() { stopProgress() }()
	return engine.Engine{
		Store: client, Report: &s.report,
		Confirm: func(outcome plan.Outcome) error {
			stopProgress()
			defer func() { stopProgress = s.showProgress(status) }()
			return a.ask(ctx, s, outcome)
		},
		Progress: func(done, all int) {
			written.Store(int64(done))
			total.Store(int64(all))
		},
	}.Converge(ctx, request)
}

var errDeclined = errors.New("the answer was not yes, so nothing was written")

// ask shows the plan with its warnings where the question is, so that it is seen whatever becomes of the output.
func (a *applyArgs) ask(ctx context.Context, s *session, outcome plan.Outcome) error {
	a.hasAsked = true
	printer := s.printer(output.Text)
	printer.Stdout, printer.Coloured = s.Stderr, usesColour(s.Stderr)
	s.report.Problems.Add(outcome.Plan.Problems...)
	printer.Print(report.Plan{Outcome: outcome, AccessLimit: a.accessLimit}.Printed())
	for _, warning := range s.report.Problems {
		s.shown[warning.Message] = true
	}

	fmt.Fprint(s.Stderr, "\nWrite this plan? Only yes is accepted: ")
	answer, err := interrupt.Compute(ctx, func() string {
		line, _ := bufio.NewReader(s.Stdin).ReadString('\n') // the end of the input is no yes
		return strings.TrimSpace(line)
	})
	if err == nil && !strings.EqualFold(answer, "yes") {
		return errDeclined
	}
	return err
}
