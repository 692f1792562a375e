package cli

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"keyward/internal/ansible"
	"keyward/internal/calls"
	"keyward/internal/diag"
	"keyward/internal/document"
	"keyward/internal/engine"
	"keyward/internal/estate"
	"keyward/internal/option"
	"keyward/internal/refusal"
	"keyward/internal/report"
)

func whyCommand() *Command {
	return &Command{
		Name:     "why",
		Operands: "[METHOD PATH]",
		Summary:  "Explain why a call is refused, or its answer empty",
		Doc: []string{
			"The command says whether a token's call is allowed, denied or filtered, which rules decide that, " +
				"and the least rules that would allow it. It does not make the call.",
			"With `--log`, it explains the refusals in the log of an agent or an application.",
			"Its own token needs `acl = \"read\"`, and read on whatever an ID in the call stands for.",
		},
		Examples: []string{
			"keyward why --as web GET /v1/health/service/db",
			"keyward why --estate acl --as web --data @service.json PUT /v1/agent/service/register",
			"keyward why --log consul.log",
		},
		newArgs: func() commandArgs { return &whyArgs{} },
	}
}

type whyArgs struct {
	format, token, data, log, node string
	source                         tokenSource
}

func (a *whyArgs) options() []option.Option {
	return slices.Concat([]option.Option{
		{
			Name: "as", Value: option.Into(&a.token, option.Text), IfEmpty: "name a token",
			Doc: "The name, description or accessor of the token that makes the call, or `tokenless`. " +
				"For a log, it is the token that is meant where a line names none.",
		},
		{
			Name: "data", Value: option.Into(&a.data, option.Text),
			Doc: "The body of the call, or `@FILE` for a file that holds it.",
		},
		{
			Name: "log", Value: option.Into(&a.log, option.Path), IfEmpty: "name a file, or - for standard input",
			Doc: "A log to explain in place of a call. `-` is standard input.",
		},
		estate.NodeOption(&a.node),
		formatOption(&a.format, "`json` has the results of `explain` in `consul_acl_access`, or a list `refusals` of them."),
	}, a.source.options())
}

func formatOption(format *string, doc string) option.Option {
	return option.Option{
		Name: "format", Value: option.Into(format, option.Text), Choices: []string{"text", "json", "markdown"},
		Default: "text", Doc: "How to print the answer. " + doc,
	}
}

func (a *whyArgs) run(p Program, operands []string) int {
	call, err := calls.Parse(strings.Join(operands, " "))
	switch {
	case (a.log == "") == (len(operands) == 0):
		return p.misuse("why takes either a call, such as GET /v1/kv/app/config, or --log")
	case a.log == "" && err != nil:
		return p.misuse("%v", err)
	case a.log == "" && a.token == "":
		return p.misuse("why needs --as, with the token that makes the call or tokenless")
	}
	if err := a.source.server.finish(); err != nil {
		return p.misuse("%v", err)
	}
	task := &ansible.Task{}
	task.Secrets.Hide(call.Query.Get("token"))
	var list []engine.Explained
	if a.log != "" {
		list, err = a.explainLog(p, &task.Report)
	} else {
		list, err = a.explainCall(&task.Report, call)
	}
	if err != nil && !errors.Is(err, diag.ErrReported) {
		task.Problems.AddError(err)
	}
	return a.show(p, task, list)
}

func (a *whyArgs) show(p Program, task *ansible.Task, list []engine.Explained) int {
	var result ansible.Result
	mask := task.Secrets.Masker()
	switch {
	case task.Problems.HasErrors():
	case a.format == "markdown":
		title := fmt.Sprintf("Calls explained: %d.", len(list))
		fmt.Fprint(p.Stdout, report.AsMarkdown("Keyward", title, report.ExplanationText(list, mask, false)))
	case a.format == "text":
		fmt.Fprint(p.Stdout, inCommandTerms.Replace(report.ExplanationText(list, mask, p.usesColour())))
	case a.log != "":
		result.Fields = report.LogFields(list)
	default:
		result.Fields = report.ExplanationFields(list[0])
	}
	if a.format == "json" {
		return p.printJSON(task.Output(nil, result, nil))
	}
	printProblems(p.Stderr, task.Located())
	return exitStatus(task.Problems.HasErrors())
}

func (a *whyArgs) explainCall(problems *diag.Report, call calls.Call) ([]engine.Explained, error) {
	call.Body = []byte(a.data)
	if file, isFile := strings.CutPrefix(a.data, "@"); isFile {
		var err error
		if call.Body, err = document.ReadText(file); err != nil {
			return nil, fmt.Errorf("--data: %w", err)
		}
	}
	query := engine.CallQuery{Token: a.token, Call: call, Node: a.node, At: diag.Path{"--as"}}
	answer, err := a.source.ask(problems, engine.Query{Explain: &query})
	if answer.Explained == nil {
		return nil, err
	}
	return []engine.Explained{*answer.Explained}, err
}

func (a *whyArgs) explainLog(p Program, problems *diag.Report) ([]engine.Explained, error) {
	log := p.Stdin
	if a.log != "-" {
		file, err := os.Open(a.log)
		if err != nil {
			return nil, err
		}
		defer file.Close()
		log = file
	}
	refusals, omitted, err := refusal.Read(log)
	if err != nil {
		return nil, fmt.Errorf("cannot read the log: %w", err)
	}
	if omitted > 0 {
		problems.Problems.Warnf(nil, "%d lines are left out, because the log has more than %d different refusals",
			omitted, refusal.MaxKinds)
	}
	query := engine.LogQuery{Refusals: refusals, Token: a.token, Node: a.node}
	answer, err := a.source.ask(problems, engine.Query{Log: &query})
	return answer.Log, err
}
