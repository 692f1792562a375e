package estates

import (
	"fmt"
	"strconv"
	"strings"
	"testing"

	h "keyward/tests/harness"
)

func TestATokenSurvivesExportAdoptionHandoverAndRename(t *testing.T) {
	h.EachServer(t, func(t *testing.T, c *h.Consul) {
		secret := c.TokenWith("web", "# for the shop\nkey_prefix \"web/\" { policy = \"write\" }\n")
		works := func() { c.Verdicts(secret, "can write key web/a", "cannot read key other") }
		c.Meddle(h.AfterEachWrite(works))
		sync := func(options string) h.Result {
			return c.Task("consul_acl_sync", "{prune: true, max_deletes: 9, %s}", options).Converges().Has("access_changes", "[]")
		}

		c.Write("empty.yml", "authoritative: true")
		c.Keyward("export", "--out", "acl").Exits(0, "acl/estate.yml", "acl/policies/web.hcl")
		h.Contains(t, c.Read("acl/estate.yml"), "authoritative: true", "- name: web", "rules_file: policies/web.hcl")
		h.Contains(t, c.Read("acl/policies/web.hcl"), "# for the shop")
		h.Lacks(t, c.Read("acl/estate.yml"), secret, "accessor_id")
		c.Task("consul_acl_sync", "{src: acl}").Check().OK().Has("access_changes", "[]")
		sync("src: acl, owner: platform, adopt: true")

		c.Task("consul_acl_sync", "{src: acl, owner: shop, adopt: true}").Refuses(`belongs to the owner "platform"`, "set adopt_from: platform")
		c.Keyward("plan", "--owner", "shop", "acl").Exits(1, "give --adopt-from platform")
		c.Keyward("plan", "--owner", "shop", "--adopt-from", "platform", "acl").Exits(0, "0 to create, 2 to update, 0 to remove")
		sync("src: acl, owner: shop, adopt_from: [platform]")
		c.Task("consul_acl_sync", "{src: empty.yml, owner: platform, prune: true}").Holds()

		c.Write("acl/estate.yml", `
authoritative: true
policies: [{name: shop, renamed_from: web, rules_file: policies/web.hcl}]
tokens: [{name: shop, renamed_from: web, policies: [shop]}]`)
		sync("src: acl, owner: shop").Has("summary", `{"create":0,"remove":0,"update":2}`)
		works()
		c.KeywardWithInput(secret+"\r\n", "show", "--secret-file", "-").Exits(0, `token "shop"`, "owner: shop", `key_prefix "web/"`)

		c.Write("acl/estate.yml", "{policies: [{name: shop, rules_file: policies/web.hcl}], tokens: [{name: web, policies: [shop]}]}")
		c.Task("consul_acl_sync", "{src: acl, owner: shop, prune: true, max_deletes: 9}").Check().Warns(`with renamed_from: "shop"`)
	})
}

func TestRenamesThatAreRefused(t *testing.T) {
	t.Parallel()
	c := h.Start(t, h.Options{})
	c.Task("consul_acl_sync", "{%s}", h.Services("old", "new")).Run().OK()
	for _, list := range []string{"policies", "roles", "tokens"} {
		c.Task("consul_acl_sync", "{%s: [{name: new, renamed_from: old}]}", list).Refuses("both", "exist")
		c.Task("consul_acl_sync", "{%s: [{name: third, renamed_from: old}, {name: old}]}", list).Refuses("the estate still lists")
	}
	// The token's link to the role is no change, and every generation gets the new name.
	c.Task("consul_token", "{name: old, generation: 2}").Run().Changed()
	c.Task("consul_acl_sync", "{roles: [{name: third, renamed_from: old, policies: [old]}], tokens: [{name: third, renamed_from: old, roles: [third]}]}").
		Converges().Has("changes.#.kind", `["role","token","token"]`).Has("access_changes", "[]")
}

// awkward texts must come back from an export as they were.
var awkward = []string{"{{ item }}", "yes", "null", "0123", "a: b", "# c", " lead", "trail ", "two\nlines\n", "x \n\n", "\ttab", "[a", "'\"\\", "é\u00a0\u2028\u0085", "a,b", "*", "~", "${var.x}"}

func TestAnExportSyncsWithNoChangeOfAccess(t *testing.T) {
	t.Parallel()
	c := h.Start(t, h.Options{})
	issuer, d := h.NewKey(t, nil, "issuer"), h.NewDice(20, 4)
	c.Write("acl.json", randomVersion(d, issuer).authoritative())
	c.Task("consul_acl_sync", "{src: acl.json, owner: ../us}").Run().OK()
	c.Task("consul_acl_sync", "{owner: unowned, %s}", h.Services("theirs")).Run().OK()
	for i, text := range awkward {
		policy := fmt.Sprint("awkward", i)
		rules := fmt.Sprintf("key %s { policy = \"deny\" }\n", strings.ReplaceAll(strconv.Quote(text), "${", `\u0024{`))
		c.API("PUT", "policy", object{"Name": policy, "Description": text, "Rules": h.Pick(d, "", "# note\n", "/* a\r\nb */\r\n") + rules})
		c.API("PUT", "token", object{"Description": text, "Policies": []object{{"Name": policy}}})
	}
	c.API("PUT", "token", object{"Description": awkward[1]})
	c.API("PUT", "policy", object{"Name": "ignored", "Rules": "# old\nkey_prefx \"a\" { policy = \"deny\" }"})

	c.Keyward("export", "--out", "out").Exits(0, "out/%2E.%2Fus/estate.yml", "out/unowned/estate.yml", "out/unowned_/estate.yml")
	c.Task("consul_acl_sync", "{src: out/%2E.%2Fus, owner: ../us, prune: true}").Holds()
	c.Task("consul_acl_sync", "{src: out/unowned, owner: unowned, prune: true}").Holds()
	named := c.Task("consul_acl_sync", "{src: out/unowned_}").Converges().Has("access_changes", "[]")
	h.Equal(t, "the changes, which only name tokens", named.Lines("changes.#.kind")+"\n", strings.Repeat("token\n", len(awkward)+1))
	c.Keyward("lint", "out").Exits(0)
	c.Keyward("export", "--out", "out").Exits(1, "is not empty")

	c.Write("one.yml", c.Keyward("export", "--filter", `owner == ""`).Exits(0).Stdout)
	c.Task("consul_acl_sync", "{src: one.yml}").Holds()
}

func TestAnExportHoldsNoSecret(t *testing.T) {
	t.Parallel()
	c := h.Start(t, h.Options{})
	config, credential := h.Kubernetes(t)
	c.Task("consul_auth_method", "{name: k8s, type: kubernetes, config: %s}", config).Run().OK()
	c.Put("token", "{Description: 'was %s'}", c.Root)
	printed := c.Keyward("export").Exits(0, "holds a secret, so it is left out")
	h.Lacks(t, printed.Stdout+printed.Stderr, c.Root, credential, "****")
	c.Write("acl.yml", printed.Stdout)
	c.Task("consul_acl_sync", "{src: acl.yml}").Converges().Has("changes.#.kind", `["token"]`)

	c.TokenWith("leaky", fmt.Sprintf("key %q { policy = \"deny\" }", c.Root))
	printed = c.Keyward("export").Exits(1, `policy "leaky" has a secret in its rules`)
	h.Lacks(t, printed.Stdout+printed.Stderr, c.Root)
}

func TestWhoCanAndShowWithAReadOnlyToken(t *testing.T) {
	h.EachServer(t, func(t *testing.T, c *h.Consul) {
		secret := c.TokenWith("pay", `key_prefix "pay/" { policy = "write" }`)
		c.Env = []string{"CONSUL_HTTP_TOKEN=" + c.TokenWith("reader", `acl = "read"`)}
		printed := c.Keyward("who-can", "--default-policy", "deny", "write", "key", "pay/x").Exits(0, `token "pay" (`, `allowed by key_prefix "pay/"`)
		h.Equal(t, "the lines, with the management token's", strings.Count(printed.Stdout, "\n"), 2)
		asModule := c.Task("consul_acl_access", "{who_can: {access: write, key: pay/x}}").Holds()
		c.Keyward("who-can", "--default-policy", "deny", "--format", "json", "write", "key", "pay/x").JSON().Has("allowed", asModule.Get("allowed").Raw)

		c.Write("leak", "\ufeff"+secret+"\n")
		for _, format := range []string{"text", "json"} {
			printed = c.Keyward("show", "--format", format, "--secret-file", "leak").Exits(0, "pay/")
			h.Lacks(t, printed.Stdout+printed.Stderr, secret)
		}
		accessor := printed.JSON().Text("token.accessor_id")
		c.KeywardWithInput(accessor, "show", "-").Exits(1, "accessor, and not its secret")
		h.Lacks(t, c.Keyward("show", secret).Exits(1, "never its secret").Stderr, secret)
		c.API("DELETE", "token/"+accessor, nil)
		h.Lacks(t, c.Keyward("show", "--secret-file", "leak").Exits(1, "no token here has that secret").Stderr, secret)
	})
}

func TestAConnectionSurvivesExportAdoptionAndHandover(t *testing.T) {
	t.Parallel()
	c := h.StartMesh(t, h.Options{})
	c.PutEntry("db", "[{Name: web, Action: allow, Description: for the shop}]")
	c.Meddle(h.AfterEachWrite(func() { h.Equal(t, "web connects", c.Connects("web", "db"), true) }))
	sync := func(options string) h.Task { return c.Task("consul_acl_sync", "{prune: true, %s}", options) }
	c.Write("empty.yml", "intentions: []")
	c.Keyward("export", "--intentions", "--out", "acl").Exits(0)

	sync("src: empty.yml, owner: platform, unmanaged: fail").Refuses(`no owner has intention "web => db"`)
	sync("src: acl, owner: platform").Refuses("has no owner", "adopt: true")
	sync("src: acl, owner: platform, adopt: true").Converges().Has("connection_changes", "[]")
	sync("src: acl, owner: shop, adopt: true").Refuses(`belongs to the owner "platform"`)
	sync("src: acl, owner: shop, adopt_from: [platform]").Converges().Has("connection_changes", "[]")
	sync("src: empty.yml, owner: platform, unmanaged: fail").Holds()
	sync("src: empty.yml, owner: shop").Refuses(`prunes all intentions of the owner "shop"`)
	sync("src: empty.yml, owner: shop, max_deletes: 0").Refuses(`removes 1 objects, and the limit is 0: intention "web => db"`)
	sync("policies: [], owner: shop").Holds()
}
