package cli

import (
	"errors"
	"flag"
	"fmt"
	"io"
	"slices"
	"strings"

	"keyward/internal/diag"
	"keyward/internal/option"
	"keyward/internal/spelling"
)

// FlagName returns the flag that stands for an option.
func FlagName(optionName string) string { return "--" + strings.ReplaceAll(optionName, "_", "-") }

// parseFlags decodes flags into their options, as a task's values would be, and returns the other words.
// Flags may come before, between or after those, and may start with one dash or two.
func parseFlags(words []string, options []option.Option) (operands []string, err error) {
	given := map[string]any{}
	flags := flagSet(options, given)
	for len(words) > 0 {
		if err := flags.Parse(words); err != nil {
			return nil, explainFlagError(err, options)
		}
		rest := flags.Args()
		afterDashes := len(rest) < len(words) && words[len(words)-len(rest)-1] == "--"
		if afterDashes || len(rest) == 0 {
			operands = append(operands, rest...)
			break
		}
		operands, words = append(operands, rest[0]), rest[1:]
	}

	var report diag.Report
	option.Decode(&report, nil, options, given)
	for _, problem := range report.Problems {
		if problem.Severity == diag.Error {
			return nil, fmt.Errorf("%s: %s", FlagName(fmt.Sprint(problem.At.Path[0])), problem.Message)
		}
	}
	return operands, nil
}

// flagSet stores each flag's text in given. The flag of a list may be repeated.
func flagSet(options []option.Option, given map[string]any) *flag.FlagSet {
	flags := flag.NewFlagSet("keyward", flag.ContinueOnError)
	flags.SetOutput(io.Discard)
	for _, o := range options {
		store := func(text string) error {
			if list, _ := given[o.Name].([]any); o.Value.Type == option.ListName {
				given[o.Name] = append(list, text)
			} else {
				given[o.Name] = text
			}
			return nil
		}
		name := strings.TrimPrefix(FlagName(o.Name), "--")
		if o.Value.Type == option.BoolName {
			flags.BoolFunc(name, "", store)
		} else {
			flags.Func(name, "", store)
		}
	}
	return flags
}

func explainFlagError(err error, options []option.Option) error {
	if name, isUnknown := strings.CutPrefix(err.Error(), "flag provided but not defined: -"); isUnknown {
		hint := spelling.Hint("--"+name, flagNames(options))
		if name == "token" {
			hint = "; a secret stays off the command line, so set CONSUL_HTTP_TOKEN"
		}
		return fmt.Errorf("unknown flag --%s%s", diag.OneLine(name), hint)
	}
	if name, isBare := strings.CutPrefix(err.Error(), "flag needs an argument: -"); isBare {
		return errors.New("--" + name + " needs a value")
	}
	return err
}

func flagNames(options []option.Option) []string {
	names := make([]string, len(options))
	for i, o := range options {
		names[i] = FlagName(o.Name)
	}
	return names
}

// pick returns those of some options that have one of the names.
func pick(options []option.Option, names ...string) []option.Option {
	return slices.DeleteFunc(options, func(o option.Option) bool { return !slices.Contains(names, o.Name) })
}
