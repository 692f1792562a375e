// Package secretfile keeps a token's secret in a file that only its owner, and perhaps its group, can read.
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
	"syscall"
	"unicode"
	"unicode/utf8"

	"keyward/internal/diag/selfcheck"

	"golang.org/x/sys/unix"
)

const (
	// privateMode is that of a new file. widestMode has all that its owner may choose to allow afterwards.
	privateMode = 0o600
	widestMode  = 0o640
	// maxBytes is far more than any secret; a larger file is something else.
	maxBytes = 4096
)

// File is the state of a secret's file before a task.
type File struct {
	Destination
	// Resolved is the same for every way of writing the path. No symbolic link leads to its folder.
	Resolved string
	// Content is "" if there is no file yet.
	Content string
	// Fits is true if the file exists, is private, and has the owner, group and mode that the target gives.
	Fits bool
	// Assumed is true if the file is on another host, and is taken to be as the last run left it.
	Assumed bool
	// private is true if the file exists, others have no access to it, and its group can at most read it.
	private bool
	mode    fs.FileMode
}

// unread returns a file that is taken not to exist, for a plan that is made away from the task's host.
func unread(target Destination) *File {
	folder, name := filepath.Split(target.Path)
	return &File{Destination: target, Resolved: filepath.Join(ResolveFolder(folder), name)}
}

// read returns the state of a file, which need not exist.
func read(target Destination) (*File, error) {
	f := unread(target)
	info, err := os.Lstat(f.Path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return f, nil
	case err != nil:
		return nil, err
	case !info.Mode().IsRegular() || info.Size() > maxBytes:
		return nil, fmt.Errorf("%s is a folder, a link or a large file, and would be replaced; "+
			"name a file for the secret alone", f.Path)
	}
	content, err := os.ReadFile(f.Path)
	if err != nil {
		return nil, err
	}
	f.Content = strings.TrimSpace(string(content))
	f.mode = info.Mode().Perm()
	f.private = f.mode&^widestMode == 0

	wanted, err := f.ownership() // checkOwner reports the error
	status := info.Sys().(*syscall.Stat_t)
	hasOwner := err == nil && wanted.accepts(ownership{int(status.Uid), int(status.Gid)})
	f.Fits = f.private && hasOwner && (f.Mode == 0 || f.Mode == f.mode)
	return f, nil
}

// ResolveFolder returns an absolute path with the symbolic links followed, as far as the folder exists.
func ResolveFolder(folder string) string {
	const separator = string(filepath.Separator)
	if !filepath.IsAbs(folder) {
		working, _ := os.Getwd()              // without one, a write fails too
		folder = working + separator + folder // Join would take ".." out before the link in front of it is followed
	}
	if resolved, err := filepath.EvalSymlinks(folder); err == nil {
		return resolved
	}
	parent, name := filepath.Split(strings.TrimRight(folder, separator))
	return filepath.Join(ResolveFolder(parent), name)
}

// checkWritable makes sure that Write can succeed, without writing anything.
func (f *File) checkWritable() error {
	folder := filepath.Dir(f.Resolved)
	if err := unix.Access(folder, unix.W_OK|unix.X_OK); err != nil {
		return fmt.Errorf("cannot write in the folder %s (%w); create it, or use become", folder, err)
	}
	return nil
}

// Write replaces the file in one step, so that a reader never sees part of a secret.
// With keepMode, a private file keeps its mode, such as 0400 or 0640, unless the target gives one.
func (f *File) Write(secret string, keepMode bool) error {
	selfcheck.Wait()
	temp, err := createTemp(filepath.Dir(f.Resolved))
	if err != nil {
		return fmt.Errorf("secret_file: %w", err)
	}
	defer temp.Close()
	defer os.Remove(temp.Name())
	mode := fs.FileMode(privateMode)
	// If the group could not be kept, the old mode would open the secret to another one.
	if keptOwner := f.keepOwner(temp); keptOwner && keepMode && f.private {
		mode = f.mode
	}
	wanted, ownerErr := f.ownership()
	_, err = io.WriteString(temp, secret)
	err = errors.Join(err, ownerErr, temp.Chown(wanted.uid, wanted.gid), temp.Chmod(cmp.Or(f.Mode, mode)))
	err = errors.Join(err, temp.Sync())
	if err == nil {
		err = os.Rename(temp.Name(), f.Resolved)
	}
	if err != nil {
		return fmt.Errorf("secret_file: %w", err)
	}
	return nil
}

// keepOwner lets the service that could read the old secret read the new one.
func (f *File) keepOwner(temp *os.File) (kept bool) {
	var old unix.Stat_t
	// Only root may give a file away, and only root needs to.
	return unix.Lstat(f.Path, &old) == nil && temp.Chown(int(old.Uid), int(old.Gid)) == nil
}

// LooksLikeOneSecret reports whether the content could be a token's secret, and is not a configuration or the like.
func (f *File) LooksLikeOneSecret() bool {
	isForeign := func(r rune) bool {
		return !unicode.IsPrint(r) || r == utf8.RuneError || strings.ContainsRune(` "'={}:`, r)
	}
	return !strings.ContainsFunc(f.Content, isForeign)
}

// Remove deletes the file, unless it is gone, or another run has given it a secret since it was read.
func (f *File) Remove() error {
	selfcheck.Wait()
	if now, err := read(f.Destination); err == nil && now.Content != f.Content {
		return nil
	}
	if err := os.Remove(f.Path); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("secret_file: %w", err)
	}
	return nil
}

// NotASecretFile explains why a file that holds no token's secret is not overwritten.
func (f *File) NotASecretFile() string {
	return f.Path + " holds something other than a secret of this cluster, which would be lost; " +
		"name a file for the secret alone, or delete this one"
}
