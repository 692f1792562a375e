package plan

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"keyward/internal/acl"
	"keyward/internal/diag"
)

// TokenSpec is what a task says about a token. Any of its name, accessor and secret identifies it.
// A generation of 0 means the newest one that exists.
type TokenSpec struct {
	Header
	Token acl.Token
	Links acl.LinkMode
	// RetireBefore is the oldest generation to keep.
	RetireBefore int
}

func (s TokenSpec) name() string           { return s.Token.Name }
func (s TokenSpec) description() string    { return s.Token.Description }
func (s TokenSpec) declared() []acl.Object { return []acl.Object{&s.Token} }
func (TokenSpec) Kind() acl.Kind           { return acl.TokenKind }
func (TokenSpec) kindsToLoad() []acl.Kind  { return acl.AccessKinds }

// withAnonymousResolved replaces the word "anonymous", as a name or an accessor, with the built-in token's accessor.
func (s TokenSpec) withAnonymousResolved() TokenSpec {
	token := &s.Token
	if token.ID == acl.Anonymous || token.ID == "" && token.Name == acl.Anonymous {
		token.ID = acl.AnonymousID
	}
	if token.ID == acl.AnonymousID && token.Name == acl.Anonymous {
		token.Name = ""
	}
	return s
}

func (s TokenSpec) validate(v *validator) {
	token := s.withAnonymousResolved().Token
	v.noMarker(s.at("description"), token.Description)
	v.secret(s.at("secret_id"), token.Secret)
	v.identities(s.Header, token.Grants)
	v.expiry(s)
	if v.inProject && token.Secret != "" {
		v.Errorf(s.at("secret_id"), "may not be used in a project, whose files are made to be shared; "+
			"leave it out to have a secret made, or identify an existing token by accessor_id")
	}
	v.noSecretIn(s.at("name"), token.Name, token.Secret)
	v.noSecretIn(s.at("description"), token.Description, token.Secret)
	switch accessor := token.ID; {
	case token.Name == acl.Anonymous:
		v.Errorf(s.at("name"), "anonymous is the built-in token; leave accessor_id out, or choose another name")
	case acl.IsPending(accessor):
		v.pending(s.at("accessor_id"))
	case accessor != "" && !acl.IsUUID(accessor):
		v.Errorf(s.at("accessor_id"), "must be a UUID, or anonymous; to identify the token by a name, use name")
	case acl.IsReserved(accessor) && accessor != acl.AnonymousID:
		v.Errorf(s.at("accessor_id"), "is a value that Consul reserves; use a random UUID")
	case accessor != "" && strings.EqualFold(accessor, token.Secret):
		v.Errorf(s.at("accessor_id"), "must differ from secret_id, since an accessor is not secret")
	}
	v.rotation(s.withAnonymousResolved())
	v.links(s.Header, token.Grants)
	if token.Name == "" && token.ID == "" && token.Secret == "" {
		v.unidentifiedToken(s.Header, "name", "accessor_id", "secret_id")
	}
}

func (s TokenSpec) plan(b *builder) Effect {
	s = s.withAnonymousResolved()
	if !s.declareIdentities(b) {
		return Effect{}
	}
	var existing *acl.Token
	family, ok := s.familyOf(b)
	if ok {
		s = s.withoutGoingBack(b, family)
		existing, ok = s.identify(b, family)
	}
	if !ok || !s.checkGeneration(b, existing, family) {
		// A token that has failed must not look unlisted, and so be pruned as well.
		for _, token := range family {
			b.listed[token] = true
		}
		return Effect{}
	}
	if s.Absent {
		return s.planAbsent(b, existing, family)
	}
	if s.hasLostMarker(b, existing) {
		return s.planUnmarked(b, existing, family)
	}
	return s.planPresent(b, existing, family)
}

func (s TokenSpec) declareIdentities(b *builder) bool {
	declare := func(option, value string) bool {
		return value == "" || b.declare(s.at(option), "a token with this "+option, value)
	}
	return declare("name", s.Token.Name) &&
		declare("accessor_id", strings.ToLower(s.Token.ID)) &&
		declare("secret_id", s.Token.Secret)
}

// checkGeneration rejects a generation that would seem to do something that it does not.
func (s TokenSpec) checkGeneration(b *builder, existing *acl.Token, family generations) bool {
	if !s.checkNewest(b, existing, family) {
		return false
	}
	if !s.Absent && existing != nil && existing.Name != s.Token.Name && s.Token.Generation() > existing.Generation() {
		b.fail(s.at("generation"), "%s would only be renamed, and keep its secret; "+
			"give it the name first, and raise generation in a second run", acl.Title(existing))
		return false
	}
	return true
}

func (s TokenSpec) planAbsent(b *builder, existing *acl.Token, family generations) Effect {
	for _, other := range family.otherThan(existing) {
		b.settle(s.Header, other, nil)
	}
	return b.deliver(s.Header, b.settle(s.Header, orNil(existing), nil), family, s.Token.Secret)
}

func (s TokenSpec) planPresent(b *builder, existing *acl.Token, family generations) Effect {
	if existing == nil && len(family) == 0 && s.Links == acl.RemoveLinks {
		b.warn(s.At, "the token does not exist, so there is no link to remove; check what identifies it")
		return Effect{}
	}
	s.Token.Grants = b.resolveLinks(s.Header, s.Token.Grants, s.Links)

	var desired *acl.Token
	if existing == nil {
		desired = s.draftNew(b, family)
		s.checkNotRevived(b, desired)
		if desired.IsOver(b.Now) {
			return s.planExpired(b, desired, family)
		}
		s.warnOfNewSecret(b)
		b.noteSuccession(family.newest(), desired)
	} else {
		desired = s.draftUpdate(b, existing)
	}
	s.planOtherGenerations(b, family.otherThan(existing), desired)
	isScoped := func(identity acl.ServiceIdentity) bool { return len(identity.Datacenters) > 0 }
	if desired.Local && slices.ContainsFunc(desired.Services, isScoped) {
		b.fail(s.at("service_identities"), "a local token is valid in one datacenter only; leave datacenters out")
	}
	return b.deliver(s.Header, b.settle(s.Header, orNil(existing), desired), family, s.Token.Secret)
}

// draftNew returns a new token. A new generation starts from what the newest one has.
func (s TokenSpec) draftNew(b *builder, family generations) *acl.Token {
	desired := &acl.Token{}
	if newest := family.newest(); newest != nil {
		if !b.Request.IsAuthoritative() {
			desired.Description = newest.Description
		}
		desired.Local = newest.Local
		if b.Request.Project == nil && !s.Given.Has(acl.ExpiryField) {
			desired.Lifetime = newest.Lifetime
		}
		desired.Grants = newest.Grants
	}
	acl.Initialize(desired, &s.Token, s.Given, s.Links)
	desired.ID = cmp.Or(s.Token.ID, b.plannedID())
	desired.Marker.Generation = cmp.Or(s.Token.Marker.Generation, family.newestNumber())
	if s.Links == acl.AddLinks && len(family) == 0 {
		b.warnOfSimilarName(s.Header, desired, slices.Sorted(maps.Keys(b.tokens.byName)))
	}
	if desired.NeedsPlaceholder() && (desired.Local || desired.Expires()) {
		b.fail(s.at("secret_id"), "a token that is local or expires needs a UUID as its secret")
	}
	return desired
}

func (s TokenSpec) draftUpdate(b *builder, existing *acl.Token) *acl.Token {
	s.checkImmutable(b, existing)
	desired := draft(b, s.Header, existing, &s.Token, s.Links)
	if s.Token.Name != "" || b.Request.IsAuthoritative() {
		desired.Name = cmp.Or(s.Token.Name, existing.NativeName)
	}
	if existing.ID == acl.AnonymousID && b.Request.IsAuthoritative() && !s.Given.Has(acl.DescriptionField) {
		desired.Description = acl.AnonymousDescription
	}

	secretIsWanted := b.Request.Sync().ReturnSecrets
	if existing.MaybeLegacy || secretIsWanted && existing.Secret == "" {
		b.requireFullRead(existing)
	}
	if secretIsWanted && existing.Secret == "" && !existing.IsListEntry {
		b.warn(diag.Path{"return_secrets"}, `the secret of %s is null, because Consul hides it from a caller `+
			`without acl = "write"; use another mgmt_token`, acl.Title(existing))
	}
	if existing.Legacy != nil {
		s.upgrade(b, existing, desired)
	}
	return desired
}

func (s TokenSpec) checkImmutable(b *builder, existing *acl.Token) {
	if s.Given.Has(acl.LocalField) && s.Token.Local != existing.Local {
		b.fail(s.at("local"), "%s has local: %t, and Consul cannot change that; make a new token",
			acl.Title(existing), existing.Local)
	}
	s.checkExpiry(b, existing)
}

// upgrade deals with a legacy token, which any update turns into a current one without its embedded rules.
// A sync always upgrades it, while a single task does so only if it has something else to change.
func (s TokenSpec) upgrade(b *builder, existing, desired *acl.Token) {
	isOneObject := b.Request.IsOneObject()
	if isOneObject && !existing.Placeholder && acl.Same(existing, desired) {
		return
	}
	editsLinks := s.Links == acl.AddLinks || s.Links == acl.RemoveLinks
	replacesRules := !isOneObject && !editsLinks && desired.Count() > 0
	if existing.HasLegacyAccess() && !existing.Placeholder && !replacesRules {
		b.fail(s.At, "%s is a legacy token, and this update would erase its rules; upgrade it with consul_acl, "+
			"or sync what consul_acl_info exports for it", acl.Title(existing))
	}
	desired.Legacy = nil
	desired.Placeholder = false
}
