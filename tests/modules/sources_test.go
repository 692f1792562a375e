package modules_test

import (
	"os"
	"path/filepath"
	"testing"

	h "keyward/tests/harness"
)

func TestEstateOfSeveralFiles(t *testing.T) {
	t.Parallel()
	c := h.Start(t, h.Options{})
	c.Folder = t.TempDir()
	write := func(name, content string) { h.WriteFile(t, filepath.Join(c.Folder, name), content) }
	write("acl/policies.YML", "policies: [{name: p, rules: [{key: a, policy: read}]}]")
	write("acl/teams/web.json", `{"tokens": [{"name": "web", "policies": ["p"]}]}`)
	write("acl/README.md", "no estate")
	write("acl/.git/config.yml", "no estate")
	write("org,all.yml", "expect: [{token: web, cannot: write, key: a}]")
	sync := func(src string) h.Task { return c.Task("consul_acl_sync", "{src: %s}", src) }
	sync(`[acl, "org,all.yml"]`).Converges().Has("summary.create", "2")

	write("acl/policies.YML", "policies: [{name: p, rules: [{key: a, policy: write}]}]")
	sync(`[acl, "org,all.yml"]`).Refuses("src: org,all.yml: expect[0]: line 1", "web cannot write")
	write("acl/teams/copy.yaml", "\npolicies:\n  - name: P")
	sync("acl").Refuses("src: acl/teams/copy.yaml: policies[0].name: line 3", "here and in acl/policies.YML")

	h.Must(t, os.Mkdir(filepath.Join(c.Folder, "empty"), 0o755))
	sync("empty").Refuses("src: empty: the folder has no file")
	sync("[]").Refuses("src: is an empty list")
	h.Must(t, os.Symlink("nowhere", filepath.Join(c.Folder, "empty", "team")))
	sync("empty").Refuses("empty/team", "no such file")
}
