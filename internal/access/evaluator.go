package access

import (
	"slices"

	"keyward/internal/access/cachekey"
	"keyward/internal/acl"
	"keyward/internal/acl/rules"
)

// Evaluator gathers the access of many tokens of one estate. It merges the large policies
// that they have in common only once, so that a token costs no more than its other rules.
type Evaluator struct {
	estate  *acl.Estate
	cluster acl.ClusterConfig
	// layers has a key for each set of large policies that has been seen, and a layer once a second token has it.
	layers map[string]*layer
}

// layer is the merge of some policies about which nothing is unknown.
type layer struct {
	// key is equal for layers of the same policies.
	key     string
	sources []*Source
	entries map[target]*entry
	// The lists have the entries again: all, and those that may allow.
	all, allowing []*entry
	byResource    map[rules.Resource][]*entry
}

var noLayer = &layer{}

// largePolicy is the number of rules from which sharing a policy's merge pays.
const largePolicy = 32

// NewEvaluator returns one for an estate. What Unread names for a token must have been read before it is gathered.
func NewEvaluator(estate *acl.Estate, cluster acl.ClusterConfig) *Evaluator {
	return &Evaluator{estate, cluster, map[string]*layer{}}
}

// Of returns the same access as the function Of. Of two equal rules, it may name the other as the one that decides.
func (v *Evaluator) Of(token *acl.Token) *Access {
	whole := sourcesOfToken(v.estate, v.cluster, token)
	if slices.ContainsFunc(whole.sources, (*Source).HasBlocks) {
		return whole.merge(v.cluster, nil)
	}
	rest := *whole
	rest.sources = nil
	var large []*Source
	for _, source := range whole.sources {
		isLarge := source.Policy != nil && source.Rules != nil && len(source.Rules.Set().Rules) >= largePolicy
		if isLarge && len(source.datacenters) == 0 && !source.IsDefault {
			large = append(large, source)
		} else {
			rest.sources = append(rest.sources, source)
		}
	}
	if shared := v.layerOf(large); shared != nil {
		return rest.merge(v.cluster, shared)
	}
	return whole.merge(v.cluster, nil)
}

// layerOf returns nil if there are no sources, or if anything about them is unknown.
func (v *Evaluator) layerOf(sources []*Source) *layer {
	if len(sources) == 0 {
		return nil
	}
	var k cachekey.Key
	for _, source := range sources {
		k.Text(source.Policy.ID)
		source.AddPathTo(&k)
	}
	known, wasSeen := v.layers[string(k)]
	if known != nil {
		return known
	}
	merged := (&ruleSources{sources: sources}).merge(v.cluster, nil)
	if !merged.IsCertain() {
		return nil
	}
	l := newLayer(merged)
	l.key = string(k)
	v.layers[string(k)] = nil
	if wasSeen { // to keep the layer of every token's own policies would take much memory
		v.layers[string(k)] = l
	}
	return l
}

func newLayer(merged *Access) *layer {
	l := &layer{sources: merged.sources, entries: merged.entries, byResource: map[rules.Resource][]*entry{}}
	for t, e := range merged.entries {
		l.all = append(l.all, e)
		l.byResource[t.resource] = append(l.byResource[t.resource], e)
		if e.mayAllow() {
			l.allowing = append(l.allowing, e)
		}
	}
	return l
}
