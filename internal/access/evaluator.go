package access

import (
	"maps"
	"slices"
	"sort"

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
	// The lists have the entries again, in the order of their targets: all, and those that may allow.
	all, allowing []*entry
	// belowDenies has those that may allow below a deny, if the layer has several sources.
	belowDenies []*entry
	byResource  map[rules.Resource][]*entry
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
	l.all = slices.SortedFunc(maps.Values(merged.entries), compareEntries)
	for _, e := range l.all {
		l.byResource[e.rule.Resource] = append(l.byResource[e.rule.Resource], e)
		if !e.mayAllow() {
			continue
		}
		l.allowing = append(l.allowing, e)
		if len(l.sources) > 1 && merged.DenyingAbove(e.rule.Target) != nil {
			l.belowDenies = append(l.belowDenies, e)
		}
	}
	return l
}

func compareEntries(a, b *entry) int { return a.rule.Compare(b.rule.Target) }

// allowingWithin returns the entries that may allow, and that are for a target or below it.
func (l *layer) allowingWithin(t rules.Target) []*entry {
	start := sort.Search(len(l.allowing), func(i int) bool { return l.allowing[i].rule.Compare(t) >= 0 })
	rest := l.allowing[start:]
	isBeyond := func(i int) bool { return rest[i].rule.Target != t && !t.Covers(rest[i].rule.Target) }
	return rest[:sort.Search(len(rest), isBeyond)]
}
