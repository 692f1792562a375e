package main

import (
	"fmt"
	"hash/crc32"
	"io"
	"os"
	"syscall"
)

// readyLine tells the action plugin that the module has started, so that what goes
// wrong afterwards is not the cache's fault, and must not lead to a second run.
const readyLine = "keyward-ready"

// leaveCache starts a run from the action plugin's cache, in which the process stands.
func leaveCache(checksum, folder string) bool {
	if !intact(checksum) {
		return false
	}
	// After become, the login user's folder may be closed.
	if os.Chdir(folder) != nil && os.Chdir("/") != nil {
		return false
	}
	fmt.Println(readyLine)
	return true
}

// intact reports whether this program's file has the given CRC-32. That finds damage
// in a cached copy in a millisecond; the cache folder's owner and mode keep out malice.
func intact(checksum string) bool {
	file, err := os.Open(os.Args[0])
	if err != nil {
		return false
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return false
	}
	// Mapping takes a third of the time of reading, and every task pays it.
	content, err := syscall.Mmap(int(file.Fd()), 0, int(info.Size()), syscall.PROT_READ, syscall.MAP_SHARED)
	if err != nil {
		content, err = io.ReadAll(file)
	}
	return err == nil && fmt.Sprintf("%08x", crc32.ChecksumIEEE(content)) == checksum
}
