package playbooks_test

import (
	"fmt"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"keyward/modules"
	h "keyward/tests/harness"
)

func archiveOf(t *testing.T, platform string) string {
	return filepath.Join(filepath.Dir(h.Tarball(t)), "command", fmt.Sprintf("keyward-%s-%s.tar.gz", modules.Version, platform))
}

func TestTheCommandRunsFromItsArchiveAlone(t *testing.T) {
	t.Parallel()
	folder, archive := t.TempDir(), archiveOf(t, runtime.GOOS+"-"+runtime.GOARCH)
	sums := h.Command(t, "sha256sum", "--check", "SHA256SUMS")
	sums.Dir = filepath.Dir(archive)
	h.Equal(t, "the archives", strings.Count(h.Output(t, sums), ".tar.gz: OK"), 5)
	h.Contains(t, h.Output(t, h.Command(t, "tar", "-xvzf", archive, "-C", folder)), "LICENSE", "licenses/go/LICENSE", "licenses/github.com/hashicorp/hcl@")

	h.WriteFile(t, filepath.Join(folder, "old.yml"), "tokens: [{name: web}]")
	h.WriteFile(t, filepath.Join(folder, "new.yml"), "tokens: [{name: web, service_identities: [web]}]")
	diff := h.Command(t, "/bin/sh", "-c", "keyward diff old.yml new.yml")
	diff.Dir, diff.Env = folder, []string{"PATH=" + folder}
	h.Contains(t, h.Output(t, diff), `token web GAINS write on service "web"`)

	c := h.Start(t, h.Options{})
	h.WriteFile(t, filepath.Join(folder, "keyward.yml"), "{owner: us, src: [acl]}")
	h.WriteFile(t, filepath.Join(folder, "acl", "web.yml"), "tokens: [{name: web, service_identities: [web], secret_file: web.token}]")
	apply := h.Command(t, "/bin/sh", "-c", "keyward apply --yes")
	apply.Dir, apply.Env = folder, []string{"PATH=" + folder, fmt.Sprint("CONSUL_HTTP_ADDR=127.0.0.1:", c.Port), "CONSUL_HTTP_TOKEN=" + c.Root}
	h.Contains(t, h.Output(t, apply), "Applied: 1 created")
	c.Verdicts(h.ReadFile(t, filepath.Join(folder, "web.token")), "can write service web", "cannot write service db")
}

func TestABuildInAnotherFolderGivesTheSameArchive(t *testing.T) {
	t.Parallel()
	platform, out := runtime.GOOS+"-"+runtime.GOARCH, t.TempDir()
	first := archiveOf(t, platform)
	build := h.Command(t, "sh", "-ec", `umask 077; PATH=$1:$PATH; scripts/dist "$2" "$3"`, "sh", h.Tool(t, "xz", "bin"), out, platform)
	build.Dir = snapshot(t)
	h.Output(t, build)
	h.Equal(t, "the archives are the same", h.ReadFile(t, filepath.Join(out, "command", filepath.Base(first))) == h.ReadFile(t, first), true)
}
