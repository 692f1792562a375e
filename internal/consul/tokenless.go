package consul

import (
	"context"

	"github.com/tidwall/gjson"

	"keyward/internal/acl"
	"keyward/internal/acl/release"
)

// TokenlessAccess learns the ways in that the datacenter's ACL objects do not show.
func (c *Client) TokenlessAccess(ctx context.Context) (acl.TokenlessAccess, error) {
	tokenless, err := c.tokenless(ctx)
	if err != nil || c.primary == "" {
		return tokenless, err
	}
	tokenless.GlobalLogins, err = c.globalLogins(ctx)
	return tokenless, err
}

// tokenless asks, without a token, who we are. An agent that has a default token answers with that, secret and all.
func (c *Client) tokenless(ctx context.Context) (acl.TokenlessAccess, error) {
	none := new("")
	self, err := c.do(ctx, request{path: "/v1/acl/token/self", secret: none, unscoped: true, verify: hasAccessor})
	if err == nil && self.Get("AccessorID").Str == acl.AnonymousID {
		return acl.TokenlessAccess{}, nil
	}
	if err == nil {
		c.secrets.Hide(self.Get("SecretID").Str)
		return acl.TokenlessAccess{DefaultToken: self.Get("AccessorID").Str}, nil
	}
	if !isRefusal(err) {
		return acl.TokenlessAccess{}, err
	}
	// That refusal is the same with no default token as with one that does not exist. Other calls tell the two apart.
	_, err = c.do(ctx, request{call: c.listProbedKeys, secret: none, unscoped: true})
	switch {
	case err != nil && !isRefusal(err):
		return acl.TokenlessAccess{}, err
	case says(err, "ACL not found"):
		return acl.TokenlessAccess{DefaultIsInvalid: true}, nil
	case err != nil && !says(err, "Permission denied"):
		return acl.TokenlessAccess{WhyUnknown: "the agent did not show how it treats requests without a token"}, nil
	}
	return acl.TokenlessAccess{}, nil
}

// globalLogins reads each of the primary's auth methods, because old releases do not list the locality of their tokens.
func (c *Client) globalLogins(ctx context.Context) (names []string, err error) {
	methods, err := c.list(ctx, acl.AuthMethodKind, true)
	if lacksReplicationToken(err) { // such a server does not even pass the request on
		return []string{"*"}, nil
	}
	if err != nil {
		return nil, err
	}
	complete, err := inParallel(ctx, methods, func(ctx context.Context, method acl.Object) (gjson.Result, error) {
		answer, err := c.do(ctx, request{path: pathOf(acl.AuthMethodKind) + "/" + method.Base().ID, global: true})
		if isMissing(err) {
			return gjson.Result{}, nil
		}
		return answer, err
	})
	for _, method := range complete {
		if method.Get("TokenLocality").Str == "global" {
			names = append(names, method.Get("Name").Str)
		}
	}
	return names, err
}

// Inspect learns what only an audit needs.
func (c *Client) Inspect(ctx context.Context) (acl.Inspection, error) {
	inspection := acl.Inspection{ScriptChecks: release.Unknown, RemoteExec: release.Unknown}
	agent, err := c.agent(ctx)
	if err != nil {
		return inspection, err
	}
	if scripts := agent.Get("DebugConfig.EnableRemoteScriptChecks"); scripts.IsBool() {
		inspection.ScriptChecks = release.Known(scripts.Bool())
	}
	if disabled := agent.Get("DebugConfig.DisableRemoteExec"); disabled.IsBool() {
		inspection.RemoteExec = release.Known(!disabled.Bool())
	}
	nodes, err := c.learnBy(ctx, "nodes", request{path: "/v1/catalog/nodes"})
	if err != nil {
		return inspection, err
	}
	if nodes.IsArray() {
		inspection.Nodes = append([]string{}, texts(nodes.Get("#.Node"))...)
	}
	whyNotEnterprise, err := c.Lacks(ctx, acl.EnterpriseEdition)
	inspection.Community = whyNotEnterprise != ""
	return inspection, err
}
