package playbooks_test

import (
	"path/filepath"
	"strings"
	"testing"

	"keyward/modules"
	h "keyward/tests/harness"
)

const filtersPlay = `
- hosts: all
  vars:
    text: |
      key_prefix "pay/" { policy = "write" }
      key "pay/root" { policy = "deny" }
  tasks:
    - assert:
        that:
          - "text | keyward.consul.from_hcl == [{'key_prefix': 'pay/', 'policy': 'write'}, {'key': 'pay/root', 'match': 'exact', 'policy': 'deny'}]"
          - text | keyward.consul.from_hcl | keyward.consul.to_hcl(bare_is_prefix=true) == text | keyward.consul.to_hcl
          - text is keyward.consul.allowing('write', key='pay/x')
          - text is not keyward.consul.allowing('read', key='pay/root')
          - text is not keyward.consul.allowing('write', key_prefix='pay/')
          - text is keyward.consul.allowing('read', service='web', default_policy='allow')
    - debug: {msg: "{{ [{'kee': 'a', 'policy': 'read'}] | keyward.consul.to_hcl }}"}
      ignore_errors: true
    - debug: {msg: "{{ nowhere | keyward.consul.to_hcl }}"}
      ignore_errors: true
`

// useFilters expects a cold cache, and no server.
func useFilters(t *testing.T, a *h.Ansible) {
	t.Helper()
	run := a.Playbook(filtersPlay, "--limit", "localhost").OK()
	run.Results[0].OK()
	run.Results[1].Fails("keyward.consul.to_hcl", `did you mean "key"`)
	run.Results[2].Fails("nowhere", "undefined")
	h.Contains(t, strings.Join(strings.Fields(run.Output), " "), "only in part")
}

func installCommand(t *testing.T, a *h.Ansible) {
	t.Helper()
	h.Contains(t, a.Run("ansible-playbook", "keyward.consul.install_command").OK().Output, "is not on the PATH")
	h.Equal(t, "the version", h.Output(t, a.Command(filepath.Join(a.Home, ".local", "bin", "keyward"), "--version")), "keyward "+modules.Version+"\n")
}

func TestFiltersAndTheTest(t *testing.T) { h.EachAnsible(t, useFilters) }

func TestInstallCommand(t *testing.T) {
	h.EachAnsible(t, func(t *testing.T, a *h.Ansible) {
		installCommand(t, a)
		h.Equal(t, "the second run's changes", a.Run("ansible-playbook", "keyward.consul.install_command").Changes(), 0)
	})
}

func TestDocsOfThePlugins(t *testing.T) {
	h.EachAnsible(t, func(t *testing.T, a *h.Ansible) {
		for _, page := range [][]string{
			{"lookup", "token", "mgmt_token"}, {"lookup", "binary", "cache"}, {"filter", "to_hcl", "bare_is_prefix"},
			{"filter", "from_hcl", "typed rules"}, {"test", "allowing", "key_prefix"}, {"role", "agent_tokens", "agent_tokens_generation"},
		} {
			h.Contains(t, h.Output(t, a.Command("ansible-doc", "--type", page[0], "keyward.consul."+page[1])), page[2])
		}
	})
}
