// Package cli is the command line. It chooses a command or a module, reads its flags, and prints its output.
package cli

import (
	"encoding/json"
	"fmt"
	"io"
	"path/filepath"
	"strings"

	"keyward/internal/ansible"
	"keyward/internal/spelling"
)

const usage = `Keyward keeps Consul ACLs as code.

  keyward lint [FLAG]... FILE...   Check files of rules (HCL, JSON or YAML), or estate files.
  keyward render [FLAG]... FILE    Print a file's rules as canonical HCL.
  keyward MODULE ARGS-FILE         Run an Ansible module. The file - is standard input.
  keyward --version

The flags of lint and render are these, with their defaults in brackets:
  --format text|json               How to print problems (text).
  --unknown-rules fail|warn        What to do about words that Consul would ignore (fail).
  --bare-is-prefix                 Read a bare name as a prefix, as consul_acl does.
  --outside-links fail|warn        What to do about an estate's links to objects that are not in it (fail).
  --default-policy deny|allow      The default policy for an estate's assertions (deny).
  --datacenter NAME                The datacenter for an estate's assertions.
  --enable-key-list-policy         The servers have this setting, so read is not enough to list keys.
  --consul-version RELEASE         The servers' release, such as 1.16.4 or 1.20 (unknown).

The exit status is 1 if a file has an error or a module fails, and 2 for wrong usage.
`

// The exit statuses.
const (
	exitOK     = 0
	exitFailed = 1
	exitUsage  = 2
)

// Program is the binary, with all that it gets from outside.
type Program struct {
	Version        string
	Modules        []*ansible.Module
	Stdin          io.Reader
	Stdout, Stderr io.Writer
}

// Run takes the process's arguments, which start with the path of its own file, and returns the exit status.
func (p Program) Run(commandLine []string) int {
	path, args := commandLine[0], commandLine[1:]
	// Under a module's name in library/, the binary is that module.
	if module := p.findModule(filepath.Base(path)); module != nil && len(args) == 1 {
		return p.runModule(module, args[0])
	}
	if len(args) == 0 {
		fmt.Fprint(p.Stderr, usage)
		return exitUsage
	}
	command, args := args[0], args[1:]
	switch command {
	case "--help", "-h", "help":
		fmt.Fprint(p.Stdout, usage)
		return exitOK
	case "--version", "version":
		fmt.Fprintln(p.Stdout, "keyward", p.Version)
		return exitOK
	case "lint", "render":
		return p.runLint(command, args)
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
	return p.misuse("unknown command %q%s", command, spelling.Hint(command, append(p.moduleNames(), "lint", "render")))
}

func (p Program) misuse(format string, args ...any) int {
	fmt.Fprintf(p.Stderr, "keyward: "+format+"\nSee keyward --help.\n", args...)
	return exitUsage
}

// printJSON returns the exit status.
func (p Program) printJSON(output any, failed bool) int {
	encoder := json.NewEncoder(p.Stdout)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(output); err != nil {
		fmt.Fprintln(p.Stderr, "keyward:", err)
		return exitFailed
	}
	return exitStatus(failed)
}

func exitStatus(failed bool) int {
	if failed {
		return exitFailed
	}
	return exitOK
}
