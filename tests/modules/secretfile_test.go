package modules_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	h "keyward/tests/harness"
)

func modeOf(t *testing.T, path string) string {
	t.Helper()
	info, err := os.Stat(path)
	h.Must(t, err)
	return fmt.Sprintf("%04o", info.Mode().Perm())
}

func TestSecretFile(t *testing.T) {
	h.EachServer(t, func(t *testing.T, c *h.Consul) {
		for module, args := range map[string]string{
			"consul_acl":      "{name: a, secret_file: %s, state: %s}",
			"consul_token":    "{name: b, secret_file: %s, state: %s}",
			"consul_acl_sync": "{return_secrets: true, tokens: [{name: c, secret_file: %s, state: %s}]}",
		} {
			path := filepath.Join(t.TempDir(), "secret")
			task := c.Task(module, args, path, "present")
			task.Check().Changed()
			_, err := os.Stat(path)
			h.Equal(t, "the file is absent after check mode", os.IsNotExist(err), true)

			made := task.Converges()
			secret := h.ReadFile(t, path)
			h.Equal(t, "the file's secret works", c.Knows(secret), true)
			h.Lacks(t, made.Raw+task.Holds().Raw, secret)

			h.Must(t, os.Chmod(path, 0o644))
			task.Converges()
			h.Equal(t, "mode", modeOf(t, path), "0600")
			h.Must(t, os.Remove(path))
			task.Converges()
			h.Equal(t, "the restored secret", h.ReadFile(t, path), secret)

			h.Lacks(t, c.Task(module, args, path, "absent").Converges().Raw, secret)
			_, err = os.Stat(path)
			h.Equal(t, "the file went with its token", os.IsNotExist(err), true)
		}
		c.Task("consul_acl", "{name: d, secret_file: /nonexistent/secret}").Run().Fails("secret_file", "create it")
		h.Equal(t, "tokens made for a file that cannot be written", c.Count("tokens"), 0)
	})
}

func TestSecretFilesAreNotClobbered(t *testing.T) {
	h.EachServer(t, func(t *testing.T, c *h.Consul) {
		folder := t.TempDir()
		c.Task("consul_acl_sync", "{tokens: [{name: a, secret_file: %s/s}, {name: b, secret_file: %[1]s/./s}]}", folder).Refuses("listed twice")
		c.Task("consul_token", "{name: a, secret_file: %s}", h.WriteFile(t, filepath.Join(folder, "root"), c.Root)).Refuses("own mgmt_token")

		const config = "datacenter = \"dc1\"\nserver = true\n"
		path := h.WriteFile(t, filepath.Join(folder, "consul.hcl"), config)
		c.Task("consul_token", "{name: a, secret_file: %s}", path).Refuses("holds something other than a secret")
		c.Task("consul_token", "{name: a, secret_file: %s, state: absent}", path).Holds()
		h.Equal(t, "the configuration", h.ReadFile(t, path), config)

		theirs := c.TokenWith("theirs", "")
		path = h.WriteFile(t, filepath.Join(folder, "theirs"), theirs+"\n")
		c.Task("consul_token", "{name: a, secret_file: %s, state: absent}", path).Holds()
		replaced := c.Task("consul_token", "{name: a, secret_file: %s}", path).Converges().Warns(`token "theirs"`, "it is replaced, which does not revoke that secret")
		h.Lacks(t, replaced.Raw+h.ReadFile(t, path), theirs)
	})
}

func TestSecretFileKeepsAPrivateMode(t *testing.T) {
	t.Parallel()
	c := h.Start(t, h.Options{})
	path := filepath.Join(t.TempDir(), "secret")
	generation := func(number int) h.Task {
		return c.Task("consul_acl_sync", "{tokens: [{name: web, generation: %d, secret_file: %s}]}", number, path)
	}
	generation(1).Converges()
	for i, mode := range []os.FileMode{0o640, 0o400} {
		h.Must(t, os.Chmod(path, mode))
		generation(i + 1).Holds()
		generation(i + 2).Converges()
		h.Equal(t, "the mode after a rotation", modeOf(t, path), fmt.Sprintf("%04o", mode))
	}
	for _, mode := range []os.FileMode{0o660, 0o604} {
		h.Must(t, os.Chmod(path, mode))
		generation(3).Converges()
		h.Equal(t, "the mode that replaces an open one", modeOf(t, path), "0600")
	}
}

func TestSecretFileWithOwnerAndMode(t *testing.T) {
	t.Parallel()
	c := h.Start(t, h.Options{})
	file := filepath.Join(t.TempDir(), "token")
	task := func(terms string) h.Task {
		return c.Task("consul_token", "{name: a, secret_file: {path: %s, %s}}", file, terms)
	}
	state := func() string { return strings.TrimSpace(h.Output(t, h.Command(t, "stat", "-c", "%u %g %a", file))) }

	task("owner: no-such-user").Check().Changed().Warns(`no local user "no-such-user"`)
	c.Silently("an unknown owner", func() { task("owner: no-such-user").Run().Fails("secret_file", "create it first") })
	for _, mode := range []string{`"0644"`, `"0660"`, "640", `"u=r"`, `"0040"`, "true"} {
		task("mode: "+mode).Refuses("secret_file.mode", `"0640", in quotes`)
	}
	h.NeedRoot(t, "give a file to another user")
	task(`owner: 1234, group: "4321", mode: 0640`).Converges().Has("token.SecretID", "")
	h.Equal(t, "the new file", state(), "1234 4321 640")
	secret := h.ReadFile(t, file)
	task(`mode: "400"`).Converges()
	h.Equal(t, "the file with another mode", state(), "1234 4321 400")
	task("owner: 99").Converges()
	h.Equal(t, "the file with another owner", state(), "99 4321 400")
	h.Equal(t, "the secret", h.ReadFile(t, file), secret)
}

func TestEveryHostRemovesItsSecretFile(t *testing.T) {
	h.EachServer(t, func(t *testing.T, c *h.Consul) {
		for _, module := range []string{"consul_token", "consul_acl"} {
			folder := t.TempDir()
			for _, state := range []string{"present", "absent"} {
				var hosts []h.Task
				for _, host := range h.Names(5) {
					hosts = append(hosts, c.Task(module, "{name: shared, state: %s, secret_file: %s/%s}", state, folder, host))
				}
				for _, result := range h.Race(hosts...) {
					result.Changed()
				}
			}
			left, err := os.ReadDir(folder)
			h.Must(t, err)
			h.Equal(t, "files that "+module+" left", len(left), 0)
		}
	})
}
