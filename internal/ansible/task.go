package ansible

import (
	"bytes"
	"compress/zlib"
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"strings"

	"keyward/internal/document"
)

// Task is one call of a module.
type Task struct {
	Report
	Args Values
	// Check and Diff are Ansible's --check and --diff.
	Check, Diff bool
	// Environment is the task's environment keyword, which the action plugin
	// sends here to keep it off the command line.
	Environment map[string]string

	given map[string]any
	// files holds the controller's files, by option, as zlib in base64.
	files map[string]any
}

// ReadTask reads a task's arguments, as Ansible writes them for a binary module.
func ReadTask(input io.Reader) (*Task, error) {
	data, err := document.Read(input)
	var value any
	if err == nil {
		value, err = document.ParseJSON(data)
	}
	if err != nil {
		return nil, fmt.Errorf("the task's arguments: %w", err)
	}
	given, ok := value.(map[string]any)
	if !ok {
		return nil, errors.New("the task's arguments must be a JSON object")
	}
	if wrapped, ok := given["ANSIBLE_MODULE_ARGS"].(map[string]any); ok {
		given = wrapped
	}
	task := &Task{given: given, Environment: map[string]string{}}
	flag := func(name string) bool {
		if given[name] == nil {
			return false
		}
		value, _ := task.boolean(Path{name}, given[name])
		return value
	}
	task.Check, task.Diff = flag("_ansible_check_mode"), flag("_ansible_diff")
	task.files, _ = given["_keyward_files"].(map[string]any)
	environment, _ := given["_keyward_environment"].(map[string]any)
	for name, value := range environment {
		task.Environment[name] = fmt.Sprint(value)
	}
	for name := range given {
		if strings.HasPrefix(name, "_ansible_") || strings.HasPrefix(name, "_keyward_") {
			delete(given, name)
		}
	}
	return task, nil
}

// ControllerFile returns the content of the file that an option names. The action
// plugin sends it along; without the plugin it is read where the module runs.
func (t *Task) ControllerFile(option string) ([]byte, error) {
	packed, sent := t.files[option].(string)
	if !sent {
		return document.ReadFile(t.Args.String(option))
	}
	data, err := base64.StdEncoding.DecodeString(packed)
	if err != nil {
		return nil, err
	}
	reader, err := zlib.NewReader(bytes.NewReader(data))
	if err != nil {
		return nil, err
	}
	return document.Read(reader)
}

// Result is what a module reports.
type Result struct {
	Changed bool
	// Fields are the module's documented results. They alone may hold a secret.
	Fields map[string]any
	Diffs  []Diff
}

// Diff is one part of what --diff shows: a before and after, then prepared text.
type Diff struct {
	Title         string
	Before, After string
	Prepared      string
}

// Run decodes the arguments, runs the module and returns the JSON object for Ansible.
func (t *Task) Run(ctx context.Context, module *Module) (output map[string]any, failed bool) {
	result, err := t.guarded(ctx, module)
	mask := t.Masker()
	output = map[string]any{"changed": result.Changed}
	for name, value := range result.Fields {
		output[name] = value
	}
	if err != nil {
		output["failed"], output["msg"] = true, mask(err.Error())
	}
	if warnings := t.texts(true); len(warnings) > 0 {
		for i := range warnings {
			warnings[i] = mask(warnings[i])
		}
		output["warnings"] = warnings
	}
	if t.Diff && len(result.Diffs) > 0 {
		output["diff"] = renderDiffs(result.Diffs, mask)
	}
	return output, err != nil
}

// guarded turns a panic into a failure, so that its text is masked like any other.
func (t *Task) guarded(ctx context.Context, module *Module) (result Result, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("internal error in %s, please report it: %v", module.Name, cause)
		}
	}()
	t.Args, t.given = t.Decode(nil, module.Options, t.given), nil
	return module.Run(ctx, t)
}

func renderDiffs(diffs []Diff, mask func(string) string) any {
	parts := make([]map[string]string, len(diffs))
	for i, d := range diffs {
		parts[i] = map[string]string{}
		if d.Before != d.After {
			parts[i]["before"], parts[i]["after"] = mask(d.Before), mask(d.After)
		}
		if d.Title != "" {
			parts[i]["before_header"], parts[i]["after_header"] = mask(d.Title), mask(d.Title)
		}
		if d.Prepared != "" {
			parts[i]["prepared"] = mask(d.Prepared)
		}
	}
	if len(parts) == 1 {
		return parts[0]
	}
	return parts
}
