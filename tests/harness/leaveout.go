package harness

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// LeaveOut ends a test that this machine cannot run. Under scripts/list-left-out it is skipped and listed.
// Anywhere else it fails, because nobody would hear of it.
func LeaveOut(tb testing.TB, reason string) {
	tb.Helper()
	path := os.Getenv("KEYWARD_LEFT_OUT")
	if path == "" {
		tb.Fatalf("this test cannot run here: %s", reason)
	}
	list, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND, 0)
	Must(tb, err)
	defer list.Close()
	folder, err := os.Getwd()
	Must(tb, err)
	_, err = fmt.Fprintf(list, "%s\ttests/%s: %s\n", reason, filepath.Base(folder), tb.Name())
	Must(tb, err)
	tb.Skip(reason)
}

// NeedRoot leaves a test out for any other user.
func NeedRoot(tb testing.TB, purpose string) {
	tb.Helper()
	if os.Geteuid() != 0 {
		LeaveOut(tb, "it takes root to "+purpose)
	}
}

// NeedCommand leaves a test out if a command that tries what it needs does not work here.
func NeedCommand(tb testing.TB, need string, command ...string) {
	tb.Helper()
	if output, err := Command(tb, command...).CombinedOutput(); err != nil {
		LeaveOut(tb, fmt.Sprintf("it takes %s (%s)", need, cmp.Or(lastLine(output), err.Error())))
	}
}

func lastLine(output []byte) string {
	text := strings.TrimSpace(string(output))
	return text[strings.LastIndex(text, "\n")+1:]
}
