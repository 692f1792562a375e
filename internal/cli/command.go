package cli

import (
	"errors"
	"flag"
	"fmt"
	"slices"

	"keyward/internal/option"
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
	// run returns the exit status.
	run(p Program, operands []string) int
}

// Commands returns every command, in the order of the help.
func Commands() []*Command {
	return []*Command{
		lintCommand(), renderCommand(), diffCommand(), planCommand(), auditCommand(), whyCommand(), learnCommand(),
		completionCommand(),
	}
}

// Options returns the command's flags, for its documentation.
func (c *Command) Options() []option.Option { return c.newArgs().options() }

// Usage is the form of the command line.
func (c *Command) Usage() string {
	if len(c.Options()) == 0 {
		return fmt.Sprintf("keyward %s %s", c.Name, c.Operands)
	}
	return fmt.Sprintf("keyward %s [FLAG]... %s", c.Name, c.Operands)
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
	args := command.newArgs()
	operands, err := parseFlags(words, args.options())
	switch {
	case errors.Is(err, flag.ErrHelp):
		fmt.Fprint(p.Stdout, command.help())
		return exitOK
	case err != nil:
		fmt.Fprintf(p.Stderr, "keyward: %v\nSee keyward %s --help.\n", err, command.Name)
		return exitUsage
	}
	return args.run(p, operands)
}
