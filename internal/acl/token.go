package acl

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"slices"
	"time"

	"github.com/google/uuid"
)

// Token is a secret with its access. Its ID is the accessor, and its name is in the marker.
type Token struct {
	Meta
	Grants
	// Secret is empty until it has been read, and stays so if the caller may not see it.
	Secret string
	Local  bool
	// AuthMethod is set on a token that a login made.
	AuthMethod string
	// Lifetime runs from creation to expiry. Zero is for ever.
	Lifetime time.Duration
	// Suspect marks a list entry that only a full read can tell from a legacy token.
	Suspect bool
	// Legacy is non-nil on a token of the legacy API, and holds its embedded rules.
	Legacy *Rules
	// Seed marks a legacy token that we made only to get a free-text secret accepted.
	Seed bool
	// Minted marks a token whose accessor this run has drawn, so that check mode could not name it.
	Minted bool
}

// Kind is TokenKind.
func (*Token) Kind() Kind { return TokenKind }

// Label is the token's name, else its description, else its accessor.
func (t *Token) Label() string {
	switch {
	case t.ID == AnonymousID:
		return Anonymous
	case IsPlanned(t.ID), t.Minted:
		return cmp.Or(t.Name, t.Description, "(unnamed)")
	}
	return cmp.Or(t.Name, t.Description, t.ID)
}

// Generation counts from 1.
func (t *Token) Generation() int { return max(1, t.Marker.Generation) }

// Fields lists what a token says. The secret is not among it.
func (t *Token) Fields() []Field {
	generation := 0
	if t.Generation() > 1 {
		generation = t.Generation()
	}
	own := []Field{{"generation", generation}, {"local", t.Local}, {"expiration_ttl", t.Lifetime}}
	return t.Meta.fields(append(append(own, t.Grants.fields()...), Field{"legacy", t.Legacy != nil}, Field{"legacy_rules", t.Legacy})...)
}

// IsManagement reports whether the token links to global-management.
func (t *Token) IsManagement() bool {
	return slices.ContainsFunc(t.Policies, func(l Link) bool { return l.ID == ManagementID })
}

// HasLegacyAccess reports whether embedded rules give the token its access. The
// server ignores them as soon as the token has a link.
func (t *Token) HasLegacyAccess() bool {
	return t.Legacy != nil && !t.Legacy.Set().Empty() && t.Count() == 0
}

// Fingerprint lets a later run check a secret without reading the token, on servers
// whose lists hide secrets. It is "" unless the secret is a random UUID, because
// anything less could be guessed from it.
func Fingerprint(accessor, secret string) string {
	if parsed, err := uuid.Parse(secret); err != nil || parsed.Version() != 4 {
		return ""
	}
	sum := sha256.Sum256([]byte(accessor + secret))
	return hex.EncodeToString(sum[:8])
}

// Proves reports whether what has been read of the token shows that its secret is secret.
func (t *Token) Proves(secret string) bool {
	if t.Secret != "" {
		return t.Secret == secret
	}
	return t.Marker.Check != "" && t.Marker.Check == Fingerprint(t.ID, secret)
}
