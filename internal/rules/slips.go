package rules

import (
	"fmt"
	"regexp"
	"strings"
	"unicode"

	"github.com/hashicorp/hcl/hcl/scanner"
	"github.com/hashicorp/hcl/hcl/token"

	"keyward/internal/diag"
)

// This file finds the slips through which a rule is stored, or passed over, and then silently does nothing.

// StrayCharacter describes a character at either end of a name that was probably
// pasted with it, and that keeps it from matching. It returns "" if there is none.
func StrayCharacter(name string) string {
	characters := []rune(name)
	if len(characters) == 0 {
		return ""
	}
	const format = "the name %s with %s (%U), which counts as part of it; remove that character"
	first, last := characters[0], characters[len(characters)-1]
	if kind := strayKind(first); kind != "" {
		return fmt.Sprintf(format, "starts", kind, first)
	}
	if kind := strayKind(last); kind != "" {
		return fmt.Sprintf(format, "ends", kind, last)
	}
	return ""
}

func strayKind(c rune) string {
	switch {
	case strings.ContainsRune("‘’‚“”„", c):
		return "the curly quote " + string(c)
	case c == '\u00a0':
		return "a no-break space"
	case c == '\n':
		return "a line end"
	case unicode.IsSpace(c):
		return "a space"
	case unicode.Is(unicode.Cf, c) && !unicode.Is(unicode.Join_Control, c): // some scripts end words with a joiner
		return "an invisible character"
	}
	return ""
}

// ruleInComment matches the start of a block, or the deny of a resource that has no names.
var ruleInComment = regexp.MustCompile(
	`\b(?:` + alternatives(Named) + `)(?:_prefix)?\s+"[^"]*"\s*\{|\b(?:` + alternatives(Global) + `)\s*=\s*"deny"`)

func alternatives(resources []Resource) string {
	words := make([]string, len(resources))
	for i, resource := range resources {
		words[i] = string(resource)
	}
	return strings.Join(words, "|")
}

// checkComments warns of the rules that a comment has swallowed, as happens when lines are joined.
// A rule that has a line to itself was commented out on purpose.
func (c *collector) checkComments(text string) {
	if isJSON(text) || !strings.Contains(text, "#") && !strings.Contains(text, "//") {
		return
	}
	s := scanner.New([]byte(text))
	s.Error = func(token.Pos, string) {} // the parser has accepted the text
	lineOfLastWord := 0
	for tok := s.Scan(); tok.Type != token.EOF; tok = s.Scan() {
		if tok.Type != token.COMMENT {
			lineOfLastWord = tok.Pos.Line
			continue
		}
		found := ruleInComment.FindStringIndex(tok.Text)
		if found == nil || strings.HasPrefix(tok.Text, "/*") {
			continue
		}
		startsTheComment := strings.Trim(tok.Text[:found[0]], "#/ \t") == ""
		if !startsTheComment || lineOfLastWord == tok.Pos.Line {
			c.warnf(diag.Place{Line: tok.Pos.Line, Column: tok.Pos.Column},
				"this comment holds a rule (%s) after other text on its line, so that rule does nothing; "+
					"give it a line of its own. In YAML, write rules: | and not rules: >, which joins lines",
				strings.TrimRight(tok.Text[found[0]:found[1]], "{ \t"))
		}
	}
}
