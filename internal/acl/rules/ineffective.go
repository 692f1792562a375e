package rules

import (
	"fmt"
	"iter"
	"regexp"
	"strings"
	"unicode"

	"github.com/hashicorp/hcl/hcl/scanner"
	"github.com/hashicorp/hcl/hcl/token"

	"keyward/internal/diag"
)

// This file finds the mistakes through which a rule is stored, or passed over, and then silently does nothing.

// StrayCharacter finds a character at either end of a name that was
// probably pasted with it, and that keeps it from matching.
func StrayCharacter(name string) (mistake Mistake, found bool) {
	characters := []rune(name)
	if len(characters) == 0 {
		return Mistake{}, false
	}
	stray, where := characters[0], "starts"
	if strayKind(stray) == "" {
		stray, where = characters[len(characters)-1], "ends"
	}
	if strayKind(stray) == "" {
		return Mistake{}, false
	}
	what := fmt.Sprintf("the name %s with %s (%U), which counts as part of it", where, strayKind(stray), stray)
	return Mistake{What: what, Fix: advise("remove that character")}, true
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

// denyInComment matches the level of such a rule. A comment is not parsed, because it need not be valid.
var denyInComment = regexp.MustCompile(`(?i)=\s*"deny"`)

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
	lineOfLastWord := 0
	for tok := range tokensIfCommented(text) {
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
			head := strings.TrimRight(tok.Text[found[0]:found[1]], "{ \t")
			c.flag(diag.Warning, diag.Place{Line: tok.Pos.Line, Column: tok.Pos.Column}, Mistake{
				What: fmt.Sprintf("this comment holds a rule (%s) after other text on its line, so that rule does nothing",
					head),
				Fix:       advise("give it a line of its own. In YAML, write rules: | and not rules: >, which joins lines"),
				LosesDeny: denyInComment.MatchString(tok.Text[found[0]:]),
			})
		}
	}
}

// HasComments reports whether rule text has any, which typed rules would lose.
func HasComments(text string) bool {
	for tok := range tokensIfCommented(text) {
		if tok.Type == token.COMMENT {
			return true
		}
	}
	return false
}

// tokensIfCommented yields nothing for a text that can have no comment.
func tokensIfCommented(text string) iter.Seq[token.Token] {
	return func(yield func(token.Token) bool) {
		if isJSON(text) || !strings.ContainsAny(text, "#*") && !strings.Contains(text, "//") {
			return
		}
		s := scanner.New([]byte(text))
		s.Error = func(token.Pos, string) {} // the parser reports these
		for tok := s.Scan(); tok.Type != token.EOF && yield(tok); {
			tok = s.Scan()
		}
	}
}
