package cli

import (
	"errors"
	"fmt"
	"strings"

	"github.com/alexflint/go-arg"

	"keyward/internal/release"
)

// parseFlags fills in a struct from its arg tags. Flags may come before, between or after
// the other arguments, and may start with one dash or two. It returns arg.ErrHelp for --help.
func parseFlags(args []string, flags any) error {
	parser, err := arg.NewParser(arg.Config{IgnoreEnv: true}, flags)
	if err != nil {
		return err
	}
	return parser.Parse(withEmptyValuesApart(args))
}

// withEmptyValuesApart splits --flag= into the flag and an empty value. An unset shell variable
// gives that form, and the parser would take the next argument, such as a file, for the value.
func withEmptyValuesApart(args []string) []string {
	var split []string
	for _, argument := range args {
		if flag, value, found := strings.Cut(argument, "="); found && value == "" && strings.HasPrefix(flag, "-") {
			split = append(split, flag, "")
		} else {
			split = append(split, argument)
		}
	}
	return split
}

// The types of the flags that take one of two words. The zero value is the default.
type (
	formatFlag        struct{ json bool }
	severityFlag      struct{ warn bool }
	defaultPolicyFlag struct{ allow bool }
)

func (f *formatFlag) UnmarshalText(word []byte) error   { return choose(&f.json, word, "text", "json") }
func (f *severityFlag) UnmarshalText(word []byte) error { return choose(&f.warn, word, "fail", "warn") }

func (f *defaultPolicyFlag) UnmarshalText(word []byte) error {
	return choose(&f.allow, word, "deny", "allow")
}

func choose(choseOther *bool, word []byte, usual, other string) error {
	if string(word) != usual && string(word) != other {
		return fmt.Errorf("use %s or %s", usual, other)
	}
	*choseOther = string(word) == other
	return nil
}

type releaseFlag struct{ named release.Range }

func (f *releaseFlag) UnmarshalText(text []byte) error {
	named, ok := release.Parse(string(text))
	if !ok {
		return errors.New("name a release, such as 1.16.4 or 1.20")
	}
	f.named = named
	return nil
}
