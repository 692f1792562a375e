package project

import (
	"errors"
	"path/filepath"
	"slices"

	"keyward/internal/diag"
	"keyward/internal/option/document"
)

// What is outside the project's folder is not in its checkout, so nobody has reviewed it.
var errOutside = errors.New("a symbolic link leads this file out of the project's folder; put the file itself there")

// open returns the files and folders in src.
func (f *file) open(report *diag.Report, own document.Location) (sources []document.Location) {
	for i, path := range f.src {
		at, path := f.at.To("src"), filepath.Clean(path)
		if _, isList := f.content["src"].([]any); isList {
			at = at.To(i)
		}
		if !filepath.IsLocal(path) || !filepath.IsLocal(own.Resolve(path)) {
			report.Problems.Errorf(at, "%q leads out of the project's folder; give a path from this file "+
				"that stays inside it", path)
			continue
		}
		source, err := own.Open(path)
		if err != nil {
			report.Problems.AddErrorAt(at, err)
			continue
		}
		if source.IsFolder && path == "." {
			source.Files = slices.DeleteFunc(source.Files, func(below string) bool { return below == own.Files[0] })
		}
		if !source.IsFolder {
			path = filepath.Dir(path)
		}
		sources = append(sources, confined(source, own.Resolve(path)))
	}
	return sources
}

// confined takes the path from the project's folder to that of the source.
func confined(source document.Location, folder string) document.Location {
	read := source.Read
	source.Read = func(below string) ([]byte, error) {
		if !filepath.IsLocal(filepath.Join(folder, source.Resolve(below))) {
			return nil, errOutside
		}
		return read(below)
	}
	return source
}
