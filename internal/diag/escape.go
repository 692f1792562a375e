package diag

import (
	"strconv"
	"strings"
	"unicode"
)

// OneLine writes line ends, and all else that a terminal would act on or hide, as escapes such as \n and \x1b.
// A user's text then cannot pass for a line of a report.
func OneLine(text string) string {
	if !strings.ContainsFunc(text, isUnsafe) {
		return text
	}
	var safe strings.Builder
	for _, r := range text {
		if isUnsafe(r) {
			safe.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
		} else {
			safe.WriteRune(r)
		}
	}
	return safe.String()
}

// Printable is OneLine for each line of a text.
func Printable(text string) string {
	lines := strings.Split(text, "\n")
	for i, line := range lines {
		lines[i] = OneLine(line)
	}
	return strings.Join(lines, "\n")
}

func isUnsafe(r rune) bool { return r != '\t' && !unicode.IsGraphic(r) }
