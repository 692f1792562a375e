package redact

import (
	"iter"
	"regexp"
	"strings"

	"github.com/google/uuid"
)

// UUID matches the form that most secrets have.
var UUID = regexp.MustCompile(`[[:xdigit:]]{8}(?:-[[:xdigit:]]{4}){3}-[[:xdigit:]]{12}`)

const uuidLength = 36

// IsUUID reports whether a whole text is a UUID.
func IsUUID(text string) bool { return len(text) == uuidLength && uuid.Validate(text) == nil }

// Digits returns a UUID in lower case, without its hyphens.
func Digits(uuid string) string { return strings.ToLower(strings.ReplaceAll(uuid, "-", "")) }

const uuidDigits = 32

func isHex(c byte) bool { return '0' <= c && c <= '9' || 'a' <= c && c <= 'f' || 'A' <= c && c <= 'F' }

// UUIDsIn yields each UUID in a text with its end. It also yields every 32 hexadecimal digits in a row,
// which may be a UUID without its hyphens.
func UUIDsIn(text string) iter.Seq2[string, int] {
	const lastGroup = 12
	return func(yield func(string, int) bool) {
		digits := 0
		for i := range len(text) {
			if digits++; !isHex(text[i]) {
				digits = 0
			}
			end := i + 1
			switch {
			case digits >= uuidDigits && !yield(text[end-uuidDigits:end], end):
				return
			case digits == lastGroup && end >= uuidLength && IsUUID(text[end-uuidLength:end]):
				if !yield(text[end-uuidLength:end], end) {
					return
				}
			}
		}
	}
}

// replaceUUIDs takes a function that returns nothing for a UUID that is to stay.
// Of those that overlap, the last counts.
func replaceUUIDs(text string, replacement func(uuid string) string) string {
	var parts []string
	copied := 0
	for uuid, end := range UUIDsIn(text) {
		switch with, start := replacement(uuid), end-len(uuid); {
		case with == "":
		case start < copied:
			parts[len(parts)-1], copied = with, end
		default:
			parts, copied = append(parts, text[copied:start], with), end
		}
	}
	return strings.Join(append(parts, text[copied:]), "")
}

func (s *Secrets) maskUUIDs(text string) string {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	return replaceUUIDs(text, func(uuid string) string {
		if s.uuids[Digits(uuid)] {
			return Mask
		}
		return ""
	})
}

// HideLookalikes masks every UUID that is not known to be harmless, such as an ID.
// Its last four digits stay, which let a reader find it.
func (s *Secrets) HideLookalikes(isHarmless func(uuid string) bool) { s.isHarmless = isHarmless }

// HidesLookalikes reports whether something that is masked need not be a secret.
func (s *Secrets) HidesLookalikes() bool { return s.isHarmless != nil }

func (s *Secrets) maskLookalikes(text string) string {
	const shown = 4
	if s.isHarmless == nil {
		return text
	}
	return replaceUUIDs(text, func(uuid string) string {
		if s.isHarmless(uuid) {
			return ""
		}
		return Mask + uuid[len(uuid)-shown:]
	})
}
