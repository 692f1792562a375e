package plan

import (
	"fmt"
	"time"

	"keyward/internal/access/diff"
	"keyward/internal/acl"
)

// This file has the options expiration_ttl and expires_at.

func (v *validator) expiry(s TokenSpec) {
	switch {
	case !s.Given.Has(acl.LifetimeField):
	case v.inProject:
		v.Errorf(s.at("expiration_ttl"), "may not be used in a project, because every apply after the expiry would make "+
			"the token again; write expires_at")
	case s.Given.Has(acl.ExpiryField):
		v.Errorf(s.at("expires_at"), "takes the place of expiration_ttl; keep one")
	}
}

// checkExpiry compares a spec with the token that it has found, or that an older estate has for it.
func (s TokenSpec) checkExpiry(b *builder, existing *acl.Token) {
	if s.Given.Has(acl.LifetimeField) && (s.Token.Lifetime-existing.Lifetime).Abs() > time.Second {
		expiry := "never expires"
		if existing.Lifetime != 0 {
			expiry = fmt.Sprintf("expires %v after its creation", existing.Lifetime)
		}
		b.warn(s.at("expiration_ttl"), "counts only when a token is created; %s %s", acl.Title(existing), expiry)
	}
	isStated := s.Given.Has(acl.ExpiryField) || b.Request.Project != nil
	switch stored := acl.Timestamp(existing.ExpiresAt); {
	case !isStated || stored == acl.Timestamp(s.Token.ExpiresAt):
	case stored == "":
		b.fail(s.at("expires_at"), "%s has no time of expiry, and Consul cannot change that; "+
			"leave it out, or raise generation and retire_before to %d", acl.Title(existing), existing.Generation()+1)
	default:
		b.fail(s.at("expires_at"), "%s has the time of expiry %q, and Consul cannot change that; "+
			"write that time, or raise generation to %d", acl.Title(existing), stored, existing.Generation()+1)
	}
}

// checkNotRevived is for a comparison, whose answer must not depend on whether the older token has expired by now.
func (s TokenSpec) checkNotRevived(b *builder, created *acl.Token) {
	for _, expired := range b.Existing.Expired {
		switch {
		case expired.Name == "" || expired.Name != created.Name && expired.Name != s.RenamedFrom:
		case expired.Generation() >= created.Generation():
			s.checkExpiry(b, expired)
		default:
			b.noteExtension(expired, created)
		}
	}
}

// planExpired is for a token that is missing, and whose time is over. Its earlier generations are still kept.
func (s TokenSpec) planExpired(b *builder, expired *acl.Token, family generations) Effect {
	b.warn(s.at("expires_at"), "the time of %s is over, so it is not made; you can remove it", acl.Title(expired))
	b.Desired.Expired = append(b.Desired.Expired, expired)
	s.planOtherGenerations(b, family, expired)
	return Effect{}
}

// expiresBefore compares a new generation with a stored one.
func expiresBefore(next, other *acl.Token) bool {
	switch {
	case !next.Expires():
		return false
	case !other.Expires():
		return true
	case next.ExpiresAt.IsZero():
		return next.Lifetime < other.Lifetime
	}
	return next.ExpiresAt.Before(other.ExpiresAt)
}

// noteExtension counts it as a gain that a new generation outlives the time of the one before it.
func (b *builder) noteExtension(last, next *acl.Token) {
	isStated := !next.ExpiresAt.IsZero() || b.Request.Project != nil
	if isStated && !last.ExpiresAt.IsZero() && (next.ExpiresAt.IsZero() || next.ExpiresAt.After(last.ExpiresAt)) {
		b.remarkOn(next, diff.Gains, "%s GAINS its access beyond %s, when generation %d expires",
			acl.Title(next), acl.Timestamp(last.ExpiresAt), last.Generation())
	}
}
