package harness

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"
)

// Excess is a file of arguments for consul_acl_sync that is past a stated limit.
type Excess struct{ args, want string }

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
		"arguments":         {file(`{"owner": "` + strings.Repeat("x", 64<<20) + `"}`), "limit of 64 MiB"},
		"endless arguments": {"/dev/zero", "limit of 64 MiB"},
		"src":               {src(strings.Repeat("# comment\n", 7<<20)), "limit of 64 MiB"},
		"rule text":         {policy(strings.Repeat("key \"a\" { policy = \"read\" }\n", 160_000)), "limit of 4 MiB"},
		"typed rules":       {policy([]any{map[string]string{"key": strings.Repeat("x", 5<<20), "policy": "read"}}), "limit of 4 MiB"},
		"nested arguments":  {file(`{"tokens": ` + strings.Repeat("[", 1<<20)), "limit of 64"},
		"nested src":        {src("tokens: " + strings.Repeat("[", 1<<20)), "limit of 64"},
		"nested block src":  {src(strings.Repeat("- ", 1<<20)), "limit of 64"},
		"nested rules":      {policy("a = " + strings.Repeat("[", 1<<20)), "limit of 64"},
		"alias expansion":   {src(bomb), "aliases expanded"},
		"merge expansion":   {src("a: &a {k: " + strings.Repeat("x", 1<<20) + "}\ntokens:\n" + strings.Repeat("- {<<: *a}\n", 100)), "aliases expanded"},
		"nested selector": {
			file(JSON(YAML(tb, "binding_rules: [{auth_method: m, selector: '"+strings.Repeat("(", 60)+"a == b"+strings.Repeat(")", 60)+"'}]"))), "selector",
		},
	}
}

// Refuse fails the test unless the binary refuses the input with 400 MB of memory at most.
func (e Excess) Refuse(tb testing.TB) {
	tb.Helper()
	cmd := Command(tb, "sh", "-c", `ulimit -d 400000; exec "$@"`, "sh", Binary(tb), "consul_acl_sync", e.args)
	cmd.Env = append(cmd.Env, fmt.Sprint("CONSUL_HTTP_ADDR=127.0.0.1:", FreePort(tb)))
	output, _ := cmd.CombinedOutput() // it must fail
	Contains(tb, string(output[:min(len(output), 2000)]), `"failed":true`, e.want)
}
