package cli

import (
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/alexflint/go-arg"

	"keyward/internal/acl"
	"keyward/internal/diag"
	"keyward/internal/lint"
	"keyward/internal/release"
)

// lintFlags are those of both lint and render.
type lintFlags struct {
	Files         []string          `arg:"positional"`
	Format        formatFlag        `arg:"--format"`
	UnknownRules  severityFlag      `arg:"--unknown-rules"`
	OutsideLinks  severityFlag      `arg:"--outside-links"`
	BareIsPrefix  bool              `arg:"--bare-is-prefix"`
	DefaultPolicy defaultPolicyFlag `arg:"--default-policy"`
	KeyListPolicy bool              `arg:"--enable-key-list-policy"`
	Datacenter    string            `arg:"--datacenter"`
	ConsulVersion releaseFlag       `arg:"--consul-version"`
	// Help takes the spellings -help and --h, which the parser does not know by itself.
	Help bool `arg:"-h,--help"`
}

func (f lintFlags) options() lint.Options {
	return lint.Options{
		AllowUnknownRules: f.UnknownRules.warn,
		OutsideLinks:      f.OutsideLinks.warn,
		BareIsPrefix:      f.BareIsPrefix,
		Setting: acl.Setting{
			Datacenter:    f.Datacenter,
			Release:       f.ConsulVersion.named,
			DefaultAllow:  release.Known(f.DefaultPolicy.allow),
			KeyListPolicy: release.Known(f.KeyListPolicy),
		},
	}
}

func (p Program) runLint(command string, args []string) int {
	var flags lintFlags
	switch err := parseFlags(args, &flags); {
	case errors.Is(err, arg.ErrHelp) || flags.Help:
		fmt.Fprint(p.Stdout, usage)
		return exitOK
	case err != nil:
		return p.misuse("%v", err)
	case len(flags.Files) == 0:
		return p.misuse("%s needs a file", command)
	case command == "lint":
		return p.lint(flags)
	case len(flags.Files) > 1:
		return p.misuse("render takes one file, not %s", strings.Join(flags.Files, ", "))
	}
	return p.render(flags.Files[0], flags)
}

func (p Program) lint(flags lintFlags) int {
	failed := false
	listed := []map[string]any{}
	for _, file := range flags.Files {
		_, problems := lint.File(file, flags.options())
		failed = failed || problems.HasErrors()
		if flags.Format.json {
			listed = append(listed, problemsAsJSON(file, problems)...)
		} else {
			printProblems(p.Stdout, file, problems)
		}
	}
	if flags.Format.json {
		return p.printJSON(listed, failed)
	}
	return exitStatus(failed)
}

func (p Program) render(file string, flags lintFlags) int {
	hcl, problems := lint.File(file, flags.options())
	failed := problems.HasErrors()
	if failed {
		hcl = ""
	}
	if flags.Format.json {
		return p.printJSON(map[string]any{"hcl": hcl, "problems": problemsAsJSON(file, problems)}, failed)
	}
	fmt.Fprint(p.Stdout, hcl)
	printProblems(p.Stderr, file, problems)
	return exitStatus(failed)
}

// printProblems uses the form that editors know from compilers.
func printProblems(w io.Writer, file string, problems diag.List) {
	for _, problem := range problems {
		message := problem.Message
		if problem.Severity == diag.Warning {
			message = "warning: " + message
		}
		fmt.Fprintf(w, "%s:%d:%d: %s\n", file, problem.At.Line, problem.At.Column, message)
	}
}

func problemsAsJSON(file string, problems diag.List) []map[string]any {
	list := make([]map[string]any, len(problems))
	for i, problem := range problems {
		list[i] = map[string]any{
			"file":     file,
			"line":     problem.At.Line,
			"column":   problem.At.Column,
			"severity": problem.Severity.String(),
			"message":  problem.Message,
		}
	}
	return list
}
