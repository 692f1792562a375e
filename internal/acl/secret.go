package acl

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"slices"
	"strings"
	"unicode"

	"keyward/internal/diag/redact"

	"github.com/google/uuid"
)

// CheckSecretText refuses a secret that an HTTP header would not carry unchanged.
func CheckSecretText(secret string) error {
	if strings.TrimSpace(secret) != secret || strings.ContainsFunc(secret, unicode.IsControl) {
		return errors.New("has a line end, or a space at its start or end; remove it, as the trim filter does")
	}
	return nil
}

// CheckSecret refuses a secret that no token can have.
func CheckSecret(secret string) error {
	if secret == PendingSecret {
		return errors.New("is a value that Consul reserves, which check mode returns for a token that has yet to be made")
	}
	if IsReserved(secret) || slices.Contains([]string{"allow", "deny", "manage"}, secret) {
		return errors.New("is a value that Consul reserves; use a random UUID")
	}
	return CheckSecretText(secret)
}

// Fingerprint lets a later run check a secret without reading the token, on servers whose lists hide
// secrets. It is empty unless the secret is a random UUID, because a weaker one could be guessed from it.
func Fingerprint(accessor, secret string) string {
	if parsed, err := uuid.Parse(secret); err != nil || parsed.Version() != 4 {
		return ""
	}
	sum := sha256.Sum256([]byte(accessor + secret))
	return hex.EncodeToString(sum[:8])
}

// IsKnownToHave reports whether what has been read of the token proves that it has a secret.
func (t *Token) IsKnownToHave(secret string) bool {
	if t.Secret != "" {
		return t.Secret == secret
	}
	return t.Marker.Check != "" && t.Marker.Check == Fingerprint(t.ID, secret)
}

// WithIDs returns a copy of a new token that has both an accessor and a secret, drawing those that it lacks.
// Sending both means that a repeated create cannot make a second token.
func (t *Token) WithIDs() *Token {
	complete := *t
	if IsPlanned(complete.ID) {
		complete.ID = uuid.NewString()
	}
	if complete.Secret == "" {
		complete.Secret = uuid.NewString()
	}
	hasMarker := complete.Name != "" || complete.Marker != Marker{}
	if hasMarker {
		complete.Marker.Check = Fingerprint(complete.ID, complete.Secret)
	}
	return &complete
}

// Reveals reports whether a name or description gives a secret away. A short secret may be in a longer text by chance.
func Reveals(text, secret string) bool {
	if secret == "" || secret == Anonymous {
		return false
	}
	return text == secret || len(secret) >= redact.LongSecret && strings.Contains(text, secret)
}

// IsExposed reports whether the token's name or description is known to give its secret away.
func (t *Token) IsExposed() bool {
	return Reveals(t.Name, t.Secret) || Reveals(t.Description, t.Secret)
}
