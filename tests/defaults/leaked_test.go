package defaults_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/google/uuid"

	h "keyward/tests/harness"
)

// showsNoPart fails the test if a text has any two neighbouring groups of a UUID, or its last.
func showsNoPart(t *testing.T, text, secret string) {
	t.Helper()
	h.Lacks(t, text, secret[:8], secret[9:18], secret[24:])
}

func link(t *testing.T, c *h.Consul, name, target string) {
	t.Helper()
	h.Must(t, os.MkdirAll(filepath.Dir(filepath.Join(c.Folder, name)), 0o755))
	h.Must(t, os.Symlink(target, filepath.Join(c.Folder, name)))
}

func TestNoErrorQuotesAUUIDFromAFile(t *testing.T) {
	c := start(t)
	c.Write("acl/estate.yml", "policies: [{name: p, rules_file: p.hcl}]")
	link(t, c, "acl/p.hcl", "../some.token")
	// HCL takes a start with a letter for a word, and one with a digit for a number.
	for _, secret := range []string{"fbe4c7ab-91d3-4c60-b8f2-7a6e0d9c3b15", "50e84007-e29b-41d4-a716-446655440123"} {
		for _, form := range []string{"%s", "%s\n", "token = %s\n", `"%s"`, "%s = 1", `key "a" { policy = "%s" }`, "- {key: a, policy: %s}", "CONSUL_HTTP_TOKEN=%s"} {
			c.Write("some.token", form, secret)
			for _, command := range [][]string{
				{"lint", "some.token"}, {"lint", "--format", "json", "some.token"}, {"render", "some.token"},
				{"diff", "--format", "markdown", "/dev/null", "acl"},
			} {
				printed := c.Keyward(command...).Exits(1)
				showsNoPart(t, printed.Stdout+printed.Stderr, secret)
			}
			showsNoPart(t, c.Task("consul_acl_sync", "{src: acl}").Run().Fails("p.hcl").Raw, secret)
		}
		showsNoPart(t, c.Task("consul_policy", "{name: p, rules: %q}", secret).Run().Fails("syntax error").Raw, secret)
		c.Write("link.yml", "tokens: [{name: t, policies: [%s]}]", secret)
		showsNoPart(t, c.Task("consul_acl_sync", "{src: link.yml}").Run().Fails("does not exist").Raw, secret)
	}
}

const webLimit = "limits: [{files: web/, at_most: [{key_prefix: web/, policy: write}], secret_files: %s}]"

func TestUnderALimitNoLinkLeadsOut(t *testing.T) {
	c := start(t)
	a := h.NewAnsible(t)
	a.Use(c)
	const private = "the-hosts-own-text"
	c.Write("host/rules.hcl", "# "+private+"\nkey \"web/"+private+"\" { policy = \"read\" }")
	c.Write("host/config.yml", "tokens: [{name: a, "+private+": 1}]")
	c.Write("acl/.git/config.hcl", "# "+private)
	c.Write("acl/shared/inside.hcl", `key "web/a" { policy = "read" }`)
	c.Write("acl/org.yml", webLimit, "secrets")
	c.Write("acl/web/team.yml", "policies: [{name: p, rules_file: p.hcl}]")
	sync := h.Step("consul_acl_sync", "{src: "+filepath.Join(c.Folder, "acl")+", owner: us}")

	for _, tt := range [][2]string{{"p.hcl", "../../host/rules.hcl"}, {"p.hcl", "../.git/config.hcl"}, {"more.yml", "../../host/config.yml"}, {"folder", "../../host"}} {
		name := "acl/web/" + tt[0]
		link(t, c, name, tt[1])
		printed := c.Keyward("diff", "--format", "markdown", "/dev/null", "acl").Exits(1, "a symbolic link leads this file out", `the limit on "web"`)
		run := a.Play([]string{sync}, "--diff")
		run.Fails("a symbolic link leads this file out")
		h.Lacks(t, printed.Stdout+printed.Stderr+run.Output, private)
		h.Must(t, os.Remove(filepath.Join(c.Folder, name)))
	}
	h.Equal(t, "policies", c.Count("policies"), 0)

	// A link may lead to another place in the estate, and one that no limit covers may lead anywhere.
	link(t, c, "acl/web/p.hcl", "../shared/inside.hcl")
	link(t, c, "acl/own.hcl", "../host/rules.hcl")
	c.Write("acl/platform.yml", "policies: [{name: own, rules_file: own.hcl}]")
	c.Keyward("lint", "acl").Exits(0)
	h.Equal(t, "changes", a.Play([]string{sync}).Changes(), 1)
}

func TestASecretStaysInTheFolderOfItsLimit(t *testing.T) {
	c := start(t)
	c.Write("public/deep/index", "")
	c.Write("real/web/index", "")
	link(t, c, "secrets", "real") // the limit's own folder may be a link
	link(t, c, "real/out", "../public/deep")
	c.Write("acl/org.yml", webLimit, "secrets")
	sync := func(file string) h.Task {
		c.Write("acl/web/team.yml", "tokens: [{name: web, secret_file: %s}]", file)
		return c.Task("consul_acl_sync", "{src: acl, owner: us}")
	}
	sync("secrets/out/token").Refuses("a symbolic link leads this file out of secrets")
	sync("secrets/out/../token").Refuses("a symbolic link leads this file out of secrets")
	sync("secrets/web/token").Converges()
	h.Equal(t, "the secret works", c.Knows(c.Read("real/web/token")), true)
}

func TestAReadOnlyCallerPrintsNoSecretOfTheServers(t *testing.T) {
	c := start(t)
	secret, own := c.TokenWith("victim", ""), uuid.NewString()
	reader := c.TokenWith("reader", `acl = "read"`)
	c.Put("policy", `{Name: p, Description: old %s, Rules: 'key "%s" { policy = "write" }'}`, secret, own)
	c.Put("token", "{Description: copy of %s, Policies: [{Name: p}]}", secret)
	c.Write("acl.yml", "policies: [{name: p, description: new, rules: [{key: %s, policy: read}]}]", own)
	c.Env = []string{"CONSUL_HTTP_TOKEN=" + reader}
	for _, format := range []string{"text", "markdown", "json"} {
		printed := c.Keyward("plan", "--format", format, "--unmanaged", "warn", "acl.yml").Exits(0, own, "copy of ********"+secret[32:], "is masked in")
		showsNoPart(t, printed.Stdout+printed.Stderr, secret)
		if format != "markdown" {
			printed = c.Keyward("who-can", "--format", format, "write", "key", own).Exits(0, own, "copy of ********")
			showsNoPart(t, printed.Stdout+printed.Stderr, secret)
		}
	}
	showsNoPart(t, c.Task("consul_acl_sync", "{src: acl.yml, mgmt_token: %s}", reader).Check().Warns("is masked in").Raw, secret)
	showsNoPart(t, c.Task("consul_policy", "{name: p, description: new, mgmt_token: %s}", reader).Check().Changed().Raw, secret)
}

func TestASecretThatIsNoUUIDInAnAudit(t *testing.T) {
	t.Parallel()
	for _, secret := range []string{"correct-horse-battery-staple", "s3cret-pw"} {
		c := h.Start(t, h.Options{Root: secret}) // a server's configuration takes any text
		admin, reader := c.TokenWith("admin", `acl = "write"`), c.TokenWith("reader", `acl = "read"`)
		c.Put("token", "{Description: made with %s}", secret)
		c.Put("role", "{Name: for-%s}", secret)
		c.Put("policy", `{Name: p, Rules: 'key_prefx "%s" { policy = "deny" }'}`, secret)

		c.Env = []string{"CONSUL_HTTP_TOKEN=" + admin}
		for _, format := range []string{"text", "markdown", "html", "json"} {
			printed := c.Keyward("audit", "--format", format).Exits(0, "exposed-secret")
			h.Lacks(t, printed.Stdout+printed.Stderr, secret)
		}
		found := c.Task("consul_acl_audit", "{mgmt_token: %s}", admin).Holds()
		found.Has(`findings.#(id=="exposed-secret")#.subject`, `["for-********","made with ********","p"]`)
		h.Lacks(t, found.Raw, secret)

		c.Env = []string{"CONSUL_HTTP_TOKEN=" + reader}
		c.Keyward("audit").Exits(0, `Skipped exposed-secret: a secret that is no UUID can be recognised, and masked, only with acl = "write"`)
	}
}

func TestAnExportOfOneKindShowsNoSecret(t *testing.T) {
	c := start(t)
	secret := c.TokenWith("app", `key "a" { policy = "read" }`)
	c.Put("role", "{Name: noted, Description: 'uses %s'}", secret)
	for _, caller := range []string{c.Root, c.TokenWith("reader", `acl = "read"`)} {
		result := c.Task("consul_acl_info", "{kinds: [roles], mgmt_token: %s}", caller).Run().OK().Has("estate.roles.#.name", `["noted"]`)
		h.Lacks(t, result.Get("estate").Raw, secret)
	}
}

func TestNoErrorQuotesAWordThatLooksLikeASecret(t *testing.T) {
	c := start(t)
	c.Write("rules.json", `{"hvs.CAESIJlU2zX9abcDEFghi": 1}`)
	h.Lacks(t, c.Keyward("lint", "rules.json").Exits(1, "unknown word").Stdout, "CAESIJ")
}

// The token would lose its access in that run, but the revert gives it back to whoever has the secret.
func TestALimitedFileGetsNoSecretOfAWiderToken(t *testing.T) {
	c := start(t)
	h.Must(t, os.Mkdir(filepath.Join(c.Folder, "web"), 0o755))
	secret := c.Task("consul_acl_sync", `{owner: us, return_secrets: true,
		policies: [{name: all, rules: [{key_prefix: "", policy: write}]}], tokens: [{name: deploy, policies: [all]}]}`).Converges().Text("secrets.deploy")
	c.Write("acl/org.yml", "limits: [{files: web/, at_most: [{key_prefix: web/, policy: write}], secret_files: %s/web}]", c.Folder)
	sync := c.Task("consul_acl_sync", "{src: acl, owner: us}")

	for _, generation := range []int{1, 2} {
		c.Write("acl/web/team.yml", "tokens: [{name: deploy, generation: %d, policies: [], secret_file: %s/web/t}]", generation, c.Folder)
		sync.Refuses(`token "deploy" exceeds the limit`, "secret_file", "choose another name")
	}
	c.Verdicts(secret, "can write key pay/a")

	// The team's own token, whose secret it has, is still put right after somebody has widened it by hand.
	c.Write("acl/web/team.yml", "tokens: [{name: web, policies: [], secret_file: %s/web/t}]", c.Folder)
	sync.Converges()
	c.Task("consul_token", "{name: web, policies: [all]}").Converges()
	sync.Converges()
	c.Verdicts(c.Read("web/t"), "cannot write key pay/a")
}
