package report

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"keyward/internal/acl/rules"
	"keyward/internal/diag"
	"keyward/internal/learn"
	"keyward/internal/output"
)

// blindSpots says what no recording shows.
const blindSpots = "A recording cannot see DNS, gRPC, the agent's own calls, or code that did not run."

// Learned shows what a recording has found about one client.
type Learned struct {
	learn.Client
	// Path is the file that its rules are for, if any, and IsSaved is true once they are in it.
	Path    string
	IsSaved bool
}

// Recording is what has been learned from a number of calls, as a command prints it.
func Recording(clients []Learned, calls int) output.Result {
	var lines, notes []output.Line
	paragraph := func(more []output.Line) {
		if len(lines) > 0 {
			lines = append(lines, blankLine)
		}
		lines = append(lines, more...)
	}
	for _, l := range clients {
		if l.IsSaved {
			notes = append(notes,
				output.Linef("Wrote %s for %s to %s. %s", count(len(l.Rules), "rule"), l.Name, l.Path, blindSpots))
			notes = append(notes, l.hostNote()...)
		} else if l.Comparison == nil || l.Path != "" {
			paragraph(output.FileLines(l.File()))
			notes = append(notes, l.hostNote()...)
		}
		if l.Comparison != nil {
			paragraph(l.comparison())
		}
	}
	result := output.Result{Notes: notes, Lines: func() []output.Line { return lines }}
	result.Fields = func() Fields { return learnedFields(clients) }
	result.Comment = asComment(fmt.Sprintf("Calls recorded: %d.", calls), result.Lines)
	return result
}

func (l Learned) hostNote() []output.Line {
	if len(l.BoundToHost) == 0 {
		return nil
	}
	var heads []string
	for _, target := range l.BoundToHost {
		heads = append(heads, target.String())
	}
	return []output.Line{output.Linef("These rules are bound to this host: %s. For a client that also runs on others, "+
		"learn with --any-node.", strings.Join(heads, ", "))}
}

// File returns the rules in the format that the file's name asks for, which is YAML, JSON or else HCL.
func (l Learned) File() string {
	switch strings.ToLower(filepath.Ext(l.Path)) {
	case ".json":
		text, _ := json.MarshalIndent(entriesOf(plain(l.Rules)), "", "  ") // they are only texts
		return string(text) + "\n"
	case ".yml", ".yaml":
		if len(l.Rules) == 0 {
			return l.header() + "[]\n"
		}
		const caveat = "# These rules are for consul_policy or an estate. consul_acl would read each bare name as a prefix.\n"
		return l.header() + caveat + commented(l.Rules, asYAML)
	}
	return l.header() + commented(l.Rules, func(rule rules.Rule) string { return rules.NewSet(rule).Render() })
}

func asYAML(rule rules.Rule) string { return "- " + rule.Entry().YAML() + "\n" }

func plain(learned []learn.Rule) []rules.Rule {
	list := make([]rules.Rule, len(learned))
	for i, rule := range learned {
		list[i] = rule.Rule
	}
	return list
}

func (l Learned) header() string {
	lines := []string{fmt.Sprintf("Learned from %s by %s.", count(l.Count, "call"), l.Name), blindSpots}
	if len(l.Unknown) > 0 {
		lines = slices.Concat(lines, []string{"These calls have no rule here, because what they need is unknown:"}, l.Unknown)
	}
	if len(l.Forbidden) > 0 {
		const heading = "The agent refused these calls, and the rules here would allow them. Check that this is meant:"
		lines = slices.Concat(lines, []string{heading}, l.Forbidden)
	}
	return comments(lines)
}

// comments keeps a user's text from ending its comment, or from looking like a rule in one.
func comments(lines []string) string {
	var text strings.Builder
	for _, line := range lines {
		text.WriteString("# " + strings.ReplaceAll(diag.OneLine(line), `"`, "'") + "\n")
	}
	return text.String()
}

func commented(learned []learn.Rule, render func(rules.Rule) string) string {
	var text strings.Builder
	for _, rule := range learned {
		text.WriteString("\n" + comments(slices.Concat(rule.Calls, rule.Notes)) + render(rule.Rule))
	}
	return text.String()
}

// comparison says how the token would fare.
func (l Learned) comparison() (lines []output.Line) {
	c := l.Comparison
	add := func(heading string, items []string) {
		if len(items) > 0 {
			lines = append(lines, output.Linef("%s", heading))
		}
		for _, item := range items {
			lines = append(lines, output.Linef("  %s", item))
		}
	}
	typed := func(list []rules.Rule) (items []string) {
		for _, rule := range list {
			items = append(items, "- "+rule.Entry().YAML())
		}
		return items
	}
	lines = append(lines, output.Linef("%s by %s, judged for %s under default deny.",
		count(l.Count, "call"), l.Name, c.Token))
	if len(c.Refused) == 0 {
		lines = append(lines, output.Linef("No call whose needs are known would be denied or filtered."))
	}
	add("These would not work in full:", c.Refused)
	add("They lack these rules:", typed(plain(c.Missing)))
	add("These denies are in their way:", c.Denies)
	add("No call used these rules:", typed(c.Unused))
	add("These calls are unknown:", l.Unknown)
	return append(lines, output.Linef(blindSpots))
}

// learnedFields are the results of a recording.
func learnedFields(clients []Learned) Fields {
	list := make([]Fields, len(clients))
	for i, client := range clients {
		list[i] = Fields{
			"name": client.Name, "calls": client.Count, "rules": entriesOf(plain(client.Rules)),
			"unknown_calls":    append([]string{}, client.Unknown...),
			"refused_by_agent": append([]string{}, client.Forbidden...),
		}
		if c := client.Comparison; c != nil {
			list[i]["refused"] = append([]string{}, c.Refused...)
			list[i]["missing"] = entriesOf(plain(c.Missing))
			list[i]["denies"] = append([]string{}, c.Denies...)
			list[i]["unused"] = entriesOf(c.Unused)
		}
	}
	return Fields{"clients": list}
}

// count gives a number with its noun, whose plural must end in s.
func count(number int, noun string) string {
	if number == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", number, noun)
}
