package harness

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
)

// Excess is input that is past a stated limit. It is a file of arguments for consul_acl_sync, or else a log.
type Excess struct{ args, want string }

const aLog = ".log"

// FolderWithAPipe returns an estate's folder in which one file is a FIFO.
func FolderWithAPipe(tb testing.TB) string {
	tb.Helper()
	folder := tb.TempDir()
	Must(tb, syscall.Mkfifo(filepath.Join(folder, "pipe.yml"), 0o600))
	return folder
}

// FolderThatFansOut returns an estate's folder that has 16 levels, each with two links to the next.
func FolderThatFansOut(tb testing.TB) string {
	tb.Helper()
	next := filepath.Dir(WriteFile(tb, filepath.Join(tb.TempDir(), "acl.yml"), "{}"))
	for range 16 {
		folder := tb.TempDir()
		Must(tb, os.Symlink(next, filepath.Join(folder, "a")))
		Must(tb, os.Symlink(next, filepath.Join(folder, "b")))
		next = folder
	}
	return next
}

// Excesses gives input past each limit.
func Excesses(tb testing.TB) map[string]Excess {
	tb.Helper()
	file := func(text string) string { return WriteFile(tb, filepath.Join(tb.TempDir(), "input"), text) }
	src := func(text string) string { return file(JSON(map[string]string{"src": file(text)})) }
	policy := func(rules any) string {
		return file(JSON(map[string]any{"policies": []any{map[string]any{"name": "p", "rules": rules}}}))
	}
	bomb := "a0: &a0 [x, x, x, x, x, x, x, x, x]\n"
	for i := 1; i < 30; i++ {
		bomb += fmt.Sprintf("a%d: &a%[1]d [%s]\n", i, strings.Repeat(fmt.Sprintf("*a%d, ", i-1), 9))
	}
	return map[string]Excess{
		"arguments":           {file(`{"owner": "` + strings.Repeat("x", 64<<20) + `"}`), "limit of 64 MiB"},
		"endless arguments":   {"/dev/zero", "limit of 64 MiB"},
		"src":                 {src(strings.Repeat("# comment\n", 7<<20)), "limit of 64 MiB"},
		"rule text":           {policy(strings.Repeat("key \"a\" { policy = \"read\" }\n", 160_000)), "limit of 4 MiB"},
		"typed rules":         {policy([]any{map[string]string{"key": strings.Repeat("x", 5<<20), "policy": "read"}}), "limit of 4 MiB"},
		"nested arguments":    {file(`{"tokens": ` + strings.Repeat("[", 1<<20)), "limit of 64"},
		"nested src":          {src("tokens: " + strings.Repeat("[", 1<<20)), "limit of 64"},
		"nested block src":    {src(strings.Repeat("- ", 1<<20)), "limit of 64"},
		"nested rules":        {policy("a = " + strings.Repeat("[", 1<<20)), "limit of 64"},
		"alias expansion":     {src(bomb), "aliases expanded"},
		"merge expansion":     {src("a: &a {k: " + strings.Repeat("x", 1<<20) + "}\ntokens:\n" + strings.Repeat("- {<<: *a}\n", 100)), "aliases expanded"},
		"a recipe used often": {src("recipes: [{name: r, roles: [{name: r, description: " + strings.Repeat("x", 1<<20) + "}]}]\nuse: [{recipe: r, for_each: [" + strings.Repeat("{}, ", 100_000) + "]}]"), "recipes and files of rules expanded"},
		"a value used often":  {src("recipes: [{name: r, parameters: {v: " + strings.Repeat("x", 1<<20) + "}, roles: [{name: '" + strings.Repeat("${var.v}", 100_000) + "'}]}]\nuse: [{recipe: r}]"), "recipes and files of rules expanded"},
		"a pipe in a folder":  {file(JSON(map[string]string{"src": FolderWithAPipe(tb)})), "pipe.yml is a pipe"},
		"links that fan out":  {file(JSON(map[string]string{"src": FolderThatFansOut(tb)})), "in more than 10 ways"},
		"a line of a log":     {WriteFile(tb, filepath.Join(tb.TempDir(), "agent"+aLog), strings.Repeat("Permission denied ", 70_000_000/18)), "limit of 4 MiB"},
		"nested selector": {
			file(JSON(YAML(tb, "binding_rules: [{auth_method: m, selector: '"+strings.Repeat("(", 60)+"a == b"+strings.Repeat(")", 60)+"'}]"))), "selector",
		},
	}
}

// Refuse fails the test unless the binary refuses the input with 400 MB of memory and 10 seconds of CPU at most.
func (e Excess) Refuse(tb testing.TB) {
	tb.Helper()
	args := []string{"consul_acl_sync", e.args}
	if filepath.Ext(e.args) == aLog {
		args = []string{"why", "--format", "json", "--log", e.args}
	}
	cmd := Command(tb, append([]string{"sh", "-c", `ulimit -d 400000; ulimit -t 10; exec "$@"`, "sh", Binary(tb)}, args...)...)
	cmd.Env = append(cmd.Env, fmt.Sprint("CONSUL_HTTP_ADDR=127.0.0.1:", FreePort(tb)))
	output, _ := cmd.CombinedOutput() // it must fail
	Contains(tb, string(output[:min(len(output), 2000)]), `"failed":true`, e.want)
}
