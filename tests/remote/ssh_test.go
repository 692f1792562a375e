package remote_test

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/uuid"

	h "keyward/tests/harness"
)

func TestMain(m *testing.M) { h.Main(m) }

func start(t *testing.T, a *h.Ansible) (*h.Host, *h.Consul) {
	t.Helper()
	host, c := h.StartHost(t, h.PythonFolder(t)), h.Start(t, h.Options{})
	a.Inventory = host.Line("target", "login")
	return host, c
}

// play reaches the server through the play's environment, which must stay off command lines.
func play(a *h.Ansible, c *h.Consul, tasks []string, flags ...string) h.Run {
	return a.Playbook(fmt.Sprintf("- hosts: all\n  environment: {CONSUL_HTTP_ADDR: '127.0.0.1:%d', CONSUL_HTTP_TOKEN: %s}\n  tasks:\n    - %s",
		c.Port, c.Root, strings.Join(tasks, "\n    - ")), flags...)
}

func leavesNoTrace(t *testing.T, host *h.Host, secrets ...string) {
	t.Helper()
	h.Lacks(t, host.Commands(), secrets...)
	for _, secret := range secrets {
		h.Equal(t, "files with a secret", host.Shell("grep -rlF "+secret+" /home /tmp /var/tmp || true"), "")
	}
}

const cached = "find /home /tmp /var/tmp -type f -name 'keyward-*' -printf '%h %u %m\\n' | sort"

func TestBecomeAndPipelining(t *testing.T) {
	h.EachAnsible(t, func(t *testing.T, a *h.Ansible) {
		host, c := start(t, a)
		for i, mode := range []struct{ user, pipelining string }{{"login", "true"}, {"login", "false"}, {"terminal", "false"}} {
			host.Shell("rm -rf /home/*/.ansible")
			a.Inventory = host.Line("target", mode.user, "ansible_pipelining="+mode.pipelining)
			secret := uuid.NewString()
			task := func(user string, keywords ...string) string {
				return h.Step("consul_token", fmt.Sprintf("{name: t%d, secret_id: %s, description: %s}", i, secret, user), keywords...)
			}
			tasks := []string{task("self"), task("root", "become: true"), task("other", "become: true", "become_user: other")}
			h.Equal(t, "changes, cold and then warm", play(a, c, append(tasks, tasks...)).Changes(), 6)
			want := []string{"/home/other/.ansible/keyward other 700", "/home/root/.ansible/keyward root 700", "/home/" + mode.user + "/.ansible/keyward " + mode.user}
			h.Contains(t, host.Shell(cached), want...)
			leavesNoTrace(t, host, secret, c.Root)

			play(a, c, tasks[:1]).OK()
			h.Equal(t, "commands on a warm host", strings.Count(host.Commands(), "-c /bin/sh"), 1)
		}
	})
}

func TestForcedTerminal(t *testing.T) {
	h.EachAnsible(t, func(t *testing.T, a *h.Ansible) {
		host, c := start(t, a)
		// Ansible sees the first two ways to ask for a terminal. It cannot see into a file of ssh's own.
		config := h.WriteFile(t, a.Home+"/ssh_config", "RequestTTY force\n")
		for i, cluster := range []string{"ansible_ssh_extra_args=-tt", "ansible_ssh_common_args='-o RequestTTY=force'", "ansible_ssh_extra_args='-F " + config + "'"} {
			host.Shell("rm -rf /home/*/.ansible")
			a.Inventory = host.Line("target", "terminal", cluster, "ansible_pipelining=false")
			secret := uuid.NewString()
			run := play(a, c, []string{
				h.Step("consul_token", fmt.Sprintf("{name: t%d, secret_id: %s, secret_file: /run/lock/t%[1]d}", i, secret), "timeout: 100"),
				h.Step("consul_policy", fmt.Sprintf("{name: p%d}", i), "become: true", "timeout: 100"),
			}, "-vvv")
			h.Equal(t, "changes", run.Changes(), 2)
			h.Lacks(t, run.Output, secret, c.Root)
		}
	})
}

func TestTaskKeywords(t *testing.T) {
	h.EachAnsible(t, func(t *testing.T, a *h.Ansible) {
		host, c := start(t, a)
		secret := uuid.NewString()
		run := play(a, c, []string{
			h.Step("consul_policy", "{name: '{{ item }}'}", "loop: [a, b]"),
			h.Step("consul_token", "{secret_id: "+secret+"}", "no_log: true"),
			h.Step("consul_token", "{name: here, secret_file: "+a.Home+"/here}", "delegate_to: localhost"),
			h.Step("consul_token", "{name: there, secret_file: there}"),
			h.Step("consul_policy", "{name: a}", "environment: {CONSUL_HTTP_TOKEN: wrong}", "ignore_errors: true"),
		}, "-vvv").OK()
		run.Results[0].Has("results.#.policy.Name", `["a","b"]`)
		h.Lacks(t, run.Output, secret)
		h.Equal(t, "the delegated task's secret works", c.Knows(h.ReadFile(t, a.Home+"/here")), true)
		h.Equal(t, "the remote task's secret works", c.Knows(host.Shell("cat /home/login/there")), true)
		run.Results[4].Fails("from CONSUL_HTTP_TOKEN")
		leavesNoTrace(t, host, secret, c.Root)

		// A controller's play, delegated to the host.
		a.Inventory = "localhost ansible_connection=local\n" + host.Line("target", "other", "keyward_cache_dir=/var/tmp/chosen")
		play(a, c, []string{h.Step("consul_policy", "{name: a}", "delegate_to: target")}, "--limit", "localhost").OK()
		h.Contains(t, host.Shell(cached), "/var/tmp/chosen/keyward-903 other")
	})
}

func TestAsync(t *testing.T) {
	h.EachAnsible(t, func(t *testing.T, a *h.Ansible) {
		host, c := start(t, a)
		a.Inventory = host.Line("target", "login", "ansible_python_interpreter="+h.HostPython)
		secret, async := uuid.NewString(), "async: 60, poll: 1"
		run := play(a, c, []string{
			h.Step("consul_acl", "{name: a, token: "+secret+", secret_file: /run/lock/a, rules: [{key: 1, policy: read}]}", async),
			h.Step("consul_policy", "{name: p}", async, "become: true", "become_user: other"),
			h.Step("consul_policy", "{name: p, state: gone}", async, "ignore_errors: true", "register: tried", "retries: 1", "delay: 0", "until: false"),
		}).OK()
		run.Results[0].Has("[changed,operation]", `[true,"create"]`)
		h.Contains(t, run.Output, "is a number")
		run.Results[1].Has("policy.Name", "p")
		run.Results[2].Fails("state")
		c.Verdicts(secret, "can read key 1")
		leavesNoTrace(t, host, secret, c.Root)
	})
}

func TestTwentyForksOnAColdCache(t *testing.T) {
	t.Parallel()
	a := h.AnsibleOf(t, h.NewestAnsible)
	host, c := start(t, a)
	play(a, c, []string{"{raw: 'true'}"}).OK() // twenty first connections would race for one control socket
	a.Inventory = host.Line("host[1:20]", "login")
	run := play(a, c, []string{h.Step("consul_acl", "{name: a}")}, "--forks", "20")
	h.Equal(t, "changes", run.Changes(), 1)
	h.Equal(t, "results", len(run.Results), 20)
	for _, result := range run.Results {
		result.Has("token", run.Results[0].Text("token"))
	}
	h.Equal(t, "files in the cache", host.Shell("ls -A /home/login/.ansible/keyward | wc -l"), "1")
}

func TestDamagedCacheHeals(t *testing.T) {
	t.Parallel()
	a := h.AnsibleOf(t, h.NewestAnsible)
	host, c := start(t, a)
	task := []string{h.Step("consul_token", "{description: counted}")}
	play(a, c, task).OK()
	const file = "f=$(echo /home/login/.ansible/keyward/keyward-*); "
	sound := host.Shell(file + "sha256sum <$f")
	damages := []string{": >$f", "truncate -s 3000000 $f", "chmod 600 $f", "printf junk | dd of=$f bs=1 seek=7000000 conv=notrunc 2>&1", "echo junk >$f", "chown other $f"}
	for _, damage := range damages {
		host.Shell(file + damage)
		play(a, c, task).OK()
		h.Equal(t, "the binary after "+damage, host.Shell(file+"sha256sum <$f"), sound)
	}
	h.Equal(t, "tokens, one for each run", c.Count("tokens"), len(damages)+1)

	host.Shell(file + `rm $f; cd ${f%/*}; touch -d "40 days ago" keyward-old notes; touch keyward-recent`)
	play(a, c, task).OK()
	h.Equal(t, "what a new copy leaves of others", host.Shell("ls /home/login/.ansible/keyward | grep -v '[0-9]' | xargs"), "keyward-recent notes")
}

func TestUnusableCache(t *testing.T) {
	t.Parallel()
	a := h.AnsibleOf(t, h.NewestAnsible)
	host, c := start(t, a)
	task := []string{h.Step("consul_policy", "{name: p}")}

	host.Shell("mount -t tmpfs -o ro,uid=901 tmpfs /home/login")
	play(a, c, task).OK()
	h.Equal(t, "with a read-only home", host.Shell(cached), "/var/tmp/keyward-901 login 700")

	host.Shell("umount -l /home/login; mount -t tmpfs -o noexec,uid=901,mode=700 tmpfs /home/login; mount -t tmpfs -o noexec tmpfs /var/tmp")
	play(a, c, task).OK()
	h.Equal(t, "with noexec", host.Shell(cached), "/tmp/keyward-901 login 700")

	for _, unsafe := range []string{"chmod 777 /tmp/keyward-901", "chmod 700 /tmp/keyward-901; chown other /tmp/keyward-901"} {
		host.Shell(unsafe)
		play(a, c, task).Fails("keyward_cache_dir", "noexec")
	}
	play(a, c, task, "-e", "keyward_cache_dir='/tmp/my cache'").OK()
}

func TestRootNeverRunsTheLoginUsersCopy(t *testing.T) {
	t.Parallel()
	a := h.AnsibleOf(t, h.NewestAnsible)
	host, c := start(t, a)
	play(a, c, []string{h.Step("consul_policy", "{name: p}")}).OK()
	host.Shell(`cd /home/login/.ansible; for f in keyward/keyward-*; do printf '#!/bin/sh\ntouch /tmp/ran' >$f; done
		cp -a keyward /var/tmp/keyward-0; echo 'Defaults env_keep += HOME' >>/etc/sudoers`)
	play(a, c, []string{h.Step("consul_policy", "{name: p}", "become: true", "become_flags: -S -n")}).OK()
	h.Equal(t, "the planted file ran", host.Shell("ls /tmp/ran 2>/dev/null || true"), "")
	h.Contains(t, host.Shell(cached), "/tmp/keyward-0 root 700")
}

func TestARM64UnderQEMU(t *testing.T) {
	t.Parallel()
	c := h.Start(t, h.Options{})
	binary := h.ShippedBinary(t, "linux-arm64")
	h.Output(t, h.Command(t, "chmod", "+x", binary))
	task, secret := c.Task("consul_acl", "{name: a, rules: [{key: a, policy: read}]}"), uuid.NewString()
	task.Args["token"] = secret
	cmd := h.Command(t, h.Tool(t, "remote", "bin", "qemu-aarch64-static"), binary, "consul_acl", "-")
	cmd.Stdin = strings.NewReader(h.JSON(task.Args))
	h.Contains(t, h.Output(t, cmd), `"changed":true`)
	c.Verdicts(secret, "can read key a")
	task.Holds()
}

func TestAFullFolderIsPassedOver(t *testing.T) {
	t.Parallel()
	a := h.NewAnsible(t)
	host, c := start(t, a)
	shrink := func(folder, options string) { host.Shell("mount -t tmpfs -o size=1m," + options + " tmpfs " + folder) }
	tasks := []string{h.Step("consul_policy", "{name: p}")}

	shrink("/home/login", "mode=700,uid=901")
	play(a, c, tasks).OK()
	h.Equal(t, "the copies", host.Shell(cached), "/var/tmp/keyward-901 login 700")
	h.Equal(t, "what is left at home", host.Shell("find /home/login -type f"), "")

	shrink("/var/tmp", "mode=1777")
	play(a, c, tasks).OK()
	h.Equal(t, "the copies", host.Shell(cached), "/tmp/keyward-901 login 700")

	shrink("/tmp", "mode=1777")
	play(a, c, tasks).Fails("could not keep the keyward binary", "No space left")
}

func TestFilesOfRulesTravelWithTheTask(t *testing.T) {
	t.Parallel()
	a := h.NewAnsible(t)
	_, c := start(t, a)
	for name, content := range map[string]string{
		"acl/web/acl.yml":     "policies: [{name: a, rules_file: ../rules/a.hcl}, {name: b, rules_file: learned.yml}]",
		"acl/web/learned.yml": "- {key: b, policy: read}",
		"acl/rules/a.hcl":     "# kept\r\nkey \"a\" { policy = \"read\" }\r\n",
		"alone.yml":           "recipes: [{name: r, parameters: {n: null}, policies: [{name: '${var.n}', rules_file: 'my rules/${var.n}.hcl'}]}]\nuse: [{recipe: r, with: {n: c}}]",
		"my rules/c.hcl":      `key "c" { policy = "read" }`,
		"unnamed/acl.yml":     "{}",
		"unnamed/agent.hcl":   "$ANSIBLE_VAULT;1.1;AES256\nnobody has the password",
		"outside/acl.yml":     "policies: [{name: d, rules_file: '../my rules/c.hcl'}]",
	} {
		h.WriteFile(t, filepath.Join(a.Home, name), content)
	}
	run := play(a, c, []string{
		h.Step("consul_acl_sync", "{src: [acl, alone.yml], tokens: [{name: t, policies: [a, b, c]}], return_secrets: true}"),
		h.Step("consul_acl_sync", "{src: unnamed}"),
		h.Step("consul_acl_sync", "{src: outside/acl.yml}", "ignore_errors: true"),
		h.Step("consul_acl_sync", "{policies: [{name: e, rules_file: acl/rules/a.hcl}]}", "ignore_errors: true"),
	}).OK()
	c.Verdicts(run.Results[0].Changed().Text("secrets.t"), "can read key a", "can read key b", "can read key c")
	h.Contains(t, c.Get("policy/name/a").Get("Rules").Str, "# kept")
	h.Contains(t, run.Output, "unnamed/agent.hcl", "no policy names this file")
	run.Results[2].Fails("is outside the estate's folder")
	run.Results[3].Fails("works only in a file that src names")
}
