package acl

import (
	"keyward/internal/acl/release"
	"keyward/internal/acl/rules"
	"keyward/internal/diag"
)

// ClusterConfig is what decides access besides the estate. The zero value is a cluster
// of an unknown release that denies by default and has no key list policy.
type ClusterConfig struct {
	// Datacenter is the one that questions are about. It is empty if that is not known.
	Datacenter string
	// Datacenters are all that are known to exist.
	Datacenters []string
	Release     release.Range
	// DefaultAllow is the servers' default policy.
	DefaultAllow release.Answer
	// DefaultConnects is their default_intention_policy. It is nil unless a task states it.
	DefaultConnects *bool
	// KeyListPolicy is their enable_key_list_policy. Without it, read is enough to list keys.
	KeyListPolicy release.Answer
	// Observations may let the evaluator infer those two if the servers did not report them.
	Observations []Observation
	Namespace    NamespaceDefaults
	// Templates holds the rules that the server gives for a Template.Call.
	Templates map[string]*Rules
	Tokenless TokenlessAccess
	// Primary is the primary datacenter. It is empty if that is not known.
	Primary string
	Blocks  Blocks
	// InNamespace and InPartition are those that questions are about. Each is empty for the default one.
	InNamespace, InPartition string
	// HasNoLogins is true for a secondary that is not set up to hold local objects, and so cannot list its auth methods.
	HasNoLogins bool
	// Staleness says why the datacenter's objects may not be those of the primary. Every answer is then unknown.
	Staleness diag.Text
}

// Blocks says what becomes of rules in namespace and partition blocks.
type Blocks int

// The ways to treat them.
const (
	// BlocksAssumed judges them as Enterprise does, because there is no server to ask.
	BlocksAssumed Blocks = iota
	// BlocksJudged is for servers that are known to be Enterprise, and BlocksIgnored for Community Edition.
	BlocksJudged
	BlocksIgnored
	BlocksUnknown
)

// TokenlessAccess are the ways into a datacenter that its own ACL objects do not show.
// The zero value says that there are none, so a request without a token acts as anonymous.
type TokenlessAccess struct {
	// DefaultToken is the accessor of the token that the agent gives to requests without one, if it has such a token.
	DefaultToken string
	// DefaultIsInvalid is true if that token does not exist, so that the agent refuses those requests.
	DefaultIsInvalid bool
	// WhyUnknown is set if it could not be learned how the agent treats them.
	WhyUnknown string
	// GlobalLogins names the auth methods of the primary whose tokens are valid here, if this is a secondary.
	// It is "*" if they cannot be listed.
	GlobalLogins []string
}

// Observation is how Consul answered a harmless call with some token.
type Observation struct {
	TokenID string
	// Resource is what the call reads. For keys, the call is a listing of ProbedKeys.
	Resource rules.Resource
	Allowed  bool
}

// ProbedKeys is the prefix that an Observation lists. Nothing is ever stored there.
const ProbedKeys = "keyward-probe/"

// NamespaceDefaults is what an Enterprise namespace gives every token in it, wherever the token's own rules are silent.
type NamespaceDefaults struct {
	Grants
	// Outside holds, by ID, the rules of those policies that live in another namespace.
	Outside map[string]*Rules
	// Unknown is true if the defaults could not be read.
	Unknown bool
}

// Overrides is what a task says about the cluster, which is believed instead of the servers.
// A nil field was not mentioned.
type Overrides struct {
	DefaultAllow, DefaultConnects, KeyListPolicy *bool
	Release                                      *release.Range
}

// Apply returns the config with the overrides.
func (s Overrides) Apply(cluster ClusterConfig) ClusterConfig {
	if s.DefaultAllow != nil {
		cluster.DefaultAllow = release.Known(*s.DefaultAllow)
	}
	if s.DefaultConnects != nil {
		cluster.DefaultConnects = s.DefaultConnects
	}
	if s.KeyListPolicy != nil {
		cluster.KeyListPolicy = release.Known(*s.KeyListPolicy)
	}
	if s.Release != nil {
		cluster.Release = *s.Release
	}
	return cluster
}

// Inspection is what an audit learns about a cluster besides its ClusterConfig.
type Inspection struct {
	// Nodes are those in the catalog that the caller may read. It is nil if there was no catalog to ask.
	Nodes []string
	// ScriptChecks and RemoteExec say whether the agent runs commands that come through its API.
	ScriptChecks, RemoteExec release.Answer
	// Community is true if the servers are known to be Community Edition.
	Community bool
	// Staleness is as in a ClusterConfig. An audit goes on with what it has read, and says so.
	Staleness diag.Text
}
