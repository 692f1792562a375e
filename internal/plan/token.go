package plan

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"keyward/internal/acl"
	"keyward/internal/secretfile"
)

// TokenSpec is what a task says about a token. Any of Name, Accessor and Secret identifies it.
type TokenSpec struct {
	Header
	Accessor, Secret string
	Grants           GrantsSpec
	Local            *bool
	Lifetime         time.Duration
	// Generation is 0 for the newest that exists.
	Generation, RetireBefore int
	File                     *secretfile.File
}

func (TokenSpec) kinds() []acl.Kind { return []acl.Kind{acl.PolicyKind, acl.RoleKind, acl.TokenKind} }

func (s TokenSpec) plan(b *builder) Subject {
	for _, identity := range [][2]string{{"name", s.Name}, {"accessor_id", s.Accessor}, {"secret_id", s.Secret}} {
		if identity[1] != "" && !b.once(s.at(identity[0]), "a token with this "+identity[0], identity[1]) {
			return Subject{}
		}
	}
	family := b.tokens.byName[s.Name]
	live, ok := s.identify(b, family)
	if !ok {
		// What was refused must not look unlisted, and be pruned as well.
		for _, token := range family {
			b.listed[token] = true
		}
		return Subject{}
	}
	for _, other := range family {
		if other != live && (live == nil || other.Generation() != live.Generation()) {
			s.planOther(b, other)
		}
	}
	switch {
	case s.Absent && live != nil:
		return b.deliver(s.Header, s.File, b.settle(s.Header, live, nil))
	case s.Absent:
		return Subject{}
	case live == nil && s.Grants.Mode == Unlink:
		b.warn(s.At, "the token does not exist, so there is no link to remove; check what identifies it")
		return Subject{}
	case live != nil:
		s.checkImmutable(b, live)
	}
	before, want := s.draft(b, live, family)
	if sync := b.request.Sync; sync != nil && sync.Secrets && live != nil && live.Secret == "" {
		b.whole(live)
	}
	return b.deliver(s.Header, s.File, b.settle(s.Header, before, want))
}

// planOther retires a generation other than the current one, or has it follow the links.
func (s TokenSpec) planOther(b *builder, other *acl.Token) {
	if s.Absent || other.Generation() < s.RetireBefore {
		b.settle(s.Header, other, nil)
		return
	}
	before, want := draft(b, s.Header, other)
	want.Grants = s.Grants.apply(b, s.Header, want.Grants)
	b.settle(s.Header, before, want)
}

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
	if b.request.Sync == nil || s.Name == "" || s.Accessor != "" || s.Secret != "" || len(family) > 0 {
		return nil, true
	}
	switch alike := b.tokens.byDescription[s.Name]; {
	case len(alike) == 0:
		return nil, true
	case len(alike) > 1:
		b.refuse(s.at("name"), "several tokens have the description %q: %s; give accessor_id", s.Name, accessors(alike))
	case !b.request.Sync.Adopt && (alike[0].Marker.Owner == "" || alike[0].Marker.Owner != b.request.Sync.Owner):
		b.refuse(s.at("name"), "token %s has the description %q; set adopt: true to take it over, or choose another name", alike[0].ID, s.Name)
	default:
		return alike[0], true
	}
	return nil, false
}

func (s TokenSpec) checkImmutable(b *builder, live *acl.Token) {
	if s.Local != nil && *s.Local != live.Local {
		b.refuse(s.at("local"), "%s has local: %t, and Consul cannot change that; make a new token", acl.Title(live), live.Local)
	}
	if s.Lifetime != 0 && (s.Lifetime-live.Lifetime).Abs() > time.Second {
		has := "never expires"
		if live.Lifetime != 0 {
			has = fmt.Sprintf("expires %v after its creation", live.Lifetime)
		}
		b.warn(s.at("expiration_ttl"), "counts only when a token is created; %s %s", acl.Title(live), has)
	}
}

func (s TokenSpec) draft(b *builder, live *acl.Token, family []*acl.Token) (acl.Object, *acl.Token) {
	before, want := draft(b, s.Header, live)
	if live == nil {
		if len(family) > 0 {
			newest := family[len(family)-1]
			want.Description, want.Local, want.Grants, want.Lifetime = newest.Description, newest.Local, newest.Grants, newest.Lifetime
			set(&want.Description, s.Description)
		}
		want.ID, want.Secret, want.Lifetime = cmp.Or(s.Accessor, want.ID), s.Secret, cmp.Or(s.Lifetime, want.Lifetime)
		set(&want.Local, s.Local)
		if want.NeedsSeed() && (want.Local || want.Lifetime != 0) {
			b.refuse(s.at("secret_id"), "a token that is local or expires needs a UUID as its secret")
		}
	}
	if s.Name != "" && want.Marker.Name != s.Name {
		want.Name, want.Marker.Name, want.Marker.Generation = s.Name, s.Name, s.Generation
	}
	want.Grants = s.Grants.apply(b, s.Header, want.Grants)
	if want.Local && slices.ContainsFunc(want.Services, func(i acl.ServiceIdentity) bool { return len(i.Datacenters) > 0 }) {
		b.refuse(s.at("service_identities"), "a local token holds in one datacenter only; leave datacenters out")
	}
	if live != nil && live.Suspect && b.whole(live) && live.Legacy != nil {
		s.upgrade(b, live, want)
	}
	return before, want
}

// upgrade deals with a legacy token, which any update turns into a current one
// without its embedded rules.
func (s TokenSpec) upgrade(b *builder, live, want *acl.Token) {
	sync := b.request.Sync != nil
	if !sync && !live.Seed && acl.Same(live, want) {
		return
	}
	if live.HasLegacyAccess() && !live.Seed && (!sync || want.Count() == 0) {
		b.refuse(s.At, "%s is a legacy token, and this update would erase its rules; upgrade it with consul_acl, "+
			"or sync what consul_acl_info exports for it", acl.Title(live))
	}
	want.Legacy, want.Seed = nil, false
}
