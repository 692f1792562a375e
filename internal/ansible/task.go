package ansible

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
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
	// files has, for each option that names files, an element for each of its paths.
	files map[string]any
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
	task.files, _ = internal["_keyward_files"].(map[string]any)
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
