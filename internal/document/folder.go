package document

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// Extensions are those of the files that count in a folder.
var Extensions = []string{".json", ".yaml", ".yml"}

// File is a document that has yet to be read.
type File struct {
	Name string
	Read func() ([]byte, error)
}

// Files returns the file at a path or, for a folder, the documents in it and below it, sorted by name.
// It follows links, and passes over hidden files and folders.
func Files(path string) ([]File, error) {
	if !IsFolder(path) {
		return []File{fileAt(path)}, nil
	}
	files, err := folderWalk{}.filesBelow(path)
	slices.SortFunc(files, func(a, b File) int { return strings.Compare(a.Name, b.Name) })
	return files, err
}

// IsFolder reports whether a path leads to a folder.
func IsFolder(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

func fileAt(path string) File {
	return File{Name: path, Read: func() ([]byte, error) { return ReadFile(path) }}
}

// MaxPaths is through how many paths symbolic links may lead to one folder. Their number can double with each level.
const MaxPaths = 10

// folderWalk counts the paths that have led to each folder.
type folderWalk map[string]int

func (w folderWalk) filesBelow(folder string) ([]File, error) {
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
	var files []File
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
			below, err := w.filesBelow(path)
			if err != nil {
				return nil, err
			}
			files = append(files, below...)
		case !slices.Contains(Extensions, strings.ToLower(filepath.Ext(path))):
		case !info.Mode().IsRegular(): // reading it might never end
			return nil, fmt.Errorf("%s is a pipe or a device, and not a file; move it out of the folder", path)
		default:
			files = append(files, fileAt(path))
		}
	}
	return files, nil
}
