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
)

func TestMain(m *testing.M) {
	if flag.Set("rapid.seed", "1") != nil || flag.Set("rapid.checks", "1000") != nil {
		os.Exit(2)
	}
	os.Exit(m.Run())
}

var options = []ansible.Option{
	{Name: "secret", Aliases: []string{"token"}, Secret: true},
	{Name: "port", Type: ansible.Int, Default: 8500, Min: 1, Max: 65535},
	{Name: "flag", Type: ansible.Bool},
	{Name: "names", Type: ansible.List},
	{Name: "links", Type: ansible.List, Elements: ansible.Dict, Shorthand: "name", Options: []ansible.Option{
		{Name: "name", Required: true}, {Name: "mode", Choices: []string{"add", "exact"}},
	}},
}

func echo(_ context.Context, task *ansible.Task) (ansible.Result, error) {
	v := task.Args
	var links []string
	for _, link := range v.Objects("links") {
		links = append(links, link.String("name"))
	}
	return ansible.Result{Fields: map[string]any{"got": fmt.Sprint(v.Has("secret"), v.Int("port"), v.Bool("flag"), v.Strings("names"), links)}}, task.Err()
}

func run(args string, module func(context.Context, *ansible.Task) (ansible.Result, error)) map[string]any {
	task, err := ansible.ReadTask(strings.NewReader(args))
	if err != nil {
		return map[string]any{"msg": err.Error()}
	}
	output, _ := task.Run(context.Background(), &ansible.Module{Name: "test", Options: options, Run: module})
	return output
}

func TestCoercion(t *testing.T) {
	for args, want := range map[string]string{
		`{"port": null, "secret": null, "_ansible_debug": false}`:                    "false 8500 false [] []",
		`{"port": "80", "flag": "yes", "token": "s", "names": "a, b"}`:               "true 80 true [a b] []",
		`{"ANSIBLE_MODULE_ARGS": {"links": "[\"a\", {\"name\": 7}]", "flag": "no"}}`: "false 8500 false [] [a 7]",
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
			output := run(string(args), func(_ context.Context, task *ansible.Task) (ansible.Result, error) {
				if task.Warnf(nil, "%s", text); panics {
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
