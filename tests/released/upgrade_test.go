package released_test

import (
	"flag"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"go.yaml.in/yaml/v3"

	h "keyward/tests/harness"
)

var earlierBinary = flag.String("earlier-binary", "", "the binary of release 1.2.0, which writes upgrade/1.2.0.json if that is missing")

// repository is the files and the playbooks that keep a cluster.
type repository struct {
	Files    map[string]string
	scenario `yaml:",inline"`
}

func (r repository) checkOut(t *testing.T) cluster {
	t.Helper()
	c := r.start(t, false)
	for name, content := range r.Files {
		c.Write(name, "%s", strings.ReplaceAll(content, "$FOLDER", c.folder))
	}
	return c
}

// storedBy returns what the earlier release has made of the repository.
func (r repository) storedBy(t *testing.T, record string) string {
	t.Helper()
	if _, err := os.Stat(record); err != nil && *earlierBinary != "" {
		h.Contains(t, h.Output(t, h.Command(t, *earlierBinary, "--version")), "1.2.0")
		c := r.checkOut(t)
		for _, step := range r.Steps {
			cmd := c.task(step).Command(false)
			cmd.Path = *earlierBinary
			h.Output(t, cmd)
		}
		h.WriteFile(t, record, indented(t, stored{Objects: c.objects(), Files: c.files()}))
	}
	return h.ReadFile(t, record)
}

// secrets has that of every token by its accessor, and the content of every secret file by its name.
func (c cluster) secrets() map[string]string {
	secrets := c.files()
	for _, token := range c.objects()["token"] {
		secrets[fmt.Sprint(token["AccessorID"])] = fmt.Sprint(token["SecretID"])
	}
	return secrets
}

func TestAClusterOfRelease120IsTakenOnByTheUpgradeSteps(t *testing.T) {
	t.Parallel()
	var r repository
	h.Must(t, yaml.Unmarshal([]byte(h.ReadFile(t, "upgrade/1.2.0.yml")), &r))
	c := r.checkOut(t)
	c.restore(r.storedBy(t, "upgrade/1.2.0.json"))
	before := c.secrets()
	c.Verdicts(before["vault.token"], "can write key vault/x", "can write key vault-prod/x")

	// The playbooks run as they are. Only the step "The path of the recipes for Vault and Nomad is a folder" concerns them.
	for _, step := range r.Steps {
		switch {
		case step.Superseded:
		case step.Args["src"] == nil:
			c.task(step).Holds()
		default:
			result := c.task(step).Converges()
			h.Equal(t, "the changes", result.Get("changes.#.name").Raw, `["vault"]`)
			h.Lacks(t, result.Get("access_changes.#.direction").Raw, "gains", "unknown")
		}
	}
	c.Verdicts(before["vault.token"], "can write key vault/x", "cannot write key vault-prod/x")

	// The step to a project writes nothing.
	c.Write("keyward.yml", `{owner: platform, src: [acl], unlimited: [platform/],
		unmanaged_except: 'name == shop or name == dns or description == "Foo access" or name matches "^keyward-acl-"'}`)
	c.Silently("the project", func() {
		c.Keyward("plan", "--exit-code").Exits(0, "No changes.")
		c.Keyward("apply", "--yes").Exits(0, "No changes.")
	})

	if difference := cmp.Diff(before, c.secrets()); difference != "" {
		t.Errorf("secrets have changed:\n%s", difference)
	}
	c.Verdicts(before["pay.token"], "can write key pay/x")
	c.Verdicts(before["shop.token"], "can write service shop")
}
