package recipes

import (
	"fmt"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	h "keyward/tests/harness"
)

// A real Vault hands out tokens with the policy db, or with the role reports.
func TestVaultAsAnIssuer(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.use("vault", "")
	v, _, root := runVault(s)
	ask := func(method, path, body string) gjson.Result {
		return s.call(method, v.api+"/v1/"+path, body, "X-Vault-Token", root)
	}
	ask("POST", "sys/mounts/consul", `{"type": "consul"}`)
	ask("POST", "consul/config/access", fmt.Sprintf(`{"address": "127.0.0.1:%d", "token": %q}`, s.admin.HTTPPort, s.admin.Root))
	ask("POST", "consul/roles/db", `{"consul_policies": ["db"]}`)
	ask("POST", "consul/roles/reports", `{"consul_roles": ["reports"]}`)
	issues := func(role string) bool {
		lease := ask("GET", "consul/creds/"+role, "")
		ask("PUT", "sys/leases/revoke-prefix/consul/creds/"+role, `{"sync": true}`)
		return lease.Get("data.token").Exists()
	}

	c := s.admin
	const (
		read    = "{name: db, rules: [{key_prefix: db/, policy: read}]}"
		write   = "{name: db, rules: [{key_prefix: db/, policy: write}]}"
		reports = "{name: reports, policies: [other]}"
	)
	files := func(folder, policy, role, issued string) {
		c.Write(folder+"/keyward.yml", "{owner: us, src: acl, max_deletes: 9, unmanaged_except: name == vault}")
		c.Write(folder+"/acl/db.yml", "{policies: [{name: other}, %s], roles: [%s]}", policy, role)
		c.Write(folder+"/acl/vault.yml", `issuers: [{name: vault-db, description_prefix: "Vault db ", policies: [%s]},
			{name: vault-reports, description_prefix: "Vault reports ", roles: [reports]}]`, issued)
	}
	files(".", read, reports, "db")
	files("main", read, reports, "db")
	c.Keyward("apply", "--yes").Exits(0)
	h.Equal(t, "Vault issues", issues("db") && issues("reports"), true)

	t.Log("A widened policy is a gain while no lease is alive.")
	const gain = `tokens of the issuer "vault-db" GAIN write on keys under "db/"`
	files(".", write, reports, "db")
	h.Lacks(t, c.Get("tokens").Raw, "Vault db")
	c.Keyward("diff", "--project", "keyward.yml", "--gains", "fail", "main", ".").Exits(1, gain)
	c.Task("consul_acl_sync", "{project: keyward.yml, gains: fail}").Refuses(gain)
	checksum := c.Keyward("plan", "--format", "json").Exits(0).JSON().Has("login_changes.0.issuer", "vault-db").Text("checksum")

	t.Log("A lease is no drift, does not make the review stale, and is not exported.")
	secret := ask("GET", "consul/creds/db", "").Get("data.token").Str
	c.Verdicts(secret, "can read key db/x", "cannot write key db/x")
	c.Keyward("apply", "--since", "main", "--plan-checksum", checksum).Exits(0)
	c.Verdicts(secret, "can write key db/x")
	c.Keyward("plan", "--exit-code").Exits(0, "No changes.")
	c.Keyward("export", "--out", "exported", "--filter", "name != vault").Exits(0)
	h.Contains(t, c.Read("exported/us/estate.yml"), "issuers:\n  - name: vault-db\n    description_prefix: \"Vault db \"\n    policies: [db]\n")
	h.Equal(t, "the export has a token", strings.Contains(c.Read("exported/us/estate.yml"), "tokens:"), false)
	c.Task("consul_acl_info", "{}").Run().Warns("seems to come from Vault")
	h.Equal(t, "Vault issues, and revokes", issues("db") && !c.Knows(secret), true)
	c.Task("consul_acl_sync", "{src: exported/us, owner: us, prune: true}").Holds()

	t.Log("A token with Vault's description and a further link is not Vault's.")
	forged := c.Put("token", "{Description: Vault db token 1798900000123456789, Policies: [{Name: db}, {Name: global-management}]}")
	c.Keyward("plan", "--exit-code").Exits(3, "Unmanaged: 1.")
	c.API("DELETE", "token/"+forged.Get("AccessorID").Str, nil)

	t.Log("No sync that passes stops Vault from issuing.")
	for _, edit := range [][4]string{
		{"{name: another}", reports, "db", "would be removed"},
		{"{name: db, state: absent}", reports, "db", "would be removed"},
		{"{name: db2, renamed_from: db}", reports, "db", "would be renamed"},
		{"{name: db2, renamed_from: db}", reports, "db2", "would be renamed"},
		{read, "", "db", `role "reports" would be removed`},
	} {
		files(".", edit[0], edit[1], edit[2])
		c.Keyward("diff", "--project", "keyward.yml", "main", ".").Exits(1)
		c.Task("consul_acl_sync", "{project: keyward.yml}").Refuses(edit[3], "could then make no token")
	}
	files(".", "{name: db}", "{name: reports}", "db")
	c.Task("consul_acl_sync", "{project: keyward.yml}").Converges()
	h.Equal(t, "Vault still issues", issues("db") && issues("reports"), true)

	t.Log("Without the refusal, it would stop.")
	c.Task("consul_policy", "{name: db, state: absent}").Run().Changed()
	h.Equal(t, "Vault issues without its policy", issues("db"), false)
}
