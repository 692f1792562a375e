package report

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"keyward/internal/diag"
	"keyward/internal/learn"
	"keyward/internal/rules"
)

// BlindSpots says what no recording shows.
const BlindSpots = "A recording cannot see DNS, gRPC, the agent's own calls, or code that did not run."

// Learned shows what a recording has found about one client.
type Learned struct{ learn.Client }

// File returns the rules in the format that a file's name asks for, which is YAML, JSON or else HCL.
func (l Learned) File(name string) string {
	switch strings.ToLower(filepath.Ext(name)) {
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
	lines := []string{fmt.Sprintf("Learned from %s by %s.", Count(l.Count, "call"), l.Name), BlindSpots}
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

// Comparison says how the token would fare. It is empty if there was none to compare with.
func (l Learned) Comparison() string {
	c := l.Client.Comparison
	if c == nil {
		return ""
	}
	var lines []string
	add := func(heading string, items []string) {
		if len(items) > 0 {
			lines = append(lines, heading)
		}
		for _, item := range items {
			lines = append(lines, "  "+item)
		}
	}
	typed := func(list []rules.Rule) (items []string) {
		for _, rule := range list {
			items = append(items, "- "+rule.Entry().YAML())
		}
		return items
	}
	lines = append(lines, fmt.Sprintf("%s by %s, judged for %s under default deny.",
		Count(l.Count, "call"), l.Name, c.Token))
	if len(c.Refused) == 0 {
		lines = append(lines, "No call whose needs are known would be denied or filtered.")
	}
	add("These would not work in full:", c.Refused)
	add("They lack these rules:", typed(plain(c.Missing)))
	add("These denies are in their way:", c.Denies)
	add("No call used these rules:", typed(c.Unused))
	add("These calls are unknown:", l.Unknown)
	for i, line := range lines {
		lines[i] = diag.OneLine(line)
	}
	return joinLines(append(lines, BlindSpots))
}

// LearnedFields are the results of a recording.
func LearnedFields(clients []learn.Client) Fields {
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

// Count gives a number with its noun, whose plural must end in s.
func Count(number int, noun string) string {
	if number == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", number, noun)
}
