package audit_test

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	h "keyward/tests/harness"
)

func TestWhatAReadOnlyTokenCannotSeeIsSkipped(t *testing.T) {
	h.EachServer(t, func(t *testing.T, c *h.Consul) {
		reader := c.TokenWith("auditor", `acl = "read"`)
		if c.Since("1.8.1") {
			c.Put("token", "{Description: agent, NodeIdentities: [{NodeName: unseen, Datacenter: dc1}]}")
		}
		r := c.Task("consul_acl_audit", "{mgmt_token: %s}", reader).Holds().Warns("could not be made in full")
		h.Contains(t, r.Text("skipped_checks"), `agent = \"read\"`)
		h.Equal(t, "the nodes are skipped", strings.Contains(r.Text("skipped_checks"), "node has left"), c.Since("1.8.1"))
		r.Has("findings.#.id", `["admin"]`)
		h.Lacks(t, r.Raw, c.Root)
		if c.StandIn == nil { // that does not show the agent's settings
			c.Task("consul_acl_audit", "{}").Holds().Has("skipped_checks", "[]")
		}
	})
}

func TestFailOnAndWaivers(t *testing.T) {
	t.Parallel()
	c := h.Start(t, h.Options{})
	root := c.Get("token/self").Get("Description").Str
	for _, name := range h.Names(7) {
		c.Put("token", "{Description: %s, Policies: [{Name: global-management}]}", name)
	}
	c.Put("policy", "{Name: old}")
	task := func(failOn string, waivers ...string) h.Result {
		return c.Task("consul_acl_audit", "{fail_on: %s, waive: [%s]}", failOn, strings.Join(waivers, ", ")).Run()
	}
	waiver := func(subject string) string { return fmt.Sprintf("{id: admin, subject: %q, reason: known}", subject) }

	task("high").Fails("high severity or more: 1", "admin").Has("findings.0.subject", "8 tokens").Has("findings.0.subjects.#", "8").Has("summary.low", "1")
	task("high", waiver(root)).Fails().Has("findings.0.subject", "7 tokens").Has("waived.#.subject", h.JSON([]string{root}))
	task("high", waiver("*"), waiver("nobody")).OK().Warns(`waive[1]: no finding has the id admin and the subject "nobody"`).
		Has("unused_waivers.#.subject", `["nobody"]`).Has("waived.0.reason", "known")
	task("low", waiver("*")).Fails("unused-policy")
	task("high", "{id: admn, subject: a}").Fails(`did you mean "admin"`, "reason")
}

func TestLoginTokensAreOneFindingAndCanBeCleanedUp(t *testing.T) {
	t.Parallel()
	s := newScene(t, h.Options{})
	s.bind("value.kind == job", "service", "${value.team}")
	var secrets []string
	for _, team := range h.Names(30) {
		secrets = append(secrets, s.logIn(map[string]any{"kind": "job", "team": team}))
	}
	stale := s.Task("consul_acl_audit", "{max_age: 0s}")
	found := findings(stale.Holds(), "stale-token")
	h.Equal(t, "findings", len(found), 1)
	h.Equal(t, "the finding", found[0].Get("[subject,token_count]").Raw, `["login:sso",30]`)
	h.Equal(t, "findings at the usual age", len(findings(s.Task("consul_acl_audit", "{}").Holds(), "stale-token")), 0)

	s.Task("consul_token", "{name: brief, expiration_ttl: 1h}").Run().Changed()
	all := s.Task("consul_acl_info", "{details: true}").Holds().Has("tokens.#", "33").Has("estate.tokens.#", "1").Has("tokens.#(caller==true)#|#", "1")
	h.Contains(t, all.Text(`tokens.#(name=="brief").expires`), "Z")
	h.Lacks(t, all.Raw, secrets...)
	s.Task("consul_acl_info", "{details: true, older_than: 1d}").Holds().Has("tokens", "[]")
	s.Task("consul_acl_info", "{older_than: 1d}").Refuses("add details: true")
	s.Task("consul_acl_info", "{details: true, older_than: soon}").Refuses("such as 90d")

	logins := s.Task("consul_acl_info", `{kinds: [], details: true, older_than: 1ms, filter: auth_method == sso}`).Holds().Has("tokens.#", "30")
	var absent []string
	for _, accessor := range logins.Get("tokens.#.accessor_id").Array() {
		absent = append(absent, fmt.Sprintf("{accessor_id: %s, state: absent}", accessor))
	}
	for _, args := range absent {
		s.Task("consul_token", "%s", args).Run().Changed()
	}
	h.Equal(t, "a login's secret still works", s.Knows(secrets[0]), false)
	h.Lacks(t, stale.Holds().Raw, "login:sso")
}

const careless = `
policies:
  - {name: ops, rules: 'acl = "write"'}
  - {name: app, rules: 'kv_prefix "app/" { policy = "read" }'}
tokens:
  - {name: "ops` + "`|<b>" + `\e[2J", policies: [ops]}
  - {name: app, policies: [app, elsewhere]}
`

func TestAnEstateWithNoServer(t *testing.T) {
	t.Parallel()
	folder := t.TempDir()
	file := h.WriteFile(t, filepath.Join(folder, "estate.yml"), careless)
	module := h.Offline(t, "consul_acl_audit", "{src: %s}", file).Run().OK().Has("findings.#.id", `["admin","ignored-rule"]`)
	h.Contains(t, module.Text("skipped_checks"), "elsewhere", "only on a cluster")

	run := func(status int, args ...string) string {
		cmd := h.Command(t, append([]string{h.Binary(t), "audit", file}, args...)...)
		output, _ := cmd.CombinedOutput() // the status is compared
		h.Equal(t, fmt.Sprint("the status with ", args), cmd.ProcessState.ExitCode(), status)
		h.Lacks(t, string(output), "\x1b")
		return string(output)
	}
	h.Contains(t, run(0), "HIGH admin: token \"ops`|<b>\\x1b[2J\"", `Did you mean "key_prefix"?`, "Findings: 1 high, 1 medium, 0 low. Some checks were skipped.")
	h.Contains(t, run(0, "--format", "json"), `"findings":`+module.Text("findings"))
	h.Contains(t, run(1, "--format", "markdown", "--fail-on", "medium"), "#### Findings\n\n```\nHIGH admin", "#### Skipped")
	for _, waivers := range []string{"- {id: admin, subject: '*', reason: ours}\n", "\ufeffwaive:\r\n  - {id: admin, subject: '*', reason: ours}\r\n"} {
		h.Contains(t, run(0, "--fail-on", "high", "--waive", h.WriteFile(t, filepath.Join(folder, "w.yml"), waivers)), "Waived admin", "ours")
	}
	h.Contains(t, run(1, "--waive", h.WriteFile(t, filepath.Join(folder, "w.yml"), "- id: admin\n  subject: a\n")), "w.yml:1:3:", "reason")
	h.Contains(t, run(1, "--waive", "missing.yml"), "missing.yml")
}

func TestOtherNamespacesAreSkipped(t *testing.T) {
	t.Parallel()
	c := h.Start(t, h.Options{Enterprise: true}) // a stand-in
	h.Contains(t, c.Task("consul_acl_audit", "{}").Holds().Text("skipped_checks"), "only one namespace")
}
