package modules_test

import (
	"bytes"
	"io"
	"net/http"
	"testing"

	"github.com/tidwall/gjson"

	h "keyward/tests/harness"
)

// No server that the tests can run has templated policies, so these use the stand-in.

// lastWrite keeps the body of the last write of a role, token or binding rule.
func lastWrite(c *h.Consul) *gjson.Result {
	body := new(gjson.Result)
	c.Meddle(func(w http.ResponseWriter, r *http.Request, server http.Handler) {
		text, _ := io.ReadAll(r.Body)
		r.Body = io.NopCloser(bytes.NewReader(text))
		if sent := gjson.ParseBytes(text); r.Method == http.MethodPut && sent.Get("Name").Str != "keyward-claim" {
			*body = sent
		}
		server.ServeHTTP(w, r)
	})
	return body
}

// Without the field, the leader of a secondary datacenter crashes as it replicates the object.
func TestTemplateVariablesAreAlwaysSent(t *testing.T) {
	t.Parallel()
	c := h.Start(t, h.Options{StandIn: true})
	sent := lastWrite(c)
	for _, module := range []string{"consul_role", "consul_token"} {
		c.Task(module, "{name: a, templated_policies: [{template_name: builtin/dns}]}").Converges()
		h.Equal(t, module, sent.Get("TemplatedPolicies.0.TemplateVariables").Raw, "{}")
	}

	c.AsTasksSeeIt("PUT", "role", "{Name: by-hand, TemplatedPolicies: [{TemplateName: builtin/dns}]}")
	c.Task("consul_role", "{name: by-hand, templated_policies: [builtin/dns]}").Holds()
	c.Task("consul_role", "{name: by-hand, description: new}").Converges()
	h.Equal(t, "an update of another field", sent.Get("TemplatedPolicies.0.TemplateVariables").Raw, "{}")

	withMethod(t, c)
	c.Task("consul_binding_rule", "{name: b, auth_method: m, bind_type: templated-policy, bind_name: builtin/dns}").Converges()
	h.Equal(t, "a binding rule", sent.Get("BindVars").Raw, "{}")
}

func TestFaultyTemplatesAreRefused(t *testing.T) {
	t.Parallel()
	c := h.Start(t, h.Options{StandIn: true})
	withMethod(t, c)
	for _, tt := range []struct{ name, variables, want string }{
		{"builtin/dsn", "{}", `no template "builtin/dsn"; did you mean "builtin/dns"?`},
		{"builtin/service", "{}", "builtin/service needs the variable name"},
		{"builtin/service", "{nam: web}", `no variable "nam"; did you mean "name"?`},
		{"builtin/node", "{name: Node.1}", "is not a name that builtin/node takes"},
	} {
		const role = "{name: r, templated_policies: [{template_name: %s, template_variables: %s}]}"
		c.Task("consul_role", role, tt.name, tt.variables).Refuses("templated_policies", tt.want)
		h.Offline(t, "consul_acl_access", "{estate: {roles: ["+role+"]}}", tt.name, tt.variables).Run().Fails("estate.roles[0].templated_policies", tt.want)
		c.Task("consul_binding_rule", "{name: b, auth_method: m, bind_type: templated-policy, bind_name: %s, bind_vars: %s}", tt.name, tt.variables).Refuses(tt.want)
	}
}

func TestTemplateThatTheServerListsIsKnown(t *testing.T) {
	t.Parallel()
	c := h.Start(t, h.Options{StandIn: true})
	c.Task("consul_role", "{name: r, templated_policies: [%s]}", h.FutureTemplate).Converges().Has("role.TemplatedPolicies.0.TemplateName", h.FutureTemplate)
}

func TestTemplatedPoliciesMergeTheirDatacenters(t *testing.T) {
	t.Parallel()
	c := h.Start(t, h.Options{StandIn: true})
	const task = "{name: r, links: add, templated_policies: [{template_name: builtin/dns, datacenters: [%s]}]}"
	c.Task("consul_role", task, "dc2").Converges()
	c.Task("consul_role", task, "dc1").Converges().Has("role.TemplatedPolicies.#.Datacenters", `[["dc1","dc2"]]`)
}

func TestOnlyTheFirstOfEqualTemplatesCounts(t *testing.T) {
	t.Parallel()
	const task = `{datacenter: dc1, expect: [{token: t, %s: read, query: q}], estate: {
		tokens: [{name: t, roles: [r], templated_policies: [{template_name: builtin/dns, datacenters: [%s]}]}],
		roles: [{name: r, templated_policies: [{template_name: builtin/dns, datacenters: [%s]}]}]}}`
	h.Offline(t, "consul_acl_access", task, "can", "dc1", "dc2").Run().OK()
	h.Offline(t, "consul_acl_access", task, "cannot", "dc2", "dc1").Run().OK()
}
