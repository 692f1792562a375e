package playbooks_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	h "keyward/tests/harness"
)

func TestActionGroupsAndShortNames(t *testing.T) {
	h.EachAnsible(t, func(t *testing.T, a *h.Ansible) {
		c := h.Start(t, h.Options{})
		run := a.Playbook(fmt.Sprintf(`
- hosts: all
  collections: [keyward.consul]
  module_defaults:
    group/keyward.consul.consul: {token: %s}
    group/keyward.consul.all: {port: %d}
  tasks:
    - consul_policy: {name: p}
    - consul_acl: {name: a, mgmt_token: %[1]s}
`, c.Root, c.Port))
		h.Equal(t, "changes", run.Changes(), 2)
		h.Lacks(t, run.Results[1].Raw, c.Root)
	})
}

func TestWhatAnsibleMakesOfValues(t *testing.T) {
	h.EachAnsible(t, func(t *testing.T, a *h.Ansible) {
		c := h.Start(t, h.Options{})
		a.Use(c)
		a.Env = append(a.Env, "ANSIBLE_VAULT_PASSWORD_FILE="+h.WriteFile(t, filepath.Join(a.Home, "password"), "test"))
		vaulted := h.Output(t, a.Command("ansible-vault", "encrypt_string", "--name", "vaulted", c.Root))
		h.Output(t, a.Command("ansible-vault", "encrypt", h.WriteFile(t, filepath.Join(a.Home, "files", "estate.yml"), "{"+h.Services("web")+"}")))
		c.Put("policy", `{Name: sly, Description: "{{ 6 * 7 }}"}`)

		run := a.Play([]string{
			h.Step("consul_acl_sync", "{src: estate.yml, mgmt_token: '{{ vaulted }}'}"),
			h.Step("consul_policy", "{name: p, description: 2026-01-02, rules: [{key: 0123, policy: read}, {key: é😀, policy: read}]}"),
			h.Step("consul_policy", "{name: p, rules: [{key: 1.10, policy: read}, {key: yes, policy: read}, {key: , policy: read}]}", "ignore_errors: true"),
			h.Step("consul_policy", "{name: sly}", "register: sly"),
			"{debug: {msg: '{{ sly.policy.Description }}'}}",
			h.Step("consul_acl_sync", "{src: missing.yml}", "ignore_errors: true"),
		}, "-e", "@"+h.WriteFile(t, filepath.Join(a.Home, "vars.yml"), vaulted)).OK()
		run.Results[0].Has("summary.create", "3")
		run.Results[1].Has("policy.Description", "2026-01-02")
		h.Contains(t, run.Results[1].Text("policy.Rules"), "é😀")
		h.Contains(t, run.Output, `"83"`)
		run.Results[2].Fails("rules[0].key", "rules[1].key", "quote it", `write "" for everything`)
		run.Results[4].Has("msg", "{{ 6 * 7 }}")
		run.Results[5].Fails("missing.yml")
	})
}

func TestLocalCacheHeals(t *testing.T) {
	h.EachAnsible(t, func(t *testing.T, a *h.Ansible) {
		c := h.Start(t, h.Options{})
		a.Use(c)
		const file = "~/.ansible/keyward/keyward-*"
		task := h.Step("consul_token", "{description: counted, secret_file: here}")
		a.Play([]string{task, task, "raw: truncate -s 3000000 " + file, task, "raw: chmod 600 " + file, task, task}).OK()
		h.Equal(t, "tokens, one for each task", c.Count("tokens"), 5)
		h.Equal(t, "the secret beside the playbook works", c.Knows(h.ReadFile(t, filepath.Join(a.Home, "here"))), true)
	})
}

// fakeProgram puts a script before the host's own program of that name.
func fakeProgram(t *testing.T, a *h.Ansible, name, script string) {
	t.Helper()
	folder := t.TempDir()
	h.Must(t, os.Chmod(h.WriteFile(t, filepath.Join(folder, name), "#!/bin/sh\n"+script), 0o755))
	a.Env = append(a.Env, "PATH="+folder+":"+os.Getenv("PATH"))
}

func TestOtherPlatforms(t *testing.T) {
	h.EachAnsible(t, func(t *testing.T, a *h.Ansible) {
		task := []string{h.Step("consul_acl_access", "{estate: {}}")}
		fakeProgram(t, a, "uname", "echo SunOS i86pc")
		a.Play(task).Fails("no binary for this host (SunOS i86pc)", "linux-arm64", "delegate_to")

		fakeProgram(t, a, "uname", "echo Linux aarch64")
		a.Play(task)
		cached, _ := filepath.Glob(filepath.Join(a.Home, ".ansible", "keyward", "keyward-*"))
		h.Equal(t, "the host got the arm64 binary", len(cached) == 1 && h.ReadFile(t, cached[0]) == h.ReadFile(t, h.ShippedBinary(t, "linux-arm64")), true)
	})
}

func TestMolecule(t *testing.T) {
	t.Parallel()
	for scenario, steps := range map[string][]string{
		"default": {"idempotence", "TASK [Have the server judge it]"},
		"estate":  {"idempotence", "TASK [See that it took]", "TASK [Assert the access that matters]"},
	} {
		t.Run(scenario, func(t *testing.T) {
			t.Parallel()
			a := h.NewAnsible(t)
			consul, _ := h.ConsulBinary(t, h.Options{})
			a.Env = append(a.Env, "CONSUL_BIN="+consul, "NO_COLOR=1", "ANSIBLE_INVENTORY=")
			h.Must(t, os.CopyFS(filepath.Join(a.Home, "molecule"), os.DirFS(h.Installed(t, "extensions", "molecule"))))
			output := h.Output(t, a.Command(h.Tool(t, "checkers", "bin", "molecule"), "test", "--scenario-name", scenario))
			h.Contains(t, output, append(steps, "PLAY [End the throwaway Consul]")...)
			h.Lacks(t, strings.ToLower(output), "no hosts matched")
		})
	}
}

func TestAFolderThatCannotBeReadInTimeIsRefused(t *testing.T) {
	t.Parallel()
	run := h.NewAnsible(t).Play([]string{
		h.Step("consul_acl_access", "{src: "+h.FolderWithAPipe(t)+"}", "ignore_errors: true"),
		h.Step("consul_acl_access", "{src: "+h.FolderThatFansOut(t)+"}", "ignore_errors: true"),
	}).OK()
	run.Results[0].Fails("pipe.yml is not a file")
	run.Results[1].Fails("in more than 10 ways")
}
