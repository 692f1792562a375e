package acl

import (
	"fmt"
	"slices"

	"keyward/internal/acl/release"
	"keyward/internal/acl/rules"
)

// Feature is something that not every Consul has.
type Feature struct {
	// Name is what a message calls the feature. No two features have the same name.
	Name string
	// Needs is what a release must have. IgnoredBy, if it is set, marks the releases that have dropped the feature.
	Needs      release.Behaviour
	IgnoredBy  *release.Behaviour
	Enterprise bool
	// Legacy is true for what only the legacy API can do.
	Legacy bool
	// Local is true for what only an agent in the task's datacenter can do.
	Local bool
	// Primary is true for what only the primary datacenter can do.
	Primary bool
	// HTTPService is a service that must speak HTTP, and JWTProvider a config entry that must exist.
	HTTPService, JWTProvider string
	// Harmless is true if an older server accepts the words but has nothing that
	// they could apply to, so that a warning is enough.
	Harmless bool
}

// LackedBy says why a release does not have the feature. It returns "" if the release has it, or might.
// who is what the message calls the server.
func (f Feature) LackedBy(who string, server release.Range) string {
	if server.Has(f.Needs) == release.No {
		return fmt.Sprintf("%s needs Consul %s or later, and %s is %s", f.Name, f.Needs.Since, who, server)
	}
	if f.IgnoredBy != nil && server.Has(*f.IgnoredBy) != release.No {
		return fmt.Sprintf("%s is ignored by Consul %s and later", f.Name, f.IgnoredBy.Since)
	}
	return ""
}

// The features that are not tied to one field.
var (
	FreeTextSecret = Feature{Name: "a new secret that is not a UUID", Legacy: true}
	LocalChange    = Feature{Name: "a change to a local token, auth method or binding rule", Local: true}
	// EnterpriseEdition is lacked by a server that is known to be Community Edition.
	EnterpriseEdition = Feature{Name: "Consul Enterprise", Enterprise: true}
)

// Features lists what a server must have in order to store an object as it is meant.
func Features(o Object) []Feature {
	features := o.valueFeatures()
	for _, field := range fieldsOf(o) {
		if field.Since.Since != "" && field.encode(o) != nil {
			features = append(features, field.feature())
		}
	}
	return features
}

// FeatureInJSON returns the feature behind a field of Consul's JSON, if not every release has that field.
func FeatureInJSON(name string) (feature Feature, found bool) {
	for _, kind := range Kinds {
		if field := kinds[kind].fieldInJSON(name); field != nil && field.Since.Since != "" {
			return field.feature(), true
		}
	}
	return Feature{}, false
}

func (f *Field) feature() Feature { return Feature{Name: f.Option.Name, Needs: f.Since} }

// resourceFeatures are the resources that only some releases have rules for.
var resourceFeatures = []struct {
	resource rules.Resource
	Feature
}{
	{rules.Mesh, Feature{Name: "a rule for mesh", Needs: release.MeshRules, Harmless: true}},
	{rules.Peering, Feature{Name: "a rule for peering", Needs: release.PeeringRules, Harmless: true}},
	{rules.Identity, Feature{
		Name: "a rule for identity", Needs: release.IdentityRules, IgnoredBy: &release.IdentityRulesIgnored,
		Harmless: true,
	}},
}

// RuleFeatures lists what a server must have for rules to take effect. It stores
// them without complaint either way.
func RuleFeatures(set rules.Set) []Feature {
	var features []Feature
	if set.Scoped() {
		features = append(features, Feature{
			Name: "a namespace or partition block in rules", Needs: release.Namespaces, Enterprise: true,
		})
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
