package cli

import (
	"cmp"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"keyward/internal/access/calls"
	"keyward/internal/access/expect"
	"keyward/internal/diag"
	"keyward/internal/estate/schema"
	"keyward/internal/option"
	"keyward/internal/option/document"
	"keyward/internal/output"
	"keyward/internal/query"
	"keyward/internal/query/logparse"
	"keyward/internal/report"
)

func whyCommand() *Command {
	return &Command{
		Name:     "why",
		Operands: "[CALL]",
		Summary:  "Explain why a call is refused, or its answer empty",
		Doc: []string{
			"The command says whether a token's call is allowed, denied or filtered, which rules decide that, " +
				"and the least rules that would allow it. It does not make the call.",
			"A call is `METHOD PATH`, `DNS NAME` or `CONNECT SOURCE DESTINATION`.",
			"With `CONNECT`, it names the intention that decides about a connection, which takes only read on the " +
				"destination. A source in a peer is written `peer:PEER/NAME`.",
			"With `--log`, it explains the refusals in the log of an agent or an application.",
			"With `--login`, it says which binding rules a login matches, and what it gets. It checks no signature, " +
				"makes no login, and never prints the JWT.",
			"Its own token needs `acl = \"read\"`, and read on whatever an ID in the call stands for.",
		},
		Examples: []string{
			"keyward why --as web GET /v1/health/service/db",
			"keyward why --estate acl --as web --data @service.json PUT /v1/agent/service/register",
			"keyward why --log consul.log",
			"keyward why DNS web.service.consul",
			"keyward why CONNECT web db",
			"keyward why --login ci --claims job.jwt",
		},
		newArgs: func() commandArgs { return &whyArgs{} },
	}
}

type whyArgs struct {
	formatFlag
	token, data, log, node string
	login, claims          string
	source                 tokenSource
}

func (a *whyArgs) options() []option.Option {
	return slices.Concat([]option.Option{
		{
			Name: "as", Value: option.Into(&a.token, option.Text), IfEmpty: "name a token",
			Doc: "The name, description or accessor of the token that makes the call, or `tokenless`. " +
				"For a log, it is the token that is meant where a line names none. For DNS, it is `tokenless` if omitted.",
		},
		{
			Name: "data", Value: option.Into(&a.data, option.Text),
			Doc: "The body of the call, or `@FILE` for a file that holds it.",
		},
		{
			Name: "log", Value: option.Into(&a.log, option.Path), IfEmpty: "name a file, or - for standard input",
			Doc: "A log to explain in place of a call. `-` is standard input.",
		},
		{
			Name: "login", Value: option.Into(&a.login, option.Text), IfEmpty: "name an auth method",
			Doc: "An auth method whose login is to be explained in place of a call.",
		},
		{
			Name: "claims", Value: option.Into(&a.claims, option.Path), IfEmpty: "name a file, or - for standard input",
			Doc: "The file that holds that login's JWT, or its claims as JSON. `-` is standard input.",
		},
		schema.NodeOption(&a.node),
		a.formatOption("How to print the answer. `json` has the results of `explain` in `consul_acl_access`, "+
			"or a list `refusals` of them.", output.Markdown),
	}, a.source.options())
}

func (a *whyArgs) run(s *session, operands []string) (output.Result, error) {
	if len(operands) > 0 && strings.EqualFold(operands[0], connectWord) {
		return a.explainConnection(s, operands[1:])
	}
	call, err := calls.Parse(strings.Join(operands, " "))
	if call.Method == calls.DNS {
		a.token = cmp.Or(a.token, expect.Tokenless)
	}
	switch {
	case a.login != "" || a.claims != "":
		return a.explainLogin(s, operands)
	case (a.log == "") == (len(operands) == 0):
		return output.Result{}, misuse("why takes either a call, such as GET /v1/kv/app/config, or --log or --login")
	case a.log == "" && err != nil:
		return output.Result{}, misuse("%v", err)
	case a.log == "" && a.token == "":
		return output.Result{}, misuse("why needs --as, with the token that makes the call or tokenless")
	}
	if err := a.source.server.finish(s); err != nil {
		return output.Result{}, err
	}
	s.report.Secrets.Hide(call.Query.Get("token"))
	if a.log != "" {
		return a.explainLog(s.Stdin, &s.report)
	}
	return a.explainCall(&s.report, call)
}

func (a *whyArgs) explainCall(problems *diag.Report, call calls.Call) (output.Result, error) {
	call.Body = []byte(a.data)
	if file, isFile := strings.CutPrefix(a.data, "@"); isFile {
		var err error
		if call.Body, err = document.ReadText(file); err != nil {
			return output.Result{}, fmt.Errorf("--data: %w", err)
		}
	}
	asked := query.CallQuery{Token: a.token, Call: call, Node: a.node, At: diag.Path{diag.Option("as")}}
	answer, err := a.source.ask(problems, query.Query{Explain: &asked})
	if err != nil || problems.Problems.HasErrors() {
		return output.Result{}, err
	}
	return report.Explanation(*answer.Explained), nil
}

func (a *whyArgs) explainLog(log io.Reader, problems *diag.Report) (output.Result, error) {
	if a.log != "-" {
		file, err := os.Open(a.log)
		if err != nil {
			return output.Result{}, err
		}
		defer file.Close()
		log = file
	}
	refusals, omitted, err := logparse.Read(log)
	if err != nil {
		return output.Result{}, fmt.Errorf("cannot read the log: %w", err)
	}
	if omitted > 0 {
		problems.Problems.Warnf(nil, "%d lines are left out, because the log has more than %d different refusals",
			omitted, logparse.MaxKinds)
	}
	asked := query.LogQuery{Refusals: refusals, Token: a.token, Node: a.node}
	answer, err := a.source.ask(problems, query.Query{Log: &asked})
	if err != nil || problems.Problems.HasErrors() {
		return output.Result{}, err
	}
	return report.Refusals(answer.Log), nil
}
