package playbooks_test

import (
	"fmt"
	"os"
	"os/user"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	h "keyward/tests/harness"
)

const deliveryPlay = `
- hosts: all
  tasks:
    - keyward.consul.consul_token: {name: billing, service_identities: [billing], generation: "{{ generation }}"}
      no_log: true
    - template: {src: billing.j2, dest: billing.env, mode: "0600"}
      notify: billing
    - keyward.consul.consul_token:
        name: web
        service_identities: [web]
        generation: "{{ generation }}"
        secret_file: {path: web.token, owner: nobody, group: daemon, mode: "0440"}
      notify: web
  handlers:
    - {name: billing, debug: {msg: restarted billing}}
    - {name: web, debug: {msg: restarted web}}
`

func TestSecretsReachTheirServices(t *testing.T) {
	h.EachAnsible(t, func(t *testing.T, a *h.Ansible) {
		h.NeedRoot(t, "give a file to another user")
		c := h.Start(t, h.Options{})
		a.Use(c)
		h.WriteFile(t, filepath.Join(a.Home, "billing.j2"), "TOKEN={{ lookup('keyward.consul.token', 'billing') }}")
		deliver := func(generation, wantRestarts int) (billing, web string) {
			t.Helper()
			run := a.Playbook(deliveryPlay, "-vv", "-e", fmt.Sprint("generation=", generation)).OK()
			h.Equal(t, "restarts", strings.Count(run.Output, `"msg": "restarted`), wantRestarts)
			billing = strings.TrimPrefix(h.ReadFile(t, filepath.Join(a.Home, "billing.env")), "TOKEN=")
			web = h.ReadFile(t, filepath.Join(a.Home, "web.token"))
			c.Verdicts(billing, "can write service billing", "cannot write service web")
			c.Verdicts(web, "can write service web")
			h.Lacks(t, run.Output, billing, web)
			return billing, web
		}

		c.Silently("check mode on an empty cluster", func() {
			h.Contains(t, a.Playbook(deliveryPlay, "--check", "-e", "generation=1").OK().Output, "placeholder")
		})
		firstBilling, firstWeb := deliver(1, 2)
		deliver(1, 0)
		billing, web := deliver(2, 2)
		h.Equal(t, "a secret stayed the same", billing == firstBilling || web == firstWeb, false)
		deliver(2, 0)

		info, err := os.Stat(filepath.Join(a.Home, "web.token"))
		h.Must(t, err)
		owner, err := user.LookupId(fmt.Sprint(info.Sys().(*syscall.Stat_t).Uid))
		h.Must(t, err)
		group, err := user.LookupGroupId(fmt.Sprint(info.Sys().(*syscall.Stat_t).Gid))
		h.Must(t, err)
		h.Equal(t, "the file", fmt.Sprint(owner.Username, " ", group.Name, " ", info.Mode()), "nobody daemon -r--r-----")

		c.Silently("a misspelt name", func() {
			a.Play([]string{`debug: {msg: "{{ lookup('keyward.consul.token', 'biling') }}"}`}).Fails(`"biling"`, `did you mean "billing"`)
		})
	})
}
