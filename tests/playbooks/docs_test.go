package playbooks_test

import (
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"keyward/modules"
	h "keyward/tests/harness"
)

var codeBlock = regexp.MustCompile("(?s)```(\\w+)\n(.*?)```")

func playTasks(t *testing.T, a *h.Ansible, tasks string, flags ...string) h.Run {
	t.Helper()
	h.WriteFile(t, filepath.Join(a.Home, "tasks.yml"), tasks)
	return a.Play([]string{"import_tasks: tasks.yml"}, flags...)
}

// docs/contributing.md says what each kind of block means.
func TestExamplesInTheDocs(t *testing.T) {
	t.Parallel()
	for _, page := range []string{"README.md", "docs/rules.md", "docs/access.md", "docs/estate.md"} {
		t.Run(page, func(t *testing.T) {
			t.Parallel()
			a, c := h.NewAnsible(t), h.Start(t, h.Options{})
			if a.Use(c); page == "docs/estate.md" { // the cluster to adopt
				c.TokenWith("web", `service "web" { policy = "write" }`)
			}
			blocks := append(codeBlock.FindAllStringSubmatch(h.ReadFile(t, h.Path(page)), -1), []string{"", "", ""})
			for i, block := range blocks {
				first, rest, _ := strings.Cut(block[2], "\n")
				switch {
				case block[1] == "yaml" && strings.HasPrefix(first, "# "):
					h.WriteFile(t, filepath.Join(a.Home, first[2:]), block[2])
				case block[1] == "yaml":
					runExample(t, a, block[2], blocks[i+1][1], blocks[i+1][2])
				case block[1] == "console":
					output, _ := a.Command(h.Binary(t), strings.Fields(first)[2:]...).CombinedOutput()
					h.Equal(t, first, string(output), rest)
				}
			}
		})
	}
}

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

func runExample(t *testing.T, a *h.Ansible, tasks, nextKind, next string) {
	t.Helper()
	switch nextKind {
	case "text":
		var messages string
		for _, result := range playTasks(t, a, tasks).Results {
			messages += result.Text("msg") + "\n" + result.Lines("results.#.msg") + "\n"
		}
		h.Contains(t, messages, next)
	case "diff":
		h.Contains(t, playTasks(t, a, tasks, "--check", "--diff").OK().Output, next)
		fallthrough
	default:
		playTasks(t, a, tasks).OK()
	}
}

func TestExamplesOfTheModules(t *testing.T) {
	t.Parallel()
	a, c := h.NewAnsible(t), h.Start(t, h.Options{StandIn: true})
	a.Use(c)
	var tasks string
	for _, module := range modules.All() {
		tasks += module.Examples
	}
	variables := map[string]string{"management_secret": c.Root, "issuer_public_key": h.NewKey(t, nil, "issuer").Public}
	h.Equal(t, "tasks run", len(playTasks(t, a, tasks, "-e", h.JSON(variables)).OK().Results), strings.Count(tasks, "\n- name:"))
}
