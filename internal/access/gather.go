package access

import (
	"cmp"
	"fmt"
	"slices"

	"keyward/internal/acl"
	"keyward/internal/acl/release"
	"keyward/internal/acl/rules"
	"keyward/internal/diag"
)

// Of gathers a token's access. What Unread names must have been read.
func Of(estate *acl.Estate, cluster acl.ClusterConfig, token *acl.Token) *Access {
	return sourcesOfToken(estate, cluster, token).merge(cluster, nil)
}

// OfRules returns the access of a token that has one policy, with these rules.
func OfRules(text *acl.Rules, cluster acl.ClusterConfig) *Access {
	estate, token := HolderOf(text)
	return Of(estate, cluster, token)
}

// HolderOf makes up such a token, and the estate that has its policy.
func HolderOf(text *acl.Rules) (*acl.Estate, *acl.Token) {
	policy := &acl.Policy{Meta: acl.Meta{ID: acl.PlannedID("rules"), Name: "given"}, Rules: text}
	estate := acl.NewEstate()
	estate.Put(policy)
	return estate, &acl.Token{Grants: acl.Grants{Policies: []acl.Link{acl.LinkTo(policy)}}}
}

// In returns the access of the same token in the datacenter of another config.
func (a *Access) In(cluster acl.ClusterConfig) *Access {
	return a.ruleSources.merge(cluster, a.shared).Borrow(a.loans)
}

// Size is the number of merged rules that had to be worked out for this token.
func (a *Access) Size() int { return len(a.entries) }

// Predates reports whether a release is too old to know a resource. It then ignores
// such rules, and the resource's Fallback governs what they would.
func Predates(server release.Range, resource rules.Resource) bool {
	return resource == rules.Mesh && server.Has(release.MeshRules) == release.No ||
		resource == rules.Peering && server.Has(release.PeeringRules) == release.No
}

// merge returns the access in the config's datacenter. shared may be nil, or else has further rules of the token.
func (h *ruleSources) merge(cluster acl.ClusterConfig, shared *layer) *Access {
	a := &Access{
		Token:         h.token,
		ruleSources:   h,
		defaultAllow:  cluster.DefaultAllow,
		keyListPolicy: cluster.KeyListPolicy,
		entries:       map[target]*entry{},
		shared:        cmp.Or(shared, noLayer),
	}
	a.sources = slices.Clip(a.shared.sources)
	if !cluster.Staleness.IsEmpty() {
		a.addUnknown("", unknown{reason: cluster.Staleness})
	}
	for resource, unknowns := range h.unknowns {
		a.addUnknown(resource, unknowns...)
	}
	for _, ofDefaults := range []bool{false, true} {
		for _, source := range h.sources {
			if source.IsDefault == ofDefaults {
				a.add(cluster, source)
			}
		}
	}
	if slices.ContainsFunc(h.sources, (*Source).HasBlocks) {
		a.markMixedBlocks()
	}

	dependsOnRelease := func(s acl.ServiceIdentity) bool { return !slices.Contains(s.Datacenters, cluster.Datacenter) }
	if i := slices.IndexFunc(h.contested, dependsOnRelease); i >= 0 && h.onOlderReleases != nil {
		a.onOlderReleases = h.onOlderReleases.merge(cluster, nil)
		a.whyReleasesDiffer = diag.Textf("the token holds service identity %q both for all datacenters "+
			"and for some, and releases of Consul differ on which counts; %s, or give it the same datacenters everywhere",
			h.contested[i].Name, diag.Set(diag.Option("consul_version")))
	}
	return a
}

func (a *Access) addUnknown(resource rules.Resource, unknowns ...unknown) {
	if a.unknowns == nil {
		a.unknowns = map[rules.Resource][]unknown{}
	}
	a.unknowns[resource] = append(a.unknowns[resource], unknowns...)
}

// add merges the rules of one source. Those of the namespace's defaults must come after the token's own.
func (a *Access) add(cluster acl.ClusterConfig, source *Source) {
	addUnknownFor := func(resource rules.Resource, reason diag.Text, evidence string) {
		a.addUnknown(resource, unknown{reason, evidence, source.IsDefault})
	}
	a.datacenters = append(a.datacenters, source.datacenters...)
	limited, here := len(source.datacenters) > 0, cluster.Datacenter
	switch {
	case limited && here != "" && !slices.Contains(source.datacenters, here):
		return
	case source.Rules == nil:
		addUnknownFor("", diag.Textf("the rules of %s are not known", source), "")
		return
	case source.IsUnreadable():
		addUnknownFor("", diag.Textf("the rules of %s cannot be parsed", source), source.Rules.Text)
		return
	}

	a.sources = append(a.sources, source)
	list := source.Rules.Set().Rules
	for i, rule := range list {
		switch {
		case source.IsDefault && a.isOverruled(rule):
		case source.Counts(cluster, rule):
			a.mergeRule(Contribution{source, &list[i]})
		case IsIgnored(cluster, rule):
		case standingOf(cluster, rule) == mayCount:
			reason := diag.Textf("%s has rules in a namespace or partition block", source)
			addUnknownFor(rule.Resource, reason, fmt.Sprint(rule.Scope, rule))
		default:
			reason := diag.Textf("%s holds only in some datacenters; %s", source, diag.Set(diag.Option("datacenter")))
			addUnknownFor(rule.Resource, reason, fmt.Sprint(source.datacenters, rule))
		}
	}
}

// Counts reports whether one of the source's rules is merged with the others. If it is not,
// the servers ignore it, or else its effect is unknown.
func (s *Source) Counts(cluster acl.ClusterConfig, rule rules.Rule) bool {
	isPlaceKnown := len(s.datacenters) == 0 || cluster.Datacenter != ""
	return isPlaceKnown && standingOf(cluster, rule) == counts && !Predates(cluster.Release, rule.Resource)
}

// IsIgnored reports whether a rule is known to have no effect in a cluster.
func IsIgnored(cluster acl.ClusterConfig, rule rules.Rule) bool {
	return Predates(cluster.Release, rule.Resource) || standingOf(cluster, rule) == doesNotCount
}

func (a *Access) mergeRule(c Contribution) {
	source, rule := c.Source, *c.Rule
	rule.Scope = rules.Scope{}
	e := a.ownEntry(rule.Target)
	e.from = cmp.Or(e.from, source)
	e.contributions = append(e.contributions, c)
	if !rule.IsCanonical() {
		reason := diag.Textf("%s in %s has a level in upper case, which Consul merges wrongly", rule, source)
		e.unknown = &unknown{reason: reason, evidence: rule.String()}
		return
	}
	if rule.Sentinel {
		e.unknown = &unknown{reason: diag.Textf("%s in %s has Sentinel code", rule.Target, source), evidence: rule.String()}
	}
	if rules.Stronger(e.rule.Policy, rule.Policy) != e.rule.Policy {
		e.rule.Policy, e.from = rule.Policy, source
	}
	if rules.Stronger(e.rule.Intentions, rule.Intentions) != e.rule.Intentions {
		e.rule.Intentions, e.intentionsFrom = rule.Intentions, source
	}
}

// ownEntry returns the entry for a target that this token may change. It copies one of the shared layer.
func (a *Access) ownEntry(t rules.Target) *entry {
	key := targetOf(t)
	if a.entries[key] == nil {
		e := entry{rule: rules.Rule{Target: t}}
		if shared := a.shared.entries[key]; shared != nil {
			e = *shared
			e.contributions = slices.Clip(e.contributions)
		}
		a.entries[key] = &e
	}
	return a.entries[key]
}
