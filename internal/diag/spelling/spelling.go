// Package spelling finds the word that a user most likely meant.
package spelling

import (
	"fmt"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
)

// Closest returns the known word nearest to word, or "" when none is near.
func Closest(word string, known []string) string {
	word = strings.ToLower(word)
	// A name that lacks only its first part, as datacenters does, beats a likeness in spelling.
	longer := slices.DeleteFunc(slices.Clone(known), func(k string) bool { return !strings.HasSuffix(k, "_"+word) })
	if len(longer) == 1 && !slices.Contains(known, word) {
		return longer[0]
	}
	best, limit := "", max(2, len(word)/3)+1
	for _, candidate := range known {
		if len(word) > 2*len(candidate) {
			continue
		}
		distance := levenshtein.ComputeDistance(word, strings.ToLower(candidate))
		if distance < limit && distance < len(candidate) {
			best, limit = candidate, distance
		}
	}
	return best
}

// Hint returns `; did you mean "x"?`, or "" when no known word is near.
func Hint(word string, known []string) string {
	if best := Closest(word, known); best != "" {
		return fmt.Sprintf("; did you mean %q?", best)
	}
	return ""
}

// HintOrList is Hint, with the whole list to fall back on.
func HintOrList(word string, known []string) string {
	if hint := Hint(word, known); hint != "" {
		return hint
	}
	return "; use one of: " + strings.Join(known, ", ")
}
