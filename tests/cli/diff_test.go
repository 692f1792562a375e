package cli_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	h "keyward/tests/harness"
)

func diff(t *testing.T, older, newer string, flags ...string) (stdout, stderr string, status int) {
	t.Helper()
	return keyward(t, map[string]string{"old.yml": older, "new.yml": newer}, append([]string{"diff", "old.yml", "new.yml"}, flags...)...)
}

func TestDiff(t *testing.T) {
	const web = "policies: [{name: p, rules: [{key: a, policy: read}]}]\ntokens: [{name: web, policies: [p]%s}]\n"
	with := func(more string) string { return fmt.Sprintf(web, more) }
	for name, tt := range map[string]struct {
		older, newer, flags string
		status              int
		want                []string
	}{
		"no change":            {with(", secret_file: f"), with(", secret_file: f") + "# a comment", "", 0, []string{"No changes."}},
		"a first estate":       {"", with(""), "", 3, []string{`create token "web"`, `token web GAINS read on key "a"`}},
		"all is removed":       {with(""), "{}", "", 3, []string{"2 to remove", "token web LOSES"}},
		"a blank new file":     {with(""), "", "", 1, []string{"new.yml:1:1: the file must hold a mapping"}},
		"a broken old file":    {"tokens: [{nme: a}]", with(""), "", 1, []string{"old.yml:1:11"}},
		"another secret file":  {with(", secret_file: f"), with(", secret_file: {path: f, owner: app}"), "", 3, []string{"goes to f (owner app)"}},
		"a rotation":           {with(""), with(", generation: 2"), "--gains fail", 3, []string{`create token "web" (generation 2)`, "0 to remove"}},
		"a retirement":         {with(", generation: 2"), with(", generation: 2, retire_before: 2"), "", 3, []string{`remove token "web"`}},
		"a gain that is gated": {with(""), with(", service_identities: [db]"), "--gains fail", 1, []string{"The plan is refused.", `gains: token web GAINS write on service "db"`}},
		"a broken assertion":   {"{}", with("") + "expect: [{token: web, cannot: read, key: a}]", "", 1, []string{"new.yml:3:10: expect[0]", "2 to create"}},
		"a dropped assertion":  {with("") + "expect: [{token: web, cannot: write, key: a}]", with(""), "", 0, []string{`no longer expects that web cannot write key "a"`}},
		"one datacenter":       {with(""), with(", node_identities: [{node_name: n, datacenter: dc2}]"), "", 3, []string{`GAINS write on node "n" (also read) in dc2`}},
		"an outside link":      {with(""), with(", roles: [theirs]"), "--outside-links warn", 3, []string{"token web MAY GAIN OR LOSE any access"}},
		"the anonymous token":  {"tokens: [{name: anonymous, service_identities: [a]}]", "{}", "", 0, []string{"keeps its access"}},
	} {
		t.Run(name, func(t *testing.T) {
			stdout, stderr, status := diff(t, tt.older, tt.newer, strings.Fields("--exit-code "+tt.flags)...)
			h.Contains(t, stdout+stderr, tt.want...)
			h.Equal(t, "the status", status, tt.status)
		})
	}
}

func TestDiffNamesEveryTokenThatGains(t *testing.T) {
	estate := func(level string) string {
		return "policies: [{name: p, rules: [{key: a, policy: " + level + "}]}]\ntokens: [{policies: [p], name: " +
			strings.Join(h.Names(30), "}, {policies: [p], name: ") + "}]"
	}
	stdout, _, status := diff(t, estate("read"), estate("write"))
	h.Equal(t, "the status without --exit-code", status, 0)
	h.Contains(t, stdout, h.Names(30)...)
}

// The server is the judge: a diff of two estates is what a sync from the one to the other reports.
func TestDiffAgreesWithTheSync(t *testing.T) {
	c := h.Start(t, h.Options{})
	older := "{" + h.Services("a", "b", "c") + "}"
	newer := strings.Replace("{"+h.Services("b", "c", "d")+"}", "policy: write", "policy: read", 1)
	c.Task("consul_acl_sync", "{owner: me, "+older[1:]).Run().OK()
	synced := c.Task("consul_acl_sync", "{owner: me, prune: true, "+newer[1:]).Run().Changed()
	stdout, _, _ := diff(t, older, newer, "--format", "json")
	for _, field := range []string{"changed", "changes", "summary", "access_changes", "transient_access", "login_changes"} {
		h.Equal(t, field, gjson.Get(stdout, field).Raw, synced.Get(field).Raw)
	}
}

func TestLintOfAFolder(t *testing.T) {
	files := map[string]string{"acl/a.yml": "policies: [{name: p}]", "acl/b.yml": "tokens:\n  - {name: t, policies: [p, q]}"}
	stdout, _, status := keyward(t, files, "lint", "acl")
	h.Equal(t, "the status", status, 1)
	h.Equal(t, "problems", strings.Count(stdout, "\n"), 1)
	h.Contains(t, stdout, `acl/b.yml:2:29: tokens[0].policies[1]: policy "q" does not exist`)
}
