package rules

import (
	"fmt"
	"regexp"
	"strings"

	"keyward/internal/diag"
	"keyward/internal/diag/spelling"
)

// written is a rule as its author gave it.
type written struct {
	Rule
	at diag.Place
	// bare is true if the keyword lacks _prefix, and explicit is true if the rule has a match.
	bare, explicit bool
}

// collector gathers rules from any input form and holds the checks that they share.
type collector struct {
	Options
	// stored is true for text from the server, which is taken as the server takes it.
	stored bool
	// isAudit is true for stored text that is searched for mistakes.
	isAudit bool
	// isFilled is true once a recipe's value has gone into the rules.
	isFilled bool
	mistakes []StoredMistake
	written  []written
	first    map[Target]int
	unknown  []fragment
	problems diag.List
}

func (c *collector) errorf(at diag.Place, format string, args ...any) {
	c.problems.Addf(diag.Error, at, format, args...)
}

func (c *collector) warnf(at diag.Place, format string, args ...any) {
	c.problems.Addf(diag.Warning, at, format, args...)
}

// inside returns the place of something inside a list or mapping.
func inside(parent diag.Place, step any) diag.Place { return diag.Place{Path: parent.Path.To(step)} }

// mention names a place within a message.
func mention(at diag.Place) string {
	if at.Line > 0 {
		return fmt.Sprintf("line %d", at.Line)
	}
	return diag.Path{"rules"}.To(at.Path...).String()
}

func (c *collector) set() Set {
	list := make([]Rule, len(c.written))
	for i, w := range c.written {
		list[i] = w.Rule
	}
	return NewSet(list...).withUnknown(c.unknown)
}

func (c *collector) document() (Document, diag.List) {
	doc := Document{Set: c.set(), written: c.written}
	doc.Text = doc.Set.Render()
	if len(doc.Text) > MaxBytes {
		c.problems.Add(tooLarge(diag.Place{}))
	}
	return doc, c.problems
}

// level checks one level. allowList is true where "list" has a meaning.
func (c *collector) level(at diag.Place, text, about string, allowList bool) Level {
	text = c.fill(at, text, false)
	level := Level(strings.ToLower(strings.TrimSpace(text)))
	switch {
	case level == List && !allowList:
		c.flag(diag.Error, at, Mistake{What: `"list" applies only to keys`, Fix: advise(`use "read" for %s`, about)})
	case level == "" || !level.IsCanonical():
		known := []string{"read", "write", "deny"}
		if allowList {
			known = append(known, "list")
		}
		c.flag(diag.Error, at, Mistake{
			What: fmt.Sprintf("%q is not a level for %s", text, about), Fix: closestOf(text, known),
			LosesDeny: spelling.Closest(text, known) == string(Deny),
		})
	case c.stored:
		return Level(text)
	case c.isAudit && string(level) != text:
		c.flag(diag.Warning, at, Mistake{
			What: fmt.Sprintf("%q is not in lower case, so Consul lets it lose against any other rule for that name", text),
			Fix:  advise("write %q", level), LosesDeny: level == Deny,
		})
	}
	return level
}

// match decides whether a rule is a prefix rule, from its keyword, its match and the option BareIsPrefix.
func (c *collector) match(w *written, at diag.Place, match string) {
	w.bare = !w.Prefix
	switch strings.ToLower(strings.TrimSpace(match)) {
	case "":
		w.Prefix = w.Prefix || c.BareIsPrefix
	case "prefix":
		w.Prefix, w.explicit = true, true
	case "exact":
		if w.Prefix {
			c.errorf(at, "%s contradicts match: exact; write %s", w.Word(), w.Resource)
		}
		w.explicit = true
	default:
		c.errorf(at, "%q is not a match; use exact or prefix", match)
	}
}

func (c *collector) fill(at diag.Place, text string, isPrefix bool) string {
	if c.Fill == nil {
		return text
	}
	filled, err := c.Fill(text, isPrefix)
	if err != nil {
		c.errorf(at, "%v", err)
		return text
	}
	c.isFilled = c.isFilled || filled != text
	return filled
}

func (c *collector) add(w written) {
	w.Name = c.fill(w.at, w.Name, w.Prefix)
	// An empty name would widen a block that is no prefix too, since it means the default one.
	w.Scope.Partition.Name = c.fill(w.at, w.Scope.Partition.Name, true)
	w.Scope.Namespace.Name = c.fill(w.at, w.Scope.Namespace.Name, true)
	if !c.stored {
		c.checkScope(w)
		c.checkName(w)
	}
	if !c.stored && !c.isAudit {
		c.checkRepeat(w)
	}
	c.written = append(c.written, w)
}

func (c *collector) checkScope(w written) {
	if w.Scope.Namespace.Word != "" && (w.Resource == Mesh || w.Resource == Peering) {
		c.flag(diag.Error, w.at, Mistake{
			What: fmt.Sprintf("%s cannot be in a namespace", w.Resource),
			Fix:  advise("move it to the partition or the top level"), LosesDeny: w.Denies(),
		})
	}
}

// LeadingSlash is the mistake of a key that starts with one.
var LeadingSlash = Mistake{
	What: `Consul's clients drop a key's leading "/", so this name matches none of their keys`,
	Fix:  advise("leave the slash out"),
}

var expression = regexp.MustCompile(`(?i)\s(or|and)\s|\||\{.*,.*\}`)

func (c *collector) checkName(w written) {
	warn := func(what string, fix Advice) {
		c.flag(diag.Warning, w.at, Mistake{What: w.Target.String() + what, Fix: fix, LosesDeny: w.Denies()})
	}
	switch stray, hasStray := StrayCharacter(w.Name); {
	case !w.Resource.IsNamed():
	case hasStray:
		warn(": "+stray.What, stray.Fix)
	case strings.Contains(w.Name, "{{"):
		warn(": names are literal, and this looks like a template that was never rendered", advise("write the name out"))
	case w.Resource == Key && strings.HasPrefix(w.Name, "/"):
		warn(": "+LeadingSlash.What, LeadingSlash.Fix)
	case strings.Contains(w.Name, "*"):
		stem, _, _ := strings.Cut(w.Name, "*")
		prefix := Target{Resource: w.Resource, Name: stem, Prefix: true}
		warn(": names are literal, so * is no glob", advise("for every name that starts so, write %s", prefix))
	case strings.ContainsAny(w.Name, " \t|{") && expression.MatchString(w.Name):
		warn(": names are literal, not expressions", advise("write two rules, one for each name"))
	case !w.explicit && looksLikePrefix(w.Target):
		otherwise := " (or say match: exact)"
		if c.isAudit {
			otherwise = ""
		}
		warn(" matches only that exact name",
			advise("a prefix was probably meant: write %s%s%s", w.Resource, prefixSuffix, otherwise))
	}
}

func looksLikePrefix(t Target) bool {
	return !t.Prefix && (t.Name == "" || strings.HasSuffix(t.Name, "/") || strings.HasSuffix(t.Name, "-"))
}

func (c *collector) checkRepeat(w written) {
	index, repeated := c.first[w.Target]
	if !repeated {
		if c.first == nil {
			c.first = map[Target]int{}
		}
		c.first[w.Target] = len(c.written)
		return
	}
	first := c.written[index]
	implied := func(w written) bool { return c.BareIsPrefix && w.bare && !w.explicit }
	switch {
	case first.Policy == w.Policy && first.Intentions == w.Intentions:
	case !w.Resource.IsNamed():
		c.errorf(w.at, "%s is %q at %s and %q at %s; keep one",
			w.Target, first.Policy, mention(first.at), w.Policy, mention(w.at))
	case implied(first) != implied(w):
		c.errorf(w.at, "%s and %s at %s are one rule here, because a bare name is a prefix, but their levels differ; "+
			"add match: exact to the bare one, or keep one", w.spelt(), first.spelt(), mention(first.at))
	default:
		c.warnf(w.at, "%s is also at %s; Consul merges the two, and policy %q wins",
			w.Target, mention(first.at), Stronger(first.Policy, w.Policy))
	}
}

// spelt is the target with the keyword that its author used.
func (w written) spelt() Target {
	t := w.Target
	t.Prefix = t.Prefix && !w.bare
	return t
}
