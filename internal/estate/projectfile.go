package estate

import (
	"keyward/internal/diag"
	"keyward/internal/option/document"
)

// ErrProject is the error for a project file that is given as an estate, or that is in an estate's folder.
var ErrProject = diag.Errorf("this is a project file, and no part of an estate; name it with %s, "+
	"and keep it out of the folders in src", diag.Option("project"))

func isProject(content any) bool {
	mapping, _ := content.(map[string]any)
	return mapping["src"] != nil
}

// ReadProjectFile returns a file's place and its content. That is nil if an error has been reported.
func (r Reader) ReadProjectFile(at diag.Path, source document.Location) (diag.Path, map[string]any) {
	if source.IsFolder {
		r.Report.Problems.Errorf(at.To(&diag.File{Name: source.Path}), "this is a folder; name the project file in it")
		return at, nil
	}
	file := r.NewBuilder().newFile(at, &source, source.Files[0])
	file.read(r.Report)
	content, isMapping := file.Content.(map[string]any)
	switch {
	case file.Err != nil:
		r.Report.Problems.AddErrorAt(file.At, file.Err)
		return file.At, nil
	case !isMapping:
		r.Report.Problems.Errorf(file.At, "a project file must hold a mapping with at least owner and src")
	}
	file.checkTexts(&r.Report.Problems, content)
	return file.At, content
}
