package proxy

import (
	"cmp"
	"context"
	"io"
	"net/http"
	"net/url"
	"time"

	"github.com/tidwall/gjson"

	"keyward/internal/access/calls"
	"keyward/internal/acl"
	"keyward/internal/acl/release"
)

// This file has the recorder's own reads, which it makes with the client's credentials.

// anyNode stands for the agent's name where no rule will have that.
const anyNode = "the agent's node"

// introduce names a client, and learns about the agent as far as the client's token may. It returns the agent's name.
// It asks again at each call until the agent has answered.
func (r *Recorder) introduce(c *client, secret string, get func(string) (gjson.Result, bool)) (node string) {
	c.introducing.Lock()
	defer c.introducing.Unlock()
	if c.isIntroduced {
		return c.Node
	}

	name, knowsName := "requests without a token", true
	if secret != "" {
		var self gjson.Result
		name = "a token that Consul does not know"
		if self, knowsName = get("/v1/acl/token/self"); self.Get("AccessorID").Exists() {
			name = acl.Title(acl.Decode(acl.TokenKind, self))
		}
	}
	agent, knowsAgent := get(calls.SelfPath)
	cluster := acl.ClusterConfig{KeyListPolicy: release.Unknown}
	cluster.Release, _ = release.Parse(agent.Get("Config.Version").Str) // otherwise it can be any
	if flag := agent.Get("DebugConfig.ACLEnableKeyListPolicy"); flag.IsBool() && agent.Get("Config.Server").Bool() {
		cluster.KeyListPolicy = release.Known(flag.Bool())
	}
	node = cmp.Or(r.Node, agent.Get("Config.NodeName").Str)
	if node == "" && r.Widening.AnyNode {
		node = anyNode
	}

	r.mutex.Lock()
	defer r.mutex.Unlock()
	c.name, c.Node, c.cluster = name, node, r.Overrides.Apply(cluster)
	c.isIntroduced = knowsName && knowsAgent
	return node
}

const lookupTimeout = 10 * time.Second

// get reads a path. The result does not exist if that fails. isFinal is false if the agent may answer better later.
func (r *Recorder) get(original *http.Request, secret, path, datacenter string) (answer gjson.Result, isFinal bool) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(original.Context()), lookupTimeout)
	defer cancel()
	target := *r.Agent
	target.Path += path
	if datacenter != "" {
		target.RawQuery = url.Values{"dc": {datacenter}}.Encode()
	}
	request := &http.Request{Method: http.MethodGet, URL: &target, Header: http.Header{}}
	request.Header["Authorization"] = original.Header["Authorization"]
	if secret != "" {
		request.Header.Set("X-Consul-Token", secret)
	}

	response, err := r.Transport.RoundTrip(request.WithContext(ctx))
	if err != nil {
		return gjson.Result{}, false
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if err != nil || response.StatusCode != http.StatusOK {
		return gjson.Result{}, err == nil && response.StatusCode < http.StatusTooManyRequests
	}
	return gjson.ParseBytes(body), true
}
