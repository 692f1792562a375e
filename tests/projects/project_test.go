// Package projects follows a project from a pull request to a real cluster.
package projects

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/tidwall/gjson"

	h "keyward/tests/harness"
)

func TestMain(m *testing.M) { h.Main(m) }

const (
	webLimit = `{files: web/, names: web, at_most: [{key_prefix: web/, policy: write}], secret_files: %s,
		logins: [{auth_method: sso, selector: 'value.team == "web"'}]}`
	payLimit = `{files: pay/, at_most: [{key_prefix: pay/, policy: write}], logins: [{auth_method: sso, selector: 'value.team == "pay"'}]}`
	team     = `
policies: [{name: %[1]s, rules: [{key_prefix: %[1]s/, policy: write}]}]
roles: [{name: %[1]s, policies: [%[1]s]}]
tokens: [{name: %[1]s, policies: [%[1]s]}]
binding_rules: [{name: %[1]s, auth_method: sso, selector: 'value.team == "%[1]s"', bind_type: role, bind_name: %[1]s}]`
)

// company has two teams and their cluster. Its working folder is a pull request, and the folder main has been applied.
// Commands run as the binary, and syncs through the installed collection.
type company struct {
	*h.Consul
	t       *testing.T
	ansible *h.Ansible
	issuer  *h.Key
}

func newCompany(t *testing.T) company {
	t.Parallel()
	c := company{h.Start(t, h.Options{}), t, h.NewAnsible(t), h.NewKey(t, nil, "issuer")}
	c.ansible.Use(c.Consul)
	c.Folder = c.ansible.Home
	c.project("", c.webLimit(), payLimit)
	c.Write("acl/platform/sso.yml", "auth_methods: [{name: sso, type: jwt, config: %s}]", h.JSON(c.issuer.JWTConfig("team")))
	c.Write("acl/web/estate.yml", team, "web")
	c.Write("acl/pay/estate.yml", team, "pay")
	c.Keyward("apply", "--yes").Exits(0)
	c.merge()
	return c
}

func (c company) webLimit() string { return fmt.Sprintf(webLimit, c.Folder) }

func (c company) project(more string, limits ...string) {
	text := "owner: platform\nsrc: [acl]\nunlimited: [platform/]\n" + more + "\nlimits:\n"
	for _, limit := range limits {
		text += "  - " + limit + "\n"
	}
	c.Write("keyward.yml", text)
}

// merge makes the working folder the main branch.
func (c company) merge() {
	c.remove("main")
	c.Write("main/keyward.yml", c.Read("keyward.yml"))
	h.Must(c.t, os.CopyFS(filepath.Join(c.Folder, "main", "acl"), os.DirFS(filepath.Join(c.Folder, "acl"))))
}

func (c company) remove(path string) { h.Must(c.t, os.RemoveAll(filepath.Join(c.Folder, path))) }

// unrelated is another team's pull request.
func (c company) unrelated() {
	c.Write("acl/pay/other.yml", "policies: [{name: other}]")
}

func (c company) gate(flags ...string) h.Printed {
	return c.Keyward(append([]string{"diff", "--project", "keyward.yml", "main", "."}, flags...)...)
}

func (c company) sync(more string, flags ...string) h.Run {
	return c.ansible.Play([]string{h.Step("consul_acl_sync", "{project: keyward.yml, "+more+"}")}, flags...)
}

func (c company) token(name string) gjson.Result {
	listed := c.Get("tokens").Get(fmt.Sprintf(`#(Description%%"*name=%s *").AccessorID`, name))
	return c.Get("token/" + listed.Str)
}

func (c company) secretOf(name string) string { return c.token(name).Get("SecretID").Str }

func (c company) logIn(team string) string {
	return c.LogIn("sso", c.issuer, map[string]any{"team": team})
}

func (c company) ruleOf(team string) string {
	return "binding-rule/" + c.Get("binding-rules").Get(fmt.Sprintf(`#(BindName==%q).ID`, team)).Str
}

func (c company) policyOf(name string) string {
	return "policy/" + c.Get("policy/name/"+name).Get("ID").Str
}

// edit changes one field of an object by hand.
func (c company) edit(path, field string, value any) {
	fields := c.Get(path).Value().(map[string]any)
	fields[field] = value
	c.API("PUT", path, fields)
}

const denyWeb = `key_prefix "web/" { policy = "deny" }`
