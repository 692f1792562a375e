package projects

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	h "keyward/tests/harness"
)

const administrator = "tokens: [{name: web-admin, policies: [global-management]}]"

func TestDroppedLimitsAreShownAndAreAGain(t *testing.T) {
	c := newCompany(t)
	c.project("")
	c.Write("acl/web/admin.yml", administrator)
	c.gate("--format", "markdown").Exits(0, `the limit on "web" is dropped, and its files stay`, "token web-admin GAINS write on acl")
	c.gate("--gains", "fail").Exits(1, `--gains: the limit on "web" is dropped`)

	c.remove("acl/web/admin.yml")
	h.Lacks(t, c.gate("--exit-code").Exits(3, "is dropped").Stdout, "No changes")
}

func TestAFolderWithoutALimitIsRefused(t *testing.T) {
	c := newCompany(t)
	c.Write("acl/platform/admin.yml", "tokens: [{name: admin, policies: [global-management]}]")
	c.gate().Exits(0)
	for _, content := range []string{administrator, "limits: [{files: web-v2/, at_most: [{acl: write}]}]\n" + administrator} {
		c.Write("acl/web-v2/admin.yml", content)
		c.gate().Exits(1, "acl/web-v2/admin.yml", "under no limit")
	}
	c.Silently("a refused sync", func() { c.sync("").Fails("web-v2/admin.yml", "under no limit") })
}

func TestABrokenMainCanBeRepaired(t *testing.T) {
	c := newCompany(t)
	c.Write("acl/pay/one.yml", "policies: [{name: twice}]")
	c.Write("acl/pay/other.yml", "policies: [{name: twice}]")
	c.merge()
	c.gate().Exits(1, "listed twice")
	c.remove("acl/pay/other.yml")
	c.gate().Exits(0, "the old project is broken", "listed twice", "The new project was checked alone.")
	c.gate("--gains", "fail").Exits(1, "who gains by it, is unknown")
	c.Write("acl/web/admin.yml", administrator)
	c.gate().Exits(1, "exceeds the limit")
}

func TestAFolderAndItsLimitGoTogether(t *testing.T) {
	c := newCompany(t)
	secret := c.secretOf("web")
	c.remove("acl/web")
	c.project("", payLimit)
	c.gate("--gains", "fail").Exits(0, `the limit on "web" is dropped together with its files`)
	c.sync("since: main").OK().Results[0].Has("summary.remove", "4")
	h.Equal(t, "the team's token works", c.Knows(secret), false)
}

func TestTheGateRefusesTooManyRemovals(t *testing.T) {
	c := newCompany(t)
	var policies []string
	for i := range 11 {
		policies = append(policies, fmt.Sprintf("{name: web-%d}", i))
	}
	c.Write("acl/web/many.yml", "policies: [%s]", strings.Join(policies, ", "))
	for generation := range 11 {
		c.Write("acl/pay/rotated.yml", "tokens: [{name: rotated, generation: %d}]", generation+1)
		c.Keyward("apply", "--yes").Exits(0)
	}
	c.merge()
	const refusal = "the plan removes 11 objects, and the limit is 10"
	for _, file := range []string{"acl/web/many.yml", "acl/pay/rotated.yml"} {
		c.project("", c.webLimit(), payLimit)
		c.remove(file)
		c.gate().Exits(1, refusal, "set max_deletes: 11 in the project file")
		c.Keyward("apply", "--yes").Exits(1, refusal)
		c.project("max_deletes: 11", c.webLimit(), payLimit)
		c.gate("--gains", "fail").Exits(0)
		c.Keyward("apply", "--yes", "--since", "main").Exits(0, "11 removed")
		c.merge()
	}
}

func TestATeamCannotBindAnotherTeamsLogins(t *testing.T) {
	c := newCompany(t)
	const lockout = `
policies: [{name: web-deny, rules: [{key_prefix: pay/, policy: deny}]}]
roles: [{name: web-deny, policies: [web-deny]}]
binding_rules: [{name: web-deny, auth_method: sso, selector: '%s', bind_type: role, bind_name: web-deny}]`
	for _, selector := range []string{"", `value.team == "pay"`, `value.team == "web" or value.team == "pay"`, `value.team == "web" and value.team != "x" or value.team != "x"`} {
		c.Write("acl/web/deny.yml", lockout, selector)
		c.gate().Exits(1, `allows only the logins to "sso" where value.team == "web"`)
	}
	c.sync("").Fails("allows only the logins")
	c.Write("acl/web/deny.yml", lockout, `value.team != "x" and (value.team == "web")`)
	c.sync("").OK()
	c.Verdicts(c.logIn("pay"), "can write key pay/x")

	c.project("", "{files: web/, at_most: [{key_prefix: web/, policy: write}]}", payLimit)
	c.gate().Exits(1, `allows no binding rule for "sso"`)
}

func TestATeamsAssertionAboutOthersStopsNoApply(t *testing.T) {
	c := newCompany(t)
	c.Write("acl/web/only.yml", "expect: [{only: [web], can: write, key: web/x}]")
	c.unrelated()
	c.gate().Exits(0)
	c.Keyward("apply", "--yes").Exits(0, "1 created", "because of what is outside the project")
	c.Keyward("plan", "--exit-code").Exits(3, "An assertion does not hold.")

	c.Write("acl/platform/only.yml", c.Read("acl/web/only.yml"))
	c.Keyward("apply", "--yes").Exits(1, "expected that only [web]")
}

func TestOnlyWhatMattersIsSaidOfSecretFilesAndRotations(t *testing.T) {
	c := newCompany(t)
	const token, remark = "tokens: [{name: web-job, service_identities: [], policies: [web], secret_file: %s/job, generation: %d}]", "cannot see the secret files"
	c.Write("acl/web/job.yml", token, c.Folder, 1)
	c.Keyward("plan").Exits(0, remark)
	c.Keyward("apply", "--yes").Exits(0)
	h.Equal(t, "the start of an empty plan", strings.Split(c.Keyward("plan").Stdout, "\n")[0], "No changes.")

	c.merge()
	c.Write("acl/web/job.yml", token, c.Folder, 2)
	for _, printed := range []h.Printed{c.gate(), c.Keyward("plan")} {
		h.Lacks(t, printed.Exits(0, `create token "web-job" (generation 2)`, "no token gains or loses access").Stdout, "GAINS", remark)
	}
}

func TestNamingItsFolderDoesNotLeaveTheProjectOut(t *testing.T) {
	c := newCompany(t)
	c.Write("acl/web/spy.yml", "tokens: [{name: web-spy, service_identities: [pay]}]")
	for _, path := range []string{"acl", "./acl/web/", "acl/web/spy.yml", c.Folder + "/acl"} {
		c.Keyward("lint", path).Exits(1, `token "web-spy" exceeds the limit`)
		c.Keyward("diff", "main/acl", path).Exits(2, "has files of the project", "--project keyward.yml")
		c.Silently("a path", func() { c.Keyward("apply", "--yes", path).Exits(2, "has files of the project", "leave the path out") })
	}
	c.Write("elsewhere.yml", "policies: [{name: elsewhere}]")
	c.Keyward("lint", "elsewhere.yml").Exits(0)
	c.Keyward("plan", "elsewhere.yml").Exits(0, "1 to create")

	for _, broken := range []string{"", "owner: platform\nsrc: [acl", "owner: platform\nsrcs: [acl]"} {
		c.Write("keyward.yml", broken)
		c.Keyward("lint", "acl").Exits(1, "keyward.yml")
		c.Keyward("plan", "acl").Exits(2, "which is broken")
	}
	for _, noProject := range []string{"- hosts: all", "policies: [{name: a}]"} {
		c.Write("keyward.yml", noProject)
		c.Keyward("lint", "acl").Exits(0)
		c.Keyward("plan", "elsewhere.yml").Exits(0, "1 to create")
	}
}

func TestAnotherWorkingFolderDoesNotLeaveTheProjectOut(t *testing.T) {
	c := newCompany(t)
	c.Write("main/acl/web/spy.yml", "tokens: [{name: web-spy, service_identities: [pay]}]")
	root := c.Folder
	for folder, path := range map[string]string{".": "main/acl", "main/acl": "web", "acl": "../main/acl"} {
		c.Folder = filepath.Join(root, folder)
		c.Keyward("lint", path).Exits(1, `token "web-spy" exceeds the limit`)
		c.Keyward("diff", root+"/acl", path).Exits(2, "has files of the project")
		c.Silently("a path", func() { c.Keyward("apply", "--yes", path).Exits(2, "has files of the project", "--project") })
	}
}

func TestARemovalThatOnlyAClusterCanShowIsNamed(t *testing.T) {
	c := newCompany(t)
	const accessor = "00000000-0000-4000-8000-00000000000"
	const older = `{tokens: [{accessor_id: ` + accessor + `a, state: absent}], binding_rules: [{name: r, auth_method: one, state: absent}]}`
	c.Write("acl/platform/gone.yml", older)
	c.merge()
	c.gate("--gains", "fail", "--exit-code").Exits(0, "No changes.")
	for _, test := range []struct {
		entry, title string
		status       int
	}{
		{"tokens: [{accessor_id: " + accessor + "b, state: absent}]", `token "` + accessor + `b"`, 3},
		{"binding_rules: [{name: r, auth_method: two, state: absent}]", `binding rule "r" of "two"`, 1},
		{"policies: [{name: fence, state: absent}]", `policy "fence"`, 1},
		{"roles: [{name: fenced, state: absent}]", `role "fenced"`, 1},
		{"intentions: [{source: web, destination: pay, state: absent}]", `intention "web => pay"`, 1},
	} {
		c.Write("acl/platform/more.yml", test.entry)
		c.gate("--gains", "fail", "--exit-code").Exits(test.status, test.title+" is to be absent")
		c.Write("new.yml", test.entry)
		c.Write("old.yml", "{}")
		c.Keyward("diff", "--gains", "fail", "--exit-code", "old.yml", "new.yml").Exits(test.status, test.title+" is to be absent")
	}

	c.Write("new.yml", "tokens: [{secret_id: %sc, state: absent}]", accessor)
	h.Lacks(t, c.Keyward("diff", "old.yml", "new.yml").Exits(0, "is to be absent").Stdout, accessor)
}
