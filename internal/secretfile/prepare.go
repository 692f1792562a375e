package secretfile

import "keyward/internal/diag"

// Files holds the state of a task's files.
type Files map[Destination]*File

// Assume stands in for files that are on another host. Those among inOrder
// are taken to be as the last run left them, and the others not to exist.
func Assume(targets, inOrder []Destination) Files {
	files := Files{}
	for _, target := range targets {
		files[target] = unread(target)
	}
	for _, target := range inOrder {
		if file := files[target]; file != nil {
			file.Assumed = true
		}
	}
	return files
}

// Purpose says what a task is going to do with a file.
type Purpose struct {
	// At is the place of the file in the task.
	At            diag.Path
	Check, Remove bool
}

// Prepare reads a file, and makes sure that a new secret could be written there, before any token is made.
// It returns nil if the file cannot be read.
func Prepare(report *diag.Report, target Destination, use Purpose) *File {
	file, err := read(target)
	if err != nil {
		report.Problems.Errorf(use.At, "%v", err)
		return nil
	}
	report.Secrets.Hide(file.Content)
	if use.Remove {
		return file
	}
	complain := report.Problems.Errorf
	if use.Check { // an earlier task may create the user or the folder
		complain = report.Problems.Warnf
	}
	if err := file.checkOwner(); err != nil {
		complain(use.At, "%v", err)
	}
	if err := file.checkWritable(); err != nil && (use.Check || file.Content == "") {
		complain(use.At, "%v", err)
	}
	return file
}
