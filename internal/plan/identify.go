package plan

import (
	"slices"

	"keyward/internal/acl"
)

// identify returns the live token, if any. ok is false after a refusal, or while the
// server has yet to be asked about the secret.
func (s TokenSpec) identify(b *builder, family []*acl.Token) (live *acl.Token, ok bool) {
	generation := s.Generation
	if generation == 0 && len(family) > 0 {
		generation = family[len(family)-1].Generation()
	}
	named := slices.DeleteFunc(slices.Clone(family), func(t *acl.Token) bool { return t.Generation() != generation })
	// The legacy API, which alone takes a free-text secret, chooses the accessor itself.
	accessorBinds := s.Accessor != "" && (s.Secret == "" || acl.IsUUID(s.Secret))

	if !b.notMixedUp(s.Header, "secret_id", s.Secret, s.Accessor) {
		return nil, false
	}
	if live = b.Live.Token(s.Accessor); live == nil && len(named) == 1 {
		live = named[0]
	}
	if s.Secret != "" && live == nil {
		if live, ok = b.withSecret(s.Secret); !ok {
			return nil, false
		}
	}
	switch {
	case live == nil && len(named) > 1:
		b.refuse(s.at("name"), "several tokens have the name %q (a clone?): %s; delete one, or give accessor_id", s.Name, accessors(named))
	case live == nil && len(family) > 0 && generation < family[len(family)-1].Generation() && !s.Absent:
		b.refuse(s.at("generation"), "generation %d is gone, and does not come back; the newest is %d", generation, family[len(family)-1].Generation())
	case live == nil:
		return s.adopt(b, family)
	case s.Secret != "" && !b.hasSecret(live, s.Secret):
		b.refuse(s.at("secret_id"), "%s has another secret, and Consul cannot change that; make a new token, or raise generation in consul_acl_sync", acl.Title(live))
	case accessorBinds && b.Live.Token(s.Accessor) != live:
		b.refuse(s.at("accessor_id"), "%s has the accessor %s, and Consul cannot change that; give that one, or leave accessor_id out", acl.Title(live), live.ID)
	case live.Name == s.Name && s.Name != "" && live.Generation() != generation:
		b.refuse(s.at("generation"), "secret_id or accessor_id is that of generation %d; give generation %d its own, or leave it out", live.Generation(), generation)
	case len(named) > 0 && !slices.Contains(named, live):
		b.refuse(s.at("name"), "%q is the name of another token (%s); choose another name, or remove that token first", s.Name, accessors(named))
	default:
		return live, true
	}
	return nil, false
}

// adopt lets a sync take a token that has the spec's name as its description.
func (s TokenSpec) adopt(b *builder, family []*acl.Token) (*acl.Token, bool) {
	alike, sync := b.tokens.byDescription[s.Name], b.request.Sync
	if s.Name == "" || s.Accessor != "" || s.Secret != "" || len(family) > 0 || len(alike) == 0 {
		return nil, true
	}
	switch own := sync != nil && sync.Owner != "" && alike[0].Marker.Owner == sync.Owner; {
	case s.Absent && !own:
		b.warn(s.at("name"), "no token has this name, but %s has it as its description; to remove that, give accessor_id", accessors(alike))
		return nil, true
	case sync == nil:
		return nil, true
	case len(alike) > 1:
		b.refuse(s.at("name"), "several tokens have the description %q: %s; give accessor_id", s.Name, accessors(alike))
	case !own && !sync.Adopt:
		b.refuse(s.at("name"), "token %s has the description %q; set adopt: true to take it over, or choose another name", alike[0].ID, s.Name)
	default:
		return alike[0], true
	}
	return nil, false
}

// notMixedUp refuses an accessor given as a secret, and a secret given as an accessor.
// Either would read as a token that does not exist. Neither value is repeated.
func (b *builder) notMixedUp(h Header, secretOption, secret, accessor string) bool {
	if b.Live.Token(secret) != nil {
		b.refuse(h.at(secretOption), "is a token's accessor, not its secret; give the secret, or use consul_token with accessor_id")
		return false
	}
	if accessor == "" || b.Live.Token(accessor) != nil {
		return true
	}
	holder, known := b.withSecret(accessor)
	if holder != nil {
		b.refuse(h.at("accessor_id"), "is a token's secret, not its accessor; give it as secret_id")
	}
	return known && holder == nil
}
