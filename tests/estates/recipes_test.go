package estates

import (
	"strings"
	"testing"

	gocmp "github.com/google/go-cmp/cmp"

	h "keyward/tests/harness"
)

func TestThirtyServicesInThreeEnvironments(t *testing.T) {
	t.Parallel()
	c := h.Start(t, h.Options{})
	const recipe = `
recipes:
  - name: service
    parameters: {name: null, env: null}
    policies: [{name: "${var.env}-${var.name}", rules: [{key_prefix: "${var.env}/${var.name}/", policy: write}, %s]}]
    tokens: [{name: "${var.env}-${var.name}", policies: ["${var.env}-${var.name}"]}]`
	for folder, more := range map[string]string{"old": "", "new": `{key: "${var.env}/motd", policy: read}, {operator: deny}`} {
		c.Write(folder+"/recipe.yml", recipe, more)
		for _, env := range []string{"dev", "test", "prod"} {
			c.Write(folder+"/"+env+".yml", "use: [{recipe: service, with: {env: %s}, for_each: [{name: %s}]}]", env, strings.Join(h.Names(30), "}, {name: "))
		}
	}

	c.Keyward("lint", "old").Exits(0)
	diffed := c.Keyward("diff", "--format", "json", "/dev/null", "old").Exits(0).JSON()
	planned := plan(c, "--format", "json", "old").Exits(0).JSON()
	synced := c.Task("consul_acl_sync", "{src: old, owner: us, return_secrets: true}").Converges().Has("summary.create", "180")
	h.Equal(t, "the changes of the diff", sortedChanges(diffed), sortedChanges(synced))
	h.Equal(t, "the changes of the plan", sortedChanges(planned), sortedChanges(synced))
	c.Verdicts(synced.Text("secrets.dev-s7"), "can write key dev/s7/a", "cannot read key prod/s7/a")
	c.Keyward("why", "--estate", "old", "--as", "dev-s7", "PUT", "/v1/kv/dev/s7/a").Exits(0, "ALLOWED")
	c.Keyward("why", "--estate", "old", "--as", "dev-s7", "GET", "/v1/kv/prod/s7/a").Exits(0, "DENIED")
	h.Contains(t, c.Keyward("audit", "--format", "html", "old").Exits(0).Stdout, "prod-s29")

	changed := c.Keyward("diff", "--format", "json", "old", "new").Exits(0).JSON()
	changed.Has("access_changes.#.name", `["dev/motd","prod/motd","test/motd"]`).Has("access_changes.#.tokens.#", "[30,30,30]")
}

func TestARecipeWithIntentions(t *testing.T) {
	t.Parallel()
	c := h.StartMesh(t, h.Options{})
	const recipe = `
recipes:
  - name: store
    parameters: {name: null}
    intentions: [{source: "${var.name}", destination: "${var.name}-db", action: allow}, %s]
    expect: [{only: ["${var.name}", backup], can_connect: "${var.name}-db"}]
use: [{recipe: store, for_each: [{name: %s}]}]`
	names := strings.Join(h.Names(30), "}, {name: ")
	c.Write("old.yml", recipe, "", names)
	c.Write("new.yml", recipe, `{source: backup, destination: "${var.name}-db", action: allow}`, names)
	c.Write("open.yml", recipe, `{source: "*", destination: "${var.name}-db", action: allow}`, "s1")
	c.Write("star.yml", recipe, "", `"*"`)
	c.Task("consul_acl_sync", syncOptions, "old.yml").Converges().Has("summary.create", "30")
	h.Equal(t, "the difference in connections", gocmp.Diff(h.Connections{{"s7", "s7-db"}: true}, c.Connections("s7", "s7-db", "s8", "backup")), "")
	diffed := c.Keyward("diff", "--format", "json", "old.yml", "new.yml").Exits(0).JSON()
	c.Task("consul_acl_sync", syncOptions, "new.yml").Converges().Has("connection_changes", diffed.Text("connection_changes")).Has("connection_changes.#", "30")
	c.Task("consul_acl_sync", syncOptions, "open.yml").Refuses("expected that only [s1, backup] can connect to s1-db")
	c.Task("consul_acl_sync", syncOptions, "star.yml").Refuses("the value of name has a *")
}
