package harness

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// Host is an sshd on loopback in a mount namespace of its own, with no Python on its PATH.
// Its users are root, other, login (sudo with the password "test") and terminal (sudo on a terminal only).
type Host struct {
	tb   testing.TB
	port int
	keys string
}

// HostPython is where a host keeps the Python that async tasks need.
const HostPython = "/run/host/python/bin/python3"

// StartHost starts a host. It takes root, or subordinate user ids.
func StartHost(tb testing.TB, pythonFolder string) *Host {
	tb.Helper()
	command := []string{"unshare", "--mount", "--propagation", "private"}
	if os.Geteuid() != 0 {
		command = append(command, "--map-root-user", "--map-auto")
	}
	NeedCommand(tb, "root, or subordinate user ids, to start an SSH host", append(command, "true")...)
	NeedCommand(tb, "an SSH client", "ssh", "-V")
	programs := Tool(tb, "remote", "remote")

	// A socket's path must be short, which a test's own folder is not.
	keys, err := os.MkdirTemp("", "keyward-") //nolint:usetesting
	Must(tb, err)
	host := &Host{tb, FreePort(tb), keys}
	Output(tb, Command(tb, "ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", filepath.Join(keys, "key")))

	cmd := Command(tb, append(command, Path("tests", "harness", "host.sh"), programs, pythonFolder, keys, fmt.Sprint(host.port))...)
	mounts, err := os.Readlink("/proc/self/ns/mnt")
	Must(tb, err)
	cmd.Env = append(cmd.Env, "KEYWARD_OUTER_MOUNTS="+mounts)
	sshd := startDaemon(tb, cmd)
	tb.Cleanup(host.hangUp)
	if !sshd.await(tb, func() bool { return strings.Contains(sshd.log.String(), "Server listening") }) {
		tb.Log(&sshd.log)
		NeedRoot(tb, "start an SSH host here, where subordinate user ids were not enough")
		tb.Fatal("the test host did not start")
	}
	return host
}

func (h *Host) options() string {
	return fmt.Sprintf("-F /dev/null -o IdentityFile=%s/key -o IdentitiesOnly=yes -o Port=%d -o StrictHostKeyChecking=no -o UserKnownHostsFile=/dev/null "+
		"-o LogLevel=ERROR -o ControlMaster=auto -o ControlPersist=60s -o ControlPath=%[1]s/control-%%r", h.keys, h.port)
}

// hangUp ends the kept connections, and with them the last processes in the namespace.
func (h *Host) hangUp() {
	sockets, _ := filepath.Glob(filepath.Join(h.keys, "control-*"))
	for _, socket := range sockets {
		_ = exec.CommandContext(context.Background(), "ssh", "-F", "/dev/null", "-S", socket, "-O", "exit", "127.0.0.1").Run() // it may have ended
	}
	Must(h.tb, os.RemoveAll(h.keys))
}

// Line is an inventory line for the host.
func (h *Host) Line(name, user string, variables ...string) string {
	return fmt.Sprintf("%s ansible_host=127.0.0.1 ansible_user=%s ansible_ssh_args='%s' ansible_become_password=test ansible_common_remote_group=shared %s\n",
		name, user, h.options(), strings.Join(variables, " "))
}

// Shell runs a script on the host, as root.
func (h *Host) Shell(script string) string {
	h.tb.Helper()
	cmd := Command(h.tb, append(append([]string{"ssh"}, strings.Fields(h.options())...), "root@127.0.0.1", "sh")...)
	cmd.Stdin = strings.NewReader(script)
	return strings.TrimSpace(Output(h.tb, cmd))
}

// Commands returns the command lines that the host has run since the last call.
func (h *Host) Commands() string {
	h.tb.Helper()
	return h.Shell("grep -vx -- '-c sh' /run/host/commands; : >/run/host/commands")
}

// PythonFolder is an installation of Python for StartHost.
func PythonFolder(tb testing.TB) string {
	tb.Helper()
	return Tool(tb, "ansible-old", "ansible-old")
}
