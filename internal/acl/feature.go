package acl

import (
	"slices"
	"strings"

	"keyward/internal/rules"
)

// Feature is something that not every Consul has.
type Feature struct {
	Name string
	// Since is the first release that has it.
	Since      string
	Enterprise bool
	// Legacy is true for what only the legacy API can do.
	Legacy bool
	// Local is true for what only an agent in the task's datacenter can do.
	Local bool
	// Harmless is true where an older server takes the words but has nothing for
	// them to govern, so a warning will do.
	Harmless bool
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
	var grants Grants
	switch v := o.(type) {
	case *Policy:
		need(strings.Contains(v.Name, "/"), Feature{Name: `"/" in a policy name`, Since: "1.14.9"})
	case *Role:
		grants = v.Grants
	case *Token:
		grants = v.Grants
		need(v.NeedsSeed(), FreeTextSecret)
	case *AuthMethod:
		need(v.Type == "jwt", Feature{Name: "type: jwt", Since: "1.8.0"})
		need(v.Type == "oidc", Feature{Name: "type: oidc", Since: "1.8.0", Enterprise: true})
		need(v.Type == "aws-iam", Feature{Name: "type: aws-iam", Since: "1.12.0"})
		need(v.DisplayName != "", Feature{Name: "display_name", Since: "1.8.0"})
		need(v.MaxTokenTTL != 0, Feature{Name: "max_token_ttl", Since: "1.8.0"})
		need(v.TokenLocality != "", Feature{Name: "token_locality", Since: "1.8.1"})
	case *BindingRule:
		need(v.BindType == "node", Feature{Name: "bind_type: node", Since: "1.8.1"})
		need(v.BindType == "templated-policy", Feature{Name: "bind_type: templated-policy", Since: "1.17.0"})
		// It came no earlier than this; a 1.17 without it refuses the write itself.
		need(v.BindType == "policy", Feature{Name: "bind_type: policy", Since: "1.17.0"})
	}
	need(len(grants.Nodes) > 0, Feature{Name: "node_identities", Since: "1.8.1"})
	need(len(grants.Templates) > 0, Feature{Name: "templated_policies", Since: "1.17.0"})
	return features
}

// RuleFeatures lists what a server must have for rules to take effect. It stores
// them without complaint either way.
func RuleFeatures(set rules.Set) []Feature {
	var features []Feature
	if set.Scoped() {
		features = append(features, Feature{Name: "a namespace or partition block in rules", Since: "1.7.0", Enterprise: true})
	}
	if slices.ContainsFunc(set.Rules, func(r rules.Rule) bool { return r.Scope.Partition.Word != "" }) {
		features = append(features, Feature{Name: "a partition block in rules", Since: "1.11.0"})
	}
	for _, f := range []Feature{{Name: "mesh", Since: "1.11.0"}, {Name: "peering", Since: "1.13.0"}, {Name: "identity", Since: "1.17.0"}} {
		if set.Mentions(rules.Resource(f.Name)) {
			features = append(features, Feature{Name: "a rule for " + f.Name, Since: f.Since, Harmless: true})
		}
	}
	return features
}

// NeedsSeed reports whether the token is new and has a secret that the current API refuses.
func (t *Token) NeedsSeed() bool { return t.Raw == "" && t.Secret != "" && !IsUUID(t.Secret) }
