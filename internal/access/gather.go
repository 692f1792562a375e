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
func Of(estate *acl.Estate, setting acl.Setting, token *acl.Token) *Access {
	return holdingsOf(estate, setting, token).merge(setting, nil)
}

// OfRules returns the access of a token that has one policy, with these rules.
func OfRules(text *acl.Rules, setting acl.Setting) *Access {
	policy := &acl.Policy{Meta: acl.Meta{ID: acl.PlannedID("rules"), Name: "given"}, Rules: text}
	estate := acl.NewEstate()
	estate.Put(policy)
	return Of(estate, setting, &acl.Token{Grants: acl.Grants{Policies: []acl.Link{acl.LinkTo(policy)}}})
}

// Predates reports whether a release is too old to know a resource. It then ignores
// such rules, and the resource's Fallback governs what they would.
func Predates(server release.Range, resource rules.Resource) bool {
	return resource == rules.Mesh && server.Has(release.MeshRules) == release.No ||
		resource == rules.Peering && server.Has(release.PeeringRules) == release.No
}

// merge returns the access in the setting's datacenter. shared may be nil, or else has further rules of the token.
func (h *holdings) merge(setting acl.Setting, shared *layer) *Access {
	a := &Access{
		Token:         h.token,
		holdings:      h,
		defaultAllow:  setting.DefaultAllow,
		keyListPolicy: setting.KeyListPolicy,
		entries:       map[target]*entry{},
		shared:        cmp.Or(shared, noLayer),
	}
	a.sources = slices.Clip(a.shared.sources)
	if !setting.Staleness.IsEmpty() {
		a.doubt("", doubt{reason: setting.Staleness})
	}
	for resource, doubts := range h.doubts {
		a.doubt(resource, doubts...)
	}
	for _, ofDefaults := range []bool{false, true} {
		for _, source := range h.sources {
			if source.IsDefault == ofDefaults {
				a.add(setting, source)
			}
		}
	}
	if slices.ContainsFunc(h.sources, (*Source).hasBlocks) {
		a.doubtMixedBlocks()
	}

	dependsOnRelease := func(s acl.ServiceIdentity) bool { return !slices.Contains(s.Datacenters, setting.Datacenter) }
	if i := slices.IndexFunc(h.contested, dependsOnRelease); i >= 0 && h.onOlderReleases != nil {
		a.onOlderReleases = h.onOlderReleases.merge(setting, nil)
		a.whyReleasesDiffer = diag.Textf("the token holds service identity %q both for all datacenters "+
			"and for some, and releases of Consul differ on which counts; %s, or give it the same datacenters everywhere",
			h.contested[i].Name, diag.Set(diag.Option("consul_version")))
	}
	return a
}

func (a *Access) doubt(resource rules.Resource, doubts ...doubt) {
	if a.doubts == nil {
		a.doubts = map[rules.Resource][]doubt{}
	}
	a.doubts[resource] = append(a.doubts[resource], doubts...)
}

// add merges the rules of one source. Those of the namespace's defaults must come after the token's own.
func (a *Access) add(setting acl.Setting, source *Source) {
	doubtAbout := func(resource rules.Resource, reason diag.Text, evidence string) {
		a.doubt(resource, doubt{reason, evidence, source.IsDefault})
	}
	a.datacenters = append(a.datacenters, source.datacenters...)
	limited, here := len(source.datacenters) > 0, setting.Datacenter
	switch {
	case limited && here != "" && !slices.Contains(source.datacenters, here):
		return
	case source.Rules == nil:
		doubtAbout("", diag.Textf("the rules of %s are not known", source), "")
		return
	case source.isUnreadable():
		doubtAbout("", diag.Textf("the rules of %s cannot be parsed", source), source.Rules.Text)
		return
	}

	a.sources = append(a.sources, source)
	list := source.Rules.Set().Rules
	for i, rule := range list {
		switch {
		case source.IsDefault && a.isOverruled(rule):
		case source.Counts(setting, rule):
			a.mergeRule(Contribution{source, &list[i]})
		case IsIgnored(setting, rule):
		case standingOf(setting, rule) == mayCount:
			reason := diag.Textf("%s has rules in a namespace or partition block", source)
			doubtAbout(rule.Resource, reason, fmt.Sprint(rule.Scope, rule))
		default:
			reason := diag.Textf("%s holds only in some datacenters; %s", source, diag.Set(diag.Option("datacenter")))
			doubtAbout(rule.Resource, reason, fmt.Sprint(source.datacenters, rule))
		}
	}
}

// Counts reports whether one of the source's rules is merged with the others. If it is not,
// the servers ignore it, or else its effect is unknown.
func (s *Source) Counts(setting acl.Setting, rule rules.Rule) bool {
	isPlaceKnown := len(s.datacenters) == 0 || setting.Datacenter != ""
	return isPlaceKnown && standingOf(setting, rule) == counts && !Predates(setting.Release, rule.Resource)
}

// IsIgnored reports whether a rule is known to have no effect in a setting.
func IsIgnored(setting acl.Setting, rule rules.Rule) bool {
	return Predates(setting.Release, rule.Resource) || standingOf(setting, rule) == doesNotCount
}

func (a *Access) mergeRule(c Contribution) {
	source, rule := c.Source, *c.Rule
	rule.Scope = rules.Scope{}
	e := a.ownEntry(rule.Target)
	e.from = cmp.Or(e.from, source)
	e.contributions = append(e.contributions, c)
	if !rule.IsCanonical() {
		reason := diag.Textf("%s in %s has a level in upper case, which Consul merges wrongly", rule, source)
		e.doubt = &doubt{reason: reason, evidence: rule.String()}
		return
	}
	if rule.Sentinel {
		e.doubt = &doubt{reason: diag.Textf("%s in %s has Sentinel code", rule.Target, source), evidence: rule.String()}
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
