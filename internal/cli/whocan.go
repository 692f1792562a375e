package cli

import (
	"slices"
	"strings"

	"keyward/internal/access"
	"keyward/internal/acl/rules"
	"keyward/internal/diag"
	"keyward/internal/diag/spelling"
	"keyward/internal/estate/schema"
	"keyward/internal/option"
	"keyward/internal/output"
	"keyward/internal/query"
	"keyward/internal/report"
)

func whoCanCommand() *Command {
	return &Command{
		Name:     "who-can",
		Operands: "LEVEL RESOURCE [NAME]",
		Summary:  "List the tokens that have an access",
		Doc: []string{
			"The command prints one line for each token, with the rule that decides. Further lines have the indirect ways, " +
				"which are being an administrator, logging in, and sending no token.",
			"With a resource such as `key_prefix`, access to one name under the prefix is enough.",
			"`connect service NAME` lists the services that the intentions admit there, and then the tokens that can " +
				"pose as one of them, or rewrite those intentions.",
			"Its own token needs only `acl = \"read\"`, and for `connect` read on that service.",
		},
		Examples: []string{
			"keyward who-can write key pay/x",
			"keyward who-can read key_prefix secret/",
			"keyward who-can --estate acl write acl",
			"keyward who-can connect service db",
		},
		newArgs: func() commandArgs { return &whoCanArgs{} },
	}
}

type whoCanArgs struct {
	formatFlag
	source tokenSource
}

func (a *whoCanArgs) options() []option.Option {
	format := a.formatOption("How to print the answer. `json` has the results of `who_can` in `consul_acl_access`.")
	return append([]option.Option{format}, a.source.options()...)
}

func (a *whoCanArgs) run(s *session, operands []string) (output.Result, error) {
	q, err := readQuestion(&s.report, operands)
	if err != nil {
		return output.Result{}, err
	}
	if err := a.source.server.finish(s); err != nil {
		return output.Result{}, err
	}
	answer, err := a.source.ask(&s.report, q)
	if err != nil {
		return output.Result{}, err
	}
	return report.Answer{Answer: answer, Query: q}.WhoCan(), nil
}

// readQuestion gives the operands to the option who_can, so that both mean the same.
func readQuestion(problems *diag.Report, operands []string) (q query.Query, err error) {
	if len(operands) < 2 {
		return q, misuse("who-can takes a level, a resource and a name, as in: write key pay/x")
	}
	level, word, names := operands[0], operands[1], operands[2:]
	resource := rules.Resource(strings.TrimSuffix(word, "_prefix"))
	given := map[string]any{"access": level}
	switch {
	case !slices.Contains(access.Resources, resource):
		return q, misuse("%q is no resource%s", word, spelling.HintOrList(word, resourceWords()))
	case !access.IsNamed(resource) && len(names) == 0:
		given["resource"] = word
	case !access.IsNamed(resource):
		return q, misuse("%s has no names; leave the name out", resource)
	case len(names) == 1:
		given[word] = names[0]
	default:
		return q, misuse(`%s takes one name; for all names, write %s_prefix ""`, word, resource)
	}

	var decoding diag.Report
	option.DecodeValue(&decoding, nil, schema.WhoCanOption(&q), given)
	if decoding.Problems.HasErrors() {
		return q, misuse("%s", decoding.Problems.Errors()[0].Message)
	}
	problems.Problems.Add(decoding.Problems...)
	return q, nil
}

func resourceWords() (words []string) {
	for _, resource := range access.Resources {
		words = append(words, string(resource))
	}
	return words
}
