package mesh_test

import (
	"fmt"
	"testing"

	h "keyward/tests/harness"
)

func TestASecretInAnIntentionIsNotShown(t *testing.T) {
	t.Parallel()
	c := h.StartMesh(t, h.Options{})
	secret := c.TokenWith("leaked", `operator = "read"`)
	c.SpeakHTTP("api")
	c.PutEntry("api", fmt.Sprintf(`[{Name: web, Description: %s, Permissions: [{Action: allow, HTTP: {Header: [{Name: X-Token, Exact: %[1]s}]}}]}]`, secret))
	for _, format := range []string{"text", "json"} {
		h.Lacks(t, c.Keyward("why", "--format", format, "CONNECT", "web", "api").Stdout, secret)
	}
	h.Lacks(t, c.Task("consul_intention", "{source: web, destination: api, action: deny}").Run().Changed().Raw, secret)
}

func TestWhatWouldNotMeanWhatItSays(t *testing.T) {
	t.Parallel()
	c := h.StartMesh(t, h.Options{DefaultAllow: true})
	c.SpeakHTTP("api")
	c.Task("consul_intention", "{source: 'peer:east/web', destination: db, action: deny}").Refuses("write source: web and peer: east")
	c.Task("consul_acl_sync", "{expect: [{source: 'peer:east/web', cannot_connect: db}]}").Refuses("peer: east")
	c.Task("consul_acl_sync", "{intentions: null}").Refuses("intentions: []")
	permit := func(permission string) h.Task {
		return c.Task("consul_intention", "{source: web, destination: api, permissions: [{action: allow, %s}]}", permission)
	}
	for _, null := range []string{"http: {path_prefix: /, methods: null}", "http: {path_prefix: /, header: null}", "http: {path_prefix: /}, jwt: null"} {
		permit(null).Refuses("has no value")
	}
	permit("http: {path_regex: '/admin/(['}").Check().Warns("no regular expression")
	permit("http: {path_exact: /health}").Check().Warns("matches none of these is let through")

	c.PutEntry("DB", "[{Name: web, Action: allow}]")
	c.Task("consul_intention", "{source: web, destination: db, state: absent}").Refuses(`"web => DB" differs`)
	c.Task("consul_intention", "{source: api, destination: db, state: absent}").Holds()
}

func TestAnUpstreamCountsWhereItEndsUp(t *testing.T) {
	t.Parallel()
	c := h.StartMesh(t, h.Options{})
	c.RegisterProxy("web", "virtual")
	for _, resolver := range []string{"{Name: virtual, Redirect: {Service: real}}", "{Name: real, Failover: {'*': {Service: spare}}}"} {
		entry := h.YAML(t, resolver)
		entry["Kind"] = "service-resolver"
		c.ByHand("PUT", "config", entry)
	}
	c.SetAction("*", "*", "allow")
	exported := c.Keyward("export", "--upstreams").Exits(0).Stdout
	h.Contains(t, exported, "destination: real", "destination: spare")
	h.Lacks(t, exported, "virtual")
	c.Task("consul_intention", "{source: '*', destination: '*', action: deny}").Check().Warns("declares the upstream real")
}

func TestSinceKeepsAJWTRequirementThatTheDiffCannotSee(t *testing.T) {
	t.Parallel()
	c := h.StartMesh(t, h.Options{})
	c.Folder = t.TempDir()
	const wildcard = "{source: web, destination: '*', action: allow}"
	c.Write("old.yml", "intentions: [%s, {source: web, destination: api, action: allow}]", wildcard)
	c.Write("new.yml", "intentions: [%s]", wildcard)
	c.Keyward("apply", "--yes", "--owner", "o", "--prune", "old.yml").Exits(0)

	c.SpeakHTTP("api")
	c.ByHand("PUT", "config", h.YAML(t, "{Kind: jwt-provider, Name: idp, JSONWebKeySet: {Local: {JWKS: eyJrZXlzIjpbXX0=}}}"))
	entry := h.YAML(t, c.Entry("api").Raw)
	entry["JWT"] = h.YAML(t, "{Providers: [{Name: idp}]}")
	c.ByHand("PUT", "config", entry)

	c.Keyward("apply", "--yes", "--owner", "o", "--prune", "--since", "old.yml", "new.yml").Exits(3)
	h.Equal(t, "the requirement", c.Entry("api").Get("JWT.Providers.0.Name").Str, "idp")
}

func TestAProhibitionForEveryServiceCoversPeers(t *testing.T) {
	t.Parallel()
	c := h.StartMesh(t, h.Options{})
	const estate = `{intentions: [{source: "*", destination: "*", action: deny}, {source: web, peer: east, destination: db, action: allow}],
		expect: [{source: "*", cannot_connect: %s}]}`
	c.Write("estate.yml", estate, "db")
	c.Keyward("lint", "--default-policy", "deny", "estate.yml").Exits(1, "from service web of peer east to db is allowed")
	c.Write("estate.yml", estate, "api")
	c.Keyward("lint", "--default-policy", "deny", "estate.yml").Exits(0)
}

func TestALimitIsNotPassedByChangingCase(t *testing.T) {
	t.Parallel()
	c := h.StartMesh(t, h.Options{})
	c.Write("keyward.yml", `{owner: us, src: [acl], limits: [{files: web/, at_most: [{service_prefix: "", policy: write, intentions: write},
		{service: kafka, policy: read}, {service_prefix: pay-, policy: read}, {service: pay-Demo, policy: write, intentions: write}]}]}`)
	for destination, barred := range map[string]string{"KAFKA": "kafka", "\u212aafka": "kafka", "Pay-db": "pay-db", "Shop": "", "kafka-ui": "", "pay-Demo": ""} {
		c.Write("acl/web/callers.yml", "intentions: [{source: web, destination: %s, action: allow}]", destination)
		if plan := c.Keyward("plan"); barred == "" {
			plan.Exits(0, "1 to create")
		} else {
			plan.Exits(1, fmt.Sprintf("does not give write on the intentions for %q", barred))
		}
	}
}
