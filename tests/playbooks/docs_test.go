package playbooks_test

import (
	"fmt"
	"path/filepath"
	"regexp"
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
	a, c := h.NewAnsible(t), h.StartMesh(t, h.Options{StandIn: true})
	c.SpeakHTTP("api")
	a.Use(c)
	var tasks string
	for _, module := range slices.Concat(modules.All(), modules.Plugins()) {
		tasks += module.Examples
	}
	variables := map[string]string{"management_secret": c.Root, "issuer_public_key": h.NewKey(t, nil, "issuer").Public}
	h.Equal(t, "tasks run", len(playTasks(t, a, tasks, "-e", h.JSON(variables)).OK().Results), strings.Count(tasks, "\n- name:"))
}

// The reader's shell has no token, and the agent has the tutorial's configuration on free ports.
func TestTheTutorial(t *testing.T) {
	t.Parallel()
	const page = "docs/tutorial.md"
	config := regexp.MustCompile(`consul agent -dev -hcl '(.*)'`).FindStringSubmatch(h.ReadFile(t, h.Path(page)))[1]
	a, c := h.NewAnsible(t), h.Start(t, h.Options{Empty: true, HCL: config})
	a.Env, a.Inventory = append(a.Env, fmt.Sprint("CONSUL_HTTP_ADDR=127.0.0.1:", c.Port)), ""
	guide{}.follow(t, a, c, h.ReadFile(t, h.Path(page)))
	secret := strings.TrimSpace(h.ReadFile(t, filepath.Join(a.Home, "web.token")))
	c.Verdicts(secret, "can write key web/greeting", "cannot read key web/secret/a", "can write service web")
}

func TestEveryLinkOfTheManualLeadsSomewhere(t *testing.T) {
	t.Parallel()
	pages, _ := filepath.Glob(h.Path("docs", "*.md"))
	reference, _ := filepath.Glob(h.Path("docs", "*", "*.md"))
	for _, page := range slices.Concat(pages, reference, []string{h.Path("README.md"), h.Path("SECURITY.md")}) {
		for _, link := range regexp.MustCompile(`\]\(([\w./-]*)(?:#([\w-]+))?\)`).FindAllStringSubmatch(h.ReadFile(t, page), -1) {
			target := page
			if link[1] != "" {
				target = filepath.Join(filepath.Dir(page), link[1])
			}
			anchors := []string{""}
			for _, heading := range regexp.MustCompile(`(?m)^#+ (.*)`).FindAllStringSubmatch(h.ReadFile(t, target), -1) {
				words := regexp.MustCompile(`[^\w -]`).ReplaceAllString(strings.ToLower(heading[1]), "")
				anchors = append(anchors, strings.ReplaceAll(words, " ", "-"))
			}
			h.Equal(t, link[0]+" in "+page+" has its heading", slices.Contains(anchors, link[2]), true)
		}
	}
	for _, page := range pages {
		if name := filepath.Base(page); name != "README.md" {
			h.Contains(t, h.ReadFile(t, h.Path("docs", "README.md")), "("+name+")")
		}
	}
}
