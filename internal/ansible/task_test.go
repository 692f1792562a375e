package ansible_test

import (
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"net/url"
	"os"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"keyward/internal/ansible"
	"keyward/internal/option"
)

func TestMain(m *testing.M) {
	if flag.Set("rapid.seed", "1") != nil || flag.Set("rapid.checks", "1000") != nil {
		os.Exit(2)
	}
	os.Exit(m.Run())
}

type link struct{ name, mode string }

// testArgs are those of a module that does what the test says.
type testArgs struct {
	secret string
	port   int
	flag   bool
	names  []string
	links  []link
	run    module
}

type module func(*testArgs, *ansible.Task) (ansible.Result, error)

func (a *testArgs) Options() []option.Option {
	linkType := option.PlainStruct(func(l *link) []option.Option {
		return []option.Option{
			{Name: "name", Value: option.Into(&l.name, option.Text), Required: true},
			{Name: "mode", Value: option.Into(&l.mode, option.Text), Choices: []string{"add", "exact"}},
		}
	})
	return []option.Option{
		{Name: "secret", Value: option.Into(&a.secret, option.Text), Aliases: []string{"token"}, Secret: true},
		{Name: "port", Value: option.Into(&a.port, option.Int), Default: 8500, Min: 1, Max: 65535},
		{Name: "flag", Value: option.Into(&a.flag, option.Bool)},
		{Name: "names", Value: option.Into(&a.names, option.ListOf(option.Text))},
		{Name: "links", Value: option.Into(&a.links, option.ListOf(linkType)), Shorthand: "name"},
	}
}

func (a *testArgs) Run(_ context.Context, task *ansible.Task) (ansible.Result, error) {
	return a.run(a, task)
}

func echo(a *testArgs, _ *ansible.Task) (ansible.Result, error) {
	var links []string
	for _, l := range a.links {
		links = append(links, l.name+l.mode)
	}
	return ansible.Result{Fields: map[string]any{"got": fmt.Sprint(a.secret != "", a.port, a.flag, a.names, links)}}, nil
}

func run(args string, behaviour module) map[string]any {
	task, err := ansible.ReadTask(strings.NewReader(args))
	if err != nil {
		return map[string]any{"msg": err.Error()}
	}
	newArgs := func() ansible.Args { return &testArgs{run: behaviour} }
	output, _ := task.Run(context.Background(), &ansible.Module{Name: "test", NewArgs: newArgs})
	return output
}

func TestCoercion(t *testing.T) {
	for args, want := range map[string]string{
		`{"port": null, "secret": null, "_ansible_debug": false}`:                    "false 8500 false [] []",
		`{"port": "80", "flag": "yes", "token": "s", "names": "a, b"}`:               "true 80 true [a b] []",
		`{"ANSIBLE_MODULE_ARGS": {"links": "[\"a\", {\"name\": 7}]", "flag": "no"}}`: "false 8500 false [] [a 7]",
		`{"links": [{"name": "a", "mode": "add"}, "b"]}`:                             "false 8500 false [] [aadd b]",
		`{"links": "[{'name': 'a'}]", "names": [1]}`:                                 "false 8500 false [1] [a]",
	} {
		if got := run(args, echo); got["got"] != want || got["msg"] != nil {
			t.Errorf("%s: got %v, want %s", args, got, want)
		}
	}
}

func TestAllProblemsAtOnce(t *testing.T) {
	got := run(`{"port": 0, "flag": "maybe", "secret": "zq1", "token": "zq2", "names": {}, "links": [{"mode": "ad"}], "prot": 1}`, echo)["msg"]
	want := `the task has several problems:
- token: is another name for secret, and the two differ; keep one
- port: must be from 1 to 65535
- flag: must be true or false
- names: must be a list, not a mapping
- links[0].name: is required
- links[0].mode: "ad" is not allowed; did you mean "add"?
- prot: unknown option; did you mean "port"?`
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestSecretsAreMaskedEverywhere(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		secret := "Q" + rapid.String().Draw(t, "secret") + "Z"
		args, _ := json.Marshal(map[string]any{"token": secret, "_ansible_diff": true})
		text := fmt.Sprintf("%s %q %s", secret, secret, url.PathEscape(secret))
		for _, panics := range []bool{false, true} {
			output := run(string(args), func(_ *testArgs, task *ansible.Task) (ansible.Result, error) {
				task.Problems.Warnf(nil, "%s", text)
				if panics {
					panic(text)
				}
				return ansible.Result{Diffs: []ansible.Diff{{Title: text, After: text, Prepared: text}}}, errors.New(text)
			})
			if shown := fmt.Sprint(output); strings.ContainsAny(shown, "QZ") || output["failed"] != true {
				t.Fatal(shown)
			}
		}
	})
}

func anyJSON(depth int) *rapid.Generator[any] {
	words := rapid.SampledFrom([]string{"secret", "token", "port", "flag", "names", "links", "name", "mode", "[", "{a: b}", "[*a]", "1", ""})
	choices := []*rapid.Generator[any]{words.AsAny(), rapid.String().AsAny(), rapid.Int().AsAny(), rapid.Bool().AsAny(), rapid.Just[any](nil)}
	if depth > 0 {
		choices = append(choices, rapid.SliceOfN(anyJSON(depth-1), 0, 3).AsAny(), rapid.MapOfN(words, anyJSON(depth-1), 0, 4).AsAny())
	}
	return rapid.OneOf(choices...)
}

func answers(args string) error {
	output := run(args, echo)
	if _, err := json.Marshal(output); err != nil || strings.HasPrefix(fmt.Sprint(output["msg"]), "internal error") {
		return fmt.Errorf("%s: %v: %w", args, output, err)
	}
	return nil
}

func TestAnyArgumentsGetAnAnswer(t *testing.T) {
	values := anyJSON(3)
	rapid.Check(t, func(t *rapid.T) {
		name := rapid.SampledFrom([]string{"secret", "port", "flag", "names", "links", "_keyward_files"}).Draw(t, "option")
		args, _ := json.Marshal(map[string]any{name: values.Draw(t, "value")})
		if err := answers(string(args)); err != nil {
			t.Fatal(err)
		}
	})
}

func FuzzArguments(f *testing.F) {
	for _, args := range []string{`{"links": "[&a {name: x}, {<<: *a}]"}`, `{"port": 1e400, "names": "a,b"}`, `[]`, `{"links": [{"name": "\ud800"}]}`} {
		f.Add(args)
	}
	f.Fuzz(func(t *testing.T, args string) {
		if err := answers(args); err != nil {
			t.Fatal(err)
		}
	})
}
