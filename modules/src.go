package modules

import (
	"keyward/internal/ansible"
	"keyward/internal/diag"
	"keyward/internal/document"
	"keyward/internal/estate"
	"keyward/internal/option"
	"keyward/internal/plan"
)

func srcOption(paths *[]string) option.Option {
	return option.Option{
		Name: "src", Value: option.Into(paths, option.OneOrMore(option.Path)), IfEmpty: "name a file, or leave it out",
		Doc: "A YAML or JSON file on the controller that has the five lists and `expect`, which add to those in the task. " +
			"It can also be a folder of such files, or a list of files and folders. " +
			"A file may be encrypted with ansible-vault. It is not templated, and it loads far faster than a large task.",
	}
}

// readEstate returns the request that a task's own lists and the files in its option src make together.
func readEstate(task *ansible.Task, lists estate.Lists, src []string, allowUnknownRules bool) plan.Request {
	var request plan.Request
	reader := estate.Reader{Report: &task.Report, AllowUnknownRules: allowUnknownRules}
	reader.AddLists(&request, lists)

	at := diag.Path{"src"}
	var files []document.File
	for i, path := range src {
		found, sent := task.ControllerFiles(i)
		if !sent { // there is no action plugin, so they are where the module runs
			found = reader.FilesAt(at, path)
		} else if len(found) == 0 {
			task.Problems.AddErrorAt(at.To(&diag.File{Name: path}), estate.ErrNoFiles)
		}
		files = append(files, found...)
	}
	reader.AddFiles(&request, at, files)
	return request
}
