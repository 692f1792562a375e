// Command binaries builds the keyward binary for platforms such as linux-amd64, and
// lists each in the folder's manifest.json, which the action plugin reads.
//
//	go run ./tools/binaries FOLDER PLATFORM...
package main

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"io/fs"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

type sums struct {
	SHA256 string `json:"sha256"`
	CRC32  string `json:"crc32"`
}

func main() {
	if len(os.Args) < 3 {
		log.Fatal("usage: binaries FOLDER PLATFORM...")
	}
	for _, platform := range os.Args[2:] {
		if err := add(os.Args[1], platform); err != nil {
			log.Fatalf("%s: %v", platform, err)
		}
	}
}

// mainPlatform is the most used. The others are built without inlining, which keeps the tarball under Galaxy's limit.
const mainPlatform = "linux-amd64"

func add(folder, platform string) error {
	system, processor, _ := strings.Cut(platform, "-")
	path := filepath.Join(folder, "keyward-"+platform)
	args := []string{"build", "-trimpath", "-buildvcs=false", "-ldflags=-s -w", "-o", path}
	if platform != mainPlatform {
		args = append(args, "-gcflags=all=-l")
	}
	build := exec.CommandContext(context.Background(), "go", append(args, "./modules/keyward")...)
	build.Env = append(os.Environ(), "CGO_ENABLED=0", "GOOS="+system, "GOARCH="+processor)
	build.Stderr = os.Stderr
	if err := build.Run(); err != nil {
		return err
	}
	content, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	return list(filepath.Join(folder, "manifest.json"), platform, sums{
		SHA256: fmt.Sprintf("%x", sha256.Sum256(content)),
		CRC32:  fmt.Sprintf("%08x", crc32.ChecksumIEEE(content)),
	})
}

// list replaces the manifest in one step, since other tasks read it without a lock.
func list(path, platform string, entry sums) error {
	manifest := map[string]sums{}
	text, err := os.ReadFile(path)
	if err == nil {
		err = json.Unmarshal(text, &manifest)
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	manifest[platform] = entry
	text, err = json.MarshalIndent(manifest, "", "  ")
	if err != nil {
		return err
	}
	if err := os.WriteFile(path+".new", append(text, '\n'), 0o644); err != nil {
		return err
	}
	return os.Rename(path+".new", path)
}
