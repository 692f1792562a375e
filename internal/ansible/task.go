package ansible

import (
	"cmp"
	"compress/zlib"
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"keyward/internal/diag"
	"keyward/internal/option"
	"keyward/internal/option/document"
)

// Task is one call of a module.
type Task struct {
	diag.Report
	// Source tells whether the module's own options are valid.
	Source option.Origin
	// Check and Diff are Ansible's --check and --diff.
	Check, Diff bool
	// Environment is the task's environment keyword, which the action plugin
	// sends with the arguments to keep it off the command line.
	Environment map[string]string

	requests requestLog
	given    map[string]any
	// files has an element for each path in src. That maps the path of each file to its content, as zlib in base64.
	files []any
}

// ReadTask reads a task's arguments, as Ansible writes them for a binary module.
func ReadTask(input io.Reader) (*Task, error) {
	given, err := readArguments(input)
	if err != nil {
		return nil, err
	}
	internal := map[string]any{}
	for name, value := range given {
		if strings.HasPrefix(name, "_ansible_") || strings.HasPrefix(name, "_keyward_") {
			internal[name] = value
			delete(given, name)
		}
	}
	task := &Task{given: given, Environment: map[string]string{}}
	task.Check = task.flag(internal, "_ansible_check_mode")
	task.Diff = task.flag(internal, "_ansible_diff")
	number, _ := internal["_ansible_verbosity"].(json.Number)
	if verbosity, _ := number.Int64(); verbosity >= logVerbosity {
		task.Log = task.requests.add
	}
	task.files, _ = internal["_keyward_files"].([]any)
	environment, _ := internal["_keyward_environment"].(map[string]any)
	for name, value := range environment {
		task.Environment[name] = fmt.Sprint(value)
	}
	return task, nil
}

func readArguments(input io.Reader) (map[string]any, error) {
	data, err := document.Read(input)
	if err != nil {
		return nil, fmt.Errorf("the task's arguments: %w", err)
	}
	value, err := document.ParseJSON(data)
	if err != nil {
		return nil, fmt.Errorf("the task's arguments: %w", err)
	}
	given, ok := value.(map[string]any)
	if !ok {
		return nil, errors.New("the task's arguments must be a JSON object")
	}
	if wrapped, ok := given["ANSIBLE_MODULE_ARGS"].(map[string]any); ok {
		return wrapped, nil
	}
	return given, nil
}

func (t *Task) flag(internal map[string]any, name string) bool {
	if internal[name] == nil {
		return false
	}
	value, _ := option.Bool.Parse(option.Input{Report: &t.Report, At: diag.Path{name}, Raw: internal[name]})
	return value
}

// ControllerFiles returns what the action plugin has sent for one of the paths in src.
func (t *Task) ControllerFiles(index int, path string) (source document.Location, sent bool) {
	if index >= len(t.files) {
		return document.Location{}, false
	}
	sentSource, _ := t.files[index].(map[string]any)
	byPath, _ := sentSource["files"].(map[string]any)
	source = document.Location{Path: path, IsFolder: sentSource["is_folder"] == true, Files: []string{filepath.Base(path)}}
	if source.IsFolder {
		source.Files = slices.Sorted(maps.Keys(byPath))
	}
	source.Read = func(below string) ([]byte, error) {
		if packed, isSent := byPath[below].(string); isSent {
			return unpack(packed)
		}
		return nil, errors.New("found no such file on the controller; check its path, and write that out after rules_file")
	}
	links, _ := sentSource["links"].(map[string]any)
	source.Resolve = func(below string) string {
		resolved, _ := links[below].(string)
		return cmp.Or(resolved, below)
	}
	return source, true
}

func unpack(packed string) ([]byte, error) {
	reader, err := zlib.NewReader(base64.NewDecoder(base64.StdEncoding, strings.NewReader(packed)))
	if err != nil {
		return nil, err
	}
	return document.Read(reader)
}

// Run decodes the arguments, runs the module, and returns the JSON object for Ansible.
func (t *Task) Run(ctx context.Context, module *Module) (output map[string]any, failed bool) {
	result, err := t.run(ctx, module)
	return t.output(module.Returns, result, err)
}

// run turns a panic into a failure, so that its text is masked like any other.
func (t *Task) run(ctx context.Context, module *Module) (result Result, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("internal error in %s, please report it: %v", module.Name, cause)
		}
	}()
	args := module.NewArgs()
	t.Source = option.Decode(&t.Report, nil, args.Options(), t.given)
	t.given = nil // it can be large
	return args.Run(ctx, t)
}
