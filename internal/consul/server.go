package consul

import (
	"cmp"
	"context"
	"fmt"
	"net/http"

	"github.com/tidwall/gjson"

	"keyward/internal/acl"
	"keyward/internal/acl/release"
)

// fact is something that the server has said of itself.
type fact struct {
	gjson.Result
	// refusal is the HTTP status with which it refused to answer, or 0.
	refusal int
	// denied is true if Consul's ACLs refused, and unrouted if Consul says that it has no such route.
	denied, unrouted bool
}

// learn asks the agent itself, once.
func (c *Client) learn(ctx context.Context, path string) (fact, error) {
	return c.learnBy(ctx, path, request{path: path, unscoped: true, ownDatacenter: true})
}

// learnBy makes a request once, and keeps the answer under a name. A refusal is an answer too.
func (c *Client) learnBy(ctx context.Context, name string, r request) (fact, error) {
	if known, ok := c.facts[name]; ok {
		return known, nil
	}
	answer, err := c.do(ctx, r)
	status := statusOf(err)
	refused := status != 0 && status < http.StatusInternalServerError && status != http.StatusTooManyRequests
	if err != nil && !refused {
		return fact{}, err
	}
	c.facts[name] = fact{
		Result:   answer,
		refusal:  status,
		denied:   says(err, "Permission denied"),
		unrouted: says(err, "Invalid URL path"),
	}
	return c.facts[name], nil
}

// agent is the agent's own account of itself, which takes agent = "read".
func (c *Client) agent(ctx context.Context) (fact, error) { return c.learn(ctx, selfPath) }

const selfPath = "/v1/agent/self"

// agentFacts is that account, with the agent's place in the cluster.
type agentFacts struct {
	fact
	// datacenter is the agent's own, and datacenters are all that it knows.
	datacenter  string
	datacenters []string
	// nearby is true if it is in the task's datacenter. decides is true if it is known to be a server there.
	nearby, decides bool
}

// defaultPolicy is empty if the agent does not show it.
func (a agentFacts) defaultPolicy() string {
	return cmp.Or(a.Get("DebugConfig.ACLResolverSettings.ACLDefaultPolicy").Str, a.Get("DebugConfig.ACLDefaultPolicy").Str)
}

func (c *Client) describeAgent(ctx context.Context) (agentFacts, error) {
	self, err := c.agent(ctx)
	if err != nil {
		return agentFacts{}, err
	}
	list, err := c.learn(ctx, "/v1/catalog/datacenters")
	agent := agentFacts{fact: self, datacenters: texts(list.Result)}
	// The list is in order of distance.
	agent.datacenter = cmp.Or(self.Get("Config.Datacenter").Str, list.Get("0").Str)
	agent.nearby = c.datacenter == "" || c.datacenter == agent.datacenter
	agent.decides = agent.nearby && self.Get("Config.Server").Bool()
	return agent, err
}

// Release returns the releases that may judge a request in the task's datacenter.
func (c *Client) Release(ctx context.Context) (release.Range, error) {
	servers, err := c.serversRelease(ctx)
	if err != nil {
		return servers, err
	}
	agent, err := c.describeAgent(ctx)
	if err != nil || !agent.nearby {
		return servers, err
	}
	// A client judges the calls that it answers itself.
	own, err := c.agentRelease(ctx)
	return servers.Span(own), err
}

// agentRelease is the release that the agent names, or else what its other answers give away.
func (c *Client) agentRelease(ctx context.Context) (release.Range, error) {
	if c.overrides.Release != nil {
		return *c.overrides.Release, nil
	}
	agent, err := c.agent(ctx)
	if named, ok := release.Parse(agent.Get("Config.Version").Str); ok || err != nil {
		return named, err
	}
	// A gateway may drop a header or hide a route, so neither absence counts alone.
	templates, err := c.templateList(ctx)
	switch {
	case err != nil:
		return release.Range{}, err
	case templates.refusal == 0:
		return release.WithTemplateList, nil
	case c.sendsPolicyHeader.Load() && templates.unrouted:
		return release.WithoutTemplateList, nil
	case c.sendsPolicyHeader.Load():
		return release.WithPolicyHeader, nil
	}
	legacy, err := c.legacyRoute(ctx)
	if err != nil || legacy.refusal != 0 {
		return release.Range{}, err
	}
	return release.WithoutPolicyHeader, nil
}

// serversRelease is that of the servers in the task's datacenter. The catalog has it for a
// caller that may read the service consul and its nodes.
func (c *Client) serversRelease(ctx context.Context) (release.Range, error) {
	own, err := c.agentRelease(ctx)
	if err != nil || c.overrides.Release != nil {
		return own, err
	}
	agent, err := c.describeAgent(ctx)
	if err != nil || agent.decides {
		return own, err
	}
	catalog, err := c.learnBy(ctx, "servers", request{path: "/v1/catalog/service/consul", unscoped: true})
	var servers release.Range
	for _, version := range catalog.Get("#.ServiceMeta.version").Array() {
		if named, ok := release.Parse(version.Str); ok {
			servers = cmp.Or(servers, named).Span(named)
		}
	}
	if servers == (release.Range{}) && agent.nearby {
		servers.Oldest = own.Oldest // servers are upgraded before their clients
	}
	return servers, err
}

// Lacks says why the server cannot do something. It returns "" if the server can, or does not say.
func (c *Client) Lacks(ctx context.Context, feature acl.Feature) (string, error) {
	switch {
	case feature.Legacy:
		return c.lacksLegacyAPI(ctx, feature)
	case feature.Local:
		return c.lacksLocalAgent(ctx, feature)
	case feature.HTTPService != "":
		return c.lacksHTTP(ctx, feature)
	case feature.JWTProvider != "":
		return c.lacksProvider(ctx, feature)
	case feature.Primary && c.secondary:
		return feature.Name + " is for the primary datacenter only, and this is a secondary; leave it out", nil
	case feature.Enterprise:
		namespaces, err := c.learn(ctx, "/v1/namespaces")
		if err != nil || namespaces.refusal == http.StatusNotFound {
			return feature.Name + " needs Consul Enterprise, and this server is Community Edition; leave it out", err
		}
	}
	if feature.Needs.Since == "" {
		return "", nil
	}
	if reason, err := c.agentLacks(ctx, feature); reason != "" || err != nil {
		return reason, err
	}
	servers, err := c.serversRelease(ctx)
	return feature.LackedBy("the datacenter's Consul", servers), err
}

func (c *Client) agentLacks(ctx context.Context, feature acl.Feature) (string, error) {
	if feature.Needs.Since == "" { // a needless question could leave a refusal in the agent's log
		return "", nil
	}
	own, err := c.agentRelease(ctx)
	if err != nil {
		return "", err
	}
	return feature.LackedBy("this agent", own), nil
}

func (c *Client) legacyRoute(ctx context.Context) (fact, error) {
	const nobody = "00000000-0000-4000-8000-000000000000"
	return c.learn(ctx, "/v1/acl/info/"+nobody)
}

func (c *Client) lacksLegacyAPI(ctx context.Context, feature acl.Feature) (string, error) {
	info, err := c.legacyRoute(ctx)
	if err != nil || info.refusal == 0 || info.refusal == http.StatusForbidden {
		return "", err
	}
	return feature.Name + " needs the legacy ACL API, which was removed in Consul 1.11; " +
		"give a UUID (uuidgen makes one), or leave the secret out to have one made", nil
}

// lacksLocalAgent refuses to change a local object through an agent of another datacenter. Consul ignores
// the datacenter of such a write, so it would create the object in the agent's own, or fail to delete it.
func (c *Client) lacksLocalAgent(ctx context.Context, feature acl.Feature) (string, error) {
	if c.whyNothingLocal != "" {
		return feature.Name + " " + c.whyNothingLocal, nil
	}
	if c.datacenter == "" {
		return "", nil
	}
	agent, err := c.describeAgent(ctx)
	if err != nil || agent.nearby {
		return "", err
	}
	return fmt.Sprintf("%s needs an agent in that datacenter, and this one is in %s; use one in %s",
		feature.Name, agent.datacenter, c.datacenter), nil
}
