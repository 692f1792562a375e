package access

import (
	"fmt"
	"slices"
	"strings"

	"keyward/internal/access/cachekey"
	"keyward/internal/acl"
	"keyward/internal/diag"
)

// SourceKind is a kind of thing that gives a token rules.
type SourceKind string

// The kinds of source.
const (
	PolicySource   SourceKind = "policy"
	ServiceSource  SourceKind = "service identity"
	NodeSource     SourceKind = "node identity"
	TemplateSource SourceKind = "templated policy"
	LegacySource   SourceKind = "legacy rules"
)

// LinkPath is the way from a token to a source. The zero value is a direct link.
type LinkPath struct {
	// IsDefault is true for what the token's namespace gives it.
	IsDefault bool
	Role      *acl.Role
}

// AddPathTo adds the path to a cache key.
func (r LinkPath) AddPathTo(k *cachekey.Key) {
	k.Flag(r.IsDefault)
	k.Flag(r.Role != nil)
	if r.Role != nil {
		k.Text(r.Role.Name)
	}
}

// Via describes the path, and is empty for a direct link.
func (r LinkPath) Via() string {
	var parts []string
	if r.IsDefault {
		parts = append(parts, "the namespace's default")
	}
	if r.Role != nil {
		parts = append(parts, acl.Title(r.Role))
	}
	return strings.Join(parts, " ")
}

// String is the path as it stands before the name of a source.
func (r LinkPath) String() string {
	switch {
	case r.Role != nil:
		return r.Via() + ", "
	case r.IsDefault:
		return r.Via() + " "
	}
	return ""
}

func (r LinkPath) to(kind SourceKind, name string, text *acl.Rules) *Source {
	return &Source{LinkPath: r, Kind: kind, Name: name, Rules: text}
}

// Source is where some of a token's rules come from.
type Source struct {
	LinkPath
	Kind SourceKind
	Name string
	// Policy is set for a policy, unless that is global-management.
	Policy *acl.Policy
	Rules  *acl.Rules
	// datacenters are those in which it applies. It applies in all if there are none.
	datacenters []string
}

// AddSourceTo adds all but the source's rules to a cache key.
func (s *Source) AddSourceTo(k *cachekey.Key) {
	s.AddPathTo(k)
	k.Text(string(s.Kind))
	k.Text(s.Name)
	k.Texts(s.datacenters)
}

// IsUnreadable reports whether the source's rules are not known, or cannot be parsed.
func (s *Source) IsUnreadable() bool { return s.Rules == nil || s.Rules.Set().Unreadable != "" }

// Title names the source without the way to it.
func (s *Source) Title() string {
	switch s.Kind {
	case LegacySource:
		return "its legacy rules"
	case TemplateSource:
		return fmt.Sprintf("%s %s", s.Kind, s.Name)
	case PolicySource, ServiceSource, NodeSource:
	}
	return fmt.Sprintf("%s %q", s.Kind, s.Name)
}

func (s *Source) String() string { return s.LinkPath.String() + s.Title() }

// Sources returns those that count in the datacenter.
func (a *Access) Sources() []*Source { return a.sources }

// WhyUnknown returns a reason why some answer about the token may be unknown whatever the servers' settings are.
// It is empty if there is none.
func (a *Access) WhyUnknown() diag.Text {
	if reasons := a.reasonsForUnknown(); len(reasons) > 0 {
		return reasons[0]
	}
	return diag.Text{}
}

// IsCertain reports whether WhyUnknown is empty.
func (a *Access) IsCertain() bool { return a.WhyUnknown().IsEmpty() }

// Datacenters returns those that the token's sources are limited to, with repeats.
func (a *Access) Datacenters() []string { return a.datacenters }

// IsSameEverywhere reports whether none of the token's sources is limited to some datacenters.
func (a *Access) IsSameEverywhere() bool { return len(a.datacenters) == 0 }

// SourcesInOtherDatacenters returns the sources that hold only in other datacenters than the given one.
func (a *Access) SourcesInOtherDatacenters(datacenter string) []*Source {
	return slices.DeleteFunc(slices.Clone(a.ruleSources.sources), func(s *Source) bool { return s.MayHoldIn(datacenter) })
}

// MayHoldIn takes "" for a datacenter that is not known.
func (s *Source) MayHoldIn(datacenter string) bool {
	return len(s.datacenters) == 0 || datacenter == "" || slices.Contains(s.datacenters, datacenter)
}

// Datacenters returns those in which the source holds, or none if it holds in all.
func (s *Source) Datacenters() []string { return s.datacenters }

// SourceID is equal for the sources that share one copy in Consul's cache.
type SourceID struct {
	Kind SourceKind
	// Name is the source's own, except that for a policy it is the ID.
	Name string
}

// ID tells the source from all that Consul caches apart from it.
func (s *Source) ID() SourceID {
	switch {
	case s.Policy != nil:
		return SourceID{s.Kind, s.Policy.ID}
	case s.Kind == PolicySource:
		return SourceID{s.Kind, acl.ManagementID}
	}
	return SourceID{s.Kind, s.Name}
}

// SourcesOfIdentities returns those of the identities and templates among some grants.
// Identities of one name merge, so each counts as limited to the cluster's datacenter, which it may turn out to be.
func SourcesOfIdentities(cluster acl.ClusterConfig, grants acl.Grants) (sources []*Source) {
	for _, service := range grants.Services {
		sources = append(sources, serviceSource(LinkPath{}, service.Name))
	}
	for _, node := range grants.Nodes {
		sources = append(sources, nodeSource(LinkPath{}, node.Name))
	}
	for _, template := range grants.Templates {
		sources = append(sources, templateSource(LinkPath{}, cluster, template))
	}
	for _, source := range sources {
		source.datacenters = []string{cluster.Datacenter}
	}
	return sources
}

// SourceOfPolicy returns a policy as the source of a token that links to it.
func SourceOfPolicy(policy *acl.Policy) *Source {
	if policy.ID == acl.ManagementID {
		return &Source{Rules: managementRules()}
	}
	return &Source{Rules: policy.Rules, datacenters: policy.Datacenters}
}
