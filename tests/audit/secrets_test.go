package audit_test

import (
	"regexp"
	"slices"
	"strings"
	"testing"

	h "keyward/tests/harness"
)

func TestNoReportShowsAPlantedSecret(t *testing.T) {
	t.Parallel()
	c, issuer := h.Start(t, h.Options{}), h.NewKey(t, nil, "issuer")
	reader := c.TokenWith("auditor", `acl = "read"`)
	var planted []string
	// Each place gets a secret of its own, in one of the forms in which people paste them.
	plant := func(text string) string {
		return regexp.MustCompile("SECRET").ReplaceAllStringFunc(text, func(string) string {
			secret := c.Put("token", "{ServiceIdentities: [{ServiceName: victim}]}").Get("SecretID").Str
			planted = append(planted, secret)
			return []string{secret, strings.ReplaceAll(secret, "-", "")}[len(planted)%2]
		})
	}
	for range 2 {
		rules := plant(`key_prefix "SECRET" { policy = "write" } service_prefix "aSECRET" { policy = "write" } operator = "write"
			key_prefx "SECRET" { policy = "deny" } key "SECRET*" { policy = "read" note = "SECRET" } # SECRET`)
		policy := c.Put("policy", plant("{Name: pSECRET, Description: SECRET, Rules: %q}"), rules).Get("ID").Str
		c.Put("policy", plant(`{Name: SECRETx, Datacenters: [SECRET], Rules: 'acl = "deny"'}`))
		const identities = "ServiceIdentities: [{ServiceName: SECRET, Datacenters: [dc1, SECRET]}], NodeIdentities: [{NodeName: nSECRET, Datacenter: dc1}]"
		role := c.Put("role", plant("{Name: rSECRET, Description: SECRET, Policies: [{ID: %s}], "+identities+"}"), policy).Get("ID").Str
		c.Put("token", plant("{Description: copy of SECRET, Roles: [{ID: %s}], "+identities+"}"), role)
		c.Put("token", "{Description: %s}", strings.ToUpper(plant("SECRET")))
		method := c.Put("auth-method", plant("{Name: mSECRET, Type: jwt, DisplayName: SECRET, Description: SECRET, "+
			"Config: {JWTValidationPubKeys: [%q], BoundIssuer: SECRET, ClaimMappings: {team: team}}}"), issuer.Public).Get("Name").Str
		c.Put("binding-rule", plant(`{AuthMethod: %s, Description: SECRET, BindType: role, BindName: goneSECRET}`), method)
		c.Put("binding-rule", plant(`{AuthMethod: %s, Selector: 'value.team == "SECRET"', BindType: service, BindName: sSECRET}`), method)
		if len(planted)%2 == 0 { // so that the second round has the other form in each place
			planted = append(planted, planted[0])
		}
	}
	for caller, secret := range map[string]string{"reader": reader, "management": c.Root} {
		c.Env = []string{"CONSUL_HTTP_TOKEN=" + secret}
		for _, format := range []string{"text", "markdown", "html"} {
			printed := c.Keyward("audit", "--fail-on", "high", "--format", format).Exits(1, "********")
			shown := strings.ToLower(strings.NewReplacer("-", "", `\`, "").Replace(printed.Stdout + printed.Stderr))
			for _, secret := range planted {
				digits := strings.ReplaceAll(secret, "-", "")
				h.Lacks(t, shown, digits[:12], digits[16:28])
			}
		}
		result := c.Keyward("audit", "--format", "json").Exits(0).JSON()
		exposed := map[string]bool{}
		for _, token := range result.Get(`findings.#(id=="exposed-secret")#.tokens.0`).Array() {
			exposed[token.Str] = true
		}
		h.Equal(t, "the secrets that are found by "+caller, len(exposed), map[string]int{"management": len(slices.Compact(slices.Sorted(slices.Values(planted))))}[caller])
		h.Equal(t, "the check is skipped for "+caller, strings.Contains(result.Text("skipped_checks"), "exposed-secret"), caller == "reader")
	}
}

func TestTheManagementSecretInADescription(t *testing.T) {
	t.Parallel()
	c := h.Start(t, h.Options{})
	c.Put("token", "{Description: made with %s}", c.Root)
	c.Task("consul_acl_audit", "{}").Run().OK().Has(`findings.#(id=="exposed-secret")#.subject`, `["made with ********"]`)
}

func TestATidyClusterHasNoFindingButItsAdministrator(t *testing.T) {
	t.Parallel()
	c := h.Start(t, h.Options{})
	const discovery = `{service_prefix: "", policy: read}, {node_prefix: "", policy: read}`
	c.Task("consul_acl_sync", `{use: [{recipe: keyward/dns}, {recipe: keyward/prometheus}],
		policies: [{name: web, rules: [{key_prefix: web/, policy: write}, {service_prefix: web-, policy: write}]},
			{name: db, rules: [{service: db, policy: write}, %s]},
			{name: monitoring, rules: [{agent_prefix: "", policy: read}, {operator: read}, %[1]s]},
			{name: lookups, rules: [%[1]s]}],
		tokens: [{name: agent, node_identities: [{node_name: %s, datacenter: dc1}]}, {name: web, service_identities: [web], policies: [web]},
			{name: api, service_identities: [api]}, {name: db, policies: [db]}, {name: monitoring, policies: [monitoring]}, {name: anonymous, policies: [lookups]}]}`,
		discovery, c.Node()).Run().Changed()
	c.Task("consul_acl_audit", "{}").Run().OK().Has("findings.#.id", `["admin"]`).Has("skipped_checks", "[]")
}

func TestAStrictGateInATask(t *testing.T) {
	t.Parallel()
	c := h.Start(t, h.Options{})
	const args = "{fail_on: high, strict: %t, estate: {tokens: [{name: ci, roles: [theirs]}]}}"
	c.Task("consul_acl_audit", args, false).Run().OK().Has(`skipped_checks.#.may_hide`, `["high"]`)
	c.Task("consul_acl_audit", args, true).Refuses("might hide a finding of high severity", `role "theirs"`)
}
