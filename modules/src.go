package modules

import (
	"keyward/internal/ansible"
	"keyward/internal/diag"
	"keyward/internal/estate"
	"keyward/internal/option"
	"keyward/internal/plan"
)

func srcOption(path *string) option.Option {
	return option.Option{
		Name: "src", Value: option.Into(path, option.Path), IfEmpty: "name a file, or leave it out",
		Doc: "A YAML or JSON file on the controller that has the five lists and `expect`, which add to those in the task. " +
			"It may be encrypted with ansible-vault. It is not templated, and it loads far faster than a large task.",
	}
}

// readEstate returns the request that a task's own lists and the file in its option src make together.
func readEstate(task *ansible.Task, lists estate.Lists, src string, allowUnknownRules bool) plan.Request {
	var request plan.Request
	reader := estate.Reader{Report: &task.Report, AllowUnknownRules: allowUnknownRules}
	reader.AddLists(&request, lists)
	if src == "" {
		return request
	}
	at := diag.Path{"src"}
	content, err := parseSrc(task, at, src)
	if err != nil {
		task.Problems.Errorf(at, "%v", err)
		return request
	}
	reader.AddFile(&request, at, content)
	return request
}

func parseSrc(task *ansible.Task, at diag.Path, src string) (any, error) {
	text, err := task.ControllerFile("src", src)
	if err != nil {
		return nil, err
	}
	return estate.ParseFile(&task.Report, at, src, text)
}
