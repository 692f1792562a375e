package playbooks_test

import (
	"bufio"
	"fmt"
	"net/http"
	"os/exec"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/google/uuid"

	h "keyward/tests/harness"
)

// aRole makes a cluster's first token, and goes on with one that it has made itself.
const aRole = `
- hosts: all
  tasks:
    - keyward.consul.consul_acl_bootstrap: BOOTSTRAP
      register: first
    - module_defaults:
        group/keyward.consul.all: {mgmt_token: "{{ first.result.SecretID }}"}
      block:
        - keyward.consul.consul_policy: {name: admin, rules: [{acl: write}, {agent_prefix: "", policy: write}]}
          register: policy
        - keyward.consul.consul_role: {name: admin, policies: [{id: "{{ policy.policy.ID }}"}]}
          register: role
        - keyward.consul.consul_token: {name: admin, roles: [{id: "{{ role.role.ID }}"}]}
          register: admin
    - module_defaults:
        group/keyward.consul.all: {mgmt_token: "{{ admin.token.SecretID }}"}
      block:
        - keyward.consul.consul_acl: {name: web, rules: [{key: a, policy: read}]}
          register: web
        - keyward.consul.consul_token: {accessor_id: "{{ web.accessor_id }}", service_identities: [web], links: add}
        - keyward.consul.consul_agent_token: {type: default, secret_id: "{{ web.token }}"}
        - keyward.consul.consul_acl_sync: {tokens: [{name: api, policies: [{id: "{{ policy.policy.ID }}"}]}]}
        - keyward.consul.consul_policy: {name: old, state: absent}
        - keyward.consul.consul_acl_access: {expect: [{token: web, can: read, key: a}]}
`

func TestARoleRunsToItsEndInCheckModeOnAnEmptyCluster(t *testing.T) {
	h.EachAnsible(t, func(t *testing.T, a *h.Ansible) {
		c := h.Start(t, h.Options{Empty: true})
		a.Env = append(a.Env, fmt.Sprint("CONSUL_HTTP_ADDR=127.0.0.1:", c.Port))
		role := strings.Replace(aRole, "BOOTSTRAP", "{}", 1)
		roles := []string{role}
		if c.Since("1.15") { // an older release does not say whether it is bootstrapped, so an unknown secret counts as wrong
			roles = append(roles, strings.Replace(aRole, "BOOTSTRAP", "{bootstrap_secret: "+uuid.NewString()+"}", 1))
		}
		for _, text := range roles {
			results := a.Playbook(text, "--check", "--diff").OK().Results
			h.Equal(t, "the tasks that ran", len(results), 10)
			for _, result := range results {
				result.Changed()
			}
			h.Equal(t, "the writes", len(c.Writes()), 0)
		}
		h.Equal(t, "the changes of the real run", a.Playbook(role).OK().Changes(), 8)
	})
}

func TestEverydayTasksThroughTheCollection(t *testing.T) {
	t.Parallel()
	a, c := h.NewAnsible(t), h.Start(t, h.Options{})
	a.Use(c)
	const web = "name: web, rules: [{key: a, policy: read}]"
	reader := c.TokenWith("reader", `acl = "read"`)
	a.Env = append(a.Env, fmt.Sprint("CONSUL_HTTP_ADDR=127.0.0.1:", h.FreePort(t)))
	run := a.Playbook(fmt.Sprintf(`
- hosts: all
  module_defaults:
    group/keyward.consul.all: {url: "http://127.0.0.1:%d"}
  tasks:
    - keyward.consul.consul_acl: {%s}
    - keyward.consul.consul_acl: {%[2]s, generation: 2}
    - keyward.consul.consul_acl: {%[2]s, generation: 2, retire_before: 2}
    - keyward.consul.consul_token: {name: api, service_identities: [api]}
    - keyward.consul.consul_token: {name: api, mgmt_token: %s}
    - keyward.consul.consul_acl_info: {filter: '"api" in service_identities'}
`, c.Port, web, reader), "--diff").OK()
	h.Equal(t, "the first generation works", c.Knows(run.Results[0].Text("token")), false)
	c.Verdicts(run.Results[2].Text("token"), "can read key a")
	h.Contains(t, run.Output, `+++ after: token "web" (generation 2)`)
	h.Equal(t, "the secret for a reader", run.Results[4].Get("token.SecretID").Raw, "null")
	run.Results[5].Has("estate.tokens.0.name", "api")

	a.Run("ansible", "all", "-m", "keyward.consul.consul_acl", "-a", `{"name": "web", "rules": "[{key:web/,policy:read}]"}`).Fails("no space after its colon")
	date := a.Play([]string{h.Step("consul_policy", "{name: p, rules: {key: {2027-01-01: {policy: read}}}}")})
	date.Fails("put it in quotes")
	h.Lacks(t, date.Output, "Traceback")
}

func TestTheUserHearsOfAnAgentThatIsNotListening(t *testing.T) {
	t.Parallel()
	address := fmt.Sprint("127.0.0.1:", h.FreePort(t))
	a := h.NewAnsible(t)
	for _, cmd := range []*exec.Cmd{
		h.Command(t, h.Binary(t), "export", "--timeout", "30"),
		a.Command("ansible", "all", "-m", "keyward.consul.consul_policy", "-a", "name=p timeout=30"),
	} {
		cmd.Env = append(cmd.Env, "CONSUL_HTTP_ADDR="+address)
		cmd.SysProcAttr.Setpgid = true
		var stdout strings.Builder
		cmd.Stdout = &stdout
		stderr, err := cmd.StderrPipe()
		h.Must(t, err)
		h.Must(t, cmd.Start())
		lines := bufio.NewScanner(stderr)
		for lines.Scan() && !strings.Contains(lines.Text(), "waiting for") {
			t.Log(lines.Text())
		}
		h.Contains(t, lines.Text(), "waiting for the Consul agent at "+address)
		h.Must(t, syscall.Kill(-cmd.Process.Pid, syscall.SIGINT))
		_ = cmd.Wait() // it has been stopped
		h.Lacks(t, stdout.String(), "gave up")
	}
}

func TestTheDocumentationHasAnsiblesMarkup(t *testing.T) {
	t.Parallel()
	a := h.NewAnsible(t)
	h.Contains(t, h.Output(t, a.Command("ansible-doc", "--json", "keyward.consul.consul_acl")),
		"unless O(token) is given", "O(rules=[])", "E(CONSUL_HTTP_ADDR)", "V(true)")
}

func TestAPlayOutlastsALostLeaderAndKeysThatAreDown(t *testing.T) {
	t.Parallel()
	a, c := h.NewAnsible(t), h.Start(t, h.Options{})
	a.Use(c)
	var writes atomic.Int32
	c.Meddle(func(w http.ResponseWriter, r *http.Request, server http.Handler) {
		if r.Method == http.MethodPut && writes.Add(1) <= 2 {
			http.Error(w, "Raft leader not found in server lookup mapping", http.StatusInternalServerError)
			return
		}
		server.ServeHTTP(w, r)
	})
	sync := h.Step("consul_acl_sync", fmt.Sprintf(`{tokens: [{name: api}],
		auth_methods: [{name: ci, type: jwt, config: {jwks_url: "http://127.0.0.1:%d"}}]}`, h.FreePort(t)), "ignore_errors: true")
	results := a.Play([]string{h.Step("consul_acl", "{name: web, rules: []}"), sync, sync}).OK().Results
	results[0].Changed()
	results[1].Has("changed", "true")
	results[2].Has("changed", "false")
	h.Contains(t, results[2].Text("msg"), `auth method "ci"`)
	h.Equal(t, "the tokens", c.Count("tokens"), 2)
}
