package faults_test

import (
	"bytes"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"syscall"
	"testing"
	"time"

	h "keyward/tests/harness"
)

// The binary's own file is a pipe here, so its check lasts until the test closes that.
func TestADamagedBinaryOnlyReads(t *testing.T) {
	t.Parallel()
	c := h.Start(t, h.Options{})
	c.Task("consul_token", "{name: old}").Run().Changed()
	for _, args := range []string{"{name: new}", "{name: old, secret_file: old.token}", "{name: old}"} {
		own := filepath.Join(t.TempDir(), "keyward")
		h.Must(t, syscall.Mkfifo(own, 0o600))
		var output bytes.Buffer
		cmd := c.Task("consul_token", "%s", args).Command(false)
		cmd.Args = append([]string{own, "--cached", "12345678", c.Folder}, cmd.Args[1:]...)
		cmd.Stdout, cmd.Stderr = &output, &output
		c.Requests()
		h.Must(t, cmd.Start())
		pipe, err := os.OpenFile(own, os.O_WRONLY, 0)
		h.Must(t, err)

		var requests []h.Request
		h.Eventually(t, "a read while the check goes on", func() bool {
			requests = append(requests, c.Requests()...)
			return len(requests) > 0
		})
		time.Sleep(300 * time.Millisecond) // it would have finished by then
		h.Must(t, pipe.Close())

		h.Equal(t, "it fails", cmd.Wait() != nil, true)
		h.Equal(t, "its output", output.String(), "")
		h.Equal(t, "it has written", slices.ContainsFunc(append(requests, c.Requests()...), h.Request.IsWrite), false)
		_, err = os.Stat(filepath.Join(c.Folder, "old.token"))
		h.Equal(t, "there is no secret file", errors.Is(err, fs.ErrNotExist), true)
	}
}
