package cli

import (
	"errors"
	"fmt"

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
	return parser.Parse(args)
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
