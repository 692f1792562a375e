package modules_test

import (
	"fmt"
	"path/filepath"
	"testing"

	h "keyward/tests/harness"
)

func TestGains(t *testing.T) {
	t.Parallel()
	c := h.Start(t, h.Options{})
	const policies = "policies: [{name: r, rules: [{key: a, policy: read}]}, {name: w, rules: [{key: a, policy: write}]}]"
	sync := func(gains, tokens string) h.Task {
		return c.Task("consul_acl_sync", "{gains: %s, %s, tokens: [%s]}", gains, policies, tokens)
	}
	sync("fail", "{name: t, policies: [r]}").Converges()
	sync("fail", "{name: t, policies: [w]}").Refuses(`gains: token t GAINS write on key "a"`)
	sync("fail", "{name: anonymous, policies: [r]}").Refuses("token anonymous GAINS read")
	sync("fail", "{name: t, policies: [w], generation: 2, retire_before: 2}").Refuses("the generation that it replaces", "GAINS write")
	sync("fail", "{name: t, policies: [r], generation: 2, retire_before: 2}").Converges()
	sync("warn", "{name: t, policies: [w]}").Converges().Warns(`gains: token t (generation 2) GAINS write on key "a"`)
	sync("fail", "{name: t, policies: [r]}").Converges().Has("access_changes.0.direction", "loses")
}

func TestGainsOfLogins(t *testing.T) {
	t.Parallel()
	c := h.Start(t, h.Options{})
	issuer := h.NewKey(t, nil, "issuer")
	sync := func(gains, key, secretRules, bound string) h.Task {
		return c.Task("consul_acl_sync", `{gains: %s,
			policies: [{name: all, rules: [{key_prefix: "", policy: read}]}, {name: secret, rules: %s}],
			roles: [{name: all, policies: [all]}, {name: limited, policies: [secret]}],
			auth_methods: [{name: sso, type: jwt, config: {jwt_validation_pub_keys: [%q], claim_mappings: {team: team, kind: kind}}}],
			binding_rules: [{name: ops, auth_method: sso, selector: value.team == ops, bind_type: role, bind_name: all},
				{name: guests, auth_method: sso, selector: value.kind == guest, bind_type: role, bind_name: %q}]}`, gains, secretRules, key, bound)
	}
	const deny = "[{key: secret, policy: deny}]"
	sync("fail", issuer.Public, deny, "limited").Refuses(`logins to "sso" where value.team == ops GAIN read on all keys`)
	sync("allow", issuer.Public, deny, "limited").Converges().Has("login_changes.0.conditions", `["value.team == ops"]`)
	logIn := func() string {
		jwt := issuer.JWT(map[string]any{"team": "ops", "kind": "guest"})
		_, token := c.Try("", "POST", "/v1/acl/login", map[string]any{"AuthMethod": "sso", "BearerToken": jwt})
		return token.Get("SecretID").Str
	}

	sync("fail", issuer.Public, "[]", "limited").Refuses(`where (value.kind == guest) and (value.team == ops) GAIN read on key "secret"`)
	sync("fail", issuer.Public, deny, "${value.team}").Refuses(`${value.team} is "all") GAIN read on all keys`)
	sync("fail", h.NewKey(t, nil, "other").Public, deny, "limited").Refuses("MAY GAIN OR LOSE", "its config changes")
	c.Verdicts(logIn(), "can read key a", "cannot read key secret")
	sync("allow", issuer.Public, "[]", "limited").Converges()
	c.Verdicts(logIn(), "can read key secret")
}

func TestRefusedPlanShowsItself(t *testing.T) {
	t.Parallel()
	c := h.Start(t, h.Options{})
	c.Put("policy", "{Name: stray}")
	const estate = "{owner: me, prune: true, policies: [{name: p, rules: [{key: a, policy: %s}]}], tokens: [{name: t, policies: [p]}%s], %s}"
	c.Task("consul_acl_sync", estate, "read", ", {name: gone}", "").Converges()
	allowed := c.Task("consul_acl_sync", estate, "write", "", "").Check().Changed()
	h.Lacks(t, allowed.Raw, "refused")
	for _, guard := range []string{"unmanaged: fail", "gains: fail", "max_deletes: 0", "plan_checksum: abc", "expect: [{token: t, cannot: write, key: a}]"} {
		task := c.Task("consul_acl_sync", estate, "write", "", guard+", return_secrets: true")
		c.Silently(guard, func() {
			for _, refused := range []h.Result{task.Check(), task.Run()} {
				refused.Fails().Has("refused", "true").Has("changed", "false").Has("secrets", "")
				for _, field := range []string{"changes", "summary", "access_changes", "diff", "checksum", "unmanaged"} {
					refused.Has(field, allowed.Text(field))
				}
			}
		})
	}
	h.Lacks(t, c.Task("consul_acl_sync", "{tokens: [{name: x, policies: [nowhere]}]}").Run().Fails("does not exist").Raw, "refused", "changes")
}

func TestAccessChangesLimit(t *testing.T) {
	t.Parallel()
	c := h.Start(t, h.Options{})
	c.Task("consul_acl", "{name: t, rules: [{key: a, policy: read}]}").Converges()
	task := c.Task("consul_acl", "{name: t, access_changes_limit: 1, rules: [{key: z, policy: read}, {keyring: read}]}")
	result := task.Converges().Has("access_changes.#", "1").Has("access_changes.0.direction", "gains").Has("access_changes_omitted", "2")
	h.Contains(t, result.Text("diff.prepared"), "2 more changes of access are left out")

	var many string
	for _, name := range h.Names(1001) {
		many += fmt.Sprintf("{node: %s, match: exact, policy: write},", name)
	}
	c.Task("consul_acl", "{name: u, rules: [%s]}", many).Check().Has("access_changes.#", "1001").Warns("access_changes_limit")
}

func TestReadOnlyPlanHasTheChecksumOfTheRun(t *testing.T) {
	h.EachServer(t, func(t *testing.T, c *h.Consul) {
		reader := c.TokenWith("reader", `acl = "read"`)
		file := filepath.Join(t.TempDir(), "token")
		c.Task("consul_acl_sync", "{tokens: [{name: t}]}").Converges()
		const estate = `{default_policy: deny, enable_key_list_policy: false, policies: [{name: p, rules: [{key: a, policy: read}]}],
			tokens: [{name: t, policies: [p], secret_file: %s}], %s}`
		reviewed := c.Task("consul_acl_sync", estate, file, "mgmt_token: "+reader).Check().Changed().Warns("could not apply this plan")
		checksum := fmt.Sprintf("plan_checksum: %q", reviewed.Text("checksum"))
		c.Task("consul_acl_sync", estate, file+"-elsewhere", checksum).Refuses("is stale")
		c.Task("consul_acl_sync", estate, file, checksum).Run().Changed().Has("diff", reviewed.Text("diff"))
		c.Task("consul_acl_sync", estate, file, "mgmt_token: "+reader).Check().Unchanged()
	})
}
