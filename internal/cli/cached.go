package cli

import (
	"fmt"
	"hash/crc32"
	"os"
	"runtime"
	"syscall"
	"time"
)

// readyLine tells the action plugin that the module has started. Whatever goes wrong
// after that is not caused by the cache, and so must not lead to a second run.
const readyLine = "keyward-ready"

const shortTask = 10 * time.Millisecond

// runCached is how the action plugin starts the copy in a host's cache: --cached CRC32 FOLDER COMMAND...
// The process starts in the cache, checks its own file, moves to the folder, and runs the command.
func (p Program) runCached(path string, args []string) int {
	if len(args) < 2 {
		return p.misuse("--cached is for the action plugin, and takes a checksum and a folder")
	}
	checksum, folder, command := args[0], args[1], args[2:]
	if !isIntact(path, checksum) {
		return exitFailed
	}
	// After become, the task's user may not be allowed into the login user's folder.
	if os.Chdir(folder) != nil && os.Chdir("/") != nil {
		return exitFailed
	}
	// On the controller, the plugin starts us with one core, which is the fastest way through a short task.
	time.AfterFunc(shortTask, runtime.SetDefaultGOMAXPROCS)
	fmt.Fprintln(p.Stdout, readyLine)
	return p.Run(append([]string{path}, command...))
}

// checkLasts is how long a file that nobody has written to stays trusted after a check.
const checkLasts = time.Minute

// isIntact spares most tasks the check, which would be a third of their time. After a check, it
// gives the file a modification time with a fraction that any write would replace.
func isIntact(path, checksum string) bool {
	stamp := time.Duration(crc32.ChecksumIEEE([]byte(checksum))%999_999+1) * time.Microsecond
	if info, err := os.Stat(path); err == nil && info.ModTime().Nanosecond() == int(stamp) {
		if time.Since(info.ModTime()).Abs() < checkLasts {
			return true
		}
	}
	if !hasChecksum(path, checksum) {
		return false
	}
	_ = os.Chtimes(path, time.Time{}, time.Now().Truncate(time.Second).Add(stamp)) // otherwise the next task checks again
	return true
}

// hasChecksum reports whether a file has the given CRC-32. That finds accidental damage.
// What keeps out a deliberate change is the owner and mode of the cache folder.
func hasChecksum(path, checksum string) bool {
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return false
	}
	// Mapping the file takes a third of the time of reading it.
	content, err := syscall.Mmap(int(file.Fd()), 0, int(info.Size()), syscall.PROT_READ, syscall.MAP_PRIVATE)
	return err == nil && fmt.Sprintf("%08x", crc32.ChecksumIEEE(content)) == checksum
}
