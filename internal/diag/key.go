package diag

import (
	"regexp"

	"keyward/internal/redact"
)

// HiddenKey is a step of a Path that messages do not show.
type HiddenKey string

func (HiddenKey) String() string { return redact.Mask }

var plainWord = regexp.MustCompile(`^[\pL_][\pL_-]{0,29}\d?$`)

// MayShow reports whether a message may quote a key that nobody expected. One that is more
// than a word may have run together with its value, and that value may be a secret.
func MayShow(key string) bool { return plainWord.MatchString(key) }

// KeyStep returns the step of a Path for a key that a user has chosen.
func KeyStep(key string) any {
	if MayShow(key) {
		return key
	}
	return HiddenKey(key)
}
