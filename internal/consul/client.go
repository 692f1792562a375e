// Package consul is the engine's store on a real cluster. It reads and writes ACL objects, repeats
// requests after failures that may pass, and learns about the servers. Only it imports consul/api.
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
	"keyward/internal/acl/release"
	"keyward/internal/consul/requestlog"
	"keyward/internal/diag"
	"keyward/internal/diag/redact"
)

// Client is one task's connection to an agent.
type Client struct {
	api    *api.Client
	config *api.Config
	// transport is the way to the agent, without the log.
	transport http.RoundTripper
	address   address
	timeout   time.Duration
	// timeoutIsGiven is false if timeout is only the default.
	timeoutIsGiven bool
	dialled        time.Time
	notify         func(line string)
	// secret is the caller's credential, and credential is what the user calls it.
	secret                           string
	credential                       diag.Text
	datacenter, namespace, partition string
	// login is nil unless the caller's token comes from one. loginAccessor is set while that token exists.
	login         *Login
	loginAccessor string

	// primary is the primary datacenter when the task speaks to a secondary. Global
	// objects are read there, since replication lags.
	primary string
	// secondary is true if the task's datacenter is one.
	secondary bool
	// replicatesTokens is false in a secondary that is set up to hold nothing of its own.
	replicatesTokens bool
	// whyNothingLocal says what a secondary needs before it can hold local objects. It is empty if it can.
	whyNothingLocal string
	callerID        string
	// callerIsNode is true if the caller has node identities and nothing else.
	callerIsNode bool
	// localCaller is true if the caller is known only in a secondary.
	localCaller bool

	// facts caches the answers that do not change during a task.
	facts         map[string]fact
	overrides     acl.Overrides
	mayLackACLs   bool
	callerMayCome bool
	// unreached holds, by name, why another datacenter could not be asked.
	unreached sync.Map

	// lock is set while we hold it, and waiting once we have had to wait for it.
	lock    *lock
	waiting *waiter
	// policyCount is the length of the last list of policies.
	policyCount int
	// lockNameIsTaken is true if somebody has made a policy of their own under the lock's name.
	lockNameIsTaken bool
	pacer           *pacer

	requests atomic.Int64
	// sendsPolicyHeader is true once the agent has sent a header that came with release 1.9.
	sendsPolicyHeader atomic.Bool
	// secrets is told each secret before it is sent, so that no message can show it.
	secrets *redact.Secrets
	// knownRules holds the IDs of the binding rules that have been listed or created. After a
	// lost answer, a rule that is not among them is the one that the lost write created.
	knownRules sync.Map
}

// Options are a task's connection options. An empty one falls back on the Consul
// CLI's environment variable, and then on the default.
type Options struct {
	URL, Host, Scheme                         string
	Port                                      int
	ValidateCerts                             *bool
	CAPath, ClientCert, ClientKey, ServerName string
	Datacenter, Namespace, Partition          string
	Token                                     string
	// Login, if it is set, takes the place of Token.
	Login   *Login
	Headers map[string]string
	// Timeout is how long one request may wait for an answer or a leader.
	Timeout time.Duration
	// TimeoutIsGiven makes Timeout bound the whole wait for the lock, and not only the wait for one holder.
	TimeoutIsGiven bool
	// MayLackACLs is for work that needs none.
	MayLackACLs bool
	// CallerMayCome is true if an earlier task may be the one that makes the token, as in check mode.
	CallerMayCome bool
	// Overrides is believed instead of the servers.
	Overrides acl.Overrides
	// Log, if it is set, takes a line about each request.
	Log func(line string)
	// Notify, if it is set, takes what the user is to hear at once.
	Notify func(line string)
}

// Dial sets up a client, and sends nothing.
func Dial(o Options, secrets *redact.Secrets) (*Client, error) {
	if err := acl.CheckSecretText(o.Token); err != nil {
		return nil, diag.Problem{At: diag.Place{Path: diag.Path{"mgmt_token"}}, Message: diag.Textf("%v", err)}
	}
	headers, err := readHeaders(o.Headers, secrets)
	if err != nil {
		return nil, err
	}
	env := takeEnvironment()
	var secret string
	var credential diag.Text
	var login *Login
	switch {
	case o.Login == nil:
		secret, credential, err = env.credential(o.Token)
	case o.Token != "":
		err = errors.New("login: gives the task its token, and so does mgmt_token; keep one")
	default:
		login, err = o.Login.resolve(secrets)
	}
	if err != nil {
		return nil, err
	}
	secrets.Hide(secret)
	address, err := env.address(o)
	if err != nil {
		return nil, err
	}
	config, err := env.config(o, address, headers, secrets)
	if err != nil {
		return nil, err
	}
	transport := config.HttpClient.Transport
	config.HttpClient.Transport = requestlog.Wrap(transport, o.Log, requestlog.Path)
	client, err := api.NewClient(config)
	if err != nil {
		return nil, err
	}
	return &Client{
		api:            client,
		config:         config,
		transport:      transport,
		address:        address,
		timeout:        o.Timeout,
		timeoutIsGiven: o.TimeoutIsGiven,
		pacer:          newPacer(),
		dialled:        time.Now(),
		notify:         o.Notify,
		secret:         secret,
		credential:     credential,
		login:          login,
		datacenter:     o.Datacenter,
		namespace:      cmp.Or(o.Namespace, env[api.HTTPNamespaceEnvName]),
		partition:      cmp.Or(o.Partition, env[api.HTTPPartitionEnvName]),
		facts:          map[string]fact{},
		overrides:      o.Overrides,
		mayLackACLs:    o.MayLackACLs,
		callerMayCome:  o.CallerMayCome,
		secrets:        secrets,
	}, nil
}

// Open checks the server and the caller. Consul gives the same "not found" for a missing
// object and for an unknown caller, so this comes before any other call.
func (c *Client) Open(ctx context.Context) error {
	if err := c.Connect(ctx); err != nil {
		return err
	}
	return c.CheckCaller(ctx)
}

// Connect is the first part of Open.
func (c *Client) Connect(ctx context.Context) error {
	if err := c.locate(ctx); err != nil {
		return err
	}
	if c.secret == acl.PendingSecret { // sending it would only put a refusal into the agent's log
		return mayCome(diag.Errorf("the %s is what check mode returns for a token that has yet to be made", c.credential))
	}
	if err := c.logIn(ctx); err != nil {
		return err
	}
	return c.checkScopes(ctx)
}

// CheckCaller is the second part of Open. Once it has succeeded, it does nothing.
func (c *Client) CheckCaller(ctx context.Context) error {
	if c.callerID != "" {
		return nil
	}
	caller, err := c.self(ctx, c.secret)
	switch {
	case err != nil:
		return err
	case caller != nil:
		c.callerID = caller.ID
		c.callerIsNode = len(caller.Nodes) > 0 && caller.Count() == len(caller.Nodes)
		c.localCaller = caller.Local && c.primary != ""
	case c.secret == "":
		c.callerID = acl.AnonymousID
	default:
		return c.refuseCaller(ctx)
	}
	if c.localCaller {
		c.primary = ""
	}
	return nil
}

// refuseCaller is for a secret that Consul does not know. It counts as wrong unless the cluster says that it is new.
func (c *Client) refuseCaller(ctx context.Context) error {
	if c.callerMayCome {
		if state, err := c.bootstrapState(ctx); err == nil && state == untouched {
			return mayCome(c.unknownCaller())
		}
	}
	return c.unknownCaller()
}

func mayCome(refusal error) error {
	return &requestError{cause: errors.Join(refusal, acl.ErrCallerToCome), message: diag.Textf("%v", refusal)}
}

// patience is how long the first answer may take before the user hears what we are waiting for.
const patience = 2 * time.Second

// locate is the part of Open that needs no credential.
func (c *Client) locate(ctx context.Context) error {
	if c.notify != nil {
		notice := time.AfterFunc(patience, func() { c.notify("waiting for the Consul agent at " + c.address.String()) })
		defer notice.Stop()
	}
	status, err := c.do(ctx, request{path: "/v1/acl/replication", unscoped: true})
	refusal, _ := errors.AsType[api.StatusError](err)
	switch {
	case turnsAway(refusal.Code) && !says(err, "ACL support disabled") && !agentRestriction.MatchString(refusal.Body):
		return diag.Errorf("%s", c.explainGateway(refusal)) // Consul shows this route to anybody, so it was not Consul
	case c.mayLackACLs && says(err, "ACL support disabled"):
		c.callerID = acl.AnonymousID
		return nil
	case statusOf(err) == http.StatusNotFound, err == nil && !status.Get("Enabled").IsBool():
		return c.notConsul()
	case err != nil:
		return err
	}
	c.primary = status.Get("SourceDatacenter").Str
	c.secondary = c.primary != ""
	c.replicatesTokens = !c.secondary || status.Get("ReplicationType").Str == "tokens"
	c.whyNothingLocal, err = c.checkReplication(ctx, status)
	return err
}

func (c *Client) checkScopes(ctx context.Context) error {
	if err := c.checkScope(ctx, "namespace", c.namespace, api.HTTPNamespaceEnvName, release.Namespaces); err != nil {
		return err
	}
	return c.checkScope(ctx, "partition", c.partition, api.HTTPPartitionEnvName, release.Partitions)
}

// checkScope refuses a namespace or partition that the server would ignore.
func (c *Client) checkScope(ctx context.Context, option, value, variable string, needs release.Behaviour) error {
	if value == "" {
		return nil
	}
	name := fmt.Sprintf("%s: %s (the option, or %s)", option, value, variable)
	reason, err := c.Lacks(ctx, acl.Feature{Name: name, Needs: needs, Enterprise: true})
	if err == nil && reason != "" {
		return errors.New(reason)
	}
	return err
}

const needsReplicationToken = "needs a replication token on the servers of this secondary datacenter, " +
	"and they have none yet; give each one with consul_agent_token and type: replication"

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
	_, err := c.do(ctx, request{path: "/v1/acl/auth-methods", unscoped: true})
	switch {
	case lacksReplicationToken(err):
		return needsReplicationToken, nil
	case isRefusal(err):
		return "", nil
	}
	return "", err
}

// self returns the token that has a secret, or nil if the task's datacenter knows none.
func (c *Client) self(ctx context.Context, secret string) (*acl.Token, error) {
	token, err := c.readSelf(ctx, secret, true)
	if err != nil || c.primary == "" {
		return token, err
	}
	// That was the primary's answer. A token that is local to the primary does not count in a secondary.
	if token != nil && !token.Local {
		return token, nil
	}
	if !c.replicatesTokens {
		return nil, nil
	}
	return c.readSelf(ctx, secret, false)
}

func (c *Client) readSelf(ctx context.Context, secret string, global bool) (*acl.Token, error) {
	answer, err := c.do(ctx, request{path: "/v1/acl/token/self", secret: &secret, global: global, verify: hasAccessor})
	switch {
	case isMissing(err):
		return nil, nil
	case err != nil:
		return nil, err
	}
	return decodeToken(answer), nil
}

func hasAccessor(token gjson.Result) error {
	if token.Get("AccessorID").Str == "" {
		return errNoAccessor
	}
	return nil
}

func pause(ctx context.Context, d time.Duration) error {
	select {
	case <-ctx.Done():
		return context.Cause(ctx)
	case <-time.After(d):
		return nil
	}
}
