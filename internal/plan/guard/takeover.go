package guard

import (
	"keyward/internal/access"
	"keyward/internal/acl"
	"keyward/internal/plan"
)

// This file keeps a task from taking over an object through a mistake, or a coincidence of names.

// OthersAdministrator is for the option token of consul_acl, which in every other module is the credential.
func OthersAdministrator(p *plan.Plan) (r Result) {
	if len(p.Changes) == 0 || !p.NeedsEvaluator() {
		return r
	}
	for i, spec := range p.Request.Specs {
		s, isOfConsulACL := spec.(plan.TokenWithRulesSpec)
		existing, _ := p.Effects[i].Before.(*acl.Token)
		if !isOfConsulACL || s.Adopt || existing == nil {
			continue
		}
		if existing.Legacy != nil || acl.BuiltIn(existing) || p.OwnPolicy(existing) != nil {
			continue
		}
		cluster, missing := p.ClusterFor(plan.View{Estate: p.Existing, Tokens: []*acl.Token{existing}})
		if !missing.IsEmpty() {
			return Result{Missing: missing}
		}
		if mayWriteACLs(access.Of(p.Existing, cluster, existing)).Verdict() != access.Denied {
			r.refuse(s.At.To("token"), "names the token to manage, and is the secret of an administrator that consul_acl "+
				"did not make (%s); give a credential as mgmt_token, or %s to take that token over",
				acl.Title(existing), plan.SetAdopt)
		}
	}
	return r
}

// RecipeNames is for the names that a built-in recipe chooses, where no owner tells its objects from others.
// An object counts as the recipe's if its access stays the same, or if it is linked with another of the same use.
func RecipeNames(p *plan.Plan) (r Result) {
	sync := p.Request.Sync()
	if !p.Request.IsSync() || sync.Owner != "" || sync.Adopt {
		return r
	}
	useOf := map[acl.Object]*plan.BuiltInUse{}
	for i, spec := range p.Request.Specs {
		if use, existing := spec.Base().BuiltInUse, p.Effects[i].Before; use != nil && existing != nil {
			useOf[existing] = use
		}
	}
	isLinked := map[acl.Object]bool{}
	for user, use := range useOf {
		for _, used := range p.Existing.Uses(user) {
			if useOf[used] == use {
				isLinked[user], isLinked[used] = true, true
			}
		}
	}
	for i, effect := range p.Effects {
		existing := effect.Before
		change := acl.Change{Before: existing, After: effect.After}
		if use := useOf[existing]; use != nil && !isLinked[existing] && change.CanChangeAccess() && !losesNothing(change) {
			r.refuse(p.Request.Specs[i].Base().At, "%s exists, and nothing shows that the recipe %s made it; "+
				"give the recipe another name, or %s to overwrite it", acl.Title(existing), use.Recipe, plan.SetAdopt)
		}
	}
	return r
}

// losesNothing is true for a token or role that has no links, as after somebody has deleted the recipe's policy.
func losesNothing(change acl.Change) bool {
	kind, grants := change.Before.Kind(), acl.GrantsOf(change.Before)
	return (kind == acl.TokenKind || kind == acl.RoleKind) && grants.Count() == 0
}
