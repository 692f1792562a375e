package rules

import (
	"strings"

	"keyward/internal/diag"
)

// Slip is a place in a stored text that Consul ignores, or takes in another sense than it looks.
type Slip struct {
	// Line is 0 if it is not known.
	Line int
	// Text is the rule as it is written, on one line.
	Text string
	// Message says what is wrong and then, after a semicolon, what to do.
	Message string
}

// Slips finds in a stored text what Parse would have refused or warned of.
func Slips(text string) []Slip {
	items, problem := parseText(text, false)
	if problem != nil {
		return nil // its meaning is unknown, which is for the evaluator to say
	}
	r := reader{collector: collector{isAudit: true}}
	r.body(items, Scope{})
	r.checkComments(text)
	if len(r.problems) == 0 {
		return nil
	}
	lines := strings.Split(text, "\n")
	slips := make([]Slip, len(r.problems))
	for i, problem := range r.problems {
		slips[i] = Slip{problem.At.Line, excerpt(lines, problem.At), problem.Message}
	}
	return slips
}

// excerpt returns the line of a place and, if that opens a block, the rest of the block.
func excerpt(lines []string, at diag.Place) string {
	const maxLength = 200
	if at.Line < 1 || at.Line > len(lines) {
		return ""
	}
	var words []string
	depth := 0
	for _, line := range lines[at.Line-1:] {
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
