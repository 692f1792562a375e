package project

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"keyward/internal/diag"
	"keyward/internal/estate"
	"keyward/internal/plan"
)

// Overlap says why some paths cannot be read apart from the project of the working folder. It is nil if they can.
func Overlap(paths ...string) error {
	if len(paths) == 0 || !IsAt(DefaultName) {
		return nil
	}
	src := Input{}.WithFile(&diag.Report{}, nil, DefaultName).file.src
	if len(src) == 0 {
		return fmt.Errorf("%s may have files of the project in %s, which is broken", paths[0], DefaultName)
	}
	for _, path := range paths {
		given, _ := filepath.Abs(path)
		for _, below := range src {
			if source, _ := filepath.Abs(below); plan.IsWithin(source, given) || plan.IsWithin(given, source) {
				return fmt.Errorf("%s has files of the project in %s, whose owner and limits would not apply", path, DefaultName)
			}
		}
	}
	return nil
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
