package access

import (
	"slices"

	"keyward/internal/acl"
)

// OtherDatacenters stands for those that no object names.
const OtherDatacenters = "other datacenters"

// TokenState is one token in one state of an estate. It works out the token's access once for each datacenter.
type TokenState struct {
	*ruleSources
	cluster      acl.ClusterConfig
	byDatacenter map[string]*Access
}

// At returns the moment of a token, which is nil if it does not exist in that state.
func At(objects Objects, cluster acl.ClusterConfig, token *acl.Token) *TokenState {
	return stateOf(sourcesOfToken(objects, cluster, token), cluster)
}

func stateOf(h *ruleSources, cluster acl.ClusterConfig) *TokenState {
	return &TokenState{ruleSources: h, cluster: cluster, byDatacenter: map[string]*Access{}}
}

// IsDivisible reports whether the token's access to a name depends only on the rules that cover that name.
func (m *TokenState) IsDivisible() bool { return m.areLocal() }

// Access returns the token's access in the task's datacenter.
func (m *TokenState) Access() *Access { return m.In(m.cluster.Datacenter) }

func (m *TokenState) In(datacenter string) *Access {
	if m.byDatacenter[datacenter] == nil {
		cluster := m.cluster
		cluster.Datacenter = datacenter
		m.byDatacenter[datacenter] = m.merge(cluster, nil)
	}
	return m.byDatacenter[datacenter]
}

// acrossDatacenters compares moments of one token in every datacenter that can make a difference.
// A shift that does not happen in all of them names those in which it does.
func acrossDatacenters(compareIn func(datacenter string) []Delta, states ...*TokenState) []Delta {
	cluster := states[0].cluster
	var token *acl.Token
	var named []string
	for _, state := range states {
		if state.token != nil {
			token = state.token
		}
		named = append(named, state.Access().datacenters...)
	}
	switch {
	case token != nil && token.OtherDatacenter != "":
		return inDatacenters(compareIn, []string{token.OtherDatacenter})
	case token == nil || token.Local || len(named) == 0:
		return compareIn(cluster.Datacenter)
	}
	datacenters := acl.Sorted(slices.Concat(named, cluster.Datacenters))
	deltas := inDatacenters(compareIn, datacenters)
	for i := range deltas {
		if len(deltas[i].Datacenters) == len(datacenters) {
			deltas[i].Datacenters = nil
		}
	}
	return deltas
}

func inDatacenters(compareIn func(datacenter string) []Delta, datacenters []string) []Delta {
	var grouped grouping[Delta]
	for _, datacenter := range datacenters {
		for _, delta := range compareIn(datacenter) {
			kept := grouped.add(delta.key(), delta)
			kept.Datacenters = append(kept.Datacenters, datacenter)
		}
	}
	return grouped.values()
}
