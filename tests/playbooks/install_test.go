package playbooks_test

import (
	"archive/tar"
	"compress/gzip"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"keyward/modules"
	h "keyward/tests/harness"
)

// theTask runs as it stands, on a server that still takes a free-text secret.
const theTask = `
- hosts: all
  module_defaults:
    %[1]s: {port: %[2]d}
  tasks:
    - %[1]s:
        mgmt_token: some_management_acl
        name: Foo access
        token: some_client_token
        rules:
          - {key: foo, policy: read}
          - {service: "", policy: write}
          - {service: secret-, policy: deny}
`

func legacyServer(t *testing.T) *h.Consul {
	t.Helper()
	return h.Start(t, h.LegacyServer(t, h.Options{Root: "some_management_acl"}))
}

func runTheTask(t *testing.T, a *h.Ansible, module string, flags ...string) {
	t.Helper()
	c := legacyServer(t)
	play := fmt.Sprintf(theTask, module, c.Port)
	h.Equal(t, "changes", a.Playbook(play, flags...).Changes(), 1)
	h.Equal(t, "the rerun's changes", a.Playbook(play, "--limit", "localhost").Changes(), 0)
	c.Verdicts("some_client_token", "can read key foo/bar", "can write service web", "cannot read service secret-db")
}

func TestFromTheTarball(t *testing.T) {
	h.EachAnsible(t, func(t *testing.T, a *h.Ansible) { runTheTask(t, a, "keyward.consul.consul_acl") })
}

func TestBareBinaryInLibrary(t *testing.T) {
	h.EachAnsible(t, func(t *testing.T, a *h.Ansible) {
		a.Env = nil
		h.Must(t, os.Chmod(h.WriteFile(t, filepath.Join(a.Home, "library", "consul_acl"), h.ReadFile(t, h.Binary(t))), 0o755))
		runTheTask(t, a, "consul_acl")
	})
}

// snapshot commits the checkout's files as they are now to a new repository.
func snapshot(t *testing.T) string {
	t.Helper()
	repository := t.TempDir()
	cmd := h.Command(t, "sh", "-ec", `
		git ls-files -z --cached --others --exclude-standard | tar -c --null --ignore-failed-read -T - | tar -x -C "$1"
		cd "$1"; git init -q; git add -A; git -c user.name=test -c user.email= commit -qm snapshot`, "sh", repository)
	cmd.Dir = h.Path()
	h.Output(t, cmd)
	return repository
}

func TestFromGit(t *testing.T) {
	h.EachAnsible(t, func(t *testing.T, a *h.Ansible) {
		a.Env = nil
		h.Output(t, a.Command("ansible-galaxy", "collection", "install", "git+file://"+snapshot(t)))

		a.Env = []string{"PATH=" + t.TempDir()}
		for _, program := range []string{"uname", "id", "cat"} {
			h.Must(t, os.Symlink(strings.TrimSpace(h.Output(t, h.Command(t, "which", program))), filepath.Join(a.Env[0][len("PATH="):], program)))
		}
		a.Play([]string{h.Step("consul_acl_access", "{estate: {}}")}).Fails("has no Go", "tarball")

		// The controller's new home has neither Go's caches nor its settings.
		a.Env = nil
		for _, name := range []string{"GOCACHE", "GOMODCACHE", "GOENV"} {
			a.Env = append(a.Env, name+"="+strings.TrimSpace(h.Output(t, h.Command(t, "go", "env", name))))
		}
		a.Inventory += "\nhost[1:7] ansible_connection=local"
		runTheTask(t, a, "keyward.consul.consul_acl", "--forks", "8")
		built, _ := filepath.Glob(filepath.Join(a.Home, ".ansible", "keyward-builds", "*", "keyward-*"))
		h.Equal(t, "binaries built", len(built), 1)

		h.Must(t, os.RemoveAll(filepath.Join(a.Home, ".ansible", "keyward")))
		h.Must(t, os.RemoveAll(filepath.Join(a.Home, ".ansible", "keyward-builds")))
		useFilters(t, a)
		installCommand(t, a)
		h.Contains(t, h.Output(t, a.Command("ansible-doc", "--type", "role", "keyward.consul.agent_tokens")), "agent_tokens_generation")
	})
}

func TestAdHoc(t *testing.T) {
	h.EachAnsible(t, func(t *testing.T, a *h.Ansible) {
		c := h.Start(t, h.Options{})
		args := []string{"localhost", "-m", "keyward.consul.consul_acl", "-a",
			fmt.Sprintf(`name=x port=%d mgmt_token=%s validate_certs=no rules=[{"key":"a","policy":"read"}]`, c.Port, c.Root)}
		c.Verdicts(a.Run("ansible", args...).OK().Results[0].Changed().Text("token"), "can read key ab")
		h.Equal(t, "the rerun's changes", a.Run("ansible", args...).Changes(), 0)

		c = legacyServer(t)
		a.Run("ansible", "localhost", "-m", "keyward.consul.consul_acl", "-a", fmt.Sprintf(`port=%d mgmt_token=some_management_acl name="Foo access" token=some_client_token `+
			`rules='[{key: foo, policy: read}, {service: "", policy: write}, {service: secret-, policy: deny}]'`, c.Port)).OK()
		c.Verdicts("some_client_token", "can write service web", "cannot read service secret-db")
	})
}

func TestAnsibleDoc(t *testing.T) {
	h.EachAnsible(t, func(t *testing.T, a *h.Ansible) {
		names := gjson.Get(h.Output(t, a.Command("ansible-doc", "--json", "--list", "keyward.consul")), "@keys").Array()
		h.Equal(t, "modules", len(names), len(modules.All())+1) // and run
		var args []string
		for _, name := range names {
			args = append(args, name.Str)
		}
		h.Contains(t, h.Output(t, a.Command("ansible-doc", args...)), "terminating_gateway_service", "mgmt_token", "plan_checksum", "access_changes", "no_log: true",
			"SEE ALSO", "group/keyward.consul.all", "1.1.0", "sample:")
	})
}

func TestTarball(t *testing.T) {
	file, err := os.Open(h.Tarball(t))
	h.Must(t, err)
	defer file.Close()
	info, err := file.Stat()
	h.Must(t, err)
	h.Equal(t, fmt.Sprintf("%d bytes are under 19.5 MB, which leaves room below Galaxy's 20", info.Size()), info.Size() < 19_500_000, true)

	unpacked, err := gzip.NewReader(file)
	h.Must(t, err)
	var names string
	for archive := tar.NewReader(unpacked); ; {
		header, err := archive.Next()
		if err == io.EOF {
			break
		}
		h.Must(t, err)
		h.Equal(t, header.Name+" is a file or a folder", header.Typeflag == tar.TypeReg || header.Typeflag == tar.TypeDir, true)
		names += header.Name + "\n"
	}
	for _, platform := range []string{"linux-amd64", "linux-arm64", "darwin-amd64", "darwin-arm64", "freebsd-amd64"} {
		h.Contains(t, names, "plugins/plugin_utils/bin/keyward-"+platform+".xz\n")
		for line := range strings.Lines(h.Output(t, h.Command(t, "go", "version", "-m", h.ShippedBinary(t, platform)))) {
			if fields := strings.Fields(line); len(fields) == 4 { // a module with its sum, which a replaced one lacks
				h.Contains(t, strings.ToLower(names), strings.ToLower("licenses/"+fields[1]+"@"+fields[2]+"/licen"))
			}
		}
	}
	h.Contains(t, names, "\nLICENSE\n", "licenses/go/LICENSE")
}
