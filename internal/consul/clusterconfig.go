package consul

import (
	"cmp"
	"context"
	"net/http"

	"github.com/hashicorp/consul/api"
	"github.com/tidwall/gjson"

	"keyward/internal/acl"
	"keyward/internal/acl/release"
	"keyward/internal/acl/rules"
)

// The servers of a datacenter decide access by their own configuration. The agent that we
// ask reports only its own, which may differ if it is a client or is in another datacenter.

// ClusterConfig learns what decides access besides the estate, except for the rules of templates.
// What the servers do not report is Unknown, and comes with observations to infer it from.
func (c *Client) ClusterConfig(ctx context.Context, estate *acl.Estate) (acl.ClusterConfig, error) {
	agent, err := c.describeAgent(ctx)
	if err != nil {
		return acl.ClusterConfig{}, err
	}
	cluster := acl.ClusterConfig{
		Datacenter: cmp.Or(c.datacenter, agent.datacenter), Datacenters: agent.datacenters,
		DefaultAllow: release.Unknown, KeyListPolicy: release.Unknown,
		HasNoLogins: c.whyNothingLocal != "", Primary: c.primary,
	}
	if !c.secondary {
		cluster.Primary = cluster.Datacenter
	}
	cluster.Release, err = c.Release(ctx)
	if err != nil {
		return cluster, err
	}
	sample := sampleToken(estate)
	c.place(&cluster, sample)
	expanded, err := c.expand(ctx, sample)
	if err != nil {
		return cluster, err
	}
	cluster.Namespace, err = c.namespaceDefaults(ctx, estate, sample, expanded)
	if err != nil {
		return cluster, err
	}

	policy := ""
	if agent.decides {
		policy = agent.defaultPolicy()
		if flag := agent.Get("DebugConfig.ACLEnableKeyListPolicy"); flag.IsBool() {
			cluster.KeyListPolicy = release.Known(flag.Bool())
		}
	}
	// A secondary that holds no tokens passes the read on to the primary.
	if c.whyNothingLocal == "" {
		policy = cmp.Or(expanded.Get("AgentACLDefaultPolicy").Str, policy)
	}
	if policy != "" {
		cluster.DefaultAllow = release.Known(policy == "allow")
	}
	cluster = c.overrides.Apply(cluster)
	cluster.Observations, err = c.observe(ctx, agent, cluster)
	return cluster, err
}

// place notes the task's namespace and partition. Only Enterprise shows those in a token.
func (c *Client) place(cluster *acl.ClusterConfig, sample *acl.Token) {
	cluster.Blocks = acl.BlocksUnknown
	if sample != nil && gjson.Get(sample.Raw, "Namespace").Str != "" {
		cluster.Blocks = acl.BlocksJudged
		cluster.InNamespace = cmp.Or(c.namespace, gjson.Get(sample.Raw, "Namespace").Str)
		cluster.InPartition = cmp.Or(c.partition, gjson.Get(sample.Raw, "Partition").Str)
	}
}

// sampleToken returns some token of the task's namespace, or nil if that has none.
func sampleToken(estate *acl.Estate) *acl.Token {
	if token := cmp.Or(estate.Token(acl.AnonymousID), estate.Caller()); token != nil {
		return token
	}
	if tokens := acl.All[*acl.Token](estate); len(tokens) > 0 {
		return tokens[0]
	}
	return nil
}

// expand reads a token together with what the answering server adds to it. Releases before 1.12 add nothing.
func (c *Client) expand(ctx context.Context, token *acl.Token) (gjson.Result, error) {
	if token == nil || !c.sendsPolicyHeader.Load() {
		return gjson.Result{}, nil
	}
	answer, err := c.learnBy(ctx, "expanded "+token.ID, request{call: func(options *api.QueryOptions) (any, error) {
		expanded, _, err := c.api.ACL().TokenReadExpanded(token.ID, options)
		return expanded, err
	}})
	return answer.Result, err
}

func (c *Client) namespaceDefaults(
	ctx context.Context, estate *acl.Estate, sample *acl.Token, expanded gjson.Result,
) (acl.NamespaceDefaults, error) {
	if expanded.Get("AgentACLDefaultPolicy").Str != "" {
		return expandedDefaults(estate, expanded), nil
	}
	namespace := c.namespace
	if sample != nil {
		namespace = cmp.Or(namespace, gjson.Get(sample.Raw, "Namespace").Str)
	}
	if namespace == "" && c.partition == "" {
		return acl.NamespaceDefaults{}, nil // Community Edition
	}
	list, err := c.learnBy(ctx, "namespaces of the partition", request{path: "/v1/namespaces"})
	for _, entry := range list.Array() {
		if entry.Get("Name").Str == cmp.Or(namespace, "default") {
			policies := acl.DecodeList(entry.Get("ACLs.PolicyDefaults"), acl.DecodeLink)
			roles := acl.DecodeList(entry.Get("ACLs.RoleDefaults"), acl.DecodeLink)
			return acl.NamespaceDefaults{Grants: acl.Grants{Policies: policies, Roles: roles}}, err
		}
	}
	return acl.NamespaceDefaults{Unknown: true}, err
}

func expandedDefaults(estate *acl.Estate, expanded gjson.Result) acl.NamespaceDefaults {
	details := map[string]gjson.Result{}
	for _, o := range append(expanded.Get("ExpandedPolicies").Array(), expanded.Get("ExpandedRoles").Array()...) {
		details[o.Get("ID").Str] = o
	}
	link := func(id gjson.Result) acl.Link { return acl.Link{ID: id.Str, Name: details[id.Str].Get("Name").Str} }
	defaults := acl.NamespaceDefaults{Outside: map[string]*acl.Rules{}}
	defaults.Policies = acl.DecodeList(expanded.Get("NamespaceDefaultPolicyIDs"), link)
	defaults.Roles = acl.DecodeList(expanded.Get("NamespaceDefaultRoleIDs"), link)
	for _, policy := range defaults.Policies {
		if detail, shown := details[policy.ID]; shown && estate.Get(acl.PolicyKind, policy.ID) == nil {
			defaults.Outside[policy.ID] = &acl.Rules{Text: detail.Get("Rules").Str}
		}
	}
	return defaults
}

// observe makes a harmless call for each part of the config that is still unknown.
func (c *Client) observe(ctx context.Context, agent agentFacts, cluster acl.ClusterConfig) ([]acl.Observation, error) {
	var observations []acl.Observation
	note := func(tokenID string, resource rules.Resource, answer fact) {
		if answer.refusal == 0 || answer.denied {
			observation := acl.Observation{TokenID: tokenID, Resource: resource, Allowed: !answer.denied}
			observations = append(observations, observation)
		}
	}
	anonymous := new(acl.Anonymous)
	switch {
	case cluster.DefaultAllow != release.Unknown:
	case agent.denied && agent.nearby && !c.sendsPolicyHeader.Load():
		// An old agent that has refused us has said all that it will.
		note(c.callerID, rules.Agent, agent.fact)
	default:
		probe := request{path: "/v1/operator/raft/configuration", secret: anonymous, unscoped: true}
		answer, err := c.learnBy(ctx, "operator read", probe)
		if err != nil {
			return nil, err
		}
		note(acl.AnonymousID, rules.Operator, answer)
	}
	if cluster.KeyListPolicy == release.Unknown {
		answer, err := c.learnBy(ctx, "key listing", request{call: c.listProbedKeys, secret: anonymous, unscoped: true})
		if err != nil {
			return nil, err
		}
		note(acl.AnonymousID, rules.Key, answer)
	}
	return observations, nil
}

func (c *Client) listProbedKeys(options *api.QueryOptions) (any, error) {
	_, meta, err := c.api.KV().Keys(acl.ProbedKeys, "", options)
	if err == nil && meta.LastIndex == 0 { // a gateway's 404, not Consul's empty listing
		return nil, api.StatusError{Code: http.StatusNotFound}
	}
	return true, err
}
