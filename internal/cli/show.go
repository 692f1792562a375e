package cli

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"keyward/internal/acl"
	"keyward/internal/diag"
	"keyward/internal/diag/redact"
	"keyward/internal/option"
	"keyward/internal/output"
	"keyward/internal/query"
	"keyward/internal/report"
)

func showCommand() *Command {
	return &Command{
		Name:     "show",
		Operands: "[TOKEN]",
		Summary:  "Show what a token is and may do",
		Doc: []string{
			"TOKEN is a name, a description, an accessor, or `tokenless`. The command never prints a secret.",
			"Its own token needs only `acl = \"read\"`.",
		},
		Examples: []string{"keyward show web", "keyward show --secret-file leaked.txt", "keyward show --estate acl web"},
		newArgs:  func() commandArgs { return &showArgs{} },
	}
}

type showArgs struct {
	formatFlag
	secretFile string
	source     tokenSource
}

func (a *showArgs) options() []option.Option {
	return append([]option.Option{
		{
			Name: "secret_file", Value: option.Into(&a.secretFile, option.Path), IfEmpty: "name a file, or - for standard input",
			Doc: "A file that holds the token's secret, in place of TOKEN. `-` is standard input.",
		},
		a.formatOption("How to print the answer. `json` has the results of `show` in `consul_acl_access`, and `token`."),
	}, a.source.options()...)
}

func (a *showArgs) run(s *session, operands []string) (output.Result, error) {
	if slices.Equal(operands, []string{"-"}) && a.secretFile == "" {
		a.secretFile, operands = "-", nil
	}
	if len(operands) > 1 || (len(operands) == 0) == (a.secretFile == "") || slices.Contains(operands, "") {
		return output.Result{}, misuse("show takes either one token, such as web, or --secret-file")
	}
	if err := a.source.server.finish(s); err != nil {
		return output.Result{}, err
	}

	q := query.Query{Show: strings.Join(operands, "")}
	if a.secretFile != "" {
		secret, err := a.readSecret(s)
		if err != nil {
			return output.Result{}, fmt.Errorf("--secret-file: %w", err)
		}
		q.ShowSecret, q.ShowAt = secret, diag.Path{diag.Option("secret_file")}
	}
	answer, err := a.source.ask(&s.report, q)
	if answer.Shown == nil {
		return output.Result{}, err
	}
	return report.Answer{Answer: answer, Query: q}.Show(), err
}

func (a *showArgs) readSecret(s *session) (string, error) {
	if acl.IsUUID(a.secretFile) {
		s.report.Secrets.Hide(a.secretFile) // it may be the secret itself, and not a file's name
	}
	text, err := s.readText(a.secretFile)
	if err != nil {
		return "", err
	}
	words := strings.Fields(string(text))
	if len(words) != 1 {
		return "", fmt.Errorf("it must hold one secret and nothing else, but it has %d words", len(words))
	}
	s.report.Secrets.Hide(words[0])
	if strings.ContainsAny(words[0], `="'`) && redact.UUID.MatchString(words[0]) {
		return "", errors.New("it must hold the secret alone, without quotes or a variable's name")
	}
	return words[0], acl.CheckSecret(words[0])
}
