package consul

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"sync"
	"time"

	"github.com/hashicorp/consul/api"
	"github.com/tidwall/gjson"

	"keyward/internal/acl"
)

// Client is one task's connection to an agent.
type Client struct {
	api     *api.Client
	address address
	timeout time.Duration
	dialled time.Time
	// secret is the caller's credential, and credential what the user calls it.
	secret, credential               string
	datacenter, namespace, partition string

	// primary is the primary datacenter when the task speaks to a secondary. Global
	// objects are read there, since replication lags.
	primary string
	// localTokens is false in a secondary that can hold nothing of its own.
	localTokens bool
	callerID    string
	// localCaller is true if the caller is known only in a secondary.
	localCaller bool

	// facts caches answers that do not change during a task.
	facts map[string]fact
	claim *claim

	mutex sync.Mutex
	hide  func(...string)
	// defaultPolicy is from a header that releases since 1.9 send.
	defaultPolicy string
	// knownRules holds the IDs of the binding rules that are not the fruit of a lost answer.
	knownRules map[string]bool
}

// Dial sets up a client, and sends nothing.
func Dial(o Options) (*Client, error) {
	env := takeEnvironment()
	c := &Client{
		timeout: o.Timeout, dialled: time.Now(), hide: o.Hide, datacenter: o.Datacenter, facts: map[string]fact{}, knownRules: map[string]bool{},
		namespace: cmp.Or(o.Namespace, env[api.HTTPNamespaceEnvName]), partition: cmp.Or(o.Partition, env[api.HTTPPartitionEnvName]),
	}
	var err error
	if c.secret, c.credential, err = env.credential(o.Token); err != nil {
		return nil, err
	}
	c.hide(c.secret)
	if c.address, err = env.address(o); err != nil {
		return nil, err
	}
	config, err := env.config(o, c.address)
	if err != nil {
		return nil, err
	}
	c.api, err = api.NewClient(config)
	return c, err
}

// Open makes sure of the server and of the caller. Consul's "not found" is the same
// for a missing object and for an unknown caller, so this comes before any other call.
func (c *Client) Open(ctx context.Context) error {
	if err := c.Locate(ctx); err != nil {
		return err
	}
	caller, err := c.self(ctx, c.secret)
	switch {
	case err != nil:
		return err
	case caller != nil:
		c.callerID, c.localCaller = caller.ID, caller.Local && c.primary != ""
	case c.secret == "":
		c.callerID = acl.AnonymousID
	default:
		return c.unknownCaller()
	}
	if c.localCaller {
		c.primary = ""
	}
	return nil
}

// Locate is the part of Open that needs no credential.
func (c *Client) Locate(ctx context.Context) error {
	status, err := c.do(ctx, request{path: "/v1/acl/replication", bare: true})
	switch {
	case statusOf(err) == http.StatusNotFound, err == nil && !status.Get("Enabled").IsBool():
		return c.notConsul()
	case err != nil:
		return err
	}
	c.primary = status.Get("SourceDatacenter").Str
	c.localTokens = c.primary == "" || status.Get("ReplicationType").Str == "tokens"

	for _, scope := range []struct{ value, option, variable, since string }{
		{c.namespace, "namespace", api.HTTPNamespaceEnvName, "1.7.0"}, {c.partition, "partition", api.HTTPPartitionEnvName, "1.11.0"},
	} {
		if scope.value == "" {
			continue
		}
		name := fmt.Sprintf("%s: %s (the option, or %s)", scope.option, scope.value, scope.variable)
		if reason, err := c.Lacks(ctx, acl.Feature{Name: name, Since: scope.since, Enterprise: true}); err != nil {
			return err
		} else if reason != "" {
			return errors.New(reason)
		}
	}
	return nil
}

// self returns the server's JSON for the token that has a secret, decoded, or nil.
func (c *Client) self(ctx context.Context, secret string) (*acl.Token, error) {
	for _, global := range []bool{true, false} {
		answer, err := c.do(ctx, request{path: "/v1/acl/token/self", secret: &secret, global: global, verify: hasAccessor})
		if err != nil && !isMissing(err) {
			return nil, err
		}
		// A token that is local to the primary does not count in a secondary.
		if token := decodeToken(answer); err == nil && (!token.Local || !global || c.primary == "") {
			return token, nil
		}
		if c.primary == "" || !c.localTokens {
			break
		}
	}
	return nil, nil
}

func hasAccessor(token gjson.Result) error {
	if token.Get("AccessorID").Str == "" {
		return errNoAccessor
	}
	return nil
}

func (c *Client) conceal(secrets ...string) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	c.hide(secrets...)
}

func pause(ctx context.Context, d time.Duration) error {
	select {
	case <-ctx.Done():
		return context.Cause(ctx)
	case <-time.After(d):
		return nil
	}
}
