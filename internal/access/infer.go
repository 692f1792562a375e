package access

import (
	"slices"

	"keyward/internal/acl"
	"keyward/internal/acl/release"
	"keyward/internal/acl/rules"
)

// Observed returns the tokens that Infer evaluates.
func Observed(estate *acl.Estate, cluster acl.ClusterConfig) (tokens []*acl.Token) {
	for _, observation := range cluster.Observations {
		if token := estate.Token(observation.TokenID); token != nil {
			tokens = append(tokens, token)
		}
	}
	return tokens
}

// Infer fills in what the servers did not report, where only one value explains what was observed.
func Infer(estate *acl.Estate, cluster acl.ClusterConfig) acl.ClusterConfig {
	for _, observation := range cluster.Observations {
		if observation.Resource != rules.Key && cluster.DefaultAllow == release.Unknown {
			cluster.DefaultAllow = inferDefault(estate, cluster, observation)
		}
	}
	// This one may depend on the default policy.
	for _, observation := range cluster.Observations {
		if observation.Resource == rules.Key && cluster.KeyListPolicy == release.Unknown {
			cluster.KeyListPolicy = inferKeyListPolicy(estate, cluster, observation)
		}
	}
	return cluster
}

// inferDefault does not know which name the call was about, so it considers them all.
func inferDefault(estate *acl.Estate, cluster acl.ClusterConfig, observation acl.Observation) release.Answer {
	token := estate.Token(observation.TokenID)
	if token == nil {
		return release.Unknown
	}
	anyName := AnyName(observation.Resource, rules.Read)
	explains := func(defaultAllow release.Answer) bool {
		cluster.DefaultAllow = defaultAllow
		return slices.ContainsFunc(Of(estate, cluster, token).Cases(anyName), func(d Decision) bool {
			return d.Verdict() == Unknown || d.Granted == observation.Allowed
		})
	}
	allow, deny := explains(release.Yes), explains(release.No)
	if allow == deny {
		return release.Unknown
	}
	return release.Known(allow)
}

// inferKeyListPolicy uses the fact that a server without that setting refuses no listing, and only leaves keys out.
func inferKeyListPolicy(estate *acl.Estate, cluster acl.ClusterConfig, observation acl.Observation) release.Answer {
	if !observation.Allowed {
		return release.Yes
	}
	token := estate.Token(observation.TokenID)
	cluster.KeyListPolicy = release.Yes
	if token != nil && Of(estate, cluster, token).Decide(rules.Key, acl.ProbedKeys, rules.List).Verdict() == Denied {
		return release.No
	}
	return release.Unknown
}

// UnknownDefault is the warning that goes with an answer whose default policy is not known.
const UnknownDefault = `the servers' default policy could not be learned ` +
	`(before Consul 1.12 that can take agent = "read"), so access that no rule decides is unknown`
