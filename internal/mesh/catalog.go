package mesh

import (
	"slices"

	"github.com/tidwall/gjson"

	"keyward/internal/diag"
)

// Catalog is what one datacenter has registered.
type Catalog struct {
	// Services has the names of all services, and of those that proxies stand for.
	Services map[string]bool
	// Upstreams are the connections that proxies declare, in order.
	Upstreams []Pair
	HasProxy  bool
	Sight     Sight
}

// WhyUnseen is empty if the catalog is whole.
func (c *Catalog) WhyUnseen() diag.Text {
	if c.Sight == Whole {
		return diag.Text{}
	}
	return diag.Textf(`Consul shows only the services and nodes that the %s may read, which may not be all; `+
		`give it %s and node_prefix "" { policy = "read" }`, diag.Either("mgmt_token", "token"), ReadAllRule)
}

// DecodeCatalog reads Consul's list of nodes with their services. It passes over what peers have registered.
func DecodeCatalog(nodes gjson.Result) *Catalog {
	c := &Catalog{Services: map[string]bool{}}
	for _, node := range nodes.Array() {
		for _, service := range node.Get("Services").Array() {
			if service.Get("PeerName").Str == "" {
				c.add(service)
			}
		}
	}
	slices.SortFunc(c.Upstreams, Pair.Compare)
	c.Upstreams = slices.Compact(c.Upstreams)
	return c
}

func (c *Catalog) add(service gjson.Result) {
	c.Services[service.Get("Service").Str] = true
	kind := service.Get("Kind").Str
	c.HasProxy = c.HasProxy || kind != "" || service.Get("Connect.Native").Bool()
	if kind != "connect-proxy" {
		return
	}
	source := service.Get("Proxy.DestinationServiceName").Str
	c.Services[source] = true
	for _, upstream := range service.Get("Proxy.Upstreams").Array() {
		isElsewhere := func(own, theirs string) bool {
			return upstream.Get(theirs).Str != "" && upstream.Get(theirs).Str != service.Get(own).Str
		}
		switch destination := upstream.Get("DestinationName").Str; {
		case upstream.Get("DestinationType").Str == "prepared_query", destination == Any:
		case upstream.Get("DestinationPeer").Str != "": // the peer's intentions decide
		case isElsewhere("Namespace", "DestinationNamespace"), isElsewhere("Partition", "DestinationPartition"):
		default:
			c.Upstreams = append(c.Upstreams, Between(source, destination))
		}
	}
}
