package remote_test

import (
	"testing"

	"github.com/google/uuid"

	h "keyward/tests/harness"
)

func TestMitogen(t *testing.T) {
	t.Parallel()
	for _, connection := range []string{"local", "ssh"} {
		t.Run(connection, func(t *testing.T) {
			t.Parallel()
			a := h.AnsibleOf(t, h.NewestAnsible)
			a.UseMitogen()
			localInventory := a.Inventory
			host, c := start(t, a)
			a.Inventory = host.Line("target", "login", "ansible_python_interpreter="+h.HostPython, "ansible_become_exe=/run/host/bin/sudo")
			cacheDir, become := "/var/tmp/chosen", "become: true, become_user: other"
			if connection == "local" {
				a.Inventory, cacheDir, become = localInventory, t.TempDir(), "become: false"
			}
			host.Shell("install -d -m 1777 /var/tmp/chosen")

			secret := uuid.NewString()
			run := play(a, c, []string{
				"{debug: {msg: '{{ lookup(\"config\", \"DEFAULT_STRATEGY\") }}'}}",
				h.Step("consul_policy", "{name: plain}"),
				h.Step("consul_policy", "{name: plain}"),
				h.Step("consul_policy", "{name: chosen}", "vars: {keyward_cache_dir: "+cacheDir+"}"),
				h.Step("consul_policy", "{name: became}", become),
				h.Step("consul_acl", "{name: job, token: "+secret+", secret_file: "+cacheDir+"/job, rules: [{key: a, policy: read}]}", "async: 60", "poll: 1"),
			})
			run.Results[0].Has("msg", "mitogen_linear")
			h.Equal(t, "changes", run.Changes(), 4)
			c.Verdicts(secret, "can read key a")
			if connection == "ssh" {
				h.Contains(t, host.Shell(cached), "/home/other/.ansible/keyward other", "/var/tmp/chosen/keyward-901 login")
				host.Shell("rm /var/tmp/chosen/job")
				leavesNoTrace(t, host, secret, c.Root)
			}
		})
	}
}
