package playbooks_test

import (
	"slices"
	"strings"
	"testing"

	"keyward/modules"
	h "keyward/tests/harness"
)

func TestFirstTaskOfTheReadme(t *testing.T) {
	h.EachAnsible(t, func(t *testing.T, a *h.Ansible) {
		c := h.Start(t, h.Options{})
		a.Use(c)
		blocks := codeBlock.FindAllStringSubmatch(h.ReadFile(t, h.Path("README.md")), -1)
		task := blocks[slices.IndexFunc(blocks, func(block []string) bool { return block[1] == "yaml" })][2]
		t.Logf("Consul %s, %s", c.Version, strings.SplitN(h.Output(t, a.Command("ansible", "--version")), "\n", 2)[0])

		c.Silently("the preview", func() {
			preview := playTasks(t, a, task, "--check", "--diff")
			h.Equal(t, "predicted changes", preview.Changes(), 1)
			h.Contains(t, preview.Output, `GAINS read on keys under "foo"`)
		})
		secret := playTasks(t, a, task).OK().Results[0].Changed().Text("token")
		c.Silently("the rerun", func() { playTasks(t, a, task).OK().Results[0].Unchanged().Has("token", secret) })
		c.Verdicts(secret, "can read key foo/a", "cannot write key foo", "can write service web", "cannot read service secret-db")
	})
}

func TestExamplesOfTheModules(t *testing.T) {
	t.Parallel()
	a, c := h.NewAnsible(t), h.Start(t, h.Options{StandIn: true})
	a.Use(c)
	var tasks string
	for _, module := range slices.Concat(modules.All(), modules.Plugins()) {
		tasks += module.Examples
	}
	variables := map[string]string{"management_secret": c.Root, "issuer_public_key": h.NewKey(t, nil, "issuer").Public}
	h.Equal(t, "tasks run", len(playTasks(t, a, tasks, "-e", h.JSON(variables)).OK().Results), strings.Count(tasks, "\n- name:"))
}
