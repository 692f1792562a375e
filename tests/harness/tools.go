// Package harness runs Keyward as users do: the built binary or the installed
// collection, against real Consul agents on loopback.
package harness

import (
	"bytes"
	"cmp"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"syscall"
	"testing"
)

// Path is a path within the checkout.
func Path(parts ...string) string {
	_, file, _, _ := runtime.Caller(0)
	return filepath.Join(append([]string{file, "..", "..", ".."}, parts...)...)
}

// Tool installs a tool of scripts/setup if need be, and returns a path within the tools' folder.
func Tool(tb testing.TB, tool string, parts ...string) string {
	tb.Helper()
	if output, err := provide(tb, Path("scripts", "setup"), tool); err != nil {
		tb.Logf("%v\n%s", err, output)
		LeaveOut(tb, strings.TrimPrefix(lastLine(output), "setup: "))
	}
	return filepath.Join(append([]string{cmp.Or(os.Getenv("KEYWARD_TOOLS"), Path(".tools"))}, parts...)...)
}

// Binary is the keyward binary, up to date.
func Binary(tb testing.TB) string {
	tb.Helper()
	build(tb, "build")
	return Path("build", "keyward")
}

// Tarball is the collection's tarball, up to date.
func Tarball(tb testing.TB) string {
	tb.Helper()
	Tool(tb, "ansible")
	Tool(tb, "xz")
	build(tb, "dist")
	found, _ := filepath.Glob(Path("dist", "keyward-consul-*.tar.gz"))
	if len(found) != 1 {
		tb.Fatalf("dist holds %v; run make clean", found)
	}
	return found[0]
}

func build(tb testing.TB, target string) {
	tb.Helper()
	if output, err := provide(tb, "make", target); err != nil {
		tb.Fatalf("make %s: %v\n%s", target, err, output)
	}
}

var provided sync.Map

// provide runs a set-up command once in each test process, and one at a time in all.
func provide(tb testing.TB, command ...string) (output []byte, err error) {
	tb.Helper()
	once, _ := provided.LoadOrStore(strings.Join(command, " "), sync.OnceValues(func() ([]byte, error) {
		lock, err := os.Open(Path("Makefile"))
		if err != nil {
			return nil, err
		}
		defer lock.Close()
		if err := syscall.Flock(int(lock.Fd()), syscall.LOCK_EX); err != nil {
			return nil, err
		}
		cmd := Command(tb, command...)
		cmd.Dir, cmd.Env = Path(), os.Environ()
		return cmd.CombinedOutput()
	}))
	run, _ := once.(func() ([]byte, error))
	return run()
}

// Command prepares a process that ends with the test, and sees none of the
// developer's Consul, Ansible or proxy settings.
func Command(tb testing.TB, command ...string) *exec.Cmd {
	cmd := exec.CommandContext(tb.Context(), command[0], command[1:]...)
	cmd.SysProcAttr = dieWithParent()
	for _, pair := range os.Environ() {
		name, _, _ := strings.Cut(strings.ToUpper(pair), "=")
		if !strings.HasPrefix(name, "CONSUL_") && !strings.HasPrefix(name, "ANSIBLE_") && name != "HTTP_PROXY" && name != "HTTPS_PROXY" {
			cmd.Env = append(cmd.Env, pair)
		}
	}
	return cmd
}

// Output runs a command that must succeed.
func Output(tb testing.TB, cmd *exec.Cmd) string {
	tb.Helper()
	output, err := cmd.CombinedOutput()
	if err != nil {
		tb.Fatalf("%v: %v\n%s", cmd.Args, err, output)
	}
	return string(output)
}

// Must fails the test on an error.
func Must(tb testing.TB, err error) {
	tb.Helper()
	if err != nil {
		tb.Fatal(err)
	}
}

// WriteFile writes a file, with its folder, and returns its path.
func WriteFile(tb testing.TB, path, content string) string {
	tb.Helper()
	Must(tb, os.MkdirAll(filepath.Dir(path), 0o755))
	Must(tb, os.WriteFile(path, []byte(content), 0o644))
	return path
}

// ReadFile reads a file that must exist.
func ReadFile(tb testing.TB, path string) string {
	tb.Helper()
	content, err := os.ReadFile(path)
	Must(tb, err)
	return string(content)
}

// Contains fails the test unless text holds every part.
func Contains(tb testing.TB, text string, parts ...string) {
	tb.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			tb.Errorf("found no %q in:\n%s", part, text)
		}
	}
}

// Lacks fails the test if text holds any part.
func Lacks(tb testing.TB, text string, parts ...string) {
	tb.Helper()
	for _, part := range parts {
		if strings.Contains(text, part) {
			tb.Errorf("found %q in:\n%s", part, text)
		}
	}
}

// Equal fails the test unless got is want.
func Equal[T comparable](tb testing.TB, what string, got, want T) {
	tb.Helper()
	if got != want {
		tb.Errorf("%s: got %v, want %v", what, got, want)
	}
}

// log collects a background process's output.
type log struct {
	mutex sync.Mutex
	text  bytes.Buffer
}

func (l *log) Write(p []byte) (int, error) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	return l.text.Write(p)
}

func (l *log) String() string {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	return l.text.String()
}
