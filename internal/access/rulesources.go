package access

import (
	"slices"

	"keyward/internal/acl"
	"keyward/internal/acl/release"
	"keyward/internal/acl/rules"
	"keyward/internal/diag"
)

// Objects are what a token's links lead to. An *acl.Estate is such a thing.
type Objects interface {
	Get(kind acl.Kind, id string) acl.Object
	WasRemoved(kind acl.Kind, id string) bool
}

// ruleSources are the sources of a token's rules in every datacenter, before they are merged.
type ruleSources struct {
	// token is nil if it does not exist.
	token   *acl.Token
	sources []*Source
	// unknowns are about what could not be followed, by the resource that they concern.
	unknowns map[rules.Resource][]unknown
	// contested has the service identities that count in some datacenters only on some releases.
	contested []acl.ServiceIdentity
	// onOlderReleases is set if the release is unknown, and there are such identities.
	onOlderReleases *ruleSources
}

func sourcesOfToken(objects Objects, cluster acl.ClusterConfig, token *acl.Token) *ruleSources {
	scopedWins := cluster.Release.Has(release.ScopedIdentityWins)
	h := walk(objects, cluster, token, scopedWins != release.No)
	if scopedWins == release.Unknown && len(h.contested) > 0 {
		h.onOlderReleases = walk(objects, cluster, token, false)
	}
	return h
}

// SourcesOf returns all the sources that a token has in any datacenter, on any release that the servers may be.
func SourcesOf(objects Objects, cluster acl.ClusterConfig, token *acl.Token) []*Source {
	h := sourcesOfToken(objects, cluster, token)
	if h.onOlderReleases == nil {
		return h.sources
	}
	return slices.Concat(h.sources, h.onOlderReleases.sources)
}

// IsDivisible reports whether the token's access to a name depends only on the rules that cover that name.
// Otherwise something cannot be read, or depends on the release, and no part of the sources can be judged alone.
func (h *ruleSources) IsDivisible() bool {
	return len(h.unknowns) == 0 && h.onOlderReleases == nil && !slices.ContainsFunc(h.sources, (*Source).IsUnreadable)
}

// walker goes from a token to all its sources.
type walker struct {
	*ruleSources
	objects Objects
	cluster acl.ClusterConfig
	// The server merges the service identities and templates of a token and its roles, in this order.
	services  []held[acl.ServiceIdentity]
	templates []held[acl.Template]
}

func walk(objects Objects, cluster acl.ClusterConfig, token *acl.Token, scopedWins bool) *ruleSources {
	w := &walker{ruleSources: &ruleSources{token: token}, objects: objects, cluster: cluster}
	if token == nil {
		return w.ruleSources
	}
	if token.HasLegacyAccess() {
		w.add(&Source{Kind: LegacySource, Rules: token.Legacy}, nil)
	}
	w.grants(LinkPath{}, token.Grants)
	w.namespaceDefaults()
	w.mergeServices(scopedWins)
	w.mergeTemplates()
	return w.ruleSources
}

// held is something that a token has, with the role that it has it through.
type held[T any] struct {
	via   LinkPath
	grant T
}

func (w *walker) grants(via LinkPath, grants acl.Grants) {
	for _, link := range grants.Policies {
		if link.ID == acl.ManagementID {
			w.add(via.to(PolicySource, link.String(), managementRules()), nil)
		} else if policy, ok := w.follow(via, acl.PolicyKind, link).(*acl.Policy); ok {
			source := via.to(PolicySource, policy.Name, policy.Rules)
			source.Policy = policy
			w.add(source, policy.Datacenters)
		}
	}
	for _, service := range grants.Services {
		w.services = append(w.services, held[acl.ServiceIdentity]{via, service})
	}
	for _, node := range grants.Nodes {
		w.add(nodeSource(via, node.Name), []string{node.Datacenter})
	}
	for _, template := range grants.Templates {
		w.templates = append(w.templates, held[acl.Template]{via, template})
	}
	for _, link := range grants.Roles {
		if role, ok := w.follow(via, acl.RoleKind, link).(*acl.Role); ok {
			w.grants(LinkPath{IsDefault: via.IsDefault, Role: role}, role.Grants)
		}
	}
}

// namespaceDefaults counts the defaults that live in the task's namespace. How the rules
// of another namespace's policy apply here is not public, so what they mention is unknown.
func (w *walker) namespaceDefaults() {
	via := LinkPath{IsDefault: true}
	defaults := w.cluster.Namespace
	if defaults.Unknown {
		w.addUnknown(via, "", diag.Plain("the namespace's default policies and roles could not be read"), "")
	}
	inside := acl.Grants{Roles: defaults.Roles}
	for _, link := range defaults.Policies {
		outside := defaults.Outside[link.ID]
		if outside == nil || outside.Set().Unreadable != "" {
			inside.Policies = append(inside.Policies, link)
			continue
		}
		for _, rule := range outside.Set().Rules {
			w.addUnknown(via, rule.Resource, diag.Textf("%spolicy %q lives in another namespace", via, link), rule.String())
		}
	}
	w.grants(via, inside)
}

// mergeServices makes one identity of all that have one name, as the server does at each use of a token.
func (w *walker) mergeServices(scopedWins bool) {
	scopes := map[string][]string{}
	unscoped := map[string]bool{}
	for _, h := range w.services {
		scopes[h.grant.Name] = append(scopes[h.grant.Name], h.grant.Datacenters...)
		unscoped[h.grant.Name] = unscoped[h.grant.Name] || len(h.grant.Datacenters) == 0
	}
	for _, h := range w.services {
		name, datacenters := h.grant.Name, h.grant.Datacenters
		if unscoped[name] && len(scopes[name]) > 0 {
			w.contested = append(w.contested, acl.ServiceIdentity{Name: name, Datacenters: scopes[name]})
			if !scopedWins && len(datacenters) > 0 {
				continue
			}
			if scopedWins && len(datacenters) == 0 {
				datacenters = acl.Sorted(scopes[name])
			}
		}
		w.add(serviceSource(h.via, name), datacenters)
	}
}

// mergeTemplates counts only the first of equal templates, whatever datacenters the others have.
func (w *walker) mergeTemplates() {
	seen := map[string]bool{}
	for _, h := range w.templates {
		template := h.grant
		if seen[template.Identity()] {
			continue
		}
		seen[template.Identity()] = true
		w.add(templateSource(h.via, w.cluster, template), template.Datacenters)
	}
}

func (w *walker) follow(via LinkPath, kind acl.Kind, link acl.Link) acl.Object {
	found := w.objects.Get(kind, link.ID)
	if found == nil && !w.objects.WasRemoved(kind, link.ID) {
		w.addUnknown(via, "", diag.Textf("%s%s %q was not found", via, kind, link), "")
	}
	return found
}

// add notes a source that applies in the given datacenters, or in all if there are none.
func (w *walker) add(source *Source, datacenters []string) {
	source.datacenters = datacenters
	w.sources = append(w.sources, source)
}

func (w *walker) addUnknown(via LinkPath, resource rules.Resource, reason diag.Text, evidence string) {
	if w.unknowns == nil {
		w.unknowns = map[rules.Resource][]unknown{}
	}
	w.unknowns[resource] = append(w.unknowns[resource], unknown{reason, evidence, via.IsDefault})
}
