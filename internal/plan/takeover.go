package plan

import (
	"keyward/internal/access"
	"keyward/internal/acl"
)

// This file keeps a task from taking over an object through a slip, or a coincidence of names.

// checkOthersAdministrator is for the option token of consul_acl, which in every other module is the credential.
func (b *builder) checkOthersAdministrator() {
	if len(b.Changes) == 0 || !b.evaluatesAccess() {
		return
	}
	for i, spec := range b.request.Specs {
		s, isOfConsulACL := spec.(TokenWithRulesSpec)
		existing, _ := b.Effects[i].Before.(*acl.Token)
		if !isOfConsulACL || s.Adopt || existing == nil || existing.Legacy != nil || acl.BuiltIn(existing) || b.ownPolicy(existing) != nil {
			continue
		}
		if !b.prepare(View{b.Existing, []*acl.Token{existing}}) {
			return
		}
		if mayWriteACLs(access.Of(b.Existing, b.cluster, existing)).Verdict() != access.Denied {
			b.refuse(s.at("token"), "names the token to manage, and is the secret of an administrator that consul_acl "+
				"did not make (%s); give a credential as mgmt_token, or %s to take that token over", acl.Title(existing), setAdopt)
		}
	}
}

// checkRecipeNames is for the names that a built-in recipe chooses, where no owner tells its objects from others.
// An object counts as the recipe's if its access stays the same, or if it is linked with another of the same use.
func (b *builder) checkRecipeNames() {
	sync := b.request.Sync()
	if !b.request.IsSync() || sync.Owner != "" || sync.Adopt {
		return
	}
	useOf := map[acl.Object]*BuiltInUse{}
	for i, spec := range b.request.Specs {
		if use, existing := spec.Base().BuiltInUse, b.Effects[i].Before; use != nil && existing != nil {
			useOf[existing] = use
		}
	}
	isLinked := map[acl.Object]bool{}
	for user, use := range useOf {
		for _, used := range b.Existing.Uses(user) {
			if useOf[used] == use {
				isLinked[user], isLinked[used] = true, true
			}
		}
	}
	for i, effect := range b.Effects {
		existing := effect.Before
		change := acl.Change{Before: existing, After: effect.After}
		if use := useOf[existing]; use != nil && !isLinked[existing] && change.CanChangeAccess() && !losesNothing(change) {
			b.refuse(b.request.Specs[i].Base().At, "%s exists, and nothing shows that the recipe %s made it; "+
				"give the recipe another name, or %s to overwrite it", acl.Title(existing), use.Recipe, setAdopt)
		}
	}
}

// losesNothing is true for a token or role that has no links, as after somebody has deleted the recipe's policy.
func losesNothing(change acl.Change) bool {
	kind, grants := change.Before.Kind(), acl.GrantsOf(change.Before)
	return (kind == acl.TokenKind || kind == acl.RoleKind) && grants.Count() == 0
}
