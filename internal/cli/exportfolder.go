package cli

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"keyward/internal/query/export"
)

// writeFolder fills a new or empty folder with all of some files, or with none. A part of an estate would pass for a
// whole one. The files are written into a hidden folder first, which no estate includes if the command is killed.
func writeFolder(folder string, files []export.File) (err error) {
	made := missingFolders(folder)
	defer func() {
		for _, path := range made {
			if err != nil {
				_ = os.Remove(path) // it stays if somebody else has put something there
			}
		}
	}()
	if err := os.MkdirAll(folder, 0o755); err != nil {
		return err
	}
	staging, err := os.MkdirTemp(folder, ".keyward-export-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(staging)
	for _, file := range files {
		if err := createFile(filepath.Join(staging, file.Path), file.Content); err != nil {
			return err
		}
	}
	return moveAll(staging, folder)
}

// missingFolders returns a folder and those above it as far as they do not exist, the innermost first.
func missingFolders(folder string) (missing []string) {
	for path := filepath.Clean(folder); path != filepath.Dir(path); path = filepath.Dir(path) {
		if _, err := os.Lstat(path); errors.Is(err, fs.ErrNotExist) {
			missing = append(missing, path)
		}
	}
	return missing
}

// createFile replaces no file. Where case does not count, two owners can have the same folder.
func createFile(path, content string) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644)
	if err != nil {
		return err
	}
	_, err = file.WriteString(content)
	return errors.Join(err, file.Close())
}

// moveAll moves the entries of one folder into another, and after a failure takes back those that it has moved.
func moveAll(from, to string) error {
	entries, err := os.ReadDir(from)
	for i, entry := range entries {
		if err := os.Rename(filepath.Join(from, entry.Name()), filepath.Join(to, entry.Name())); err != nil {
			for _, moved := range entries[:i] {
				err = errors.Join(err, os.RemoveAll(filepath.Join(to, moved.Name())))
			}
			return err
		}
	}
	return err
}
