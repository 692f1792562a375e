package since

import (
	"cmp"
	"strings"

	"keyward/internal/acl"
	"keyward/internal/plan"
)

// declare puts the objects of the older files in the place of the estate's own. All else stays as it exists,
// so that a token outside the estate gains what its links do. An object that is as declared stays the very same.
func (c *chooser) declare() {
	older := c.Request.Since.Declared
	c.declared = c.Existing.Clone()
	ids := c.idsOf(older)
	for _, listed := range c.Listed {
		c.undeclare(listed.Before)
	}
	for _, change := range c.Changes {
		c.undeclare(change.Before)
	}
	// Each kind links only to those before it.
	for _, o := range acl.All[acl.Object](older) {
		if o.Kind() == acl.TokenKind || acl.BuiltIn(o) {
			continue
		}
		declared := c.relinked(o, ids)
		declared.Base().ID = ids[keyOf(o)]
		c.declared.Put(declared)
	}
	c.declareTokens(ids)
	c.keepUnlistedLinks()
	for o := range c.Existing.Objects() {
		declared := c.declared.Get(o.Kind(), o.Base().ID)
		if declared != nil && declared != o && !(acl.Change{Before: o, After: declared}).CanChangeAccess() {
			c.declared.Put(o)
		}
	}
}

func (c *chooser) undeclare(existing acl.Object) {
	if existing != nil && existing.Kind() != acl.TokenKind && !acl.BuiltIn(existing) {
		c.declared.RemoveAlone(existing)
	}
}

// idsOf gives each object of the older files the ID of the object that it is, or that it becomes, in the plan.
func (c *chooser) idsOf(older *acl.Estate) map[objectKey]string {
	ids := map[objectKey]string{}
	rules := map[[2]string]acl.Object{}
	nameOf := func(rule *acl.BindingRule) [2]string { return [2]string{strings.ToLower(rule.AuthMethod), rule.Name} }
	for _, rule := range acl.Here[*acl.BindingRule](c.Existing) {
		rules[nameOf(rule)] = rule
	}
	for o := range older.Objects() {
		same := cmp.Or(c.Desired.Named(o.Kind(), o.Base().Name), c.Existing.Named(o.Kind(), o.Base().Name))
		if rule, isRule := o.(*acl.BindingRule); isRule && rule.Name != "" {
			same = rules[nameOf(rule)]
		}
		ids[keyOf(o)] = acl.PlannedID("declared " + o.Base().ID)
		if same != nil {
			ids[keyOf(o)] = same.Base().ID
		}
	}
	for i, spec := range c.Request.Specs {
		earlier, desired := older.Named(spec.Kind(), spec.Base().RenamedFrom), c.Effects[i].After
		if earlier != nil && desired != nil && older.Named(spec.Kind(), desired.Base().Name) == nil {
			ids[keyOf(earlier)] = desired.Base().ID
		}
	}
	return ids
}

// relinked returns a copy of an object of the older files, whose links lead into the declared estate.
func (c *chooser) relinked(o acl.Object, ids map[objectKey]string) acl.Object {
	relink := func(kind acl.Kind, given []acl.Link) (links []acl.Link) {
		for _, link := range given {
			link.ID = cmp.Or(ids[objectKey{kind, link.ID}], link.ID)
			if target := c.declared.Linked(kind, link); target != nil {
				links = append(links, acl.LinkTo(target))
			}
		}
		return links
	}
	grants := acl.GrantsOf(o)
	if grants.Count() == 0 {
		return acl.Copy(o)
	}
	grants.Policies, grants.Roles = relink(acl.PolicyKind, grants.Policies), relink(acl.RoleKind, grants.Roles)
	return acl.WithGrants(o, grants)
}

// declareTokens lets every generation of a listed token count as the one that the older files have.
func (c *chooser) declareTokens(ids map[objectKey]string) {
	c.declaredTokens = map[string]*acl.Token{}
	// The anonymous token is never pruned, but it is cleared once it is no longer listed.
	if c.byObject[objectKey{acl.TokenKind, acl.AnonymousID}] != nil {
		older := c.Request.Since.Declared.Token(acl.AnonymousID)
		c.declaredTokens[acl.AnonymousID] = c.relinked(older, ids).(*acl.Token)
	}
	generations := acl.ByName(acl.Here[*acl.Token](c.Desired))
	for i, spec := range c.Request.Specs {
		given, isToken := spec.(plan.TokenSpec)
		desired, _ := c.Effects[i].After.(*acl.Token)
		if !isToken || given.Absent {
			continue
		}
		existing, _ := c.Effects[i].Before.(*acl.Token)
		var declared *acl.Token
		if older := c.Request.Since.TokenFor(given, existing); older != nil {
			declared = c.relinked(older, ids).(*acl.Token)
			if existing != nil && plan.LinkModeOf(spec) != acl.ExactLinks {
				declared.Grants = declared.Joined(existing.Grants)
			}
		}
		for _, token := range generations[given.Token.Name] {
			c.declaredTokens[token.ID] = declared
		}
		if desired != nil {
			c.declaredTokens[desired.ID] = declared
		}
	}
}

// keepUnlistedLinks is for the roles whose files do not have all their links. The others are not asked for anew.
func (c *chooser) keepUnlistedLinks() {
	for i, spec := range c.Request.Specs {
		existing, isRole := c.Effects[i].Before.(*acl.Role)
		if !isRole || plan.LinkModeOf(spec) == acl.ExactLinks {
			continue
		}
		declared := cmp.Or[acl.Object](c.declared.Get(acl.RoleKind, existing.ID), existing)
		c.declared.Put(acl.WithGrants(existing, existing.Joined(acl.GrantsOf(declared))))
	}
}
