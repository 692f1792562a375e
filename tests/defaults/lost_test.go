// Package defaults_test has the ways in which people have lost something, leaked a secret or got a false "ok"
// without setting any option. Those that take a fault of the cluster or of a process are in tests/faults.
package defaults_test

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/uuid"

	h "keyward/tests/harness"
)

func TestMain(m *testing.M) { h.Main(m) }

type object = map[string]any

func start(t *testing.T) *h.Consul {
	t.Parallel()
	c := h.Start(t, h.Options{})
	c.Folder = t.TempDir()
	return c
}

func TestOmittedRulesRemoveNone(t *testing.T) {
	c := start(t)
	const rules = `[{key_prefix: "", policy: read}, {key_prefix: secret/, policy: deny}]`
	secret := c.Task("consul_acl", "{name: web, rules: %s}", rules).Converges().Text("token")
	c.Task("consul_acl", "{name: admin, token_type: management}").Converges()
	c.Task("consul_acl_sync", "{policies: [{name: p, rules: %s}]}", rules).Converges()
	for _, omitted := range []string{"", "rules: null", "rules: ''", "rules: '# managed'", "rules: {}"} {
		c.Task("consul_acl", "{name: web, %s}", omitted).Refuses(`token "web" would lose all its rules`, "rules: []")
		c.Task("consul_acl", "{name: admin, %s}", omitted).Refuses(`token "admin" would lose all its rules`)
		c.Task("consul_acl_sync", "{policies: [{name: p, %s}]}", omitted).Refuses(`policy "p" would lose all its rules`, "rules: []")
	}
	c.Verdicts(secret, "can read key a", "cannot read key secret/a")
	c.Write("old.yml", "policies: [{name: p, rules: %s}]", rules)
	c.Write("new.yml", "policies: [{name: p}]")
	c.Keyward("diff", "old.yml", "new.yml").Exits(1, "would lose all its rules")

	c.Task("consul_acl", "{name: web, rules: []}").Converges()
	c.Verdicts(secret, "cannot read key a")
	c.Task("consul_acl", "{name: web}").Holds().Has("token", secret)
	c.Task("consul_acl_sync", "{src: new.yml, authoritative: true}").Converges()
	c.Task("consul_acl_sync", "{src: new.yml}").Holds()
}

func TestAnotherAdministratorsSecretAsToken(t *testing.T) {
	c := start(t)
	admin := c.TokenWith("colleague", `acl = "write"`)
	for _, args := range []string{"rules: [{key: a, policy: read}]", "state: absent"} {
		c.Task("consul_acl", "{name: web, token: %s, %s}", admin, args).Refuses(`token "colleague"`, "mgmt_token", "adopt: true")
	}
	c.Verdicts(admin, "can write acl")
	c.Task("consul_acl", "{name: web, token: %s, rules: [], adopt: true}", admin).Converges()
	c.Verdicts(admin, "cannot write acl")
	c.Task("consul_acl", "{name: app, token: %s, rules: []}", c.TokenWith("ordinary", `acl = "read"`)).Converges()
}

func TestALegacyAdministratorNeedsNoAdopt(t *testing.T) {
	h.WithLegacyAPI(t, func(t *testing.T, c *h.Consul) {
		c.Legacy("an-old-secret", "old", "management", "")
		c.Task("consul_acl", "{name: old, token: an-old-secret}").Refuses("would lose all its rules")
		c.Task("consul_acl", "{name: old, token: an-old-secret, token_type: management}").Converges()
		c.Verdicts("an-old-secret", "can write acl")
	})
}

func TestTagsOnLists(t *testing.T) {
	c := start(t)
	c.Write("acl.yml", `
policies:
  - {name: all, rules: [{key_prefix: "", policy: read}]}
  - {name: fence, rules: !unsafe [{key_prefix: secret/, policy: deny}, {key: "{{ x }}", policy: deny}]}
tokens: [{name: t, policies: [all, fence]}]`)
	secret := c.Task("consul_acl_sync", "{src: acl.yml, return_secrets: true}").Converges().Text("secrets.t")
	c.Verdicts(secret, "can read key a", "cannot read key secret/a", "cannot read key {{ x }}")
	c.Write("acl.yml", "policies: [{name: p, rules: [{key_prefix: !unsafe [a], policy: write}]}]")
	c.Task("consul_acl_sync", "{src: acl.yml}").Refuses("key_prefix", "must be text, not a list")
}

func TestYAMLThatTasksReadInTheirOwnWay(t *testing.T) {
	c := start(t)
	c.Write("acl.yml", "tokens: [{name: 1e3, local: !!bool yes, generation: 02, secret_file: {path: t, mode: 0640}}]")
	c.Task("consul_acl_sync", "{src: acl.yml}").Converges()
	_, token := c.Try(c.Read("t"), "GET", "/v1/acl/token/self", nil)
	h.Equal(t, "local", token.Get("Local").Bool(), true)
	h.Contains(t, token.Get("Description").Str, "name=1e3 generation=2")

	const method = "auth_methods: [{name: m, type: jwt, config: {jwks_url: 'http://127.0.0.1:1', %s}}]"
	c.Write("acl.yml", method, "bound_issuer: yes")
	h.Contains(t, c.Task("consul_acl_sync", "{src: acl.yml}").Check().Lines("diff.#.after"), "BoundIssuer: true")
	for text, cause := range map[string]string{
		"tokens: [&a {name: a}, &b {name: b}, {<<: *a, <<: *b, name: c}]": "<< appears twice",
		"tokens: [{name: a, generation: 010}]":                            "leading zero",
		"tokens: [{name: no}]":                                            "YAML read it as a boolean",
		"tokens: [{name: a, description: 12:30}]":                         "number in another notation",
		"policies: [{name: a, rules: [{key: 0123, policy: deny}]}]":       "octal number; quote it",
		"policies: [{name: a, rules: {key: {010: {policy: deny}}}}]":      "does not read this key as text",
		fmt.Sprintf(method, "clock_skew_leeway: 010"):                     "leading zero",
	} {
		c.Write("acl.yml", text)
		c.Task("consul_acl_sync", "{src: acl.yml}").Refuses("line 1", cause)
	}
}

func TestASecretFileThatHoldsSomethingElse(t *testing.T) {
	c := start(t)
	const vault = "hvs.CAESIJq7x2mT0Zb4"
	c.Write("token", vault+"\n")
	c.Task("consul_token", "{name: web, secret_file: token}").Refuses("something other than a secret of this cluster")
	c.Task("consul_acl", "{name: web, secret_file: token}").Refuses("something other than a secret of this cluster")
	c.Task("consul_acl_bootstrap", "{bootstrap_secret: %s, secret_file: token}", c.Root).Refuses("something other than a secret")
	c.Task("consul_token", "{name: web, secret_file: token, state: absent}").Holds()
	h.Equal(t, "the file", c.Read("token"), vault+"\n")

	c.Write("token", uuid.NewString())
	c.Task("consul_token", "{name: web, secret_file: token}").Converges().Warns("the secret of no token here; it is replaced")
	h.Equal(t, "the file's secret works", c.Knows(c.Read("token")), true)
}

func TestAnExportKeepsWhatItsOwnerWouldPrune(t *testing.T) {
	c := start(t)
	secrets := c.Task("consul_acl_sync", `{owner: us, return_secrets: true, policies: [{name: ci, rules: [{acl: read}]}],
		tokens: [{name: ci, policies: [ci]}, {name: job, expiration_ttl: 1h}, {name: web}]}`).Run().Changed()
	c.Env = []string{"CONSUL_HTTP_TOKEN=" + secrets.Text("secrets.ci")}
	c.Keyward("export", "--out", "acl").Exits(0)
	c.Env = nil
	c.Task("consul_acl_sync", "{src: acl/us, owner: us, prune: true}").Holds()
	c.Task("consul_acl_info", "{mgmt_token: %s}", secrets.Text("secrets.ci")).Holds().Has("estate.tokens.#.name", `["ci","job","web"]`)
}

func TestAnExportThatFailsLeavesNothing(t *testing.T) {
	c := start(t)
	c.Task("consul_acl_sync", "{owner: a, policies: [{name: first}]}").Run().Changed()
	c.Task("consul_acl_sync", "{owner: %s, policies: [{name: second}]}", strings.Repeat("z", 300)).Run().Changed()
	h.Must(t, os.Mkdir(filepath.Join(c.Folder, "empty"), 0o755))
	for _, out := range []string{"new/acl", "empty"} {
		c.Keyward("export", "--out", out).Exits(1, "file name too long", "nothing was written")
	}
	h.Equal(t, "what is left", h.Output(t, h.Command(t, "find", c.Folder, "-mindepth", "1")), filepath.Join(c.Folder, "empty")+"\n")

	c.Keyward("export", "--filter", "state == present").Exits(2, `no element has the field "state"`)
	c.Task("consul_acl_info", "{filter: caller == true}").Refuses("add details: true")
	c.Keyward("export", "--filter", "kind == policies").Exits(0, "selects nothing")
}

func TestAnExportReadsBack(t *testing.T) {
	c := start(t)
	for name, rules := range map[string]string{
		"damaged": "# caf\ufffd\nkey \"a\" { policy = \"read\" }\n",
		"comment": "# {{ ansible_managed }}\nkey \"a\" { policy = \"read\" }\n",
		"braces":  "# meant\nkey \"{{ a }}\" { policy = \"deny\" }\n",
	} {
		c.API("PUT", "policy", object{"Name": name, "Rules": rules})
	}
	c.Keyward("export", "--out", "acl").Exits(0, "damaged.hcl", "comment.hcl")
	c.Write("one.yml", c.Keyward("export").Exits(0).Stdout)
	c.Task("consul_acl_sync", "{src: acl}").Holds()
	c.Task("consul_acl_sync", "{src: one.yml}").Holds()
}

func TestABuiltInRecipeOverwritesNoNamesake(t *testing.T) {
	c := start(t)
	const use, handMade = "{use: [{recipe: keyward/dns}], %s}", `{Name: dns, Rules: 'key "dns/" { policy = "read" }'}`
	id := c.Put("policy", handMade).Get("ID").Str
	c.Task("consul_acl_sync", use, "").Refuses(`policy "dns" exists`, "keyward/dns", "adopt: true")
	c.Task("consul_acl_sync", use, "adopt: true").Check().Changed()

	c.Put("policy/"+id, `{Name: dns, Rules: 'service_prefix "" { policy = "read" } node_prefix "" { policy = "read" }'}`)
	c.Task("consul_acl_sync", use, "").Converges().Has("summary.update", "0")
	c.Put("policy/"+id, handMade) // the recipe's token links it by now
	c.Task("consul_acl_sync", use, "").Converges().Has("summary.update", "1")

	c.Task("consul_token", "{name: vault, service_identities: [vault]}").Run().Changed()
	c.Task("consul_acl_sync", "{use: [{recipe: keyward/vault}]}").Refuses(`token "vault" exists`)
}

func TestAMisnamedFileInAFolder(t *testing.T) {
	c := start(t)
	c.Write("acl/org.yml", "tokens: [{name: org}]")
	for _, name := range []string{"README.md", "pom.xml", "app.js", "notes.txt", "LICENSE", "org.yml.orig", "org.yml~"} {
		c.Write("acl/"+name, "")
	}
	c.Task("consul_acl_sync", "{src: acl, owner: us, prune: true}").Converges().Has("warnings", "")
	a := h.NewAnsible(t)
	a.Use(c)
	for name, isRefused := range map[string]bool{"team.yml.txt": true, "team.yml.txt.txt": true, "team.yml\x20": true, "team.yml.j2": false, "team.yamll": false} {
		c.Write("acl/"+name, "tokens: [{name: team}]")
		run := a.Play([]string{h.Step("consul_acl_sync", "{src: "+filepath.Join(c.Folder, "acl")+", owner: us, prune: true}")})
		if isRefused {
			run.Fails(name, "would be left out of the estate", "rename it")
			c.Keyward("lint", "acl").Exits(1, name, "would be left out")
		} else {
			h.Contains(t, strings.Join(strings.Fields(run.OK().Output), " "), name, "no part of the estate")
			c.Keyward("lint", "acl").Exits(0, name, "no part of the estate")
		}
		h.Must(t, os.Remove(filepath.Join(c.Folder, "acl", name)))
	}
}

func TestATokenThatRegisteredAServiceGoes(t *testing.T) {
	c := start(t)
	const estate = "{owner: us, prune: true, return_secrets: true, tokens: [{name: other}, %s]}"
	secrets := c.Task("consul_acl_sync", estate, "{name: web, service_identities: [web]}, {name: idle, service_identities: [idle]}").Run().Changed()
	status, _ := c.Try(secrets.Text("secrets.web"), "PUT", "/v1/agent/service/register", "{Name: web}")
	h.Equal(t, "the registration", status, http.StatusOK)
	h.Eventually(t, "the catalog", func() bool {
		_, services := c.Try(c.Root, "GET", "/v1/catalog/services", nil)
		return services.Get("web").Exists()
	})
	const warning = `token "web" may have registered the services "web"`
	for _, tokens := range []string{"", "{name: web, state: absent}", "{name: web}"} {
		h.Lacks(t, c.Task("consul_acl_sync", estate, tokens).Check().Warns(warning, "stays passing").Lines("warnings"), "idle")
	}
	c.Task("consul_token", "{name: idle, state: absent}").Check().Has("warnings.#(%\"*registered*\")", "")
	c.Task("consul_token", "{name: web, state: absent}").Converges().Warns(warning)
}

func TestARenameThatChangesOnlyTheCase(t *testing.T) {
	c := start(t)
	for _, list := range []string{"policies", "roles"} {
		sync := func(element string) h.Task {
			return c.Task("consul_acl_sync", "{owner: %s, prune: true, %[1]s: [{%s}]}", list, element)
		}
		sync("name: Web").Converges()
		sync("name: web, renamed_from: Web").Refuses("cannot change only the case", "a third name")
		sync("name: web2, renamed_from: Web").Converges()
		sync("name: web, renamed_from: web2").Converges()
		sync("name: web, renamed_from: Web").Holds()
	}
}

func TestAGenerationThatIsReverted(t *testing.T) {
	c := start(t)
	secrets := map[int]string{}
	for generation := 2; generation <= 3; generation++ {
		c.Write(fmt.Sprint(generation, ".yml"), "tokens: [{name: web, generation: %d, secret_file: token}]", generation)
		c.Task("consul_acl_sync", "{src: %d.yml, owner: us, prune: true}", generation).Converges()
		secrets[generation] = c.Read("token")
	}
	const warning = "is at generation 3, which stays the current one"
	c.Keyward("diff", "3.yml", "2.yml").Exits(0, warning, "No changes")
	c.Keyward("plan", "--owner", "us", "--prune", "--exit-code", "2.yml").Exits(0, warning)
	c.Task("consul_acl_sync", "{src: 2.yml, owner: us, prune: true}").Holds().Warns(warning)
	c.Task("consul_token", "{name: web, generation: 2}").Holds().Has("token.SecretID", secrets[3])
	c.Task("lookup:token", "{_terms: [web]}").Holds().Has("_value.0", secrets[3])
	c.Task("consul_token", "{name: web, generation: 2, secret_id: %s, secret_file: token}", secrets[2]).Refuses("the newest is 3")
	h.Equal(t, "the file", c.Read("token"), secrets[3])
	h.Equal(t, "both secrets work", c.Knows(secrets[2]) && c.Knows(secrets[3]), true)
}
