package consul

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"

	"github.com/hashicorp/consul/api"
	"github.com/tidwall/gjson"

	"keyward/internal/acl"
	"keyward/internal/acl/release"
	"keyward/internal/diag"
	"keyward/internal/mesh"
)

const entriesPath = "/v1/config/" + mesh.EntryKind

// probedService is a name that no intention has.
const probedService = "keyward-probe"

// LoadMesh reads the primary datacenter's intentions, since check-and-set compares its indexes.
func (c *Client) LoadMesh(ctx context.Context, estate *acl.Estate, destination string) (*mesh.Mesh, error) {
	m, err := c.readEntries(ctx, estate, destination)
	if err != nil {
		return nil, err
	}
	if m.WhyTooOld != "" {
		m.IsOff, err = c.isOldMeshOff(ctx)
		return m, err
	}
	if err := c.learnDefault(ctx, m, destination); err != nil {
		return nil, err
	}
	return m.Under(c.overrides.Apply(acl.ClusterConfig{DefaultAllow: release.Unknown})), nil
}

func (c *Client) readEntries(ctx context.Context, estate *acl.Estate, destination string) (m *mesh.Mesh, err error) {
	m = mesh.New()
	if !c.sendsPolicyHeader.Load() || c.overrides.Release != nil { // otherwise it is known to be new enough
		if m.WhyTooOld, err = c.Lacks(ctx, mesh.Supported); err != nil || m.WhyTooOld != "" {
			return m, err
		}
	}
	if destination == mesh.Any {
		m, err = c.listEntries(ctx, estate)
	} else {
		var entries []*mesh.Entry
		entries, err = inParallel(ctx, []string{destination, mesh.Any}, c.readEntry)
		m = mesh.New(entries...)
	}
	if says(err, "invalid config entry kind") { // the agent is newer than its servers, or does not tell its release
		m = mesh.New()
		m.WhyTooOld = mesh.Supported.LackedBy("the primary datacenter's Consul", release.WithoutPolicyHeader)
		return m, nil
	}
	return m, err
}

func (c *Client) listEntries(ctx context.Context, estate *acl.Estate) (*mesh.Mesh, error) {
	list, sight, err := c.readList(ctx, estate, request{path: entriesPath, global: true})
	m := mesh.New(acl.DecodeList(list, mesh.DecodeEntry)...)
	m.Sight = sight
	return m, err
}

// readList is for a list from which Consul leaves out what the caller may not read.
func (c *Client) readList(ctx context.Context, estate *acl.Estate, r request) (gjson.Result, mesh.Sight, error) {
	isFiltered := false
	r.verify, r.isFiltered = isList, &isFiltered
	list, err := c.do(ctx, r)
	switch {
	case isFiltered, isRefusal(err) && !isMissing(err):
		return list, mesh.Filtered, nil
	case err != nil:
		return list, mesh.Filtered, err
	}
	if marks, err := c.marksFilteredLists(ctx, estate); err != nil || !marks {
		return list, mesh.Unconfirmed, err
	}
	return list, mesh.Whole, nil
}

// marksFilteredLists is true only if the server has that header, and if no gateway drops Consul's headers.
func (c *Client) marksFilteredLists(ctx context.Context, estate *acl.Estate) (bool, error) {
	if c.secret == "" || c.callerID == acl.AnonymousID || !c.sendsPolicyHeader.Load() {
		return false, nil
	}
	servers, err := c.serversRelease(ctx)
	if err != nil || servers.Has(release.MarksFilteredLists) != release.Unknown {
		return servers.Has(release.MarksFilteredLists) == release.Yes, err
	}
	expanded, err := c.expand(ctx, sampleToken(estate)) // that came later still
	return expanded.Get("AgentACLDefaultPolicy").Str != "", err
}

func (c *Client) readEntry(ctx context.Context, destination string) (*mesh.Entry, error) {
	answer, err := c.do(ctx, request{path: entriesPath + "/" + destination, global: true, verify: isObject})
	switch {
	case says(err, "Config entry not found"):
		return mesh.NoEntry(destination), nil
	case err != nil:
		return mesh.NoEntry(destination), c.explainIntentions(err, destination)
	}
	return mesh.DecodeEntry(answer), nil
}

// explainIntentions names the rule that the caller lacks.
func (c *Client) explainIntentions(err error, destination string) error {
	failure, isFailure := errors.AsType[*requestError](err)
	if isFailure && statusOf(err) == http.StatusForbidden && says(err, "Permission denied") && c.secret != "" {
		failure.message = diag.Textf("Consul refused the %s (Permission denied); reading the intentions for %q takes "+
			"read on that service, and changing them takes %s", c.credential, destination, mesh.WriteRule(destination))
	}
	return err
}

const meshIsOff = "Connect must be enabled"

// isOldMeshOff asks for the certificate authority, because before 1.9 a connection is judged even without a mesh.
func (c *Client) isOldMeshOff(ctx context.Context) (bool, error) {
	_, err := c.do(ctx, request{path: "/v1/connect/ca/roots", unscoped: true})
	if says(err, meshIsOff) || isRefusal(err) {
		return says(err, meshIsOff), nil
	}
	return false, err
}

// learnDefault asks about a connection that no intention names. That also shows whether the mesh is on.
// If a wildcard decides about that connection, or the caller may not ask, only the servers' config can tell.
func (c *Client) learnDefault(ctx context.Context, m *mesh.Mesh, destination string) error {
	if destination == mesh.Any {
		destination = probedService
	}
	check := &api.IntentionCheck{Source: probedService, Destination: destination}
	allowed, err := c.do(ctx, request{global: true, call: func(options *api.QueryOptions) (any, error) {
		allowed, _, err := c.api.Connect().IntentionCheck(check, options)
		return allowed, err
	}})
	switch {
	case says(err, meshIsOff):
		m.IsOff = true
		return nil
	case err != nil && !isRefusal(err):
		return err
	case err == nil && m.LeavesToDefault(mesh.Between(probedService, destination)):
		m.Default = release.Known(allowed.Bool())
		return nil
	}
	return c.readDefault(ctx, m)
}

func (c *Client) readDefault(ctx context.Context, m *mesh.Mesh) error {
	servers, err := c.serversRelease(ctx)
	if err != nil {
		return err
	}
	agent, err := c.describeAgent(ctx)
	m.FollowsACLs = servers.Has(release.OwnIntentionDefault) == release.No
	if own := agent.Get("DebugConfig.DefaultIntentionPolicy"); agent.decides && (own.Exists() || m.FollowsACLs) {
		m.FollowsACLs = own.Str == ""
		if policy := cmp.Or(own.Str, agent.defaultPolicy()); policy != "" {
			m.Default = release.Known(policy == mesh.Allow)
		}
	}
	return err
}

// Catalog reads the task's datacenter in one request, as Consul's own user interface does.
func (c *Client) Catalog(ctx context.Context, estate *acl.Estate) (*mesh.Catalog, error) {
	nodes, sight, err := c.readList(ctx, estate, request{path: "/v1/internal/ui/nodes"})
	catalog := mesh.DecodeCatalog(nodes)
	catalog.Sight = sight
	if isRefusal(err) {
		return catalog, nil
	}
	if err != nil || len(catalog.Upstreams) == 0 {
		return catalog, err
	}
	lists, err := inParallel(ctx, mesh.RoutingKinds, func(ctx context.Context, kind string) ([]gjson.Result, error) {
		list, err := c.do(ctx, request{path: "/v1/config/" + kind, verify: isList})
		return list.Array(), err
	})
	catalog.Follow(slices.Concat(lists...))
	return catalog, err
}

// lacksHTTP asks for the protocol that the server compiles from all the config entries.
func (c *Client) lacksHTTP(ctx context.Context, feature acl.Feature) (string, error) {
	path := "/v1/discovery-chain/" + feature.HTTPService
	chain, err := c.learnBy(ctx, path, request{path: path, global: true})
	protocol := chain.Get("Chain.Protocol").Str
	if protocol == "" || slices.Contains([]string{"http", "http2", "grpc"}, protocol) {
		return "", err
	}
	return fmt.Sprintf("%s needs that service to have the protocol http, http2 or grpc, and it has %s; "+
		"set that in its service-defaults first, or write action", feature.Name, protocol), nil
}

func (c *Client) lacksProvider(ctx context.Context, feature acl.Feature) (string, error) {
	_, err := c.do(ctx, request{path: "/v1/config/jwt-provider/" + feature.JWTProvider, global: true})
	switch {
	case says(err, "Config entry not found"):
		return feature.Name + " does not exist; write its jwt-provider config entry first", nil
	case says(err, "invalid config entry kind"):
		return fmt.Sprintf("%s needs Consul %s or later", feature.Name, feature.Needs.Since), nil
	case isRefusal(err):
		return "", nil
	}
	return "", err
}
