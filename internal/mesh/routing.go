package mesh

import (
	"cmp"
	"slices"

	"github.com/tidwall/gjson"
)

// RoutingKinds are those of the config entries that send the connections for one service to another.
// Intentions judge a connection by where it ends up.
var RoutingKinds = []string{"service-router", "service-splitter", "service-resolver"}

// Follow puts in place of each upstream the services that some entries of those kinds send it to.
func (c *Catalog) Follow(entries []gjson.Result) {
	routes := map[string]*route{}
	for _, entry := range entries {
		name := entry.Get("Name").Str
		routes[name] = cmp.Or(routes[name], &route{})
		routes[name].add(entry)
	}
	var followed []Pair
	for _, upstream := range c.Upstreams {
		reached := []string{upstream.Destination}
		for i := 0; i < len(reached); i++ {
			r := cmp.Or(routes[reached[i]], &route{})
			if !r.isDiverted {
				followed = append(followed, Pair{upstream.Source, reached[i]})
			}
			for _, target := range r.targets {
				if !slices.Contains(reached, target) {
					reached = append(reached, target)
				}
			}
		}
	}
	slices.SortFunc(followed, Pair.Compare)
	c.Upstreams = slices.Compact(followed)
}

// route says where the connections for one service go.
type route struct {
	targets []string
	// isDiverted is true if none of them reaches the service itself.
	isDiverted bool
}

func (r *route) add(entry gjson.Result) {
	own := entry.Get("Name").Str
	isOwn := func(target gjson.Result) bool {
		return cmp.Or(target.Get("Service").Str, own) == own && target.Get("Peer").Str == ""
	}
	instead := slices.Concat(entry.Get("Redirect").Array(), entry.Get("Splits").Array())
	r.isDiverted = r.isDiverted || len(instead) > 0 && !slices.ContainsFunc(instead, isOwn)

	besides := entry.Get("Routes.#.Destination").Array()
	for _, failover := range entry.Get("Failover").ForEach {
		besides = append(append(besides, failover), failover.Get("Targets").Array()...)
	}
	for _, target := range slices.Concat(instead, besides) {
		if !isOwn(target) && target.Get("Peer").Str == "" { // a peer's own intentions decide there
			r.targets = append(r.targets, target.Get("Service").Str)
		}
	}
}
