package plan

import (
	"cmp"
	"slices"

	"keyward/internal/acl"
)

// identify returns the existing token that a spec means, or nil if it means a new one. family holds the tokens
// that have the spec's name. ok is false after a failure, and while a secret has yet to be searched for.
func (s TokenSpec) identify(b *builder, family generations) (existing *acl.Token, ok bool) {
	given := s.Token
	if !b.checkNotSwapped(s.Header, "secret_id", given.Secret, given.ID) {
		return nil, false
	}
	generation := cmp.Or(given.Marker.Generation, family.newestNumber())
	named := family.numbered(generation)

	existing = b.tokenHere(given.ID)
	if existing == nil && len(named) == 1 {
		existing = named[0]
	}
	if existing == nil && given.Secret != "" {
		existing, ok = b.searchForSecret(given.Secret)
		if !ok {
			return nil, false
		}
	}

	switch {
	case existing != nil:
		return existing, s.checkIdentitiesAgree(b, existing, named, generation)
	case len(named) > 1:
		b.fail(s.at("name"), "several tokens have the name %q (a clone?): %s; delete one, or give accessor_id",
			given.Name, accessors(named))
	case generation < family.newestNumber() && !s.Absent:
		b.fail(s.at("generation"), "generation %d is gone, and does not come back; the newest is %d",
			generation, family.newestNumber())
	case given.Name != "" && given.ID == "" && given.Secret == "" && len(family) == 0:
		return s.identifyByDescription(b)
	default:
		return nil, true
	}
	return nil, false
}

// checkIdentitiesAgree rejects a spec whose name, accessor and secret do not all belong to the token that was found.
func (s TokenSpec) checkIdentitiesAgree(b *builder, existing *acl.Token, named []*acl.Token, generation int) bool {
	given := s.Token
	// Only the legacy API accepts a secret that is not a UUID, and it chooses the accessor itself.
	accessorCounts := given.ID != "" && (given.Secret == "" || acl.IsUUID(given.Secret))
	switch {
	case given.Secret != "" && !b.confirmSecret(existing, given.Secret):
		b.fail(s.at("secret_id"), "%s has another secret, and Consul cannot change that; "+
			"make a new token, or raise generation", acl.Title(existing))
	case accessorCounts && b.tokenHere(given.ID) != existing:
		b.fail(s.at("accessor_id"), "%s has the accessor %s, and Consul cannot change that; "+
			"give that one, or leave accessor_id out", acl.Title(existing), existing.ID)
	case given.Name != "" && existing.Name == given.Name && existing.Generation() != generation:
		b.fail(s.at("generation"), "secret_id or accessor_id is that of generation %d; "+
			"give generation %d its own, or leave it out", existing.Generation(), generation)
	case len(named) > 0 && !slices.Contains(named, existing):
		b.fail(s.at("name"), "%q is the name of another token (%s); choose another name, or remove that token first",
			given.Name, accessors(named))
	default:
		return true
	}
	return false
}

// identifyByDescription lets a sync take a nameless token that has the spec's name as its description.
func (s TokenSpec) identifyByDescription(b *builder) (existing *acl.Token, ok bool) {
	name := s.Token.Name
	candidates := b.tokens.byDescription[name]
	if len(candidates) == 0 {
		return nil, true
	}
	sync := b.Request.Sync()
	isOwn := sync.MayHave(candidates[0].Marker.Owner)
	// That is how keyward export lists such a token, and a sync without an owner takes nothing over.
	isExported := b.Request.IsAuthoritative() && s.Token.Description == name && sync.Owner == ""
	switch {
	case s.Absent && !isOwn:
		b.warn(s.at("name"), "no token has this name, but %s has it as its description; to remove that, give accessor_id",
			accessors(candidates))
		return nil, true
	case b.Request.IsOneObject():
		return nil, true
	case !isOwn && !sync.Adopt && b.Request.Since.TokenFor(s, nil) != nil:
		return nil, true // it may have lost its marker, and is unmanaged
	case len(candidates) > 1:
		b.fail(s.at("name"), "several tokens have the description %q: %s; give accessor_id", name, accessors(candidates))
		return nil, false
	case !isOwn && !sync.Adopt && !isExported:
		b.fail(s.at("name"), "token %s has the description %q; %s to take it over, or choose another name",
			candidates[0].ID, name, SetAdopt)
		return nil, false
	}
	return candidates[0], true
}

// checkNotSwapped rejects an accessor that is given as a secret, and a secret that is given as an accessor.
// Either would otherwise look like a token that does not exist. The messages repeat neither value.
func (b *builder) checkNotSwapped(h Header, secretOption, secret, accessor string) bool {
	if b.Existing.Token(secret) != nil {
		b.fail(h.at(secretOption),
			"is a token's accessor, not its secret; give the secret, or use consul_token with accessor_id")
		return false
	}
	if accessor == "" || b.Existing.Token(accessor) != nil {
		return true
	}
	holder, searched := b.searchForSecret(accessor)
	if holder != nil {
		b.fail(h.at("accessor_id"), "is a token's secret, not its accessor; give it as secret_id")
	}
	return searched && holder == nil
}
