package secretfile

import (
	"os"
	"path/filepath"
	"regexp"

	"keyward/internal/diag/selfcheck"

	"golang.org/x/sys/unix"
)

// A secret is written to a temporary file, which then takes the place of the real one. A run that is killed in between
// leaves that file behind. Its writer holds a lock on it, which the kernel releases, so a later run can tell.

var tempName = regexp.MustCompile(`^\.keyward-\d+$`)

// createTemp returns a file that is locked until it is closed.
func createTemp(folder string) (*os.File, error) {
	temp, err := os.CreateTemp(folder, ".keyward-*")
	if err == nil {
		_ = unix.Flock(int(temp.Fd()), unix.LOCK_EX) // where there are no locks, nothing is taken for a leftover either
	}
	return temp, err
}

// RemoveLeftovers deletes the temporary files that killed runs have left beside the files, as far as it may.
func (files Files) RemoveLeftovers() {
	folders := map[string]bool{}
	for _, file := range files {
		folders[filepath.Dir(file.Resolved)] = true
	}
	for folder := range folders {
		entries, _ := os.ReadDir(folder) // Prepare has reported a folder that cannot be used
		for _, entry := range entries {
			if entry.Type().IsRegular() && tempName.MatchString(entry.Name()) {
				removeIfAbandoned(filepath.Join(folder, entry.Name()))
			}
		}
	}
}

// removeIfAbandoned leaves an empty file, which holds no secret, and whose writer may be about to lock it.
func removeIfAbandoned(path string) {
	selfcheck.Wait()
	temp, err := os.OpenFile(path, os.O_RDONLY|unix.O_NOFOLLOW|unix.O_NONBLOCK, 0)
	if err != nil {
		return
	}
	defer temp.Close()
	if unix.Flock(int(temp.Fd()), unix.LOCK_SH|unix.LOCK_NB) != nil {
		return
	}
	if info, err := temp.Stat(); err == nil && info.Size() > 0 {
		_ = os.Remove(path) // another run may have been quicker
	}
}
