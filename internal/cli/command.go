package cli

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"keyward/internal/diag"
	"keyward/internal/option"
	"keyward/internal/output"
)

// Command is one command of the program. Its help, its completion and its page in the reference come from here.
type Command struct {
	Name string
	// Operands names what follows the flags, such as "OLD NEW".
	Operands string
	Summary  string
	Doc      []string
	// Examples are lines for a shell.
	Examples []string
	// newArgs returns empty arguments, which the flags are then decoded into.
	newArgs func() commandArgs
}

// commandArgs are the typed flags of one command.
type commandArgs interface {
	// options declares the flags. Each is named as its option is, with hyphens for underscores.
	options() []option.Option
	format() output.Format
	// run prints nothing of its result. Its problems are in the session's report, or in the error.
	run(s *session, operands []string) (output.Result, error)
}

// Commands returns every command, in the order of the help.
func Commands() []*Command {
	return []*Command{
		lintCommand(), renderCommand(), diffCommand(), planCommand(), applyCommand(), exportCommand(),
		auditCommand(), whoCanCommand(), showCommand(), whyCommand(), learnCommand(), completionCommand(),
	}
}

// Options returns the command's flags, for its documentation.
func (c *Command) Options() []option.Option { return c.newArgs().options() }

// Usage is the form of the command line.
func (c *Command) Usage() string {
	if len(c.Options()) == 0 {
		return fmt.Sprintf("keyward %s %s", c.Name, c.Operands)
	}
	return strings.TrimSpace(fmt.Sprintf("keyward %s [FLAG]... %s", c.Name, c.Operands))
}

func findCommand(name string) *Command {
	commands := Commands()
	if i := slices.IndexFunc(commands, func(c *Command) bool { return c.Name == name }); i >= 0 {
		return commands[i]
	}
	return nil
}

func commandNames() []string {
	var names []string
	for _, command := range Commands() {
		names = append(names, command.Name)
	}
	return names
}

func (p Program) runCommand(command *Command, words []string) int {
	s := &session{Program: p, shown: map[diag.Text]bool{}}
	s.report.Notify = func(line string) { s.note("keyward: %s", line) }
	args := command.newArgs()
	operands, err := parseFlags(words, args.options())
	switch {
	case errors.Is(err, errHelp):
		return p.help(command.Name)
	case err != nil:
		return s.refuse(err, "keyward "+command.Name+" --help")
	}
	result, err := args.run(s, operands)
	return s.finish(args.format(), result, err)
}
