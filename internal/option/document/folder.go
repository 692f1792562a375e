package document

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// Extensions are those of the estate files in a folder.
var Extensions = []string{".json", ".yaml", ".yml"}

// RulesExtension is that of a file that counts only if an estate file names it.
const RulesExtension = ".hcl"

// Location is a file or a folder that a user has given.
type Location struct {
	Path     string
	IsFolder bool
	// Files are sorted paths from the estate's folder. For a single file, that is the folder that it is in.
	Files []string
	// Read takes such a path. Beside a single file, it also finds others.
	Read func(below string) ([]byte, error)
	// Resolve takes such a path too, and returns where its symbolic links lead, as a path from the estate's folder.
	Resolve func(below string) string
	// Open takes such a path too, and returns the file or folder that is there.
	Open func(below string) (Location, error)
}

// Surroundings are the project files in the folders above a file or a folder.
// Each path in them is absolute, and is there both as it is written and with its symbolic links resolved.
type Surroundings struct {
	// Paths are those of the file or the folder.
	Paths []string
	// Projects has the paths in the src of each project file. A broken one has none.
	Projects map[string][]string
}

// LeadsOut reports whether symbolic links take a file out of the estate's folder, or to something hidden in it.
// A file that the user has named may be anywhere.
func (s Location) LeadsOut(below string) bool {
	if !s.IsFolder && below == filepath.Base(s.Path) {
		return false
	}
	resolved := s.Resolve(below)
	isHidden := func(name string) bool { return strings.HasPrefix(name, ".") } // so is ".."
	return resolved != below && slices.ContainsFunc(strings.Split(resolved, string(filepath.Separator)), isHidden)
}

// IsRead reports whether a file in a folder can be a part of an estate.
func IsRead(path string) bool {
	return HasExtension(path, Extensions...) || HasExtension(path, RulesExtension)
}

// NameOf returns a file's path as the user would write it.
func (s Location) NameOf(below string) string {
	switch {
	case s.IsFolder:
		return filepath.Join(s.Path, below)
	case below == filepath.Base(s.Path):
		return s.Path
	}
	return filepath.Join(filepath.Dir(s.Path), below)
}

// Open lists the files in a folder and below it. It follows links, and passes over hidden files and folders.
// Any other path is one file, which may be a pipe.
func Open(path string) (source Location, err error) {
	info, missing := os.Stat(path) // reading a missing file reports that
	source = Location{Path: path, IsFolder: missing == nil && info.IsDir(), Files: []string{filepath.Base(path)}}
	source.Read = func(below string) ([]byte, error) {
		name := source.NameOf(below)
		if info, err := os.Stat(name); name != path && err == nil && !info.Mode().IsRegular() {
			return nil, notAFile(name)
		}
		return ReadFile(name)
	}
	source.Resolve = func(below string) string {
		relative, _ := filepath.Rel(RealPath(source.NameOf(".")), RealPath(source.NameOf(below))) // both are absolute
		return relative
	}
	source.Open = func(below string) (Location, error) {
		info, err := os.Stat(source.NameOf(below))
		if err == nil && !info.IsDir() && !info.Mode().IsRegular() {
			return Location{}, notAFile(source.NameOf(below))
		}
		return Open(source.NameOf(below))
	}
	if source.IsFolder {
		source.Files, err = folderWalk{}.filesBelow(path, "")
		slices.Sort(source.Files)
	}
	return source, err
}

// RealPath returns an absolute path without symbolic links. It leaves those of a missing file, which reading reports.
func RealPath(path string) string {
	absolute, _ := filepath.Abs(path)
	resolved, _ := filepath.EvalSymlinks(absolute)
	return cmp.Or(resolved, absolute)
}

// notAFile is the error for something that reading might never get to the end of.
func notAFile(path string) error {
	return fmt.Errorf("%s is a pipe or a device, and not a file; move it out of the folder", path)
}

// HasExtension reports whether a path ends in one of some extensions, in any case.
func HasExtension(path string, extensions ...string) bool {
	return slices.Contains(extensions, strings.ToLower(filepath.Ext(path)))
}

// MaxPaths is through how many paths symbolic links may lead to one folder. Their number can double with each level.
const MaxPaths = 10

// folderWalk counts the paths that have led to each folder.
type folderWalk map[string]int

func (w folderWalk) filesBelow(root, subfolder string) ([]string, error) {
	folder := filepath.Join(root, subfolder)
	resolved, err := filepath.EvalSymlinks(folder)
	if err != nil {
		return nil, err
	}
	if w[resolved]++; w[resolved] > MaxPaths {
		return nil, fmt.Errorf("symbolic links lead to the folder %s in more than %d ways; keep one", resolved, MaxPaths)
	}
	entries, err := os.ReadDir(folder)
	if err != nil {
		return nil, err
	}
	var files []string
	for _, entry := range entries {
		if strings.HasPrefix(entry.Name(), ".") {
			continue
		}
		path := filepath.Join(folder, entry.Name())
		info, err := os.Stat(path)
		switch {
		case err != nil: // a broken link may have led to a team's whole folder
			return nil, err
		case info.IsDir():
			below, err := w.filesBelow(root, filepath.Join(subfolder, entry.Name()))
			if err != nil {
				return nil, err
			}
			files = append(files, below...)
		case HasExtension(path, Extensions...) && !info.Mode().IsRegular():
			return nil, notAFile(path)
		default:
			files = append(files, filepath.Join(subfolder, entry.Name()))
		}
	}
	return files, nil
}
