package rules

import (
	"strings"
)

// StoredMistake is a mistake in a stored text.
type StoredMistake struct {
	Mistake
	// Line is 0 if it is not known.
	Line int
	// Excerpt is the start of the rule as it is written, on one line.
	Excerpt string
}

// MistakesIn finds in a stored text what Parse would have refused or warned of.
func MistakesIn(text string) []StoredMistake {
	items, problem := parseText(text, false)
	if problem != nil {
		return nil // its meaning is unknown, which is for the evaluator to say
	}
	r := reader{collector: collector{isAudit: true}}
	r.body(items, Scope{})
	r.checkComments(text)
	if len(r.mistakes) == 0 {
		return nil
	}
	lines := strings.Split(text, "\n")
	for i, mistake := range r.mistakes {
		r.mistakes[i].Excerpt = excerpt(lines, mistake.Line)
	}
	return r.mistakes
}

// excerpt returns a line and, if that opens a block, the rest of the block.
func excerpt(lines []string, number int) string {
	const maxLength = 200
	if number < 1 || number > len(lines) {
		return ""
	}
	var words []string
	depth := 0
	for _, line := range lines[number-1:] {
		words = append(words, strings.Fields(line)...)
		depth += strings.Count(line, "{") - strings.Count(line, "}")
		if depth <= 0 || len(words) > maxLength {
			break
		}
	}
	// It is cut between words, so that no part of a secret is left that masking would miss.
	text := ""
	for _, word := range words {
		if len(text) > maxLength {
			return text + "..."
		}
		text += word + " "
	}
	return strings.TrimSpace(text)
}
