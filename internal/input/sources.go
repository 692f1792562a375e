package input

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"strings"

	"keyward/internal/diag"
	"keyward/internal/document"
	"keyward/internal/plan"
)

// This file reads the files and folders that together make an estate.

// ErrNoFiles is the error for an empty folder. It is no empty estate, because a failed checkout leaves one too.
var ErrNoFiles = fmt.Errorf("the folder has no file whose name ends in %s; for an empty estate, add one that holds {}",
	strings.Join(document.Extensions, " or "))

// ErrEncrypted is the error for a file that ansible-vault has encrypted.
var ErrEncrypted = errors.New("the file is encrypted; give the output of ansible-vault view in its place")

// FilesAt returns the files of an estate's file or folder, and reports a folder that cannot be used.
func (r Reader) FilesAt(at diag.Path, path string) []document.File {
	files, err := document.Files(path)
	if err == nil && len(files) == 0 && !r.MayBeEmpty {
		err = ErrNoFiles
	}
	if err != nil {
		r.Report.Problems.AddErrorAt(at.To(&diag.File{Name: path}), err)
	}
	return files
}

// AddFiles adds estate files to a request. Their problems are reported under a path.
func (r Reader) AddFiles(request *plan.Request, at diag.Path, files []document.File) {
	for _, file := range files {
		step := &diag.File{Name: file.Name, Implied: len(files) == 1 && len(at) > 0}
		switch content, err := r.Parse(at, step, file); {
		case err != nil:
			r.Report.Problems.AddErrorAt(at.To(step), err)
		case !r.MayBeEmpty || !isBlank(content):
			r.AddContent(request, at.To(step), content)
		}
	}
}

func isBlank(content any) bool {
	text, isText := content.(string)
	return content == nil || isText && strings.TrimSpace(text) == ""
}

// Parse reads a file of rules or an estate file, and makes its step able to find positions in it.
func (r Reader) Parse(at diag.Path, step *diag.File, file document.File) (content any, err error) {
	data, err := file.Read()
	if pathError, ok := errors.AsType[*fs.PathError](err); ok && !step.Implied {
		return nil, fmt.Errorf("cannot read the file: %w", pathError.Err) // the message names the path anyway
	}
	if err != nil {
		return nil, err
	}
	text, err := document.Text(data)
	if err != nil {
		return nil, err
	}
	if bytes.HasPrefix(text, []byte("$ANSIBLE_VAULT;")) {
		return nil, ErrEncrypted
	}
	step.Locate = document.NewLocator(text).Find
	return parseText(r.Report, at.To(step), file.Name, text)
}
