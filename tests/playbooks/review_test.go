package playbooks_test

import (
	"bytes"
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	h "keyward/tests/harness"
)

func TestAWholePullRequest(t *testing.T) {
	t.Parallel()
	a, c := h.NewAnsible(t), h.Start(t, h.Options{})
	a.Use(c)
	write := func(name, content string) { h.WriteFile(t, filepath.Join(a.Home, name), content) }
	git := func(args string) {
		h.Output(t, a.Command("/bin/sh", "-c", "git -c user.name=test -c user.email=test@localhost "+args))
	}
	// The runner has its JWT, and no token.
	runner := func(args string, wantStatus int) string {
		t.Helper()
		var stderr bytes.Buffer
		cmd := a.Command(h.Binary(t), strings.Fields(args)...)
		cmd.Env, cmd.Stderr = append(cmd.Env, "CONSUL_HTTP_TOKEN=", "HOME="+t.TempDir()), &stderr
		output, _ := cmd.Output()
		h.Equal(t, fmt.Sprintf("the status of %s (%s%s)", args, output, &stderr), cmd.ProcessState.ExitCode(), wantStatus)
		return string(output)
	}
	sync := func(more string) h.Run {
		return a.Play([]string{h.Step("consul_acl_sync", "{src: [acl, org.yml], owner: platform, prune: true, "+more+"}")})
	}

	issuer := h.NewKey(t, nil, "issuer")
	write("ci.jwt", issuer.JWT(map[string]any{"sub": "runner"})+"\n")
	write("org.yml", "expect: [{token: web, cannot: read, key_prefix: secret/}]")
	write("acl/ci.json", h.JSON(h.YAML(t, fmt.Sprintf(`{policies: [{name: reader, rules: [{acl: read}]}], roles: [{name: reader, policies: [reader]}],
		auth_methods: [{name: ci, type: jwt, config: {jwt_validation_pub_keys: [%q]}}],
		binding_rules: [{name: all, auth_method: ci, bind_type: role, bind_name: reader}]}`, issuer.Public))))
	write("acl/teams/web.yml", `{policies: [{name: web, rules: [{key_prefix: web/, policy: read}]}],
  tokens: [{name: web, policies: [web], secret_file: ~/web.token}, {name: old}]}`)
	git("init --quiet")
	git("add acl")
	git("commit --quiet --message main")
	sync("").OK()
	c.Put("token", "{Description: by-hand, Policies: [{Name: web}]}")

	// The change also touches the role that the runner's own login has.
	write("acl/teams/web.yml", `{policies: [{name: web, rules: [{key_prefix: web/, policy: write}]}],
  tokens: [{name: web, policies: [web], secret_file: ~/web.token}, {name: new, policies: [web], secret_file: ~/new.token}]}`)
	write("acl/ci.json", strings.Replace(h.ReadFile(t, filepath.Join(a.Home, "acl/ci.json")), `{"acl":"read"}`, `{"acl":"read"},{"key":"ci","policy":"read"}`, 1))
	git("commit --quiet --all --message change")
	git("worktree add --quiet base HEAD~")
	c.Silently("the diff", func() {
		h.Contains(t, runner("diff --also org.yml --format markdown --exit-code base/acl acl", 3), "1 to create, 2 to update, 1 to remove",
			`token web GAINS write on keys under "web/"`, `logins to "ci" GAIN read on key "ci"`, `remove token "old"`)
	})

	// Before Consul 1.12, such a token cannot learn the servers' settings.
	const plan = "plan --auth-method ci --bearer-token-file ci.jwt --default-policy deny --enable-key-list-policy=false --owner platform --prune --exit-code acl org.yml"
	before := c.Count("tokens")
	var reviewed gjson.Result
	c.Silently("the plan", func() { reviewed = gjson.Parse(runner(plan+" --format json", 3)) })
	h.Equal(t, "tokens after the logout", c.Count("tokens"), before)
	h.Contains(t, reviewed.Get("access_changes.#.tokens").Raw, "by-hand")

	checksum := "plan_checksum: '" + reviewed.Get("checksum").Str + "'"
	sync("tokens: [{name: smuggled}], " + checksum).Fails("is stale")
	sync(checksum).OK().Results[0].Changed().Has("checksum", reviewed.Get("checksum").Str).Has("changes|@pretty:{\"sortKeys\":true}", reviewed.Get("changes|@pretty:{\"sortKeys\":true}").String())
	c.Verdicts(h.ReadFile(t, filepath.Join(a.Home, "new.token")), "can write key web/a")
	h.Contains(t, runner(plan, 0), "No changes.")

	web := c.Get("policy/name/web")
	c.Put("policy/"+web.Get("ID").Str, `{Name: web, Description: %q, Rules: 'key_prefix "" { policy = "write" }'}`, web.Get("Description").Str)
	h.Contains(t, runner(plan, 3), `update policy "web"`, "LOSES write on all keys")
	h.Contains(t, runner(plan+" --unmanaged fail", 1), `update policy "web"`, "The plan is refused.")
}
