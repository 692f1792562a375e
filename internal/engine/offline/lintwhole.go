package offline

import (
	"os"
	"path/filepath"
	"slices"

	"keyward/internal/acl"
	"keyward/internal/diag"
	"keyward/internal/estate"
	"keyward/internal/estate/project"
	"keyward/internal/option/document"
)

// LintWhole checks some files, each together with the estate that it is a part of. That is for a hook that is
// told only which files have changed. A file that no estate reads is checked on its own.
func LintWhole(report *diag.Report, paths []string, options LintOptions) {
	var projects, candidates []string
	for _, path := range paths {
		projects = append(projects, projectsAround(path)...)
		candidates = append(candidates, estatesAround(path)...)
	}
	isChecked := map[string]bool{}
	asProject := options
	asProject.IsProject = true
	for _, file := range acl.Sorted(projects) {
		_, read := checkPath(report, file, asProject)
		for _, path := range read {
			for ; path != filepath.Dir(path); path = filepath.Dir(path) { // its folders are no estates of their own
				isChecked[path] = true
			}
		}
	}
	for _, candidate := range acl.Sorted(candidates) {
		if isChecked[candidate] || !holdsEstate(candidate) {
			continue
		}
		_, read := checkPath(report, candidate, options)
		for _, file := range read {
			isChecked[filepath.Clean(file)] = true
		}
	}
	for _, path := range paths {
		if !isChecked[filepath.Clean(path)] {
			Lint(report, path, options)
		}
	}
}

// projectsAround returns the project files in the folder of a file, and in those from there up to the working one.
func projectsAround(path string) (files []string) {
	own := filepath.Dir(path)
	for folder := own; folder == own || filepath.IsLocal(folder); folder = filepath.Join(folder, "..") {
		file := filepath.Join(folder, project.DefaultName)
		if project.IsAt(file) {
			files = append(files, file)
		}
	}
	return files
}

// estatesAround returns the paths that may be the estate of a file. That is a folder named acl or acls.
// Without one, it is a folder named policies, or the estate file that an export puts beside that.
// Below the working folder it is the outermost, or else a team could lift its limit by naming a folder so.
func estatesAround(path string) (estates []string) {
	if info, err := os.Stat(path); err == nil && info.IsDir() {
		return nil
	}
	hasACLFolder := false
	for folder := filepath.Dir(path); folder != filepath.Dir(folder); folder = filepath.Dir(folder) {
		switch name := filepath.Base(folder); {
		case hasACLFolder && !filepath.IsLocal(folder):
		case name == "acl", name == "acls":
			estates, hasACLFolder = []string{folder}, true
		case name == "policies" && !hasACLFolder:
			estates = []string{folder}
			for _, extension := range document.Extensions {
				estates = append(estates, filepath.Join(filepath.Dir(folder), "estate"+extension))
			}
		}
	}
	return estates
}

func holdsEstate(path string) bool {
	reader := estate.Reader{Report: &diag.Report{}} // checking it reports its problems
	return slices.ContainsFunc(reader.NewBuilder().AddSources(nil, reader.Open(nil, path)), (*estate.File).IsEstate)
}
