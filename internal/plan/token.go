package plan

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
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
	Lifetime         *time.Duration
	// Generation is 0 for the newest that exists.
	Generation, RetireBefore int
	File                     *secretfile.File
}

func (TokenSpec) kinds() []acl.Kind { return []acl.Kind{acl.PolicyKind, acl.RoleKind, acl.TokenKind} }

func (s TokenSpec) plan(b *builder) Subject {
	for _, identity := range [][2]string{{"name", s.Name}, {"accessor_id", strings.ToLower(s.Accessor)}, {"secret_id", s.Secret}} {
		if identity[1] != "" && !b.once(s.at(identity[0]), "a token with this "+identity[0], identity[1]) {
			return Subject{}
		}
	}
	family := b.tokens.byName[s.Name]
	live, ok := s.identify(b, family)
	if !ok || !s.checkGeneration(b, live, family) {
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
		return b.deliver(s.Header, s.File, b.settle(s.Header, live, nil), family...)
	case s.Absent:
		return Subject{}
	case live == nil && len(family) == 0 && s.Grants.Mode == Unlink:
		b.warn(s.At, "the token does not exist, so there is no link to remove; check what identifies it")
		return Subject{}
	case live != nil:
		s.checkImmutable(b, live)
	}
	before, want := s.draft(b, live, family)
	if sync := b.request.Sync; sync != nil && sync.Secrets && live != nil && live.Secret == "" {
		b.whole(live)
	}
	return b.deliver(s.Header, s.File, b.settle(s.Header, before, want), family...)
}

// checkGeneration refuses a generation that would seem to do what it does not.
func (s TokenSpec) checkGeneration(b *builder, live *acl.Token, family []*acl.Token) bool {
	switch {
	case s.Absent && s.Generation > 0 && len(family) > 0 && s.Generation < family[len(family)-1].Generation():
		b.refuse(s.at("generation"), "state: absent removes every generation; leave generation out, or use retire_before to remove the old ones")
	case !s.Absent && live != nil && live.Name != s.Name && s.Generation > live.Generation():
		b.refuse(s.at("generation"), "%s would only be renamed, and keep its secret; give it the name first, and raise generation in a second run", acl.Title(live))
	default:
		return true
	}
	return false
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

func (s TokenSpec) checkImmutable(b *builder, live *acl.Token) {
	if s.Local != nil && *s.Local != live.Local {
		b.refuse(s.at("local"), "%s has local: %t, and Consul cannot change that; make a new token", acl.Title(live), live.Local)
	}
	if s.Lifetime != nil && (*s.Lifetime-live.Lifetime).Abs() > time.Second {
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
		want.ID, want.Secret, want.Marker.Generation = cmp.Or(s.Accessor, want.ID), s.Secret, s.Generation
		set(&want.Local, s.Local)
		set(&want.Lifetime, s.Lifetime)
		if want.NeedsSeed() && (want.Local || want.Lifetime != 0) {
			b.refuse(s.at("secret_id"), "a token that is local or expires needs a UUID as its secret")
		}
	}
	if s.Name != "" {
		want.Name, want.Marker.Name = s.Name, s.Name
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
	if live.HasLegacyAccess() && !live.Seed && (!sync || s.Grants.Mode != Exact || want.Count() == 0) {
		b.refuse(s.At, "%s is a legacy token, and this update would erase its rules; upgrade it with consul_acl, "+
			"or sync what consul_acl_info exports for it", acl.Title(live))
	}
	want.Legacy, want.Seed = nil, false
}
