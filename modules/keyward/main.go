// Command keyward is the collection's one binary: every module, and the offline commands.
package main

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/signal"
	"path/filepath"
	"runtime/debug"
	"strings"
	"syscall"

	"keyward/internal/ansible"
	"keyward/internal/spelling"
	"keyward/modules"
)

const usage = `Keyward keeps Consul ACLs as code.

  keyward lint [FLAG]... FILE...   check files of rules (HCL, JSON, YAML), or estates
  keyward render [FLAG]... FILE    print a file's rules as canonical HCL
  keyward MODULE ARGS-FILE         run an Ansible module; - reads standard input
  keyward --version

Flags of lint and render:
  --format text|json               how to print problems (text)
  --unknown-rules fail|warn        what to do with words that Consul would ignore (fail)
  --bare-is-prefix                 read a bare name as a prefix, as consul_acl does
  --outside-links fail|warn        what to do with an estate's links to objects not in it (fail)
  --default-policy deny|allow      the default policy for an estate's expectations (deny)
  --datacenter NAME                the datacenter for an estate's expectations
  --enable-key-list-policy         the servers have this setting, so read is not enough to list keys
  --consul-version RELEASE         the servers' release, such as 1.16.4 or 1.20 (unknown)

The exit status is 1 if a file has an error or a module fails, and 2 for wrong usage.
`

const (
	exitFailed = 1
	exitUsage  = 2
)

func main() {
	// A task is short and its estate stays in use, so collecting often gains little.
	debug.SetGCPercent(400)
	debug.SetMemoryLimit(200 << 20)
	os.Exit(run(filepath.Base(os.Args[0]), os.Args[1:]))
}

func run(program string, args []string) int {
	if module := modules.Find(program); module != nil && len(args) == 1 {
		return runModule(module, args[0])
	}
	if len(args) == 0 {
		fmt.Fprint(os.Stderr, usage)
		return exitUsage
	}
	switch command := args[0]; {
	case command == "--help", command == "-h", command == "help":
		fmt.Print(usage)
	case command == "--version", command == "version":
		fmt.Println("keyward", modules.Version)
	case command == "lint", command == "render":
		return runLint(command, args[1:])
	case command == "--cached" && len(args) > 2:
		if !leaveCache(args[1], args[2]) {
			return exitFailed
		}
		return run(program, args[3:])
	case modules.Find(command) != nil && len(args) == 2:
		return runModule(modules.Find(command), args[1])
	case strings.HasPrefix(program, "AnsiballZ_"):
		return emit(failure(fmt.Errorf("the binary must have a module's name in library/, one of: %s", strings.Join(moduleNames(), ", "))))
	case modules.Find(command) != nil:
		return misuse("%s takes one file of arguments, or - for standard input", command)
	default:
		return misuse("unknown command %q%s", command, spelling.Hint(command, append(moduleNames(), "lint", "render")))
	}
	return 0
}

func misuse(format string, args ...any) int {
	fmt.Fprintf(os.Stderr, "keyward: "+format+"\nSee keyward --help.\n", args...)
	return exitUsage
}

func moduleNames() (names []string) {
	for _, module := range modules.All() {
		names = append(names, module.Name)
	}
	return names
}

func runModule(module *ansible.Module, argsFile string) int {
	var input io.Reader = os.Stdin
	if argsFile != "-" {
		file, err := os.Open(argsFile)
		if err != nil {
			return emit(failure(err))
		}
		defer file.Close()
		input = file
	}
	task, err := ansible.ReadTask(input)
	if err != nil {
		return emit(failure(err))
	}
	for name, value := range task.Environment {
		if err := os.Setenv(name, value); err != nil {
			return emit(failure(fmt.Errorf("environment %q: %w", name, err)))
		}
	}
	// A task that is told to stop still gives up its claim, and says what it wrote.
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	defer stop()
	return emit(task.Run(ctx, module))
}

func failure(err error) (output map[string]any, failed bool) {
	return map[string]any{"changed": false, "failed": true, "msg": err.Error()}, true
}

func emit(output any, failed bool) int {
	encoder := json.NewEncoder(os.Stdout)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(output); err != nil {
		fmt.Fprintln(os.Stderr, "keyward:", err)
		return exitFailed
	}
	if failed {
		return exitFailed
	}
	return 0
}
