package diag

import (
	"fmt"
	"strings"
)

// Abridge lists things in a sentence, and only counts those past the first twenty.
func Abridge[T any](things []T, text func(T) string) string {
	const maxShown = 20
	var texts []string
	for _, thing := range things[:min(maxShown, len(things))] {
		texts = append(texts, text(thing))
	}
	if len(things) > maxShown {
		texts = append(texts, fmt.Sprintf("and %d more", len(things)-maxShown))
	}
	return strings.Join(texts, ", ")
}

// AbridgeTexts is Abridge for things that are texts already.
func AbridgeTexts(texts []string) string {
	return Abridge(texts, func(text string) string { return text })
}
