package order

import (
	"slices"

	"keyward/internal/access"
	"keyward/internal/access/diff"
	"keyward/internal/acl"
)

// holder is the tokens that get their access in the same way in every state.
type holder struct {
	*graph
	tokens       []*acl.Token
	prohibitions *prohibitions
	isCaller     bool
	// removal is the detached step that removes them, if there is one.
	removal *step
	ends    diff.Transition
}

// holderKey is equal for the tokens of one holder.
type holderKey struct {
	existing, desired access.Links
	// own and method are the steps of the token and of its auth method, which may be nil.
	own, method  *step
	prohibitions string
	isCaller     bool
}

// findSubproblems also tells each step about its subproblems, and lets each new token wait for what it depends on.
func (g *graph) findSubproblems() (subproblems []*subproblem) {
	for _, s := range g.steps {
		if s.isDetached && s.makesToken() {
			s.needs = append(s.needs, g.stepsBehind(false, s.After.(*acl.Token))...)
		}
	}
	banned := newProhibitions(g.Input)
	splitter := newSplitter(g)
	keyOf := func(token *acl.Token) holderKey {
		return holderKey{
			existing: access.LinksOf(g.Existing.Token(token.ID)), desired: access.LinksOf(g.Desired.Token(token.ID)),
			own: g.stepOf(acl.TokenKind, token.ID), method: g.removalOfMethod(token),
			prohibitions: banned.keyOf(token), isCaller: g.isCaller(token),
		}
	}
	for _, tokens := range access.Classes(g.affectedTokens(), keyOf) {
		h := &holder{graph: g, tokens: tokens, prohibitions: banned, isCaller: g.isCaller(tokens[0])}
		subproblems = append(subproblems, h.divide(splitter)...)
	}
	for _, sub := range subproblems {
		for _, s := range sub.steps {
			s.subproblems = append(s.subproblems, sub)
		}
	}
	return subproblems
}

func (g *graph) isCaller(token *acl.Token) bool {
	return g.LocksOut != nil && token.ID == g.Existing.CallerID
}

// affectedTokens returns those that can be in a state between two writes, in their planned form where they have one.
func (g *graph) affectedTokens() []*acl.Token {
	if !slices.ContainsFunc(g.steps, (*step).needsPlace) {
		return nil
	}
	removed := acl.Select(g.Existing, func(t *acl.Token) bool { return g.Desired.Token(t.ID) == nil })
	return slices.DeleteFunc(append(acl.All[*acl.Token](g.Desired), removed...), func(t *acl.Token) bool {
		own := g.stepOf(acl.TokenKind, t.ID)
		return own != nil && own.isDetached && own.makesToken()
	})
}

// removalOfMethod returns the step that removes the auth method of a login's token, or nil.
func (g *graph) removalOfMethod(token *acl.Token) *step {
	if s := g.stepOf(acl.AuthMethodKind, token.AuthMethod); s != nil && s.After == nil && token.OtherDatacenter == "" {
		return s
	}
	return nil
}

// stepsBehind returns the steps of the roles and policies that a token has at the end, or withOld, in any state.
func (g *graph) stepsBehind(withOld bool, token *acl.Token) (steps []*step) {
	seen := map[objectKey]bool{}
	var visit func(o acl.Object)
	follow := func(kind acl.Kind, links []acl.Link) {
		for _, link := range links {
			if seen[keyOf(kind, link.ID)] {
				continue
			}
			seen[keyOf(kind, link.ID)] = true
			if s := g.stepOf(kind, link.ID); s != nil && !s.neutral {
				steps = append(steps, s)
			}
			visit(g.Desired.Get(kind, link.ID))
			if withOld {
				visit(g.Existing.Get(kind, link.ID))
			}
		}
	}
	visit = func(o acl.Object) {
		follow(acl.PolicyKind, acl.GrantsOf(o).Policies)
		follow(acl.RoleKind, acl.GrantsOf(o).Roles)
	}
	visit(token)
	if withOld {
		visit(g.Existing.Get(acl.TokenKind, token.ID))
	}
	visit(&acl.Token{Grants: g.Cluster.Namespace.Grants})
	return steps
}

// divide splits the steps that the holder depends on into sets that have no bearing on each other.
func (h *holder) divide(splitter *splitter) []*subproblem {
	token := h.tokens[0]
	steps := h.stepsBehind(true, token)
	for _, s := range []*step{h.stepOf(acl.TokenKind, token.ID), h.removalOfMethod(token)} {
		switch {
		case s == nil || s.neutral:
		case s.isDetached:
			h.removal = s
		default:
			steps = append(steps, s)
		}
	}
	// One step leaves no state in between, unless the token goes afterwards. It may also lock the caller out.
	matters := func(steps []*step, isCaller bool) bool {
		return len(steps) > 1 || len(steps) == 1 && (isCaller || h.removal != nil)
	}
	if !matters(steps, h.isCaller) {
		return nil
	}

	slices.SortFunc(steps, func(a, b *step) int { return a.index - b.index })
	h.ends.Before = access.At(h.Existing, h.Cluster, h.Existing.Token(token.ID))
	h.ends.After = access.At(h.Desired, h.Cluster, h.Desired.Token(token.ID))
	isIdle := func(s *subproblem) bool { return !matters(s.steps, s.decidesCaller) }
	return slices.DeleteFunc(splitter.split(h, steps), isIdle)
}
