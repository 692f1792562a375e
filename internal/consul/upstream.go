package consul

import (
	"context"
	"net/http"
	"net/url"

	"github.com/tidwall/gjson"
)

// Upstream returns the agent's address and the way to it, for a proxy. That way adds no token, and logs nothing.
func (c *Client) Upstream() (*url.URL, http.RoundTripper) {
	agent := &url.URL{Scheme: c.config.Scheme, Host: c.config.Address, Path: c.config.PathPrefix}
	return agent, c.transport
}

// Lookup reads a path once, to find the name behind an ID. The result does not exist if the agent does not give it.
func (c *Client) Lookup(ctx context.Context, path string) gjson.Result {
	if path == selfPath {
		self, _ := c.agent(ctx) // without it, a call's needs are reported as unknown
		return self.Result
	}
	answer, _ := c.learnBy(ctx, "lookup "+path, request{path: path, timeout: min(c.timeout, otherDatacenterWait)})
	return answer.Result
}
