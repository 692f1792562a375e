package consul

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"github.com/hashicorp/consul/api"
	"github.com/tidwall/gjson"

	"keyward/internal/acl"
	"keyward/internal/release"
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
	// secondary is true if the task's datacenter is one.
	secondary bool
	// replicatesTokens is false in a secondary that is set up to hold nothing of its own.
	replicatesTokens bool
	// whyNothingLocal says what a secondary needs before it can hold local objects; "" if it can.
	whyNothingLocal string
	callerID        string
	// localCaller is true if the caller is known only in a secondary.
	localCaller bool

	// facts caches answers that do not change during a task.
	facts  map[string]fact
	claim  *claim
	stated acl.Stated
	// sendsPolicyHeader is true once the agent has sent a header that came with release 1.9.
	sendsPolicyHeader atomic.Bool

	mutex sync.Mutex
	hide  func(...string)
	// knownRules holds the IDs of the binding rules that are not the fruit of a lost answer.
	knownRules map[string]bool
}

// Dial sets up a client, and sends nothing.
func Dial(o Options) (*Client, error) {
	env := takeEnvironment()
	c := &Client{
		timeout: o.Timeout, dialled: time.Now(), hide: o.Hide, datacenter: o.Datacenter, stated: o.Stated,
		facts: map[string]fact{}, knownRules: map[string]bool{},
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
	c.secondary = c.primary != ""
	c.replicatesTokens = !c.secondary || status.Get("ReplicationType").Str == "tokens"
	if c.whyNothingLocal, err = c.checkReplication(ctx, status); err != nil {
		return err
	}

	for _, scope := range []struct {
		value, option, variable string
		needs                   release.Trait
	}{
		{c.namespace, "namespace", api.HTTPNamespaceEnvName, release.Namespaces},
		{c.partition, "partition", api.HTTPPartitionEnvName, release.Partitions},
	} {
		if scope.value == "" {
			continue
		}
		name := fmt.Sprintf("%s: %s (the option, or %s)", scope.option, scope.value, scope.variable)
		if reason, err := c.Lacks(ctx, acl.Feature{Name: name, Needs: scope.needs, Enterprise: true}); err != nil {
			return err
		} else if reason != "" {
			return errors.New(reason)
		}
	}
	return nil
}

const needsReplicationToken = "needs a replication token on the servers of this secondary datacenter, and they have none yet; " +
	"give each one with consul_agent_token and type: replication"

// checkReplication says why the task's datacenter can hold no local object, if so. A secondary
// reports that it replicates tokens even while it has no replication token to do that with.
func (c *Client) checkReplication(ctx context.Context, status gjson.Result) (string, error) {
	if !c.replicatesTokens {
		return "needs enable_token_replication on the servers of a secondary datacenter", nil
	}
	if !c.secondary || status.Get("LastSuccess").Time().After(status.Get("LastError").Time()) {
		return "", nil
	}
	// The server checks for a replication token before it looks at the caller.
	_, err := c.do(ctx, request{path: "/v1/acl/auth-methods", bare: true})
	switch {
	case lacksReplicationToken(err):
		return needsReplicationToken, nil
	case isRefusal(err):
		return "", nil
	}
	return "", err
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
		if c.primary == "" || !c.replicatesTokens {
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
