// Command archive packs files into a tar.gz whose bytes depend only on their names and contents.
//
//	go run ./tools/archive ARCHIVE PROGRAM FOLDER
//
// The archive has the program as keyward, and then all that is in the folder.
package main

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"errors"
	"io/fs"
	"log"
	"os"
	"path/filepath"
	"time"
)

func main() {
	if len(os.Args) != 4 {
		log.Fatal("usage: archive ARCHIVE PROGRAM FOLDER")
	}
	if err := pack(os.Args[1], os.Args[2], os.Args[3]); err != nil {
		log.Fatal(err)
	}
}

func pack(path, program, folder string) error {
	var packed bytes.Buffer
	compressor := gzip.NewWriter(&packed)
	archive := tar.NewWriter(compressor)
	if err := add(archive, "keyward", program, 0o755); err != nil {
		return err
	}
	err := fs.WalkDir(os.DirFS(folder), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		return add(archive, name, filepath.Join(folder, name), 0o644)
	})
	if err := errors.Join(err, archive.Close(), compressor.Close()); err != nil {
		return err
	}
	return os.WriteFile(path, packed.Bytes(), 0o644)
}

// fixedTime is that of every file. Some tar programs warn of the year 1970.
var fixedTime = time.Date(2000, time.January, 1, 0, 0, 0, 0, time.UTC)

func add(archive *tar.Writer, name, source string, mode int64) error {
	content, err := os.ReadFile(source)
	if err != nil {
		return err
	}
	header := tar.Header{Name: name, Mode: mode, Size: int64(len(content)), ModTime: fixedTime}
	if err := archive.WriteHeader(&header); err != nil {
		return err
	}
	_, err = archive.Write(content)
	return err
}
