package cli

import (
	"strings"

	"keyward/internal/engine/offline"
	"keyward/internal/estate/project"
	"keyward/internal/option"
	"keyward/internal/output"
)

func lintCommand() *Command {
	return &Command{
		Name:     "lint",
		Operands: "[PATH]...",
		Summary:  "Check rules and estates without a server",
		Doc: []string{
			"A file holds an estate, or rules in HCL, JSON or YAML. Each file is judged on its own, and a folder is one estate.",
			"Without a path, or with one in its `src`, it checks the project in `keyward.yml`.",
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

// checkFlags are those that lint and render share.
type checkFlags struct {
	formatFlag
	offline      offlineFlags
	bareIsPrefix bool
}

func (a *checkFlags) options(format option.Option) []option.Option {
	return append([]option.Option{
		format,
		a.offline.projectOption("A project file, in place of a path."),
		{
			Name: "bare_is_prefix", Value: option.Into(&a.bareIsPrefix, option.Bool),
			Doc: "Read a bare name as a prefix, as `consul_acl` does.",
		},
	}, a.offline.options()...)
}

func (a *checkFlags) lintOptions() offline.LintOptions {
	return offline.LintOptions{
		Input:        a.offline.Input,
		IsProject:    a.offline.projectFile != "",
		OutsideLinks: a.offline.outsideLinks,
		BareIsPrefix: a.bareIsPrefix,
		Place:        a.offline.place,
	}
}

// pathsOf returns the operands, or else the project file.
func (a *checkFlags) pathsOf(operands []string) ([]string, error) {
	switch {
	case a.offline.projectFile == "":
		return operands, nil
	case len(operands) > 0:
		return nil, misuse("--project takes the place of a path; keep one")
	}
	return []string{a.offline.projectFile}, nil
}

type lintArgs struct {
	checkFlags
	whole bool
}

func (a *lintArgs) options() []option.Option {
	format := a.formatOption("How to print problems. `github` makes them annotations of a pull request.", output.GitHub)
	return append(a.checkFlags.options(format), option.Option{
		Name: "whole", Value: option.Into(&a.whole, option.Bool),
		Doc: "Judge each file together with the project in a `keyward.yml` above it, or else with the estate in the " +
			"folder `acl`, `acls` or `policies` that it is in. The pre-commit hook uses this.",
	})
}

func (a *lintArgs) run(s *session, operands []string) (output.Result, error) {
	if err := a.offline.defaultToProject("lint", operands); err != nil {
		return output.Result{}, err
	}
	paths, err := a.pathsOf(operands)
	if err != nil {
		return output.Result{}, err
	}
	switch overlap := project.FindOverlap(operands...); {
	case overlap != nil:
		offline.LintWhole(&s.report, append(paths, overlap.ProjectFile), a.lintOptions())
	case a.whole && len(operands) > 0:
		offline.LintWhole(&s.report, paths, a.lintOptions())
	default:
		for _, path := range paths {
			offline.Lint(&s.report, path, a.lintOptions())
		}
	}
	asJSON := func(_ string, problems []output.Fields) any { return problems }
	return output.Result{IsProblems: true, WithProblems: asJSON}, nil
}

type renderArgs struct{ checkFlags }

func (a *renderArgs) options() []option.Option {
	return a.checkFlags.options(a.formatOption("How to print problems."))
}

func (a *renderArgs) run(s *session, operands []string) (output.Result, error) {
	paths, err := a.pathsOf(operands)
	switch {
	case err != nil:
		return output.Result{}, err
	case len(paths) == 0:
		return output.Result{}, misuse("render needs a file or a folder")
	case len(paths) > 1:
		return output.Result{}, misuse("render takes one file or folder, not %s", strings.Join(paths, ", "))
	}
	hcl := offline.Lint(&s.report, paths[0], a.lintOptions())
	if s.report.Problems.HasErrors() {
		hcl = ""
	}
	asJSON := func(hcl string, problems []output.Fields) any { return output.Fields{"hcl": hcl, "problems": problems} }
	return output.Result{File: hcl, WithProblems: asJSON}, nil
}
