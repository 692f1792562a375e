package cli

import (
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"os/signal"
	"slices"
	"syscall"
	"time"

	"github.com/mattn/go-isatty"
)

// runClient runs the command that learn records, and returns its exit status as a shell would.
func (s *session) runClient(command, environment []string, relay net.Addr) (int, error) {
	cmd := exec.Command(command[0], command[1:]...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = s.Stdin, s.Stdout, s.Stderr
	cmd.Env = slices.Concat(environment, []string{"CONSUL_HTTP_ADDR=" + relay.String(), "CONSUL_HTTP_SSL=false"})
	// The command's own children inherit one end of this pipe, so it stays open while any of them runs.
	lifeline, inherited, err := os.Pipe()
	if err != nil {
		return exitFailed, err
	}
	defer lifeline.Close()
	cmd.ExtraFiles = []*os.File{inherited}

	signals := make(chan os.Signal, 1)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	defer signal.Stop(signals)
	if err := errors.Join(cmd.Start(), inherited.Close()); err != nil {
		return exitFailed, fmt.Errorf("cannot run the command: %w", err)
	}
	go passOn(signals, cmd.Process)
	err = cmd.Wait()

	if isStillOpen(lifeline) {
		s.report.Problems.Warnf(nil, "the command has left a process running, whose further calls fail "+
			"and are not recorded; run it in the foreground, or record with --listen")
	}
	return statusOf(err)
}

// passOn sends the first signal to the client, and ends it at the second, so that the rules are still written.
func passOn(signals <-chan os.Signal, client *os.Process) {
	// A terminal sends Ctrl-C to the client itself, and many programs take a second one as "stop at once".
	if first := <-signals; first != os.Interrupt || !isatty.IsTerminal(os.Stdin.Fd()) {
		_ = client.Signal(first) // it may have ended
	}
	<-signals
	_ = client.Kill() // it may have ended
}

func isStillOpen(pipe *os.File) bool {
	const patience = 200 * time.Millisecond
	if err := pipe.SetReadDeadline(time.Now().Add(patience)); err != nil {
		return false
	}
	_, err := io.Copy(io.Discard, pipe)
	return errors.Is(err, os.ErrDeadlineExceeded)
}

func statusOf(err error) (int, error) {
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
