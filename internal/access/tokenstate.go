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

// At returns the state of a token, which is nil if it does not exist in that state.
func At(objects Objects, cluster acl.ClusterConfig, token *acl.Token) *TokenState {
	return stateOf(sourcesOfToken(objects, cluster, token), cluster)
}

func stateOf(h *ruleSources, cluster acl.ClusterConfig) *TokenState {
	return &TokenState{ruleSources: h, cluster: cluster, byDatacenter: map[string]*Access{}}
}

// Token is nil if it does not exist in this state.
func (s *TokenState) Token() *acl.Token { return s.token }

// Cluster is the config that the state was made with.
func (s *TokenState) Cluster() acl.ClusterConfig { return s.cluster }

// Sources returns those of every datacenter.
func (s *TokenState) Sources() []*Source { return s.sources }

// WithSources returns the state of the same token with these sources and no others.
func (s *TokenState) WithSources(sources []*Source) *TokenState {
	return stateOf(&ruleSources{token: s.token, sources: sources}, s.cluster)
}

// Access returns the token's access in the task's datacenter.
func (s *TokenState) Access() *Access { return s.In(s.cluster.Datacenter) }

// In returns the token's access in any datacenter.
func (s *TokenState) In(datacenter string) *Access {
	if s.byDatacenter[datacenter] == nil {
		cluster := s.cluster
		cluster.Datacenter = datacenter
		s.byDatacenter[datacenter] = s.merge(cluster, nil)
	}
	return s.byDatacenter[datacenter]
}
