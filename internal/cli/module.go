package cli

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"slices"
	"strings"
	"syscall"

	"keyward/internal/ansible"
	"keyward/internal/diag"
	"keyward/internal/output"
)

// ansiblePrefix starts the name of the file that Ansible makes of a module.
const ansiblePrefix = "AnsiballZ_"

// noticeWord starts a line that the action plugin shows at once, if the task runs on the controller.
const noticeWord = "keyward-notice"

// findModule returns the module that a name stands for, or nil. The name may be
// fully qualified, or it may be that of the file that Ansible makes of a module.
func (p Program) findModule(name string) *ansible.Module {
	for _, plugin := range p.Plugins {
		if plugin.Command() == name {
			return plugin
		}
	}
	parts := strings.Split(strings.TrimPrefix(name, ansiblePrefix), ".")
	for _, module := range p.Modules {
		if slices.Contains(parts, module.Name) {
			return module
		}
	}
	return nil
}

func (p Program) moduleNames() []string {
	var names []string
	for _, module := range p.Modules {
		names = append(names, module.Name)
	}
	return names
}

func (p Program) runModule(module *ansible.Module, argsFile string) int {
	task, err := p.readTask(argsFile)
	if err != nil {
		return p.failTask(err)
	}
	for name, value := range task.Environment {
		if err := os.Setenv(name, value); err != nil {
			return p.failTask(fmt.Errorf("environment %q: %w", name, err))
		}
	}
	task.Notify = func(line string) { fmt.Fprintln(p.Stderr, noticeWord, diag.OneLine(task.Secrets.Masker()(line))) }
	ctx, stopListening := untilSignal()
	defer stopListening()
	return p.printJSON(task.Run(ctx, module))
}

// untilSignal lets work that is told to stop still release the lock, log out, and say what it wrote.
func untilSignal() (context.Context, context.CancelFunc) {
	return signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
}

func (p Program) readTask(argsFile string) (*ansible.Task, error) {
	if argsFile == "-" {
		return ansible.ReadTask(p.Stdin)
	}
	file, err := os.Open(argsFile)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return ansible.ReadTask(file)
}

func (p Program) failTask(err error) int { return p.printJSON(ansible.Failure(err), true) }

// printJSON returns the exit status.
func (p Program) printJSON(object map[string]any, failed bool) int {
	if err := output.WriteJSON(p.Stdout, object); err != nil {
		fmt.Fprintln(p.Stderr, "keyward:", err)
		return exitFailed
	}
	return exitStatus(failed)
}
