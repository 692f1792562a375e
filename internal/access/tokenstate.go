package access

import (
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

// Token is nil if it does not exist in this state.
func (m *TokenState) Token() *acl.Token { return m.token }

// Cluster is the config that the state was made with.
func (m *TokenState) Cluster() acl.ClusterConfig { return m.cluster }

// Sources returns those of every datacenter.
func (m *TokenState) Sources() []*Source { return m.sources }

// WithSources returns the state of the same token with these sources and no others.
func (m *TokenState) WithSources(sources []*Source) *TokenState {
	return stateOf(&ruleSources{token: m.token, sources: sources}, m.cluster)
}

// IsDivisible reports whether the token's access to a name depends only on the rules that cover that name.
func (m *TokenState) IsDivisible() bool { return m.areLocal() }

// Access returns the token's access in the task's datacenter.
func (m *TokenState) Access() *Access { return m.In(m.cluster.Datacenter) }

// In returns the token's access in any datacenter.
func (m *TokenState) In(datacenter string) *Access {
	if m.byDatacenter[datacenter] == nil {
		cluster := m.cluster
		cluster.Datacenter = datacenter
		m.byDatacenter[datacenter] = m.merge(cluster, nil)
	}
	return m.byDatacenter[datacenter]
}
