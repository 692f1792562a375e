package acl

import (
	"fmt"
	"slices"
	"strings"

	"keyward/internal/release"
	"keyward/internal/rules"
)

// Feature is something that not every Consul has.
type Feature struct {
	Name string
	// Needs is what a release must have. IgnoredBy, if set, marks the releases that have dropped the feature.
	Needs      release.Trait
	IgnoredBy  *release.Trait
	Enterprise bool
	// Legacy is true for what only the legacy API can do.
	Legacy bool
	// Local is true for what only an agent in the task's datacenter can do.
	Local bool
	// Primary is true for what only the primary datacenter can do.
	Primary bool
	// Harmless is true where an older server takes the words but has nothing for
	// them to govern, so a warning will do.
	Harmless bool
}

// LackedBy says why a release does not have the feature; "" if it does, or may.
// who is the server, in the user's terms.
func (f Feature) LackedBy(who string, server release.Range) string {
	if server.Has(f.Needs) == release.No {
		return fmt.Sprintf("%s needs Consul %s or later, and %s is %s", f.Name, f.Needs.Since, who, server)
	}
	if f.IgnoredBy != nil && server.Has(*f.IgnoredBy) != release.No {
		return fmt.Sprintf("%s is ignored by Consul %s and later", f.Name, f.IgnoredBy.Since)
	}
	return ""
}

// FreeTextSecret is a new token whose secret is no UUID.
var FreeTextSecret = Feature{Name: "a new secret that is not a UUID", Legacy: true}

// LocalChange is any change to an object that lives in one datacenter.
var LocalChange = Feature{Name: "a change to a local token, auth method or binding rule", Local: true}

// IsLocal reports whether an object lives in one datacenter, and is not replicated.
func IsLocal(o Object) bool {
	token, isToken := o.(*Token)
	return isToken && token.Local || o.Kind() == AuthMethodKind || o.Kind() == BindingRuleKind
}

// Features lists what a server must have in order to store an object as meant.
func Features(o Object) []Feature {
	var features []Feature
	need := func(used bool, feature Feature) {
		if used {
			features = append(features, feature)
		}
	}
	switch v := o.(type) {
	case *Policy:
		need(strings.Contains(v.Name, "/"), Feature{Name: `"/" in a policy name`, Needs: release.SlashInPolicyName})
	case *Token:
		need(v.NeedsSeed(), FreeTextSecret)
	case *AuthMethod:
		need(v.Type == "jwt", Feature{Name: "type: jwt", Needs: release.JWTLogins})
		need(v.Type == "oidc", Feature{Name: "type: oidc", Needs: release.JWTLogins, Enterprise: true})
		need(v.Type == "aws-iam", Feature{Name: "type: aws-iam", Needs: release.AWSLogins})
		need(v.DisplayName != "", Feature{Name: "display_name", Needs: release.JWTLogins})
		need(v.MaxTokenTTL != 0, Feature{Name: "max_token_ttl", Needs: release.JWTLogins})
		need(v.TokenLocality != "", Feature{Name: "token_locality", Needs: release.NodeIdentities})
		need(v.TokenLocality == "global", Feature{Name: "token_locality: global", Primary: true})
		for _, key := range enterpriseKeys {
			need(v.Type == "kubernetes" && v.Config.Has(key), Feature{Name: "config." + key, Enterprise: true})
		}
	case *BindingRule:
		need(v.BindType == "node", Feature{Name: "bind_type: node", Needs: release.NodeIdentities})
		need(v.BindType == "templated-policy", Feature{Name: "bind_type: templated-policy", Needs: release.Templates})
		need(v.BindType == "policy", Feature{Name: "bind_type: policy", Needs: release.PolicyBinding})
	}
	grants := GrantsOf(o)
	need(len(grants.Nodes) > 0, Feature{Name: "node_identities", Needs: release.NodeIdentities})
	need(len(grants.Templates) > 0, Feature{Name: "templated_policies", Needs: release.Templates})
	return features
}

// resourceFeatures are the resources that only some releases have rules for.
var resourceFeatures = []struct {
	resource rules.Resource
	Feature
}{
	{rules.Mesh, Feature{Name: "a rule for mesh", Needs: release.MeshRules, Harmless: true}},
	{rules.Peering, Feature{Name: "a rule for peering", Needs: release.PeeringRules, Harmless: true}},
	{rules.Identity, Feature{Name: "a rule for identity", Needs: release.IdentityRules, IgnoredBy: &release.IdentityRulesIgnored, Harmless: true}},
}

// RuleFeatures lists what a server must have for rules to take effect. It stores
// them without complaint either way.
func RuleFeatures(set rules.Set) []Feature {
	var features []Feature
	if set.Scoped() {
		features = append(features, Feature{Name: "a namespace or partition block in rules", Needs: release.Namespaces, Enterprise: true})
	}
	if slices.ContainsFunc(set.Rules, func(r rules.Rule) bool { return r.Scope.Partition.Word != "" }) {
		features = append(features, Feature{Name: "a partition block in rules", Needs: release.Partitions})
	}
	for _, f := range resourceFeatures {
		if set.Mentions(f.resource) {
			features = append(features, f.Feature)
		}
	}
	return features
}

// NeedsSeed reports whether the token is new and has a secret that the current API refuses.
func (t *Token) NeedsSeed() bool { return t.Raw == "" && t.Secret != "" && !IsUUID(t.Secret) }
