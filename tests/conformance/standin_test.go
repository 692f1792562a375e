package conformance_test

import (
	"fmt"
	"net/http"
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	h "keyward/tests/harness"
)

var newCluster = h.Options{Empty: true}

// The secrets that the conversation uses, and an ID that nothing has.
const (
	root    = "7a2b3c4d-0001-4000-8000-000000000001"
	reader  = "7a2b3c4d-0002-4000-8000-000000000002"
	unknown = "7a2b3c4d-0003-4000-8000-000000000003"
	nothing = "7a2b3c4d-0004-4000-8000-000000000004"

	anonymousToken = "/v1/acl/token/00000000-0000-0000-0000-000000000002"
)

// exchange is a request, with the gjson path of what matters in a successful answer.
type exchange struct{ Name, Secret, Request, Body, Matters string }

// conversation has every request that the stand-in answers otherwise than the server behind it, in order.
var conversation = []exchange{
	{"an unknown caller's own token, before the bootstrap", unknown, "GET /v1/acl/token/self", "", ""},
	{"an unknown caller's list, before the bootstrap", unknown, "GET /v1/acl/policies", "", ""},
	{"a list without a token, before the bootstrap", "", "GET /v1/acl/policies", "", ""},
	{"an unknown caller's delete, before the bootstrap", unknown, "DELETE /v1/acl/policy/" + nothing, "", ""},
	{"a bootstrap secret that is no UUID", "", "PUT /v1/acl/bootstrap", "{BootstrapSecret: text}", ""},
	{"the bootstrap", "", "PUT /v1/acl/bootstrap", "{BootstrapSecret: " + root + "}", "[ID,SecretID,Description,Policies.#.Name]"},
	{"a second bootstrap", "", "PUT /v1/acl/bootstrap", "", ""},

	{"an unknown caller's own token", unknown, "GET /v1/acl/token/self", "", ""},
	{"the own token of no caller", "", "GET /v1/acl/token/self", "", ""},
	{"the anonymous caller's own token", "anonymous", "GET /v1/acl/token/self", "", "AccessorID"},
	{"an unknown caller's list", unknown, "GET /v1/acl/policies", "", ""},
	{"an unknown caller's read", unknown, "GET " + anonymousToken, "", ""},
	{"an unknown caller's delete", unknown, "DELETE /v1/acl/policy/" + nothing, "", ""},

	{"a missing token", root, "GET /v1/acl/token/" + nothing, "", ""},
	{"a missing policy", root, "GET /v1/acl/policy/" + nothing, "", ""},
	{"a missing policy, by name", root, "GET /v1/acl/policy/name/missing", "", ""},
	{"a missing role", root, "GET /v1/acl/role/" + nothing, "", ""},
	{"a missing auth method", root, "GET /v1/acl/auth-method/missing", "", ""},
	{"a missing binding rule", root, "GET /v1/acl/binding-rule/" + nothing, "", ""},
	{"deleting a missing token", root, "DELETE /v1/acl/token/" + nothing, "", ""},
	{"deleting a missing policy", root, "DELETE /v1/acl/policy/" + nothing, "", ""},
	{"deleting a missing role", root, "DELETE /v1/acl/role/" + nothing, "", ""},
	{"deleting a missing auth method", root, "DELETE /v1/acl/auth-method/missing", "", ""},
	{"deleting a missing binding rule", root, "DELETE /v1/acl/binding-rule/" + nothing, "", ""},

	{"a policy", root, "PUT /v1/acl/policy", `{Name: reader, Rules: 'acl = "read"'}`, "[Name,Hash]"},
	{"a token", root, "PUT /v1/acl/token", "{Description: reader, SecretID: " + reader + ", Policies: [{Name: reader}]}", "SecretID"},
	{"a listed secret, for a writer", root, "GET /v1/acl/tokens", "", "#(Description==reader).SecretID"},
	{"a listed secret, for a reader", reader, "GET /v1/acl/tokens", "", "#(Description==reader).SecretID"},
	{"an expanded token", reader, "GET " + anonymousToken + "?expanded=true", "", "[AgentACLDefaultPolicy,NamespaceDefaultPolicyIDs]"},
	{"a lifetime of 30 days", root, "PUT /v1/acl/token", "{Description: long, ExpirationTTL: 720h}", "Description"},
	{"logins that live for 2 days", root, "PUT /v1/acl/auth-method", "{Name: m, Type: jwt, MaxTokenTTL: 48h, Config: {JWTValidationPubKeys: [$KEY]}}", "MaxTokenTTL"},
	{"a key listing", "anonymous", "GET /v1/kv/keyward-probe/?keys", "", ""},

	{"a legacy read", root, "GET /v1/acl/info/" + nothing, "", ""},
	{"a legacy list", root, "GET /v1/acl/list", "", ""},
	{"a legacy write", root, "PUT /v1/acl/create", "{ID: text}", ""},
	{"namespaces", root, "GET /v1/namespaces", "", ""},
	{"the list of templates", root, "GET /v1/acl/templated-policies", "", "builtin/dns.[TemplateName,Schema]"},
	{"a template's rules", root, "POST /v1/acl/templated-policy/preview/builtin/nomad-server", "{}", ""},
	{"a role with a template", root, "PUT /v1/acl/role", "{Name: r, TemplatedPolicies: [{TemplateName: builtin/dns, TemplateVariables: {}}]}", "Name"},

	{"the agent", root, "GET /v1/agent/self", "",
		"[Config.Version,Config.Server,DebugConfig.[ACLResolverSettings.ACLDefaultPolicy,ACLEnableKeyListPolicy,ACLTokens.EnablePersistence]]"},
	{"the agent, for a reader of ACLs", reader, "GET /v1/agent/self", "", ""},
	{"the recovery token", root, "PUT /v1/agent/token/agent_recovery", "{Token: " + nothing + "}", ""},
	{"the registration token", root, "PUT /v1/agent/token/config_file_service_registration", "{Token: " + reader + "}", ""},
	{"the DNS token", root, "PUT /v1/agent/token/dns", "{Token: " + reader + "}", ""},
}

// details are the parts of a refusal that vary, or that the stand-in does not imitate and Keyward does not read.
var details = regexp.MustCompile(` \(reset index: \d+\)|: (anonymous token|token with AccessorID \S+) lacks permission.*`)

// converse returns each answer's status and gist, and the default policy in its header.
func converse(t *testing.T, c *h.Consul) map[string]string {
	t.Helper()
	key := h.JSON(h.NewKey(t, nil, "issuer").Public)
	answers := map[string]string{}
	for _, e := range conversation {
		var body any
		if e.Body != "" {
			body = strings.ReplaceAll(e.Body, "$KEY", key)
		}
		method, path, _ := strings.Cut(e.Request, " ")
		status, header, answer := c.TryAsATask(e.Secret, method, path, body)
		gist := details.ReplaceAllString(firstLine(answer.Raw), "")
		if status == http.StatusOK {
			gist = fmt.Sprintf("%s, default %s", answer.Get(e.Matters).Get("@ugly").Raw, header.Get("X-Consul-Default-ACL-Policy"))
		}
		answers[e.Name] = strings.TrimSpace(fmt.Sprint(status, " ", gist))
	}
	return answers
}

func TestStandInAnswersAsTheRecordedServerDid(t *testing.T) {
	eachRecording(t, "answers", conversation, func(t *testing.T, version string, recorded map[string]string) {
		options := newCluster
		options.StandIn, options.Release = true, version
		if difference := cmp.Diff(recorded, converse(t, h.Start(t, options))); difference != "" {
			t.Errorf("- Consul %s, + the stand-in:\n%s", version, difference)
		}
	})
}
