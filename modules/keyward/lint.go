package main

import (
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"keyward/internal/release"
	"keyward/modules"
)

func runLint(command string, args []string) int {
	var options modules.LintOptions
	var asJSON, defaultAllow, keyListPolicy bool
	flags := flag.NewFlagSet(command, flag.ContinueOnError)
	flags.SetOutput(io.Discard)
	choice := func(name string, chosen *bool, usual, other string) {
		flags.Func(name, "", func(value string) error {
			if *chosen = value == other; value != usual && value != other {
				return fmt.Errorf("use %s or %s", usual, other)
			}
			return nil
		})
	}
	choice("format", &asJSON, "text", "json")
	choice("unknown-rules", &options.AllowUnknown, "fail", "warn")
	choice("outside-links", &options.OutsideLinks, "fail", "warn")
	choice("default-policy", &defaultAllow, "deny", "allow")
	flags.BoolVar(&options.BareIsPrefix, "bare-is-prefix", false, "")
	flags.BoolVar(&keyListPolicy, "enable-key-list-policy", false, "")
	flags.StringVar(&options.Setting.Datacenter, "datacenter", "", "")
	flags.Func("consul-version", "", func(value string) error {
		named, ok := release.Parse(value)
		if !ok {
			return errors.New("name a release, such as 1.16.4 or 1.20")
		}
		options.Setting.Release = named
		return nil
	})

	files, err := parseMixed(flags, args)
	switch {
	case errors.Is(err, flag.ErrHelp):
		fmt.Print(usage)
		return 0
	case err != nil:
		return misuse("%v", err)
	case len(files) == 0:
		return misuse("%s needs a file", command)
	case command == "render" && len(files) > 1:
		return misuse("render takes one file, not %s", strings.Join(files, ", "))
	}

	options.Setting.DefaultAllow = release.Known(defaultAllow)
	options.Setting.KeyListPolicy = release.Known(keyListPolicy)

	var hcl string
	findings := []modules.Finding{}
	for _, file := range files {
		rendered, found := modules.Lint(file, options)
		hcl, findings = rendered, append(findings, found...)
	}
	failed := slices.ContainsFunc(findings, func(f modules.Finding) bool { return f.Severity == "error" })
	if failed {
		hcl = ""
	}
	switch {
	case asJSON && command == "lint":
		return emit(findings, failed)
	case asJSON:
		return emit(map[string]any{"hcl": hcl, "problems": findings}, failed)
	case command == "render":
		fmt.Print(hcl)
	}
	for _, finding := range findings {
		fmt.Fprintln(map[string]io.Writer{"lint": os.Stdout, "render": os.Stderr}[command], finding)
	}
	if failed {
		return exitFailed
	}
	return 0
}

// parseMixed takes flags before, between and after the files.
func parseMixed(flags *flag.FlagSet, args []string) (files []string, err error) {
	for {
		if err := flags.Parse(args); err != nil || flags.NArg() == 0 {
			return files, err
		}
		files, args = append(files, flags.Arg(0)), flags.Args()[1:]
	}
}
