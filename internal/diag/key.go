package diag

import (
	"regexp"
	"strings"
	"unicode/utf8"

	"keyward/internal/diag/redact"
)

// HiddenKey is a step of a Path that messages do not show.
type HiddenKey string

func (HiddenKey) String() string { return redact.Mask }

var plainWord = regexp.MustCompile(`^[\pL_][\pL_-]*\d?$`)

// MayShow reports whether a message may quote a key that nobody expected. One that is more
// than a word may have run together with its value, and that value may be a secret.
func MayShow(key string) bool {
	const longestWord = 30
	return plainWord.MatchString(key) && utf8.RuneCountInString(strings.TrimRight(key, "0123456789")) <= longestWord
}

// KeyStep returns the step of a Path for a key that a user has chosen.
func KeyStep(key string) any {
	if MayShow(key) {
		return key
	}
	return HiddenKey(key)
}
