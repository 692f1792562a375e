package cli

import (
	"errors"
	"fmt"
	"slices"

	"keyward/internal/ansible"
	"keyward/internal/audit"
	"keyward/internal/diag"
	"keyward/internal/engine"
	"keyward/internal/estate"
	"keyward/internal/option"
	"keyward/internal/report"
)

func auditCommand() *Command {
	return &Command{
		Name:     "audit",
		Operands: "[ESTATE]...",
		Summary:  "Find what is too open, ignored or unused",
		Doc: []string{
			"Without an estate, the command audits the cluster that the `CONSUL_` variables name, " +
				"and its token needs only `acl = \"read\"`.",
			"With files or folders, it audits the one estate that they add up to, and needs no server.",
		},
		Examples: []string{
			"keyward audit",
			"keyward audit --format html > audit.html",
			"keyward audit --fail-on high --waive waivers.yml acl",
		},
		newArgs: func() commandArgs { return &auditArgs{} },
	}
}

type auditArgs struct {
	format      string
	terms       audit.Options
	waiverFiles []string
	server      serverFlags
}

func (a *auditArgs) options() []option.Option {
	return slices.Concat([]option.Option{
		{
			Name: "format", Value: option.Into(&a.format, option.Text),
			Choices: []string{"text", "json", "markdown", "html"}, Default: "text",
			Doc: "How to print the audit. `json` has the results of `consul_acl_audit`, " +
				"and `html` is one file that also shows the access of every token.",
		},
		{
			Name: "waive", Value: option.Into(&a.waiverFiles, option.ListOf(option.Path)), IfEmpty: "name a file",
			Doc: "A YAML or JSON file that lists accepted findings, each with `id`, `subject` and `reason`.",
		},
	}, estate.AuditOptions(&a.terms), a.server.options())
}

func (a *auditArgs) run(p Program, operands []string) int {
	if err := a.server.finish(); err != nil {
		return p.misuse("%v", err)
	}
	task := &ansible.Task{}
	done, err := a.audit(p, &task.Report, operands)
	if err != nil && !errors.Is(err, diag.ErrReported) {
		task.Problems.AddError(err)
	}
	shown := report.Audit{Audit: done}
	if a.format == "json" {
		return p.printJSON(task.Output(nil, ansible.Result{Fields: shown.Fields()}, nil))
	}
	if done != nil {
		a.show(p, shown, &task.Report)
	}
	printProblems(p.Stderr, task.Located())
	return exitStatus(task.Problems.HasErrors())
}

func (a *auditArgs) show(p Program, shown report.Audit, problems *diag.Report) {
	shown.HideLookalikes(&problems.Secrets)
	switch mask := problems.Secrets.Masker(); a.format {
	case "markdown":
		fmt.Fprint(p.Stdout, shown.Markdown(mask))
	case "html":
		if err := shown.HTML(p.Stdout, p.Version, mask); err != nil {
			problems.Problems.AddError(err)
		}
	default:
		fmt.Fprint(p.Stdout, shown.Text(mask, p.usesColour()))
	}
}

func (a *auditArgs) audit(p Program, problems *diag.Report, operands []string) (*engine.Audit, error) {
	reader := estate.Reader{Report: problems, AllowUnknownRules: true} // an unknown word is a finding
	for _, path := range a.waiverFiles {
		reader.ReadWaivers(path, &a.terms.Waivers)
	}
	if len(operands) > 0 {
		defer p.showProgress(func() string { return "Auditing the estate" })()
		return engine.AuditOffline(problems, a.server.offlineSetting(), readEstate(reader, operands...), a.terms)
	}
	ctx, stopListening := untilSignal()
	defer stopListening()
	client := a.server.dial(problems)
	defer p.showProgress(func() string { return fmt.Sprintf("Auditing, %d requests so far", client.Requests()) })()
	return engine.Engine{Store: client, Report: problems}.Audit(ctx, a.terms)
}
