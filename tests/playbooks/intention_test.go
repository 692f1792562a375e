package playbooks_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	h "keyward/tests/harness"
)

func TestAnIntentionThroughTheInstalledCollection(t *testing.T) {
	h.EachAnsible(t, func(t *testing.T, a *h.Ansible) {
		c := h.StartMesh(t, h.Options{})
		team := c.TokenWith("db", `service "db" { policy = "read" intentions = "write" }`)
		task := []string{h.Step("consul_intention", fmt.Sprintf("{source: web, destination: db, action: allow, port: %d, token: %s}", c.Port, team))}
		c.Silently("check mode", func() {
			h.Contains(t, a.Play(task, "--check", "--diff").OK().Output, `+intention "web => db"`, "+  action: allow", "service web GAINS connections to db")
		})
		h.Equal(t, "the changes", a.Play(task).OK().Changes(), 1)
		h.Equal(t, "web connects", c.Connects("web", "db"), true)

		adHoc := []string{"localhost", "-m", "keyward.consul.consul_intention", "-a",
			fmt.Sprintf(`source=* destination=db permissions='[{action: allow, http: {methods: [GET]}}]' port=%d mgmt_token=%s`, c.Port, team)}
		c.SpeakHTTP("db")
		a.Run("ansible", adHoc...).OK().Results[0].Changed().Has("connection_changes.#.text", `["every service GAINS connections to db, except from web, for some requests"]`)
		c.Silently("the rerun", func() { h.Equal(t, "the rerun's changes", a.Run("ansible", adHoc...).OK().Changes(), 0) })
	})
}

// The scenario starts a Consul of its own. One that has no entries for intentions gives way to the stand-in.
func TestMoleculeWithIntentions(t *testing.T) {
	t.Parallel()
	a, ephemeral := h.NewAnsible(t), t.TempDir()
	consul, _ := h.ConsulBinary(t, h.Options{})
	a.Env = append(a.Env, "CONSUL_BIN="+consul, "NO_COLOR=1", "ANSIBLE_INVENTORY=", "MOLECULE_EPHEMERAL_DIRECTORY="+ephemeral)
	h.Must(t, os.CopyFS(filepath.Join(a.Home, "molecule"), os.DirFS(h.Installed(t, "extensions", "molecule"))))
	if h.WithMesh(t, h.Options{}).StandIn {
		c, config := h.StartMesh(t, h.Options{}), filepath.Join(a.Home, "molecule", "mesh", "molecule.yml")
		h.WriteFile(t, config, strings.NewReplacer("[create, ", "[", ", destroy]", "]").Replace(h.ReadFile(t, config)))
		h.WriteFile(t, filepath.Join(ephemeral, "consul.json"), fmt.Sprintf(`{"consul_connection": {"host": "127.0.0.1", "port": %d, "mgmt_token": %q}}`, c.Port, c.Root))
	}
	output := h.Output(t, a.Command(h.Tool(t, "checkers", "bin", "molecule"), "test", "--scenario-name", "mesh"))
	h.Contains(t, output, "idempotence", "TASK [Assert the connections that matter]", "changed=1")
	h.Lacks(t, strings.ToLower(output), "no hosts matched")
}
