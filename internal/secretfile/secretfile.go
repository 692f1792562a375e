// Package secretfile keeps a token's secret in a file that only its owner can read.
package secretfile

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/sys/unix"
)

const (
	mode = 0o600
	// maxBytes is far more than any secret; a larger file is something else.
	maxBytes = 4096
)

// File is the state of a secret's file before a task.
type File struct {
	Path string
	// Content is "" if there is no file yet.
	Content string
	// Private is true if the file exists with mode 0600.
	Private bool
}

// Read looks at path. With writable, it also makes sure, without writing, that Write can
// succeed; if not, the file comes with the error.
func Read(path string, writable bool) (*File, error) {
	f := &File{Path: path}
	info, err := os.Lstat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
	case err != nil:
		return nil, err
	case !info.Mode().IsRegular() || info.Size() > maxBytes:
		return nil, fmt.Errorf("%s is a folder, a link or a large file, and would be replaced; name a file for the secret alone", path)
	default:
		content, err := os.ReadFile(path)
		if err != nil {
			return nil, err
		}
		f.Content, f.Private = strings.TrimSpace(string(content)), info.Mode().Perm() == mode
	}
	if !writable {
		return f, nil
	}
	if err := unix.Access(filepath.Dir(path), unix.W_OK|unix.X_OK); err != nil {
		return f, fmt.Errorf("cannot write in the folder %s (%w); create it, or use become", filepath.Dir(path), err)
	}
	return f, nil
}

// Resolved is the same for every spelling of the file's path.
func (f *File) Resolved() string {
	path, _ := filepath.Abs(f.Path) // without a working folder, a write fails too
	if folder, err := filepath.EvalSymlinks(filepath.Dir(path)); err == nil {
		return filepath.Join(folder, filepath.Base(path))
	}
	return cmp.Or(path, f.Path)
}

// Write replaces the file in one step, so that a reader never sees part of a secret.
func (f *File) Write(secret string) error {
	temp, err := os.CreateTemp(filepath.Dir(f.Path), ".keyward-*")
	if err != nil {
		return fmt.Errorf("secret_file: %w", err)
	}
	defer os.Remove(temp.Name())
	f.keepOwner(temp)
	_, err = io.WriteString(temp, secret)
	if err = errors.Join(err, temp.Chmod(mode), temp.Sync(), temp.Close()); err == nil {
		err = os.Rename(temp.Name(), f.Path)
	}
	if err != nil {
		return fmt.Errorf("secret_file: %w", err)
	}
	return nil
}

// keepOwner lets the service that could read the old secret read the new one.
func (f *File) keepOwner(temp *os.File) {
	var old unix.Stat_t
	if unix.Lstat(f.Path, &old) == nil {
		_ = temp.Chown(int(old.Uid), int(old.Gid)) // only root may, and only root needs to
	}
}

// Remove deletes the file, if it is there.
func (f *File) Remove() error {
	if err := os.Remove(f.Path); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("secret_file: %w", err)
	}
	return nil
}
