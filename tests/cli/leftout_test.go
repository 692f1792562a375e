package cli_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	h "keyward/tests/harness"
)

// A machine with no tool at all stands in for one that lacks some.
func TestWhatAMachineCannotRunIsListedOrFails(t *testing.T) {
	t.Parallel()
	tools, bin := t.TempDir(), t.TempDir()
	for _, program := range []string{"awk", "bash", "basename", "dirname", "go", "mkdir", "mktemp", "rm", "sort"} {
		path, err := exec.LookPath(program)
		h.Must(t, err)
		h.Must(t, os.Symlink(path, filepath.Join(bin, program)))
	}
	run := func(complete, tool string) (output string, passes bool) {
		cmd := h.Command(t, h.Path("scripts", "list-left-out"), h.Path("scripts", "with-tools"), tool, "shellcheck", "script")
		cmd.Env = append(cmd.Env, "PATH="+bin, "KEYWARD_TOOLS="+tools, "KEYWARD_COMPLETE="+complete)
		printed, err := cmd.CombinedOutput()
		return string(printed), err == nil
	}

	output, passes := run("", "shellcheck")
	h.Contains(t, output, "Left out (install shellcheck, or micromamba):\n  shellcheck script\n")
	h.Equal(t, "it passes for a contributor", passes, true)
	_, passes = run("1", "shellcheck")
	h.Equal(t, "it passes in CI", passes, false)
	output, passes = run("", "shelcheck")
	h.Equal(t, "it passes with a misspelt tool", passes, false)
	h.Lacks(t, output, "left out", "Left out")
}
