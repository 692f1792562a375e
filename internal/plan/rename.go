package plan

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"keyward/internal/acl"
)

// This file has the option renamed_from, by which an object keeps its ID, its secret and its links.

// nameKey is equal for two names that mean the same object. Keyward's names for tokens count case, and Consul's do not.
func nameKey(kind acl.Kind, name string) string {
	if kind.HasUniqueNames() {
		name = strings.ToLower(name)
	}
	return kind.Key() + " " + name
}

// renames reports whether an object still has the spec's earlier name.
func (h Header) renames(existing acl.Object) bool {
	return h.RenamedFrom != "" && nameKey(existing.Kind(), existing.Base().Name) == nameKey(existing.Kind(), h.RenamedFrom)
}

// renames rejects an earlier name that is still in use, or that two specs claim.
func (v *validator) renames(specs []Spec) {
	listed, isTaken := map[string]int{}, map[string]bool{}
	for _, spec := range specs {
		listed[nameKey(spec.Kind(), spec.name())]++
	}
	for _, spec := range specs {
		h := spec.Base()
		if h.RenamedFrom == "" {
			continue
		}
		at, earlier := h.at("renamed_from"), nameKey(spec.Kind(), h.RenamedFrom)
		others := listed[earlier]
		if earlier == nameKey(spec.Kind(), spec.name()) { // only the case changes
			others--
		}
		switch {
		case spec.name() == "":
			v.Errorf(at, "needs name, which is the new name")
		case spec.Kind() == acl.TokenKind && (spec.name() == acl.Anonymous || h.RenamedFrom == acl.Anonymous):
			v.Errorf(at, "anonymous is the built-in token, which cannot be renamed")
		case others > 0:
			v.Errorf(at, "the estate still lists %s %q; remove that, or leave renamed_from out", spec.Kind(), h.RenamedFrom)
		case isTaken[earlier]:
			v.Errorf(at, "another %s is renamed from %q too; keep one", spec.Kind(), h.RenamedFrom)
		}
		isTaken[earlier] = true
	}
}

// findRenamed returns the existing policy, role or auth method that has a spec's name, or else its earlier one.
func (b *builder) findRenamed(h Header, given acl.Object) (found acl.Object, ok bool) {
	found = b.Existing.Named(given.Kind(), given.Base().Name)
	earlier := b.Existing.Named(given.Kind(), h.RenamedFrom)
	switch {
	case earlier == nil || earlier.Base().Name == given.Base().Name:
		return found, true
	case acl.BuiltIn(earlier):
		b.fail(h.at("renamed_from"), "%s is built in; make a policy of your own", acl.Title(earlier))
		return nil, false
	case found != nil && found != earlier:
		b.failBoth(h, earlier, found)
		return nil, false
	case found == earlier && !h.Absent:
		b.fail(h.at("renamed_from"), "Consul cannot change only the case of a name; keep %q, "+
			"or rename it to a third name first, and from that in a second run", earlier.Base().Name)
		b.listed[earlier] = true // it must not look as if it were to be pruned
		return nil, false
	}
	b.noteRename(h, earlier, given.Base().Name)
	return earlier, true
}

// Renamed returns the existing objects that a spec names in renamed_from.
func (p *Plan) Renamed(spec Spec) (objects []acl.Object) {
	name := spec.Base().RenamedFrom
	if name == spec.name() {
		return nil
	}
	if earlier := p.Existing.Named(spec.Kind(), name); earlier != nil {
		objects = append(objects, earlier)
	}
	if spec.Kind() == acl.TokenKind {
		for _, earlier := range p.tokens.byName[name] {
			objects = append(objects, earlier)
		}
	}
	return objects
}

// familyOf returns the existing tokens that have a spec's name, or else its earlier one.
func (s TokenSpec) familyOf(b *builder) (family generations, ok bool) {
	family, earlier := b.tokens.byName[s.Token.Name], b.tokens.byName[s.RenamedFrom]
	switch {
	case earlier == nil || s.RenamedFrom == s.Token.Name:
		return family, true
	case family != nil:
		b.failBoth(s.Header, earlier.newest(), family.newest())
		return slices.Concat(family, earlier), false
	case s.RetireBefore > earlier.newestNumber():
		b.fail(s.at("renamed_from"), "every token of the earlier name would be retired; "+
			"rename it first, and rotate it in a second run")
		return earlier, false
	}
	b.noteRename(s.Header, earlier.newest(), s.Token.Name)
	return earlier, true
}

func (b *builder) failBoth(h Header, earlier, later acl.Object) {
	b.fail(h.at("renamed_from"), "both %s and %s exist; remove one, or leave renamed_from out",
		acl.Title(earlier), acl.Title(later))
}

func (b *builder) noteRename(h Header, earlier acl.Object, name string) {
	if !h.Absent {
		b.remarkOn(earlier, "", "%s is renamed to %q", acl.Title(earlier), name)
	}
}

// renameLinks gives the existing links to renamed objects their new names, as the server
// will. A link is by ID, so its holder must not look changed.
func (b *builder) renameLinks() {
	newNames := map[acl.Object]string{}
	for _, spec := range b.Request.Specs {
		if earlier := b.Existing.Named(spec.Kind(), spec.Base().RenamedFrom); earlier != nil && !spec.Base().Absent {
			newNames[earlier] = spec.name()
		}
	}
	if len(newNames) == 0 {
		return
	}
	renamed := func(kind acl.Kind, links []acl.Link) []acl.Link {
		links = slices.Clone(links)
		for i, link := range links {
			links[i].Name = cmp.Or(newNames[b.snapshot.Estate.Get(kind, link.ID)], link.Name)
		}
		return links
	}
	for o := range b.snapshot.Estate.Objects() {
		holder := b.Existing.Get(o.Kind(), o.Base().ID)
		existing, desired := acl.GrantsOf(holder), acl.GrantsOf(holder)
		desired.Policies, desired.Roles = renamed(acl.PolicyKind, existing.Policies), renamed(acl.RoleKind, existing.Roles)
		if !slices.Equal(existing.Policies, desired.Policies) || !slices.Equal(existing.Roles, desired.Roles) {
			holder = acl.WithGrants(holder, desired)
			b.Existing.Put(holder)
			b.Desired.Put(holder)
		}
	}
}

// warnOfReplacedTokens is for what looks like a rename, or the revert of one, but gives the token's
// clients a dead secret.
func (b *builder) warnOfReplacedTokens() {
	// A policy or role that comes or goes in the same plan may have been renamed too.
	comesOrGoes := map[string]bool{}
	for _, change := range b.Changes {
		if change.Before == nil || change.After == nil {
			comesOrGoes[cmp.Or(change.Before, change.After).Base().ID] = true
		}
	}
	linksOf := func(token *acl.Token) string {
		grants := token.Grants
		for _, links := range []*[]acl.Link{&grants.Policies, &grants.Roles} {
			*links = slices.DeleteFunc(slices.Clone(*links), func(link acl.Link) bool { return comesOrGoes[link.ID] })
		}
		return fmt.Sprintf("%d %#v", token.Count(), acl.Compared(&acl.Token{Grants: grants}, nil))
	}
	removed := map[string]*acl.Token{}
	for _, change := range b.Changes {
		if token, ok := change.Before.(*acl.Token); ok && change.After == nil && token.Name != "" && token.Count() > 0 {
			removed[linksOf(token)] = token
		}
	}
	for i, effect := range b.Effects {
		created, isToken := effect.After.(*acl.Token)
		if !isToken || effect.Before != nil || len(removed) == 0 {
			continue
		}
		if old := removed[linksOf(created)]; old != nil && old.Name != created.Name {
			b.warn(b.Request.Specs[i].Base().At, "%s is removed, and %s is created with similar links and another secret; "+
				"if that is a rename, keep the secret with renamed_from: %q", acl.Title(old), acl.Title(created), old.Name)
		}
	}
}
