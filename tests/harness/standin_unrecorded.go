package harness

import (
	"fmt"
	"net/http"
	"strings"
)

// No server that we can run has templated policies or namespaces, so this file follows
// Consul's source and documentation alone.

// FutureTemplate is a template that the stand-in lists, and that Keyward does not know.
const FutureTemplate = "builtin/future"

func (c call) templates() (int, any) {
	const takesName = `{"type": "object", "properties": {"name": {"type": "string"}}, "required": ["name"]}`
	template, isPreview := strings.CutPrefix(c.path, "/v1/acl/templated-policy/preview/")
	switch {
	case !atLeast(c.release, "1.17"):
		return http.StatusNotFound, noSuchRoute
	case !isPreview:
		list := object{}
		for name, schema := range map[string]string{
			"builtin/service": takesName, "builtin/node": takesName, "builtin/api-gateway": takesName,
			"builtin/dns": "", "builtin/nomad-server": "", "builtin/nomad-client": "", FutureTemplate: "",
		} {
			list[name] = object{"TemplateName": name, "Schema": schema}
		}
		return http.StatusOK, list
	case template == "builtin/nomad-server": // its rules differ from Keyward's own table, as between releases
		return http.StatusOK, object{"Name": "synthetic-policy", "Rules": `acl = "write"` + "\n" + `mesh = "write"`}
	}
	return http.StatusBadRequest, fmt.Sprintf("the stand-in does not show the rules of %q", template)
}

func (c call) keepTemplates(kept object) {
	c.keep(kept, "TemplatedPolicies")
	c.keep(kept, "BindVars")
	if bindType := c.body["BindType"]; bindType == "templated-policy" || bindType == "policy" {
		kept["BindType"], kept["BindName"] = bindType, c.body["BindName"]
		c.body["BindType"], c.body["BindName"] = "role", "stand-in"
	}
}

// AddNamespaceDefault makes a policy, which may be of another namespace, a default of the Enterprise namespace.
func (s *StandIn) AddNamespaceDefault(id, name, rules string) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.defaults = append(s.defaults, object{"ID": id, "Name": name, "Rules": rules})
}

func (c call) namespaces() (int, any) {
	if !c.options.Enterprise {
		return http.StatusNotFound, noSuchRoute
	}
	c.mutex.Lock()
	defer c.mutex.Unlock()
	var links []object
	for _, policy := range c.defaults {
		links = append(links, object{"ID": policy["ID"], "Name": policy["Name"]})
	}
	return http.StatusOK, []object{{"Name": "default", "ACLs": object{"PolicyDefaults": links}}}
}

func (c call) addNamespaceDefaults(expanded object) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	var ids []any
	for _, policy := range c.defaults {
		ids = append(ids, policy["ID"])
	}
	expanded["NamespaceDefaultPolicyIDs"], expanded["ExpandedPolicies"] = ids, c.defaults
}

// keepRecent takes what Consul 2 or Enterprise has added to tokens and auth methods.
func (c call) keepRecent(kept object) {
	if strings.HasPrefix(c.path, "/v1/acl/token") {
		c.keep(kept, "Name")
		delete(c.body, "Namespace")
	}
	c.keep(kept, "TokenNameFormat")
	c.keep(kept, "NamespaceRules")
	if c.body["Type"] == "oidc" { // the real server has only the type jwt
		kept["Type"], kept["Config"] = "oidc", c.body["Config"]
		c.body["Type"], c.body["Config"] = "jwt", object{"JWTValidationPubKeys": []string{NewKey(c.agent.tb, nil, "issuer").Public}}
	}
}
