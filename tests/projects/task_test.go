package projects

import (
	"os"
	"path/filepath"
	"testing"

	h "keyward/tests/harness"
)

func TestAProjectTravelsWithItsTask(t *testing.T) {
	h.EachAnsible(t, func(t *testing.T, a *h.Ansible) {
		c := h.Start(t, h.Options{})
		a.Use(c)
		c.Folder = a.Home
		for _, folder := range []string{"repo", "last/repo"} {
			c.Write(folder+"/prod.yml", "\ufeffowner: us\r\nsrc:\r\n  - ./acl/\r\n  - extra/one.yml\r\nconsul_version: %q\r\n", c.Version)
			c.Write(folder+"/acl/web.yml", "{policies: [{name: web, rules_file: web.hcl}], tokens: [{name: web, policies: [web, one]}]}")
			c.Write(folder+"/acl/web.hcl", `key_prefix "web/" { policy = "write" }`)
			c.Write(folder+"/extra/one.yml", "policies: [{name: one, rules_file: one.hcl}]")
			c.Write(folder+"/extra/one.hcl", `key "one" { policy = "read" }`)
		}
		results := a.Play([]string{
			h.Step("consul_acl_sync", "{project: repo/prod.yml}"),
			h.Step("consul_token", "{name: web, state: absent}"),
			h.Step("consul_acl_sync", "{project: repo/prod.yml, since: last/repo}"),
			h.Step("consul_acl_access", "{project: repo/prod.yml, expect: [{token: web, can: read, key: one}]}"),
			h.Step("consul_acl_audit", "{project: repo/prod.yml}"),
		}).OK().Results
		results[0].Has("summary.create", "3")
		results[2].Unchanged().Has("drift.#.[name,file]", `[["web","repo/acl/web.yml"]]`)
		results[4].Has("summary.high", "0")
	})
}

func TestATaskCannotContradictItsProject(t *testing.T) {
	c := newCompany(t)
	c.project("max_deletes: 3", c.webLimit(), payLimit)
	for options, words := range map[string]string{
		"prune: false":              "cannot be turned off",
		"owner: others":             "owner: is set in the project file",
		"max_deletes: 9":            "max_deletes: is set in the project file",
		"src: acl":                  "nothing can be added",
		"tokens: [{name: another}]": "nothing can be added",
		"restore: [policy/web]":     "needs since",
	} {
		c.Task("consul_acl_sync", "{project: keyward.yml, %s}", options).Refuses(words)
	}
	c.Task("consul_acl_sync", "{project: keyward.yml, prune: true, owner: platform, default_policy: deny}").Holds()
}

func TestAPlaybookThatNamesTheFolderDoesNotLeaveTheProjectOut(t *testing.T) {
	c := newCompany(t)
	sync := func(src string) h.Run {
		return c.ansible.Play([]string{h.Step("consul_acl_sync", "{owner: platform, src: "+src+"}")})
	}
	c.Write("acl/web/spy.yml", "tokens: [{name: web-spy, service_identities: [pay]}]")
	c.Write("elsewhere.yml", "policies: [{name: elsewhere}]")
	h.Must(t, os.Symlink("acl/web", filepath.Join(c.Folder, "link")))
	h.Must(t, os.Symlink("../../elsewhere.yml", filepath.Join(c.Folder, "acl/web/out.yml")))
	c.Silently("src", func() {
		for _, src := range []string{"acl", "[elsewhere.yml, acl/web/spy.yml]", "link", "acl/web/out.yml"} {
			sync(src).Fails("has files of the project", "as project")
			c.Task("consul_acl_sync", "{owner: platform, src: %s}", src).Refuses("has files of the project")
		}
	})
	sync("elsewhere.yml").OK().Results[0].Has("summary.create", "1")

	c.Write("keyward.yml", "owner: platform\nsrc: [acl")
	c.Silently("a broken project", func() { sync("acl").Fails("which is broken") })

	c.remove("acl/web/spy.yml")
	c.remove("acl/web/out.yml")
	for _, noProject := range []string{"- hosts: all", "policies: [{name: a}]", "consul_port: 8500"} {
		c.Write("keyward.yml", noProject)
		sync("acl").OK().Results[0].Unchanged()
	}
}

func TestNothingLeadsOutOfTheProjectsFolder(t *testing.T) {
	c := newCompany(t)
	outside := h.WriteFile(t, filepath.Join(t.TempDir(), "outside.yml"), "private: {}")
	refused := func(words string) {
		t.Helper()
		h.Lacks(t, c.Keyward("lint").Exits(1, words).Stdout, "private")
		run := c.sync("")
		run.Fails(words)
		h.Lacks(t, run.Output, "private")
	}
	h.Must(t, os.Symlink(outside, filepath.Join(c.Folder, "acl/platform/link.yml")))
	refused("leads this file out of the project's folder")
	h.Must(t, os.Symlink(filepath.Dir(outside), filepath.Join(c.Folder, "link")))
	for _, src := range []string{"link", "../elsewhere", outside} {
		c.Write("keyward.yml", "{owner: platform, src: %s}", src)
		refused("leads out of the project's folder")
	}
}

func TestALeaseThatIsExportedAndRevokedStaysGone(t *testing.T) {
	t.Parallel()
	c := h.Start(t, h.Options{})
	c.TokenWith("db", `key_prefix "db/" { policy = "read" }`)
	leases := []string{
		c.Put("token", "{Description: Vault db token 1798900000123456789, Policies: [{Name: db}]}").Get("AccessorID").Str,
		c.Put("token", "{Description: '_nomad_si [a] [b] [web]', ServiceIdentities: [{ServiceName: web}]}").Get("AccessorID").Str,
	}
	twins := []string{c.Put("token", "{Description: twin}").Get("SecretID").Str, c.Put("token", "{Description: twin}").Get("SecretID").Str}
	c.Write("keyward.yml", "{owner: us, src: acl}")
	c.Keyward("export", "--out", "acl").Exits(0)
	h.Equal(t, "the problems", h.JSON(c.Keyward("lint", "--format", "json").Exits(0).JSON().Value()), "[]")
	h.Contains(t, c.Read("acl/estate.yml"), "name: vault-db", "name: nomad", `{service_name: "*"}`, "name: token-")
	h.Lacks(t, c.Read("acl/estate.yml"), "1798900000123456789")
	c.Keyward("apply", "--yes", "--adopt").Exits(0, "0 created, 4 updated", "No token gains or loses access.")
	c.Keyward("plan", "--exit-code").Exits(0)
	for _, accessor := range leases {
		c.API("DELETE", "token/"+accessor, nil)
	}
	c.Task("consul_acl_sync", "{project: keyward.yml}").Holds()
	h.Equal(t, "the twins work", c.Knows(twins[0]) && c.Knows(twins[1]), true)
}
