package cli

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"keyward/internal/diag"
	"keyward/internal/diag/spelling"
	"keyward/internal/option"
)

// FlagName returns the flag that stands for an option.
func FlagName(optionName string) string { return diag.Option(optionName).For(diag.Command) }

var errHelp = errors.New("the help was asked for")

// parseFlags decodes flags into their options, as a task's values would be, and returns the other words.
func parseFlags(words []string, options []option.Option) (operands []string, err error) {
	given, operands, err := splitWords(words, options)
	if err != nil {
		return nil, err
	}
	var report diag.Report
	option.Decode(&report, nil, options, given)
	if problems := report.Problems.Errors(); len(problems) > 0 {
		return nil, fmt.Errorf("%s: %s", FlagName(fmt.Sprint(problems[0].At.Path[0])), problems[0].Message)
	}
	return operands, nil
}

// splitWords returns the text of each flag by the name of its option. Flags may come before, between
// or after the operands, and may start with one dash or two. The flag of a list may be repeated.
func splitWords(words []string, options []option.Option) (given map[string]any, operands []string, err error) {
	given = map[string]any{}
	for len(words) > 0 {
		word := words[0]
		words = words[1:]
		if word == "--" {
			return given, append(operands, words...), nil
		}
		if word == "-" || !strings.HasPrefix(word, "-") {
			operands = append(operands, word)
			continue
		}

		name, value, hasValue := strings.Cut(strings.TrimPrefix(word[1:], "-"), "=")
		o, err := optionFor("--"+name, options)
		switch {
		case err != nil:
			return nil, nil, err
		case hasValue:
		case o.Value.Type == option.BoolName:
			value = "true"
		case len(words) == 0:
			return nil, nil, fmt.Errorf("--%s needs a value", name)
		default:
			value, words = words[0], words[1:]
		}
		if list, _ := given[o.Name].([]any); o.Value.Type == option.ListName {
			given[o.Name] = append(list, value)
		} else {
			given[o.Name] = value
		}
	}
	return given, operands, nil
}

func optionFor(flag string, options []option.Option) (option.Option, error) {
	known := flagNames(options)
	if i := slices.Index(known, flag); i >= 0 {
		return options[i], nil
	}
	hint := spelling.Hint(flag, known)
	switch flag {
	case "--help", "--h":
		return option.Option{}, errHelp
	case "--token":
		hint = "; a secret stays off the command line, so set CONSUL_HTTP_TOKEN"
	}
	return option.Option{}, fmt.Errorf("unknown flag %s%s", flag, hint)
}

func flagNames(options []option.Option) []string {
	names := make([]string, len(options))
	for i, o := range options {
		names[i] = FlagName(o.Name)
	}
	return names
}
