package cli

import (
	"fmt"
	"slices"
	"strings"

	"keyward/internal/diag"
	"keyward/internal/lint"
	"keyward/internal/option"
)

func lintCommand() *Command {
	return &Command{
		Name:     "lint",
		Operands: "PATH...",
		Summary:  "Check rules and estates without a server",
		Doc: []string{
			"A file holds an estate, or rules in HCL, JSON or YAML. Each file is judged on its own, and a folder is one estate.",
		},
		Examples: []string{"keyward lint policies/*.hcl", "keyward lint --consul-version 1.16.4 acl"},
		newArgs:  func() commandArgs { return &lintArgs{} },
	}
}

func renderCommand() *Command {
	return &Command{
		Name:     "render",
		Operands: "PATH",
		Summary:  "Print rules as canonical HCL",
		Doc:      []string{"It reads what `lint` does. For an estate, it prints the rules of each policy."},
		Examples: []string{"keyward render policies/web.yml"},
		newArgs:  func() commandArgs { return &renderArgs{} },
	}
}

type lintArgs struct {
	offline              offlineFlags
	asJSON, bareIsPrefix bool
}

func (a *lintArgs) options() []option.Option {
	return append([]option.Option{
		{
			Name: "format", Value: option.Into(&a.asJSON, option.Is("json")),
			Choices: []string{"text", "json"}, Default: "text",
			Doc: "How to print problems.",
		},
		{
			Name: "bare_is_prefix", Value: option.Into(&a.bareIsPrefix, option.Bool),
			Doc: "Read a bare name as a prefix, as `consul_acl` does.",
		},
	}, a.offline.options()...)
}

func (a *lintArgs) check(path string) (hcl string, problems []diag.Located) {
	return lint.Path(path, lint.Options{
		AllowUnknownRules: a.offline.allowUnknownRules,
		OutsideLinks:      a.offline.outsideLinks,
		Strict:            a.offline.strict,
		BareIsPrefix:      a.bareIsPrefix,
		Setting:           a.offline.setting(),
	})
}

func (a *lintArgs) run(p Program, paths []string) int {
	if len(paths) == 0 {
		return p.misuse("lint needs a file or a folder")
	}
	var all []diag.Located
	for _, path := range paths {
		_, problems := a.check(path)
		all = append(all, problems...)
	}
	if a.asJSON {
		return p.printJSON(problemsAsJSON(all), hasErrors(all))
	}
	printProblems(p.Stdout, all)
	return exitStatus(hasErrors(all))
}

type renderArgs struct{ lintArgs }

func (a *renderArgs) run(p Program, paths []string) int {
	switch {
	case len(paths) == 0:
		return p.misuse("render needs a file or a folder")
	case len(paths) > 1:
		return p.misuse("render takes one file or folder, not %s", strings.Join(paths, ", "))
	}
	hcl, problems := a.check(paths[0])
	failed := hasErrors(problems)
	if failed {
		hcl = ""
	}
	if a.asJSON {
		return p.printJSON(map[string]any{"hcl": hcl, "problems": problemsAsJSON(problems)}, failed)
	}
	fmt.Fprint(p.Stdout, hcl)
	printProblems(p.Stderr, problems)
	return exitStatus(failed)
}

func problemsAsJSON(problems []diag.Located) []map[string]any {
	list := make([]map[string]any, len(problems))
	for i, problem := range problems {
		list[i] = map[string]any{
			"file":     problem.File,
			"line":     problem.Line,
			"column":   problem.Column,
			"severity": problem.Severity.String(),
			"message":  problem.Message,
		}
	}
	return list
}

func hasErrors(problems []diag.Located) bool {
	return slices.ContainsFunc(problems, func(p diag.Located) bool { return p.Severity == diag.Error })
}
