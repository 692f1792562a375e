package project

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"keyward/internal/acl"
	"keyward/internal/diag"
	"keyward/internal/estate"
	"keyward/internal/option/document"
	"keyward/internal/plan"
)

// Overlap is a path that cannot be read apart from a project.
type Overlap struct {
	Path, ProjectFile string
	isBroken          bool
}

func (o *Overlap) String() string {
	if o.isBroken {
		return fmt.Sprintf("%s may have files of the project in %s, which is broken", o.Path, o.ProjectFile)
	}
	return fmt.Sprintf("%s has files of the project in %s, whose owner and limits would not apply", o.Path, o.ProjectFile)
}

// FindOverlap returns the first overlap of some paths on this host, or nil.
func FindOverlap(paths ...string) *Overlap {
	for _, path := range paths {
		if overlap := OverlapIn(SurroundingsOf(path), path); overlap != nil {
			return overlap
		}
	}
	return nil
}

// OverlapIn returns nil if the path has no file of the projects around it.
func OverlapIn(around document.Surroundings, path string) *Overlap {
	overlaps := func(source string) bool {
		return slices.ContainsFunc(around.Paths, func(given string) bool {
			return plan.IsWithin(source, given) || plan.IsWithin(given, source)
		})
	}
	for _, file := range slices.Sorted(maps.Keys(around.Projects)) {
		if src := around.Projects[file]; len(src) == 0 || slices.ContainsFunc(src, overlaps) {
			return &Overlap{Path: path, ProjectFile: file, isBroken: len(src) == 0}
		}
	}
	return nil
}

// SurroundingsOf looks above a path on this host, and in the working folder. It names the project files from there.
func SurroundingsOf(path string) document.Surroundings {
	working := document.RealPath(".")
	around := document.Surroundings{Paths: spellings(working, path), Projects: map[string][]string{}}
	folders := []string{working}
	for _, below := range around.Paths {
		for ; below != filepath.Dir(below); below = filepath.Dir(below) {
			folders = append(folders, filepath.Dir(below))
		}
	}
	for _, folder := range acl.Sorted(folders) {
		file, _ := filepath.Rel(working, filepath.Join(folder, DefaultName)) // both are absolute
		if IsAt(file) {
			around.Projects[file] = spellings(folder, Input{}.WithFile(&diag.Report{}, nil, file).file.src...)
		}
	}
	return around
}

// spellings returns each of some paths from a folder as Surroundings have it.
func spellings(folder string, paths ...string) (spelt []string) {
	for _, path := range paths {
		if !filepath.IsAbs(path) {
			path = filepath.Join(folder, path)
		}
		spelt = append(spelt, filepath.Clean(path), document.RealPath(path))
	}
	return spelt
}

// IsAt reports whether a path has a project file, which may be broken. That is any file but a playbook or an estate.
func IsAt(path string) bool {
	if _, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) {
		return false
	}
	reader := estate.Reader{Report: &diag.Report{}}
	for _, file := range reader.NewBuilder().AddSources(nil, reader.Open(nil, path)) {
		if _, isPlaybook := file.Content.([]any); isPlaybook || file.Err == nil && file.IsEstate() {
			return false
		}
	}
	return true
}
