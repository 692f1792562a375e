package cli

import (
	"fmt"
	"hash/crc32"
	"io"
	"os"

	"keyward/internal/diag/selfcheck"
)

// readyLine tells the action plugin that the module has started. Whatever goes wrong
// after that is not caused by the cache, and so must not lead to a second run.
const readyLine = "keyward-ready"

// runCached is how the action plugin starts the copy in a host's cache: --cached CRC32 FOLDER COMMAND...
// The process starts in the cache, moves to the folder, and runs the command while it checks its own file.
func (p Program) runCached(path string, args []string) int {
	if len(args) < 2 {
		return p.misuse("--cached is for the action plugin, and takes a checksum and a folder")
	}
	checksum, folder, command := args[0], args[1], args[2:]
	file, err := os.Open(path)
	if err != nil {
		return exitFailed
	}
	// After become, the task's user may not be allowed into the login user's folder.
	if os.Chdir(folder) != nil && os.Chdir("/") != nil {
		return exitFailed
	}
	stdout := p.Stdout
	selfcheck.Start(func() {
		defer file.Close()
		if !hasChecksum(file, checksum) {
			os.Exit(exitFailed)
		}
		fmt.Fprintln(stdout, readyLine)
	})
	defer selfcheck.Wait()
	if len(command) == 0 || p.findModule(command[0]) == nil { // the commands write files that do not wait for the check
		selfcheck.Wait()
	}
	p.Stdout, p.Stderr = selfcheck.Writer{Next: p.Stdout}, selfcheck.Writer{Next: p.Stderr}
	return p.Run(append([]string{path}, command...))
}

// hasChecksum reports whether a file has the given CRC-32. That finds accidental damage.
// What keeps out a deliberate change is the owner and mode of the cache folder.
func hasChecksum(file io.Reader, checksum string) bool {
	sum := crc32.NewIEEE()
	_, err := io.Copy(sum, file)
	return err == nil && fmt.Sprintf("%08x", sum.Sum32()) == checksum
}
