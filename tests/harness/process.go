package harness

import (
	"fmt"
	"math/rand/v2"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"syscall"
	"testing"
	"time"
)

var takenPorts sync.Map

// FreePort returns a loopback port below the range that the kernel gives to outgoing connections.
func FreePort(tb testing.TB) int {
	for {
		port := 12000 + rand.N(20000)
		if _, taken := takenPorts.LoadOrStore(port, true); taken || !reserve(tb, port) {
			continue
		}
		if listener, err := new(net.ListenConfig).Listen(tb.Context(), "tcp", fmt.Sprintf("127.0.0.1:%d", port)); err == nil {
			Must(tb, listener.Close())
			return port
		}
	}
}

// portLocks has a byte for each port. It stays open, since closing it would release this process's locks.
var portLocks = sync.OnceValues(func() (*os.File, error) {
	return os.OpenFile(filepath.Join(os.TempDir(), fmt.Sprint("keyward-ports-", os.Getuid())), os.O_RDWR|os.O_CREATE, 0o600)
})

// reserve keeps other test processes off a port, because a program such as PostgreSQL binds its own only after some seconds.
func reserve(tb testing.TB, port int) bool {
	file, err := portLocks()
	Must(tb, err)
	return syscall.FcntlFlock(file.Fd(), syscall.F_SETLK, &syscall.Flock_t{Type: syscall.F_WRLCK, Start: int64(port), Len: 1}) == nil
}

// daemon is a server that a test has started.
type daemon struct {
	cmd   *exec.Cmd
	log   log
	ended chan struct{}
}

func startDaemon(tb testing.TB, cmd *exec.Cmd) *daemon {
	tb.Helper()
	d := &daemon{cmd: cmd, ended: make(chan struct{})}
	cmd.Stdout, cmd.Stderr, cmd.WaitDelay = &d.log, &d.log, time.Second
	Must(tb, cmd.Start())
	go func() {
		_ = cmd.Wait() // it ends by being killed
		close(d.ended)
	}()
	tb.Cleanup(d.Kill)
	return d
}

// Kill ends the server at once, as a crash would.
func (d *daemon) Kill() {
	_ = d.cmd.Process.Kill() // it may have ended
	<-d.ended
}

// Signal sends a signal to the server, for instance to freeze it.
func (d *daemon) Signal(signal os.Signal) error { return d.cmd.Process.Signal(signal) }

// Log returns what the server has printed so far.
func (d *daemon) Log() string { return d.log.String() }

// await reports whether the server got ready before it ended.
func (d *daemon) await(tb testing.TB, ready func() bool) (running bool) {
	tb.Helper()
	running = true
	Eventually(tb, d.cmd.Path+" to start", func() bool {
		select {
		case <-d.ended:
			running = false
			return true
		default:
			return ready()
		}
	})
	return running
}

// Eventually waits for a condition, for up to two minutes.
func Eventually(tb testing.TB, what string, holds func() bool) {
	tb.Helper()
	for deadline := time.Now().Add(2 * time.Minute); !holds(); time.Sleep(15 * time.Millisecond) {
		if time.Now().After(deadline) {
			tb.Fatalf("gave up waiting for %s", what)
		}
	}
}
