package cli

import (
	"fmt"
	"slices"

	"keyward/internal/acl"
	"keyward/internal/audit"
	"keyward/internal/engine"
	"keyward/internal/engine/offline"
	"keyward/internal/estate"
	"keyward/internal/estate/schema"
	"keyward/internal/option"
	"keyward/internal/output"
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
	formatFlag
	terms       audit.Options
	waiverFiles []string
	estate      estateFlags
	server      serverFlags
}

func (a *auditArgs) options() []option.Option {
	return slices.Concat([]option.Option{
		a.formatOption("How to print the audit. `json` has the results of `consul_acl_audit`, "+
			"and `html` is one file that also shows the access of every token.", output.Markdown, output.HTML),
		a.estate.projectOption("A project file whose estate is audited, in place of the cluster."),
		{
			Name: "waive", Value: option.Into(&a.waiverFiles, option.ListOf(option.Path)), IfEmpty: "name a file",
			Doc: "A YAML or JSON file that lists accepted findings, each with `id`, `subject` and `reason`.",
		},
	}, schema.AuditOptions(&a.terms), a.server.options())
}

func (a *auditArgs) run(s *session, operands []string) (output.Result, error) {
	if err := a.server.finish(s); err != nil {
		return output.Result{}, err
	}
	done, err := a.audit(s, operands)
	estate := acl.NewEstate()
	if done != nil {
		estate = done.Estate
	}
	// An auditor's token cannot tell a secret from any other UUID, and a report is made to be passed on.
	// JSON has the module's results, which a program may match.
	if a.format() != output.JSON {
		s.report.Secrets.HideLookalikes(estate.IsID())
	}
	if err != nil {
		return output.Result{}, err
	}
	return report.Audit{Result: done}.Printed(s.Version), nil
}

func (a *auditArgs) audit(s *session, operands []string) (*audit.Result, error) {
	for _, path := range a.waiverFiles {
		estate.Reader{Report: &s.report}.ReadWaivers(path, &a.terms.Waivers)
	}
	if len(operands) > 0 || a.estate.projectFile != "" {
		defer s.showProgress(func() string { return "Auditing the estate" })()
		a.estate.AllowUnknownRules = true // an unknown word is a finding
		request := a.estate.open(&s.report, operands, &a.server).Request(&s.report)
		return offline.Audit(&s.report, a.server.connection.OfflineConfig(), request, a.terms)
	}
	ctx, stopListening := untilSignal()
	defer stopListening()
	client := a.server.dial(&s.report)
	defer s.showProgress(func() string { return fmt.Sprintf("Auditing, %d requests so far", client.Requests()) })()
	return engine.Engine{Store: client, Report: &s.report}.Audit(ctx, a.terms)
}
