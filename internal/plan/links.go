package plan

import (
	"cmp"
	"slices"

	"keyward/internal/acl"
	"keyward/internal/diag"
	"keyward/internal/diag/spelling"
)

// resolveLinks returns the grants with the ID and the stored name of its target in each link.
func (b *builder) resolveLinks(h Header, given acl.Grants, mode acl.LinkMode) acl.Grants {
	given.Policies = b.resolveList(h, acl.PolicyKind, given.Policies, mode)
	given.Roles = b.resolveList(h, acl.RoleKind, given.Roles, mode)
	return given
}

func (b *builder) resolveList(h Header, kind acl.Kind, given []acl.Link, mode acl.LinkMode) []acl.Link {
	find := b.resolve
	if mode == acl.RemoveLinks {
		find = b.resolveForRemoval
	}
	links := slices.Clone(given)
	for i, link := range given {
		links[i] = link.ByName()
		if target := find(h.at(kind.ListKey(), i), kind, link); target != nil {
			links[i] = acl.LinkTo(target)
		}
	}
	return links
}

func (b *builder) resolveForRemoval(at diag.Path, kind acl.Kind, link acl.Link) acl.Object {
	target := b.Existing.Linked(kind, link.ByName())
	if target == nil {
		b.warn(at, "%s %q does not exist, so there is no link to remove; check its spelling", kind, link)
	}
	return target
}

// resolve returns the planned object that a link means, or reports that there is none.
func (b *builder) resolve(at diag.Path, kind acl.Kind, link acl.Link) acl.Object {
	target := b.Desired.Linked(kind, link.ByName())
	switch {
	case target == nil && acl.IsPending(link.ID):
		b.warn(at, "%s %q has yet to be made, so check mode cannot tell what access it gives", kind, link.ByName())
	case target == nil:
		b.reportMissingTarget(at, kind, link)
	case b.willPrune(target):
		b.fail(at, "%s is no longer listed and would be pruned; list it again, or remove this link", acl.Title(target))
	}
	return target
}

func (b *builder) reportMissingTarget(at diag.Path, kind acl.Kind, link acl.Link) {
	// In check mode, an earlier task may be the one that creates the target. A sync lists it itself.
	mayExist := b.Request.AllowsOutsideLinks() || b.Request.IsOneObject() && b.Request.Mode() != Apply
	report := b.Problems.Auditedf
	if !mayExist {
		report = func(at diag.Place, format string, args ...any) { b.fail(at.Path, format, args...) }
	}
	where := ""
	if b.Request.IsOffline() {
		where = " in this estate"
	}
	report(diag.Place{Path: at}, "%s %q does not exist%s%s", kind, link, where, b.adviceOnMissingTarget(kind, link))
}

// maxSpellingHints bounds the time that is spent on suggestions when a whole list is missing.
const maxSpellingHints = 20

func (b *builder) adviceOnMissingTarget(kind acl.Kind, link acl.Link) diag.Text {
	advice := diag.Plain("; create it first")
	switch {
	case b.Request.AllowsOutsideLinks():
		advice = diag.Plain("; list it here, unless it lives elsewhere")
	case b.Request.IsOffline():
		advice = diag.Either("; list it here", "; list it here, or if it lives elsewhere, give --outside-links warn")
	}
	if b.Desired.Get(kind, link.Name) != nil {
		return diag.Plain(" by that name; for an ID, write {id: ...}")
	}
	// Policies and roles are easily put in each other's list.
	for _, other := range []acl.Kind{acl.PolicyKind, acl.RoleKind} {
		if kind != acl.AuthMethodKind && other != kind && b.Existing.Named(other, link.Name) != nil {
			return diag.Textf("%s, or if the %s of that name is meant, list it under %s", advice, other, other.ListKey())
		}
	}
	if len(b.Problems) >= maxSpellingHints {
		return advice
	}
	return cmp.Or(diag.Plain(spelling.Hint(link.Name, namesOf(b.Desired, kind))), advice)
}

func namesOf(estate *acl.Estate, kind acl.Kind) []string {
	var names []string
	for o := range estate.Objects() {
		if o.Kind() == kind {
			names = append(names, o.Base().Name)
		}
	}
	return acl.Sorted(names)
}

// warnOfSimilarName is for an object that links: add is about to create, although it was probably meant to exist.
func (b *builder) warnOfSimilarName(h Header, created acl.Object, existing []string) {
	if created.Base().Name == "" || len(b.Problems) >= maxSpellingHints {
		return
	}
	if hint := spelling.Hint(created.Base().Name, existing); hint != "" {
		b.warn(h.at("name"), "%s does not exist, so links: add creates it%s", acl.Title(created), hint)
	}
}
