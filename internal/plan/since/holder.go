package since

import (
	"cmp"
	"iter"
	"slices"

	"keyward/internal/access"
	"keyward/internal/access/diff"
	"keyward/internal/acl"
	"keyward/internal/plan"
)

// holder is somebody who has access: some tokens that are alike, the tokens of an issuer, or a kind of login.
type holder struct {
	name string
	// tokenIn returns its token in one of the estates, or nil.
	tokenIn func(*acl.Estate) *acl.Token
	// parts are those whose gains the change asks for on its behalf too.
	parts func() []*holder
	// together yields the holders that it makes with others, as a login that meets a second condition does.
	together iter.Seq[*holder]

	// tokens has every form that its token can take, and writes has all that its access may depend on.
	tokens []*acl.Token
	writes []*write
	// wasEdited is true if its access may not be what the older files gave it.
	wasEdited bool
	// mayNotGain is true if the files do not mean this holder, so that the change asks for nothing on its behalf.
	mayNotGain bool
}

// complete works out the holder's writes, to which it adds its own. It needs the holder's tokenIn.
func (c *chooser) complete(h *holder, own ...*write) *holder {
	existing, declared := h.tokenIn(c.Existing), h.tokenIn(c.declared)
	h.tokens = append(h.tokens, existing, declared, h.tokenIn(c.Desired))
	h.tokens = slices.DeleteFunc(h.tokens, func(token *acl.Token) bool { return token == nil })
	h.writes = append(slices.DeleteFunc(own, func(w *write) bool { return w == nil }), c.writesBelow(h.tokens)...)
	h.wasEdited = c.differs(existing, declared)
	for _, w := range h.writes {
		w.holders = append(w.holders, h)
	}
	return h
}

// writesBelow follows the links of both forms of each role.
func (c *chooser) writesBelow(tokens []*acl.Token) (writes []*write) {
	seen := map[objectKey]bool{}
	var follow func(acl.Grants)
	visit := func(key objectKey) {
		if seen[key] {
			return
		}
		seen[key] = true
		if w := c.byObject[key]; w != nil {
			writes = append(writes, w)
		}
		follow(acl.GrantsOf(c.Existing.Get(key.kind, key.id)))
		follow(acl.GrantsOf(c.Desired.Get(key.kind, key.id)))
	}
	follow = func(grants acl.Grants) {
		for _, link := range grants.Roles {
			visit(objectKey{acl.RoleKind, link.ID})
		}
		for _, link := range grants.Policies {
			visit(objectKey{acl.PolicyKind, link.ID})
		}
	}
	for _, token := range tokens {
		follow(token.Grants)
	}
	return writes
}

// differs is false only if a token surely has the same access as in the older files. Either may be nil.
func (c *chooser) differs(existing, declared *acl.Token) bool {
	if existing == nil || declared == nil {
		return existing != declared
	}
	isEdited := func(o acl.Object) bool { return c.isEdited(o) && o != acl.Object(existing) }
	return !existing.SameGrants(declared.Grants) || existing.HasLegacyAccess() ||
		slices.ContainsFunc(c.Existing.Reach(existing), isEdited)
}

func (c *chooser) isEdited(existing acl.Object) bool {
	return c.declared.Get(existing.Kind(), existing.Base().ID) != existing
}

// tokenHolders leaves out the tokens that are removed, since a removal always goes ahead.
func (c *chooser) tokenHolders() (holders []*holder) {
	type class struct {
		links, declared access.Links
		isListed        bool
		write           *write
	}
	classOf := func(token *acl.Token) class {
		declared, isListed := c.declaredTokens[token.ID]
		return class{access.LinksOf(token), access.LinksOf(declared), isListed, c.byObject[keyOf(token)]}
	}
	for _, alike := range access.Classes(acl.All[*acl.Token](c.Desired), classOf) {
		token := alike[0]
		h := &holder{name: acl.Title(token)}
		declared, isListed := c.declaredTokens[token.ID]
		h.tokenIn = func(estate *acl.Estate) *acl.Token {
			if estate == c.declared && isListed {
				return declared
			}
			// Until a new generation is made, the one before it stands in.
			return cmp.Or(estate.Token(token.ID), c.Predecessor(token))
		}
		if !isListed {
			h.parts = func() []*holder { return linksOf(token) }
		}
		holders = append(holders, c.complete(h, c.byObject[keyOf(token)]))
	}
	return holders
}

// linksOf returns a holder for each link of a token outside the estate, which may gain what any of them does.
func linksOf(token *acl.Token) (parts []*holder) {
	add := func(grants acl.Grants) {
		part := &acl.Token{Grants: grants, Local: token.Local}
		parts = append(parts, &holder{tokenIn: func(*acl.Estate) *acl.Token { return part }})
	}
	for _, link := range token.Policies {
		add(acl.Grants{Policies: []acl.Link{link}})
	}
	for _, link := range token.Roles {
		add(acl.Grants{Roles: []acl.Link{link}})
	}
	return parts
}

func (c *chooser) issuerHolders() (holders []*holder) {
	for _, issuer := range c.Desired.Issuers {
		if issuer.Linked != nil {
			tokenIn := func(estate *acl.Estate) *acl.Token { return issuer.Within(estate).Linked }
			holders = append(holders, c.complete(&holder{name: "tokens of the " + acl.Title(issuer.Linked), tokenIn: tokenIn}))
		}
	}
	return holders
}

// viewsOf returns what must be read before the holders can be judged, with any of the writes left out.
func (c *chooser) viewsOf(holders []*holder) []plan.View {
	var tokens []*acl.Token
	for _, h := range holders {
		if len(h.writes) > 0 || h.together != nil {
			tokens = append(tokens, h.tokens...)
		}
	}
	return []plan.View{
		{Estate: c.Existing, Tokens: tokens}, {Estate: c.declared, Tokens: tokens}, {Estate: c.Desired, Tokens: tokens},
	}
}

// mayHaveFaults is false for a holder for whom nothing is written, or all is written and nothing was edited.
func (h *holder) mayHaveFaults() bool {
	return h.isSuspect() && slices.ContainsFunc(h.writes, func(w *write) bool { return !w.isLeft })
}

func (h *holder) isSuspect() bool {
	return h.wasEdited || h.mayNotGain || slices.ContainsFunc(h.writes, func(w *write) bool { return w.isLeft })
}

// faultsOf looks at one holder, and not at those that it makes together with others.
func (c *chooser) faultsOf(h *holder) []diff.Delta {
	if !h.mayHaveFaults() || c.isNotMade(h) {
		return nil
	}
	stateOf := func(h *holder, estate *acl.Estate) *access.TokenState {
		return access.At(estate, c.cluster, h.tokenIn(estate))
	}
	partial := diff.Partial{Desired: stateOf(h, c.Desired), Result: stateOf(h, c.result)}
	for _, baseline := range c.baselines {
		partial.Existing = append(partial.Existing, stateOf(h, baseline))
	}
	if h.mayNotGain {
		return partial.Faults()
	}
	partial.Asked = [][2]*access.TokenState{{stateOf(h, c.declared), partial.Desired}}
	if h.parts != nil {
		for _, part := range h.parts() {
			partial.Asked = append(partial.Asked, [2]*access.TokenState{stateOf(part, c.declared), stateOf(part, c.Desired)})
		}
	}
	return partial.Faults()
}

// isNotMade is true for a token whose creation is left out.
func (c *chooser) isNotMade(h *holder) bool {
	own := h.writes[0]
	return own.isLeft && own.Before == nil && own.After.Kind() == acl.TokenKind
}
