package cli

import (
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"os/signal"
	"slices"
	"syscall"

	"github.com/mattn/go-isatty"
)

// runClient runs the command that learn records, and returns its exit status as a shell would.
func (p Program) runClient(command, environment []string, proxy net.Addr) (int, error) {
	cmd := exec.Command(command[0], command[1:]...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = p.Stdin, p.Stdout, p.Stderr
	cmd.Env = slices.Concat(environment, []string{"CONSUL_HTTP_ADDR=" + proxy.String(), "CONSUL_HTTP_SSL=false"})

	signals := make(chan os.Signal, 1)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	defer signal.Stop(signals)
	if err := cmd.Start(); err != nil {
		return exitFailed, fmt.Errorf("cannot run the command: %w", err)
	}
	go func() {
		for received := range signals {
			// A terminal sends Ctrl-C to the client itself, and many programs take a second one as "stop at once".
			if received != os.Interrupt || !isatty.IsTerminal(os.Stdin.Fd()) {
				_ = cmd.Process.Signal(received) // it may have ended
			}
		}
	}()

	err := cmd.Wait()
	exit, hasStatus := errors.AsType[*exec.ExitError](err)
	if !hasStatus {
		return exitOK, err
	}
	const bySignal = 128
	if status, ok := exit.Sys().(syscall.WaitStatus); ok && status.Signaled() {
		return bySignal + int(status.Signal()), nil
	}
	return exit.ExitCode(), nil
}
