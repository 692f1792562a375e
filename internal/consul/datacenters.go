package consul

import (
	"context"
	"slices"
	"time"

	"github.com/tidwall/gjson"

	"keyward/internal/acl"
	"keyward/internal/diag"
)

// otherDatacenterWait is how long another datacenter may take to answer. The task goes on without one that is down.
const otherDatacenterWait = 5 * time.Second

// listing is the local objects of one datacenter, or the reason why they could not be listed.
type listing struct {
	objects []acl.Object
	failure diag.Text
}

// LoadOtherDatacenters adds the local tokens and the binding rules of every datacenter but the task's.
// It notes those that it could not ask in the estate's Unreached.
func (c *Client) LoadOtherDatacenters(ctx context.Context, estate *acl.Estate) error {
	agent, err := c.describeAgent(ctx)
	if err != nil {
		return err
	}
	estate.Unreached = map[string]diag.Text{}
	if len(agent.datacenters) == 0 {
		estate.Unreached["any other datacenter"] = diag.Plain("the agent does not list the datacenters")
	}
	own := agent.datacenter
	if c.datacenter != "" {
		own = c.datacenter
	}
	others := slices.DeleteFunc(slices.Clone(agent.datacenters), func(datacenter string) bool { return datacenter == own })
	listings, err := inParallel(ctx, others, c.listIn)
	if err != nil {
		return err
	}
	for i, datacenter := range others {
		if !listings[i].failure.IsEmpty() {
			estate.Unreached[datacenter] = listings[i].failure
		}
		for _, o := range listings[i].objects {
			// A secondary that holds nothing of its own passes the request on to the primary.
			if estate.Get(o.Kind(), o.Base().ID) == nil {
				estate.Put(inDatacenter(c.adopt(o), datacenter))
			}
		}
	}
	return nil
}

func inDatacenter(o acl.Object, datacenter string) acl.Object {
	o.Base().OtherDatacenter = datacenter
	if token, ok := o.(*acl.Token); ok {
		token.MaybeLegacy = false // a legacy token is never local
	}
	return o
}

// listIn does not wait a second time for a datacenter that has failed during this task.
func (c *Client) listIn(ctx context.Context, datacenter string) (listing, error) {
	if failure, hasFailed := c.unreached.Load(datacenter); hasFailed {
		return listing{failure: failure.(diag.Text)}, nil
	}
	var local []acl.Object
	for _, kind := range []acl.Kind{acl.TokenKind, acl.BindingRuleKind} {
		answer, err := c.do(ctx, request{
			path:       listPathOf(kind),
			datacenter: datacenter,
			timeout:    min(c.timeout, otherDatacenterWait),
			verify:     isList,
		})
		switch {
		case ctx.Err() != nil:
			return listing{}, err
		case lacksReplicationToken(err): // it can hold nothing local
		case err != nil:
			failure := diag.Textf("%v", err)
			c.unreached.Store(datacenter, failure)
			return listing{failure: failure}, nil
		}
		listed := acl.DecodeList(answer, func(entry gjson.Result) acl.Object { return acl.DecodeListEntry(kind, entry) })
		local = append(local, slices.DeleteFunc(listed, func(o acl.Object) bool { return !o.IsLocal() })...)
	}
	return listing{objects: local}, nil
}

// Services returns the names of the services in the catalog, as far as the caller may read them.
func (c *Client) Services(ctx context.Context) ([]string, error) {
	catalog, err := c.learnBy(ctx, "services", request{path: "/v1/catalog/services"})
	var names []string
	for name := range catalog.Map() {
		names = append(names, name)
	}
	return acl.Sorted(names), err
}
