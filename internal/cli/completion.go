package cli

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"keyward/internal/option"
	"keyward/internal/output"
)

// completionScripts hand the line so far to keyward --complete, so they never go out of date.
// Where that offers nothing, the shell completes the name of a file.
var completionScripts = map[string]string{
	"bash": `_keyward() {
  local IFS=$'\n'
  COMPREPLY=($(keyward --complete "${COMP_LINE:0:COMP_POINT}"))
}
complete -o default -F _keyward keyward
`,
	"zsh": `_keyward() {
  local -a offers
  offers=(${(f)"$(keyward --complete "${(j: :)words[1,CURRENT-1]} $PREFIX")"})
  compadd -a offers || _files
}
compdef _keyward keyward
`,
	"fish": "complete -c keyward -a '(keyward --complete (commandline -cp))'\n",
}

func shells() []string { return slices.Sorted(maps.Keys(completionScripts)) }

func completionCommand() *Command {
	return &Command{
		Name:     "completion",
		Operands: strings.Join(shells(), "|"),
		Summary:  "Print a script that completes commands and flags",
		Doc:      []string{"Load it in the shell's start-up file. In zsh, that comes after `compinit`."},
		Examples: []string{`eval "$(keyward completion bash)"`, "keyward completion fish | source"},
		newArgs:  func() commandArgs { return &completionArgs{} },
	}
}

type completionArgs struct{ formatFlag }

func (*completionArgs) options() []option.Option { return nil }

func (*completionArgs) run(_ *session, operands []string) (output.Result, error) {
	script, known := completionScripts[strings.Join(operands, " ")]
	if !known {
		return output.Result{}, misuse("completion takes one of %s", strings.Join(shells(), ", "))
	}
	return output.Result{File: script}, nil
}

// complete prints the words that can finish the last word of a command line.
func (p Program) complete(line string) int {
	words := strings.Fields(line)
	if len(words) == 0 || strings.HasSuffix(line, " ") {
		words = append(words, "")
	}
	earlier, last := words[:len(words)-1], words[len(words)-1]
	for _, offer := range offers(earlier, last) {
		if strings.HasPrefix(offer, last) {
			fmt.Fprintln(p.Stdout, offer)
		}
	}
	return exitOK
}

// offers takes the earlier words with the program's own name first.
func offers(earlier []string, last string) []string {
	if len(earlier) < 2 {
		return append(commandNames(), "help")
	}
	command := findCommand(earlier[1])
	switch {
	case earlier[1] == "help":
		return commandNames()
	case command == nil:
		return nil
	case command.Name == "completion":
		return shells()
	case strings.HasPrefix(last, "-"):
		return append(flagNames(command.Options()), "--help")
	}
	for _, o := range command.Options() {
		if FlagName(o.Name) == earlier[len(earlier)-1] {
			return o.Choices
		}
	}
	return nil
}
