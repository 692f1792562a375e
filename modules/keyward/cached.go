package main

import (
	"fmt"
	"hash/crc32"
	"io"
	"os"
)

// readyLine tells the action plugin that the module has started, so that what goes
// wrong afterwards is not the cache's fault, and must not lead to a second run.
const readyLine = "keyward-ready"

// intact reports whether this program's file has the given CRC-32. That finds damage
// in a cached copy in a millisecond; the cache folder's owner and mode keep out malice.
func intact(checksum string) bool {
	file, err := os.Open(os.Args[0])
	if err != nil {
		return false
	}
	defer file.Close()
	hash := crc32.NewIEEE()
	_, err = io.Copy(hash, file)
	return err == nil && fmt.Sprintf("%08x", hash.Sum32()) == checksum
}
