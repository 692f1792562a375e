// Package cli is the command line. It chooses a command or a module, reads its flags, and prints its output.
package cli

import (
	"fmt"
	"io"
	"path/filepath"
	"strings"

	"keyward/internal/ansible"
	"keyward/internal/diag/spelling"
	"keyward/internal/output"
)

// The exit statuses.
const (
	exitOK     = 0
	exitFailed = 1
	exitUsage  = 2
	// exitChanges is for --exit-code, and for an apply that leaves drift.
	exitChanges = 3
)

// Program is the binary, with all that it gets from outside.
type Program struct {
	Version          string
	Modules, Plugins []*ansible.Module
	Stdin            io.Reader
	Stdout, Stderr   io.Writer
}

// Run takes the process's arguments, which start with the path of its own file, and returns the exit status.
func (p Program) Run(commandLine []string) int {
	path, args := commandLine[0], commandLine[1:]
	// Under a module's name in library/, the binary is that module.
	if module := p.findModule(filepath.Base(path)); module != nil && len(args) == 1 {
		return p.runModule(module, args[0])
	}
	if len(args) == 0 {
		fmt.Fprint(p.Stderr, overview())
		return exitUsage
	}
	command, args := args[0], args[1:]
	if known := findCommand(command); known != nil {
		return p.runCommand(known, args)
	}
	switch command {
	case "--help", "-h", "help":
		return p.help(strings.Join(args, " "))
	case "--version", "version":
		fmt.Fprintln(p.Stdout, "keyward", p.Version)
		return exitOK
	case "--complete":
		return p.complete(strings.Join(args, " "))
	case "--cached":
		return p.runCached(path, args)
	}

	module := p.findModule(command)
	switch {
	case module != nil && len(args) == 1:
		return p.runModule(module, args[0])
	case strings.HasPrefix(filepath.Base(path), ansiblePrefix):
		names := strings.Join(p.moduleNames(), ", ")
		return p.failTask(fmt.Errorf("the binary must have a module's name in library/, one of: %s", names))
	case module != nil:
		return p.misuse("%s takes one file of arguments, or - for standard input", command)
	}
	return p.misuse("unknown command %q%s", command, spelling.Hint(command, append(p.moduleNames(), commandNames()...)))
}

func (p Program) help(topic string) int {
	switch command := findCommand(topic); {
	case command != nil:
		fmt.Fprint(p.Stdout, command.help())
	case topic == "", topic == "help":
		fmt.Fprint(p.Stdout, overview())
	case p.findModule(topic) != nil:
		return p.misuse("%s is a module; see ansible-doc keyward.consul.%s", topic, p.findModule(topic).Name)
	default:
		return p.misuse("unknown command %q%s", topic, spelling.Hint(topic, commandNames()))
	}
	return exitOK
}

// misuse answers a command line that names no command.
func (p Program) misuse(format string, args ...any) int {
	s := &session{Program: p}
	return s.finish(output.Text, output.Result{}, misuse(format, args...))
}

func exitStatus(failed bool) int {
	if failed {
		return exitFailed
	}
	return exitOK
}
