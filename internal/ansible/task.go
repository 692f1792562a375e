package ansible

import (
	"compress/zlib"
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"strings"

	"keyward/internal/diag"
	"keyward/internal/document"
	"keyward/internal/option"
)

// Task is one call of a module.
type Task struct {
	diag.Report
	// Source tells whether the module's own options are valid.
	Source option.Source
	// Check and Diff are Ansible's --check and --diff.
	Check, Diff bool
	// Environment is the task's environment keyword, which the action plugin
	// sends with the arguments to keep it off the command line.
	Environment map[string]string

	given map[string]any
	// files holds the content of the controller's files by option, as zlib in base64.
	files map[string]any
	// locators find positions in the files that have been read, by option.
	locators map[string]document.Locator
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
	task := &Task{given: given, Environment: map[string]string{}, locators: map[string]document.Locator{}}
	task.Check = task.flag(internal, "_ansible_check_mode")
	task.Diff = task.flag(internal, "_ansible_diff")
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

// ControllerFile returns the text of the file that an option names. The action plugin sends
// its content along, and without the plugin it is read where the module runs. From now on,
// problems under that option are reported with their position in the file.
func (t *Task) ControllerFile(optionName, path string) ([]byte, error) {
	data, err := t.readFile(optionName, path)
	if err != nil {
		return nil, err
	}
	text, err := document.Text(data)
	if err != nil {
		return nil, err
	}
	t.locators[optionName] = document.NewLocator(text)
	return text, nil
}

func (t *Task) readFile(optionName, path string) ([]byte, error) {
	packed, sent := t.files[optionName].(string)
	if !sent {
		return document.ReadFile(path)
	}
	reader, err := zlib.NewReader(base64.NewDecoder(base64.StdEncoding, strings.NewReader(packed)))
	if err != nil {
		return nil, err
	}
	return document.Read(reader)
}

func (t *Task) locatedProblems() diag.List {
	located := make(diag.List, len(t.Problems))
	for i, problem := range t.Problems {
		for optionName, locator := range t.locators {
			at := problem.At
			if len(at.Path) > 1 && at.Path[0] == optionName {
				at.Path = at.Path[1:]
				problem.At.Line, problem.At.Column = locator.Find(at)
			}
		}
		located[i] = problem
	}
	return located
}

// Run decodes the arguments, runs the module, and returns the JSON object for Ansible.
// Any error in the task's Report fails the task.
func (t *Task) Run(ctx context.Context, module *Module) (output map[string]any, failed bool) {
	result, err := t.run(ctx, module)
	problems := t.locatedProblems()
	if err == nil || errors.Is(err, diag.ErrReported) {
		err = problems.Err()
	}
	return t.output(module, result, problems.Texts(diag.Warning), err), err != nil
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
