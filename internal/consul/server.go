package consul

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"slices"

	"github.com/hashicorp/consul/api"
	"github.com/tidwall/gjson"

	"keyward/internal/acl"
)

// fact is something that the server has said of itself.
type fact struct {
	gjson.Result
	// refusal is the status with which it would not say.
	refusal int
}

func (c *Client) learn(ctx context.Context, path string) (fact, error) {
	if known, ok := c.facts[path]; ok {
		return known, nil
	}
	answer, err := c.do(ctx, request{path: path, bare: true, here: true})
	if err != nil && !isRefusal(err) {
		return fact{}, err
	}
	c.facts[path] = fact{answer, statusOf(err)}
	return c.facts[path], nil
}

// agent is the agent's own account of itself, which takes agent = "read".
func (c *Client) agent(ctx context.Context) (fact, error) { return c.learn(ctx, "/v1/agent/self") }

// datacenters returns the agent's own, and all that it knows.
func (c *Client) datacenters(ctx context.Context) (own string, all []string, err error) {
	agent, err := c.agent(ctx)
	if err != nil {
		return "", nil, err
	}
	list, err := c.learn(ctx, "/v1/catalog/datacenters")
	// The list is in order of distance.
	return cmp.Or(agent.Get("Config.Datacenter").Str, list.Get("0").Str), texts(list.Result), err
}

// Setting learns what decides access besides the estate.
func (c *Client) Setting(ctx context.Context, templates []acl.Template) (acl.Setting, error) {
	own, all, err := c.datacenters(ctx)
	if err != nil {
		return acl.Setting{}, err
	}
	agent, _ := c.agent(ctx) // known by now
	c.mutex.Lock()
	policy := cmp.Or(c.defaultPolicy, agent.Get("DebugConfig.ACLResolverSettings.ACLDefaultPolicy").Str, agent.Get("DebugConfig.ACLDefaultPolicy").Str)
	c.mutex.Unlock()
	setting := acl.Setting{
		Datacenter: cmp.Or(c.datacenter, own), Datacenters: all, DefaultAllow: policy == "allow", Assumed: policy == "",
		Templates: map[string]*acl.Rules{},
	}
	for _, template := range templates {
		if _, asked := setting.Templates[template.Call()]; !asked && err == nil {
			setting.Templates[template.Call()], err = c.templateRules(ctx, template)
		}
	}
	return setting, err
}

// templateRules returns nil for a template that the server will not show.
func (c *Client) templateRules(ctx context.Context, template acl.Template) (*acl.Rules, error) {
	call := &api.ACLTemplatedPolicy{TemplateName: template.Name, TemplateVariables: &api.ACLTemplatedPolicyVariables{Name: template.Variables["name"]}}
	policy, err := c.do(ctx, request{method: http.MethodPost, body: call})
	switch {
	case isRefusal(err), statusOf(err) == http.StatusBadRequest:
		return nil, nil
	case err != nil:
		return nil, err
	}
	return &acl.Rules{Text: policy.Get("Rules").Str}, nil
}

// release reads the numbers of a version such as 1.17.1+ent. It is nil for anything else.
func release(version string) []int {
	numbers := make([]int, 3)
	if _, err := fmt.Sscanf(version, "%d.%d.%d", &numbers[0], &numbers[1], &numbers[2]); err != nil {
		return nil
	}
	return numbers
}

// Lacks says why the server cannot do something; "" if it can, or will not tell.
func (c *Client) Lacks(ctx context.Context, feature acl.Feature) (string, error) {
	switch {
	case feature.Legacy:
		return c.lacksLegacyAPI(ctx, feature)
	case feature.Local:
		return c.lacksReach(ctx, feature)
	case feature.Enterprise:
		if namespaces, err := c.learn(ctx, "/v1/namespaces"); err != nil || namespaces.refusal == http.StatusNotFound {
			return feature.Name + " needs Consul Enterprise, and this server is Community Edition; leave it out", err
		}
	}
	agent, err := c.agent(ctx)
	version := agent.Get("Config.Version").Str
	if err != nil || release(version) == nil || slices.Compare(release(version), release(feature.Since)) >= 0 {
		return "", err
	}
	return fmt.Sprintf("%s needs Consul %s or later, and this agent is %s", feature.Name, feature.Since, version), nil
}

func (c *Client) lacksLegacyAPI(ctx context.Context, feature acl.Feature) (string, error) {
	const nobody = "00000000-0000-4000-8000-000000000000"
	info, err := c.learn(ctx, "/v1/acl/info/"+nobody)
	if err != nil || info.refusal == 0 || info.refusal == http.StatusForbidden {
		return "", err
	}
	return feature.Name + " needs the legacy ACL API, which went with Consul 1.11; give a UUID (uuidgen makes one), or leave the secret out to have one made", nil
}

// lacksReach exists because releases ignore the datacenter of a write, and would
// make, or fail to delete, the object in the agent's own.
func (c *Client) lacksReach(ctx context.Context, feature acl.Feature) (string, error) {
	if !c.localTokens {
		return feature.Name + " needs enable_token_replication on the servers of a secondary datacenter", nil
	}
	if c.datacenter == "" {
		return "", nil
	}
	own, _, err := c.datacenters(ctx)
	if err != nil || own == c.datacenter {
		return "", err
	}
	return fmt.Sprintf("%s needs an agent in that datacenter, and this one is in %s; set host to one in %s", feature.Name, own, c.datacenter), nil
}
