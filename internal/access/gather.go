package access

import (
	"fmt"
	"slices"

	"keyward/internal/acl"
	"keyward/internal/diag"
	"keyward/internal/release"
	"keyward/internal/rules"
)

// Of gathers a token's access. What Unread names must have been read.
func Of(estate *acl.Estate, setting acl.Setting, token *acl.Token) *Access {
	scopedWins := setting.Release.Has(release.ScopedIdentityWins)
	g := gather(estate, setting, token, scopedWins != release.No)
	if scopedWins == release.Unknown && g.contested != "" {
		g.onOlderReleases = gather(estate, setting, token, false).Access
		g.whyReleasesDiffer = diag.Textf("the token holds service identity %q both for all datacenters "+
			"and for some, and releases of Consul differ on which counts; "+
			"%s, or give it the same datacenters everywhere", g.contested, diag.Set(diag.Option("consul_version")))
	}
	return g.Access
}

// OfRules returns the access of a token that has one policy, with these rules.
func OfRules(text *acl.Rules, setting acl.Setting) *Access {
	policy := &acl.Policy{Meta: acl.Meta{ID: acl.PlannedID("rules"), Name: "given"}, Rules: text}
	estate := acl.NewEstate()
	estate.Put(policy)
	return Of(estate, setting, &acl.Token{Grants: acl.Grants{Policies: []acl.Link{acl.LinkTo(policy)}}})
}

// gatherer walks from a token to all its rules.
type gatherer struct {
	*Access
	estate  *acl.Estate
	setting acl.Setting
	// The server merges the service identities and templates of a token and its roles, in this order.
	services  []held[acl.ServiceIdentity]
	templates []held[acl.Template]
	// contested names a service identity that counts here on some releases and not on others.
	contested string
}

// held is something that a token has, with the role that it has it through.
type held[T any] struct {
	via   route
	grant T
}

func gather(estate *acl.Estate, setting acl.Setting, token *acl.Token, scopedWins bool) *gatherer {
	a := &Access{
		Token:         token,
		defaultAllow:  setting.DefaultAllow,
		keyListPolicy: setting.KeyListPolicy,
		entries:       map[target]*entry{},
	}
	g := &gatherer{Access: a, estate: estate, setting: setting}
	if token == nil {
		return g
	}
	if token.HasLegacyAccess() {
		g.add(&Source{Kind: LegacySource, Rules: token.Legacy}, nil)
	}
	g.grants(route{}, token.Grants)
	g.namespaceDefaults()
	g.mergeServices(scopedWins)
	g.mergeTemplates()
	return g
}

func (g *gatherer) grants(via route, grants acl.Grants) {
	for _, link := range grants.Policies {
		if link.ID == acl.ManagementID {
			g.add(via.to(PolicySource, link.String(), managementRules()), nil)
		} else if policy, ok := g.follow(via, acl.PolicyKind, link).(*acl.Policy); ok {
			source := via.to(PolicySource, policy.Name, policy.Rules)
			source.Policy = policy
			g.add(source, policy.Datacenters)
		}
	}
	for _, service := range grants.Services {
		g.services = append(g.services, held[acl.ServiceIdentity]{via, service})
	}
	for _, node := range grants.Nodes {
		g.add(via.to(NodeSource, node.Name, builtIn("builtin/node", node.Name)), []string{node.Datacenter})
	}
	for _, template := range grants.Templates {
		g.templates = append(g.templates, held[acl.Template]{via, template})
	}
	for _, link := range grants.Roles {
		if role, ok := g.follow(via, acl.RoleKind, link).(*acl.Role); ok {
			g.grants(route{IsDefault: via.IsDefault, Role: role}, role.Grants)
		}
	}
}

// namespaceDefaults counts the defaults that live in the task's namespace. How the rules
// of another namespace's policy apply here is not public, so what they mention is unknown.
func (g *gatherer) namespaceDefaults() {
	via := route{IsDefault: true}
	defaults := g.setting.Namespace
	if defaults.Unknown {
		g.doubt("", diag.Plain("the namespace's default policies and roles could not be read"), "")
	}
	inside := acl.Grants{Roles: defaults.Roles}
	for _, link := range defaults.Policies {
		outside := defaults.Outside[link.ID]
		if outside == nil || outside.Set().Unreadable != "" {
			inside.Policies = append(inside.Policies, link)
			continue
		}
		for _, rule := range outside.Set().Rules {
			g.doubt(rule.Resource, diag.Textf("%spolicy %q lives in another namespace", via, link), rule.String())
		}
	}
	g.grants(via, inside)
}

// mergeServices makes one identity of all that have one name, as the server does at each use of a token.
func (g *gatherer) mergeServices(scopedWins bool) {
	scopes := map[string][]string{}
	unscoped := map[string]bool{}
	for _, h := range g.services {
		scopes[h.grant.Name] = append(scopes[h.grant.Name], h.grant.Datacenters...)
		unscoped[h.grant.Name] = unscoped[h.grant.Name] || len(h.grant.Datacenters) == 0
	}
	for _, h := range g.services {
		name, datacenters := h.grant.Name, h.grant.Datacenters
		if unscoped[name] && len(scopes[name]) > 0 {
			if !slices.Contains(scopes[name], g.setting.Datacenter) {
				g.contested = name
			}
			if !scopedWins && len(datacenters) > 0 {
				continue
			}
			if scopedWins && len(datacenters) == 0 {
				datacenters = acl.Sorted(scopes[name])
			}
		}
		g.add(h.via.to(ServiceSource, name, builtIn("builtin/service", name)), datacenters)
	}
}

// mergeTemplates counts only the first of equal templates, whatever datacenters the others have.
func (g *gatherer) mergeTemplates() {
	seen := map[string]bool{}
	for _, h := range g.templates {
		template := h.grant
		if seen[template.Identity()] {
			continue
		}
		seen[template.Identity()] = true
		text := g.setting.Templates[template.Call()]
		if text == nil {
			text = builtIn(template.Name, template.Variables["name"])
		}
		g.add(h.via.to(TemplateSource, template.Call(), text), template.Datacenters)
	}
}

func (g *gatherer) follow(via route, kind acl.Kind, link acl.Link) acl.Object {
	found := g.estate.Get(kind, link.ID)
	if found == nil && !g.estate.WasRemoved(kind, link.ID) {
		g.doubt("", diag.Textf("%s%s %q was not found", via, kind, link), "")
	}
	return found
}

func (g *gatherer) doubt(resource rules.Resource, reason diag.Text, evidence string) {
	if g.doubts == nil {
		g.doubts = map[rules.Resource][]doubt{}
	}
	g.doubts[resource] = append(g.doubts[resource], doubt{reason, evidence})
}

// add merges the rules of one source, which applies in the given datacenters, or in all if there are none.
func (g *gatherer) add(source *Source, datacenters []string) {
	text := source.Rules
	g.datacenters = append(g.datacenters, datacenters...)
	limited, here := len(datacenters) > 0, g.setting.Datacenter
	switch {
	case limited && here != "" && !slices.Contains(datacenters, here):
		return
	case text == nil:
		g.doubt("", diag.Textf("the rules of %s are not known", source), "")
		return
	case text.Set().Unreadable != "":
		g.doubt("", diag.Textf("the rules of %s cannot be parsed", source), text.Text)
		return
	}
	g.sources = append(g.sources, source)
	for _, rule := range text.Set().Rules {
		switch {
		case Predates(g.setting.Release, rule.Resource), g.setting.IgnoresScopes && rule.Scope != rules.Scope{}:
		case rule.Scope != rules.Scope{}:
			reason := diag.Textf("%s has rules in a namespace or partition block", source)
			g.doubt(rule.Resource, reason, fmt.Sprint(rule.Scope, rule))
		case limited && here == "":
			reason := diag.Textf("%s holds only in some datacenters; %s", source, diag.Set(diag.Option("datacenter")))
			g.doubt(rule.Resource, reason, fmt.Sprint(datacenters, rule))
		default:
			g.merge(source, rule)
		}
	}
}

// Predates reports whether a release is too old to know a resource. It then ignores
// such rules, and the resource's Fallback governs what they would.
func Predates(server release.Range, resource rules.Resource) bool {
	return resource == rules.Mesh && server.Has(release.MeshRules) == release.No ||
		resource == rules.Peering && server.Has(release.PeeringRules) == release.No
}

func (g *gatherer) merge(source *Source, rule rules.Rule) {
	key := target{rule.Resource, Region{rule.Name, rule.Prefix}}
	e := g.entries[key]
	if e == nil {
		e = &entry{rule: rules.Rule{Target: rule.Target}, from: source}
		g.entries[key] = e
	}
	if !rule.Policy.IsCanonical() || !rule.Intentions.IsCanonical() {
		reason := diag.Textf("%s in %s has a level in upper case, which Consul merges wrongly", rule, source)
		e.doubt = &doubt{reason, rule.String()}
		return
	}
	if rule.Sentinel {
		e.doubt = &doubt{diag.Textf("%s in %s has Sentinel code", rule.Target, source), rule.String()}
	}
	if rules.Stronger(e.rule.Policy, rule.Policy) != e.rule.Policy {
		e.rule.Policy, e.from = rule.Policy, source
	}
	if rules.Stronger(e.rule.Intentions, rule.Intentions) != e.rule.Intentions {
		e.rule.Intentions, e.intentionsFrom = rule.Intentions, source
	}
}
