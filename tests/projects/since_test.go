package projects

import (
	"fmt"
	"strings"
	"testing"
	"time"

	h "keyward/tests/harness"
)

func TestAnUnrelatedMergeLeavesAChangeByHand(t *testing.T) {
	c := newCompany(t)
	secret := c.secretOf("web")
	c.edit(c.policyOf("web"), "Rules", denyWeb)
	c.API("DELETE", c.ruleOf("pay"), nil)
	c.Write("acl/web/expect.yml", "expect: [{token: web, can: write, key: web/x}]")
	c.unrelated()
	c.gate("--gains", "fail").Exits(0, "No token gains or loses access.")

	checksum := c.Keyward("plan", "--since", "main", "--format", "json").Exits(0).JSON().Text("checksum")
	run := c.sync("since: main, plan_checksum: "+checksum, "--diff").OK()
	run.Results[0].Has("changes.#.name", `["other"]`).
		Has("drift.#.[kind,name,file]", `[["policy","web","acl/web/estate.yml"],["binding_rule","pay","acl/pay/estate.yml"]]`).
		Warns("still differs", "does not hold while the drift stays")
	h.Contains(t, run.Output, "- {key_prefix: web/, policy: deny}", "remove it from acl/pay/estate.yml")
	c.Verdicts(secret, "cannot read key web/x")
	h.Equal(t, "the secret of a login", c.logIn("pay"), "")

	c.merge()
	c.Silently("an apply that leaves all", func() { c.Keyward("apply", "--yes", "--since", "main").Exits(3, "Nothing to write. Left as drift: 2.") })
	c.Keyward("apply", "--yes", "--since", "main", "--restore", "policy/wbe").Exits(1, `there is no policy "wbe"`)
	c.sync("since: main, restore: [binding_rule/pay]").OK().Results[0].Has("drift.#.name", `["web"]`)
	c.Verdicts(c.logIn("pay"), "can write key pay/x")
	c.Verdicts(secret, "cannot read key web/x")
	c.Keyward("apply", "--yes").Exits(0)
	c.Verdicts(secret, "can write key web/x")
}

func TestAMissingOrBrokenOldIsRefused(t *testing.T) {
	c := newCompany(t)
	c.unrelated()
	c.Silently("a refused apply", func() {
		c.Keyward("apply", "--yes", "--since", "nowhere").Exits(1, "missing or broken", "nowhere/keyward.yml")
		c.sync("since: nowhere").Fails("since: found no nowhere/keyward.yml")
		c.Write("main/acl/web/estate.yml", "tokens: [")
		c.sync("since: main").Fails("missing or broken", "main/acl/web/estate.yml")
		c.merge()
		c.Write("main/keyward.yml", strings.Replace(c.Read("keyward.yml"), "owner: platform", "owner: staging", 1))
		c.Keyward("apply", "--yes", "--since", "main").Exits(1, `has the owner "staging"`)
	})
}

func TestSinceWithoutAProject(t *testing.T) {
	c := newCompany(t)
	secret := c.secretOf("web")
	c.edit(c.policyOf("web"), "Rules", denyWeb)
	c.unrelated()
	c.remove("keyward.yml")
	run := c.ansible.Play([]string{h.Step("consul_acl_sync", "{src: acl, owner: platform, since: main/acl}")})
	run.OK().Results[0].Has("changes.#.name", `["other"]`).Has("drift.#.name", `["web"]`)
	c.Keyward("plan", "--owner", "platform", "--since", "main/acl", "--exit-code", "acl").Exits(3, `leave policy "web"`)
	c.Verdicts(secret, "cannot read key web/x")
}

func TestWhatIsMadeByHandIsDriftAndStopsNoApply(t *testing.T) {
	c := newCompany(t)
	c.Keyward("plan", "--exit-code").Exits(0, "No changes.")
	_, login := c.Try(c.logIn("web"), "GET", "/v1/acl/token/self", nil)
	c.Keyward("plan", "--exit-code").Exits(0, "No changes.")

	administrator := []map[string]string{{"Name": "global-management"}}
	c.Put("token", "{Description: by hand, Policies: [{Name: global-management}]}")
	c.Keyward("plan", "--exit-code").Exits(3, "Unmanaged: 1.", `token "by hand"`)
	c.Put("binding-rule", "{AuthMethod: sso, BindType: service, BindName: any}")
	c.Keyward("plan", "--exit-code").Exits(3, "Unmanaged: 2.", `binding rule "sso to service any"`)
	c.edit("token/00000000-0000-0000-0000-000000000002", "Policies", administrator)
	c.Keyward("plan", "--exit-code").Exits(3, "Unmanaged: 3.", `token "anonymous"`)
	c.edit("token/"+login.Get("AccessorID").Str, "Policies", administrator)
	c.Keyward("plan", "--exit-code").Exits(3, "Unmanaged: 4.", "via login")

	c.unrelated()
	c.sync("since: main").OK().Results[0].Changed().Has("unmanaged.#", "4")
	c.project(`unmanaged_except: kind != ""`, c.webLimit(), payLimit)
	c.gate("--gains", "fail").Exits(1, "unmanaged_except changes")
	c.Keyward("plan", "--exit-code").Exits(0)
}

func TestALostMarker(t *testing.T) {
	c := newCompany(t)
	c.Write("acl/web/job.yml", "tokens: [{name: web-job, description: web-job, policies: [web], secret_file: %s/job}]", c.Folder)
	c.Keyward("apply", "--yes").Exits(0)
	c.merge()
	secret, tokens := c.Read("job"), c.Count("tokens")
	c.edit("token/"+c.token("web-job").Get("AccessorID").Str, "Description", "web-job")
	c.edit(c.policyOf("pay"), "Description", "edited")
	c.edit(c.ruleOf("web"), "Description", "edited")
	c.Keyward("plan", "--exit-code", "--since", "main").Exits(3)

	applied := c.Keyward("apply", "--yes", "--since", "main").Exits(3, `leave token "web-job"`, "Unmanaged: 1.", "0 created, 2 updated")
	h.Lacks(t, applied.Stderr, "it is replaced")
	h.Equal(t, "the tokens", c.Count("tokens"), tokens)
	h.Equal(t, "the binding rules", len(c.Get("binding-rules").Array()), 2)
	h.Equal(t, "the secret file", c.Read("job"), secret)

	t.Log("A rule that has lost its marker still goes when it leaves the files, and the token is still reported.")
	c.edit(c.ruleOf("web"), "Description", "edited")
	c.remove("acl/web/job.yml")
	c.Write("acl/web/estate.yml", strings.Split(c.Read("acl/web/estate.yml"), "binding_rules")[0])
	c.Keyward("apply", "--yes", "--since", "main").Exits(0, `remove binding rule "web"`)
	h.Equal(t, "the secret of a login", c.logIn("web"), "")
	c.Keyward("plan", "--exit-code").Exits(3, `no owner has token "web-job"`)

	c.edit(c.policyOf("pay"), "Description", "[keyward owner=others]")
	c.Keyward("apply", "--yes", "--since", "main").Exits(1, `belongs to the owner "others"`)
}

func TestATokenThatIsListedByItsAccessorAndLosesItsMarker(t *testing.T) {
	c := newCompany(t)
	accessor := c.Put("token", "{Description: old}").Get("AccessorID").Str
	c.Write("acl/platform/old.yml", "{tokens: [{name: legacy, accessor_id: %s, policies: [web]}], expect: [{token: legacy, can: read, key: web/x}]}", accessor)
	c.Keyward("apply", "--yes", "--adopt").Exits(0)
	c.merge()
	c.edit("token/"+accessor, "Description", "edited")
	c.unrelated()
	c.Keyward("apply", "--yes", "--since", "main").Exits(3, "1 created, 0 updated", "it has lost its marker")
	c.Keyward("apply", "--yes", "--since", "main", "--adopt").Exits(0, "0 created, 1 updated")
}

// Consul's shortest lifetime is a minute, so the test waits that long beside the others.
func TestAnExpiredTokenStaysGone(t *testing.T) {
	t.Parallel()
	c, a := h.Start(t, h.Options{}), h.NewAnsible(t)
	a.Use(c)
	c.Folder = a.Home
	const token = "{tokens: [{name: brief, service_identities: [web], secret_file: %s/brief, %s}], expect: [{token: brief, can: write, service: web}]}"
	files := func(folder, options string) {
		c.Write(folder+"/keyward.yml", "{owner: us, src: acl}")
		c.Write(folder+"/acl/brief.yml", token, c.Folder, options)
	}
	later, end := time.Now().Add(time.Hour).UTC().Format(time.RFC3339), time.Now().Add(66*time.Second).In(time.FixedZone("", 7200)).Format(time.RFC3339)
	files(".", "expires_at: "+end)
	files("main", "expires_at: "+end)
	c.Keyward("apply", "--yes").Exits(0, "1 created")
	secret := strings.TrimSpace(c.Read("brief"))
	c.Verdicts(secret, "can write service web")
	a.Play([]string{h.Step("consul_token", "{name: brief, expires_at: "+end+"}")}).OK().Results[0].Unchanged()
	c.Keyward("export").Exits(0, "expires_at: ")

	cannotChange := func() {
		for _, options := range []string{"expires_at: " + later, "description: for good"} {
			files(".", options)
			c.Keyward("diff", "--project", "keyward.yml", "main", ".").Exits(1, "raise generation to 2")
		}
		files(".", "generation: 2, expires_at: "+later)
		c.Keyward("diff", "--project", "keyward.yml", "--gains", "fail", "main", ".").Exits(1, "GAINS its access beyond")
		files(".", "expires_at: "+end)
	}
	cannotChange()
	for c.Knows(secret) {
		time.Sleep(time.Second)
	}
	cannotChange()

	c.Write("acl/other.yml", "policies: [{name: other}]")
	a.Play([]string{h.Step("consul_acl_sync", "{project: keyward.yml}")}).OK().Results[0].Has("changes.#.name", `["other"]`).Warns("is skipped", "is not made")
	c.Keyward("plan", "--exit-code").Exits(0)
	files(".", "generation: 2, expires_at: "+later)
	c.Keyward("apply", "--yes", "--since", "main").Exits(0, `create token "brief" (generation 2)`)
	c.Verdicts(strings.TrimSpace(c.Read("brief")), "can write service web")
}

func TestSinceDoesNotPruneAllOfAnotherEstateWithTheSameOwner(t *testing.T) {
	t.Parallel()
	for list, entry := range map[string]string{"tokens": "{name: %s}", "intentions": "{source: %s, destination: db, action: deny}"} {
		c := h.StartMesh(t, h.Options{})
		write := func(folder string, names ...string) {
			var entries []string
			for _, name := range names {
				entries = append(entries, fmt.Sprintf(entry, name))
			}
			c.Write(folder+"/keyward.yml", "{owner: us, src: [acl]}")
			c.Write(folder+"/acl/all.yml", "%s: [%s]", list, strings.Join(entries, ", "))
		}
		write(".", "theirs")
		c.Keyward("apply", "--yes").Exits(0)

		write(".", "ours")
		write("main", "ours")
		c.Silently("the other estate", func() { c.Keyward("apply", "--yes", "--since", "main").Exits(1, "prunes all "+list) })

		// Here the review has shown the removal, and the object that stays was deleted by hand.
		write("main", "ours", "theirs")
		c.Keyward("plan", "--since", "main").Exits(0, "1 to remove")
	}
}
