package harness

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"os/exec"
	"regexp"
	"strings"
	"sync"
	"testing"

	"github.com/tidwall/gjson"
	"go.yaml.in/yaml/v3"
)

// YAML reads a mapping that a test has written.
func YAML(tb testing.TB, text string) (mapping map[string]any) {
	tb.Helper()
	Must(tb, yaml.Unmarshal([]byte(strings.ReplaceAll(text, "\t", "  ")), &mapping))
	return mapping
}

// JSON gives a value as JSON, which is YAML too.
func JSON(value any) string { return mustJSON(value) }

func mustJSON(value any) string {
	text, err := json.Marshal(value)
	if err != nil {
		panic(err)
	}
	return string(text)
}

func fill(format string, values []any) string {
	if len(values) == 0 {
		return format
	}
	return fmt.Sprintf(format, values...)
}

// Task is a module with its arguments, aimed at a server.
type Task struct {
	consul *Consul
	tb     testing.TB
	Module string
	Args   map[string]any
}

// Offline is a task that is given no server. Its arguments are YAML, formatted with values.
func Offline(tb testing.TB, module, args string, values ...any) Task {
	tb.Helper()
	return Task{tb: tb, Module: module, Args: YAML(tb, fill(args, values))}
}

// Task is a task for this server. It has the management token unless it names mgmt_token.
func (c *Consul) Task(module, args string, values ...any) Task {
	c.tb.Helper()
	task := Offline(c.tb, module, args, values...)
	task.consul = c
	for name, value := range map[string]any{"host": "127.0.0.1", "port": c.Port, "mgmt_token": c.Root} {
		if _, given := task.Args[name]; !given {
			task.Args[name] = value
		}
	}
	return task
}

// Command prepares a run of the binary, with --diff.
func (t Task) Command(check bool) *exec.Cmd {
	t.tb.Helper()
	cmd := Command(t.tb, Binary(t.tb), t.Module, "-")
	args := mustJSON(t.Args)
	cmd.Stdin = strings.NewReader(fmt.Sprintf(`{"_ansible_diff":true,"_ansible_check_mode":%t%s%s`, check, map[bool]string{true: ","}[len(t.Args) > 0], args[1:]))
	if t.consul != nil {
		cmd.Env = append(cmd.Env, t.consul.Env...)
		cmd.Dir = t.consul.Folder
	}
	return cmd
}

// onlyNotices matches all that a module may print besides its result. A busy machine can make it wait for its agent.
var onlyNotices = regexp.MustCompile(`^(keyward-notice waiting for the Consul agent at \S+\n)?$`)

func (t Task) run(check bool) Result {
	t.tb.Helper()
	var stderr bytes.Buffer
	cmd := t.Command(check)
	cmd.Stderr = &stderr
	output, err := cmd.Output()
	r := Result{gjson.ParseBytes(output), t.tb}
	if !gjson.ValidBytes(output) || !onlyNotices.Match(stderr.Bytes()) || (err != nil) != r.Get("failed").Bool() {
		t.tb.Errorf("%s broke the module protocol (%v):\n%s\n%s", t.Module, err, output, &stderr)
	}
	if secret, _ := t.Args["mgmt_token"].(string); secret != "" && !strings.Contains(mustJSON([]any{t.Args["token"], t.Args["secret_id"]}), secret) {
		Lacks(t.tb, r.Raw, secret)
	}
	return r
}

// Run runs the task for real.
func (t Task) Run() Result {
	t.tb.Helper()
	return t.run(false)
}

// Check runs the task in check mode, which must send no write.
func (t Task) Check() (r Result) {
	t.tb.Helper()
	t.consul.Silently("check mode", func() { r = t.run(true) })
	return r
}

// Holds runs the task, which must change nothing and send no write.
func (t Task) Holds() (r Result) {
	t.tb.Helper()
	t.consul.Silently("an unchanged run", func() { r = t.Run() })
	return r.Unchanged()
}

// Converges returns the real run of a task that must change something: check mode
// predicts it, the real run agrees, and a rerun holds.
func (t Task) Converges() Result {
	t.tb.Helper()
	predicted := t.Check().Changed()
	real := t.Run().Changed()
	for _, field := range []string{"operation", "diff", "changes", "summary", "access_changes", "connection_changes", "checksum"} {
		Equal(t.tb, "the real run's "+field+", against check mode's", real.Get(field).Raw, predicted.Get(field).Raw)
	}
	t.Holds()
	return real
}

// Refuses fails the test unless check mode and the real run both fail with these
// words, and send no write.
func (t Task) Refuses(words ...string) {
	t.tb.Helper()
	t.Check().Fails(words...)
	t.consul.Silently("a refused run", func() { Equal(t.tb, "changed", t.Run().Fails(words...).Get("changed").Bool(), false) })
}

// Race runs tasks all at once.
func Race(tasks ...Task) []Result {
	results := make([]Result, len(tasks))
	var group sync.WaitGroup
	for i, task := range tasks {
		group.Go(func() { results[i] = task.Run() })
	}
	group.Wait()
	return results
}

// Result is what a task returned.
type Result struct {
	gjson.Result
	tb testing.TB
}

// OK fails the test if the task failed.
func (r Result) OK() Result {
	r.tb.Helper()
	if r.Get("failed").Bool() || !r.Get("changed").Exists() {
		r.tb.Fatalf("the task failed: %s", cmp.Or(r.Get("msg").Str, r.Raw))
	}
	return r
}

// Changed fails the test unless the task reports a change.
func (r Result) Changed() Result {
	r.tb.Helper()
	return r.OK().Has("changed", "true")
}

// Unchanged fails the test unless the task reports no change.
func (r Result) Unchanged() Result {
	r.tb.Helper()
	return r.OK().Has("changed", "false").Has("operation", "")
}

// Fails fails the test unless the task failed with these words.
func (r Result) Fails(words ...string) Result {
	r.tb.Helper()
	if !r.Get("failed").Bool() {
		r.tb.Fatalf("the task did not fail, and should have with %q: %s", words, r.Raw)
	}
	Contains(r.tb, r.Get("msg").Str, words...)
	return r
}

// Warns fails the test unless the task's warnings hold these words.
func (r Result) Warns(words ...string) Result {
	r.tb.Helper()
	Contains(r.tb, r.Lines("warnings"), words...)
	return r
}

// Has fails the test unless a gjson path leads to want: text, or anything else as JSON.
func (r Result) Has(path, want string) Result {
	r.tb.Helper()
	if got := r.Get(path).String(); got != want {
		r.tb.Errorf("%s: got %s, want %s, in:\n%s", path, got, want, r.Raw[:min(len(r.Raw), 3000)])
	}
	return r
}

// Text is the text at a gjson path.
func (r Result) Text(path string) string {
	r.tb.Helper()
	return r.Get(path).String()
}

// Lines joins the list at a gjson path.
func (r Result) Lines(path string) string {
	r.tb.Helper()
	var lines []string
	for _, element := range r.Get(path).Array() {
		lines = append(lines, element.String())
	}
	return strings.Join(lines, "\n")
}
