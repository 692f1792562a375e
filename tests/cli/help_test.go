package cli_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"keyward/internal/cli"
	h "keyward/tests/harness"
)

func TestExamplesInTheHelpAreValidUsage(t *testing.T) {
	for _, command := range cli.Commands() {
		help, _, _ := keyward(t, nil, "help", command.Name)
		h.Contains(t, help, command.Examples...)
		for _, example := range command.Examples {
			if command.Name != "completion" {
				args := strings.Fields(example)[1:]
				if command.Name == "apply" && !slices.Contains(args, "--yes") { // there is no terminal here
					args = append(args, "--yes")
				}
				_, stderr, status := keyward(t, map[string]string{"keyward.yml": "{owner: us, src: estate}"}, args...)
				h.Equal(t, fmt.Sprintf("the status of %s without its files (%s)", example, stderr), status, 1)
			}
		}
	}
}

func TestWrongUsage(t *testing.T) {
	for args, want := range map[string]string{
		"diff a": "two estates", "plan": "needs a file or a folder, or --project", "plan --onwer me a": `did you mean "--owner"`, "plan a --owner": "--owner needs a value",
		"plan --owner= a": "--owner: is empty", "plan --auth-method ci a": "--bearer-token-file", "plan --header secret a": "no colon", "completion csh": "bash, fish, zsh",
	} {
		_, stderr, status := keyward(t, nil, strings.Fields(args)...)
		h.Contains(t, stderr, want)
		h.Equal(t, "the status of "+args, status, 2)
	}
}

func TestCompletionInBash(t *testing.T) {
	for line, want := range map[string]string{
		"keyward di": "diff", "keyward plan acl --pr": "--project --prune", "keyward diff --format ": "text json markdown", "keyward diff ol": "",
	} {
		cmd := h.Command(t, "bash", "-c", `eval "$(keyward completion bash)"; COMP_LINE=$1 COMP_POINT=${#1}; _keyward; echo "${COMPREPLY[*]}"`, "bash", line)
		cmd.Env = append(cmd.Env, "PATH="+filepath.Dir(h.Binary(t))+":"+os.Getenv("PATH"))
		h.Equal(t, "the offers for "+line, strings.TrimSpace(h.Output(t, cmd)), want)
	}
}
