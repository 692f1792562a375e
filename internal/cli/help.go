package cli

import (
	"fmt"
	"strings"

	"github.com/mitchellh/go-wordwrap"

	"keyward/internal/option"
)

// ExitStatuses ends the help, and the reference of the commands.
const ExitStatuses = "The exit status is 0 if all is well, 1 for an error or a refused plan, and 2 for wrong usage. " +
	"With `--exit-code`, it is 3 if there are changes. For `apply`, it is 3 if `--since` has left something out."

const helpWidth = 100

func overview() string {
	var text strings.Builder
	text.WriteString("Keyward keeps Consul ACLs as code. Of these commands, only apply changes an object in Consul.\n\n")
	line := func(usage, summary string) { fmt.Fprintf(&text, "  %-47s %s.\n", usage, summary) }
	for _, command := range Commands() {
		line(command.Usage(), command.Summary)
	}
	line("keyward help COMMAND", "Show a command's flags, with examples")
	line("keyward --version", "Print the version")
	text.WriteString("\nAnsible runs a module as keyward MODULE ARGS-FILE, where the file - is standard input.\n\n")
	return text.String() + paragraph("", ExitStatuses)
}

func (c *Command) help() string {
	var text strings.Builder
	fmt.Fprintf(&text, "Usage: %s\n\n", c.Usage())
	text.WriteString(paragraph("", c.Summary+". "+strings.Join(c.Doc, " ")))
	text.WriteString("\nExamples:\n  " + strings.Join(c.Examples, "\n  ") + "\n")
	if options := c.Options(); len(options) > 0 {
		text.WriteString("\nFlags:\n")
		for _, o := range options {
			fmt.Fprintf(&text, "  %s\n%s", FlagUsage(o), paragraph("      ", FlagDoc(o)))
		}
	}
	return text.String()
}

// FlagUsage returns a flag with what its value may be.
func FlagUsage(o option.Option) string {
	name := FlagName(o.Name)
	switch {
	case o.Value.Type == option.BoolName:
		return name
	case o.Choices != nil:
		return name + " " + strings.Join(o.Choices, "|")
	case o.Value.Type == option.IntName:
		return name + " NUMBER"
	case takesPath(o):
		return name + " PATH"
	}
	return name + " TEXT"
}

func takesPath(o option.Option) bool {
	return o.Value.Type == option.PathName || o.Value.Elements == option.PathName
}

// FlagDoc explains a flag.
func FlagDoc(o option.Option) string {
	doc := o.Doc
	if o.Value.Type == option.ListName {
		doc += " The flag can be repeated."
	}
	if o.Default != nil && o.Value.Type != option.BoolName {
		doc += fmt.Sprintf(" The default is `%v`.", o.Default)
	}
	return doc
}

// paragraph turns Markdown into wrapped lines for a terminal.
func paragraph(indent, markdown string) string {
	wrapped := wordwrap.WrapString(strings.ReplaceAll(markdown, "`", ""), uint(helpWidth-len(indent)))
	return indent + strings.ReplaceAll(wrapped, "\n", "\n"+indent) + "\n"
}
