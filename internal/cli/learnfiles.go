package cli

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/google/renameio/v2"

	"keyward/internal/diag"
	"keyward/internal/learn/proxy"
	"keyward/internal/output"
	"keyward/internal/report"
)

// This file writes what learn has recorded.

func checkWritable(path string) error {
	if path == "" {
		return nil
	}
	_, missing := os.Lstat(path)
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE, 0o644)
	if err != nil {
		return fmt.Errorf("--out: %w", err)
	}
	if missing != nil {
		defer os.Remove(path) //nolint:errcheck // it has just been made
	}
	return file.Close()
}

// finish writes the files, and returns what has been learned.
func (a *learnArgs) finish(problems *diag.Report, relay *proxy.Recorder) (output.Result, error) {
	clients, err := relay.Clients()
	if len(clients) == 0 {
		problems.Problems.Warnf(nil, "no call came, so there are no rules; the client must talk to the proxy's address")
	}
	var all []report.Learned
	for i, client := range clients {
		if i == 0 && a.merge != "" {
			client = client.Merge(a.earlier, a.merge)
		}
		problems.Problems.Add(client.Caveats()...)
		learned := report.Learned{Client: client}
		if a.out != "" {
			learned.Path = numbered(a.out, i)
			learned.IsSaved = save(problems, learned)
		}
		all = append(all, learned)
	}
	return report.Recording(all, relay.Calls()), err
}

func save(problems *diag.Report, learned report.Learned) (isSaved bool) {
	err := replaceFile(learned.Path, output.File(problems, learned.File()))
	if err != nil {
		problems.Problems.Errorf(nil, "%v; the rules are printed instead", err)
	}
	return err == nil
}

// replaceFile leaves the old file as it is if the new one cannot be written. It writes through a link, or to a device.
func replaceFile(path string, content []byte) error {
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return os.WriteFile(path, content, 0o644)
	}
	resolved, _ := filepath.EvalSymlinks(path) // a new file has no target
	return renameio.WriteFile(cmp.Or(resolved, path), content, 0o644)
}

// numbered gives each client but the first a file of its own.
func numbered(path string, index int) string {
	if index == 0 {
		return path
	}
	extension := filepath.Ext(path)
	return fmt.Sprintf("%s-%d%s", strings.TrimSuffix(path, extension), index+1, extension)
}
