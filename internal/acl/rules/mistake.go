package rules

import (
	"fmt"
	"slices"
	"strings"

	"keyward/internal/diag"
	"keyward/internal/diag/spelling"
)

// Advice says what to do about a mistake. It can follow the mistake in one sentence, or stand alone.
type Advice struct {
	clause     string
	isQuestion bool
}

func advise(format string, args ...any) Advice { return Advice{clause: fmt.Sprintf(format, args...)} }

func didYouMean(word string) Advice { return Advice{fmt.Sprintf("did you mean %q", word), true} }

// closestOf suggests the known word that was probably meant, or else lists them all.
func closestOf(word string, known []string) Advice {
	if closest := spelling.Closest(word, known); closest != "" {
		return didYouMean(closest)
	}
	return advise("use one of: %s", strings.Join(known, ", "))
}

// String is the advice as the end of a sentence.
func (a Advice) String() string {
	if a.isQuestion {
		return a.clause + "?"
	}
	return a.clause
}

// Sentence is the advice on its own. Every clause starts with a word of ours, in lower case.
func (a Advice) Sentence() string {
	end := "."
	if a.isQuestion {
		end = "?"
	}
	return strings.ToUpper(a.clause[:1]) + a.clause[1:] + end
}

// Mistake is something in rules that Consul refuses, ignores, or takes in another sense than it looks.
type Mistake struct {
	What string
	Fix  Advice
	// LosesDeny is true if a deny that is written there does not do what it seems to.
	LosesDeny bool
}

func (f Mistake) String() string { return f.What + "; " + f.Fix.String() }

// flag reports a mistake. In an audit, it is kept with its fields.
func (c *collector) flag(severity diag.Severity, at diag.Place, mistake Mistake) {
	if c.isAudit {
		c.mistakes = append(c.mistakes, StoredMistake{Mistake: mistake, Line: at.Line})
		return
	}
	c.problems.Add(diag.Problem{Severity: severity, At: at, Message: diag.Textf("%s", mistake), IsAudited: true})
}

// denies reports whether an item, or anything in it, has the value deny in any spelling.
func (it item) denies() bool {
	isInList := strings.Contains(strings.ToLower(it.raw), `"deny"`)
	return Level(it.text).IsDeny() || isInList || slices.ContainsFunc(it.children, item.denies)
}
