package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"keyward/internal/access"
	"keyward/internal/diag"
	"keyward/internal/engine"
	"keyward/internal/rules"
)

var verdicts = map[access.Verdict]string{access.Allowed: "allowed", access.Denied: "denied", access.Unknown: "unknown"}

// ExplanationFields are the results that explain a call.
func ExplanationFields(e engine.Explained) Fields {
	needs := []Fields{}
	for _, check := range e.Checks {
		needs = append(needs, Fields{
			"access":    check.Level,
			"resource":  check.Resource,
			"name":      check.Name,
			"prefix":    check.Prefix,
			"shortfall": shortfallOf(check),
			"verdict":   verdicts[check.Decision.Verdict()],
			"reason":    check.Decision.Reason(),
		})
	}
	return Fields{
		"outcome": e.Outcome, "reason": reasonOf(e), "needs": needs, "fix": fixOf(e),
		"overrides": linesOf(e.Overrides),
	}
}

// LogFields are the results that explain a log.
func LogFields(list []engine.Explained) Fields {
	refusals := make([]Fields, len(list))
	for i, e := range list {
		refusals[i] = ExplanationFields(e)
		refusals[i]["token"], refusals[i]["call"], refusals[i]["count"], refusals[i]["note"] = e.Who, e.Call, e.Count, e.Note
	}
	return Fields{"refusals": refusals}
}

func reasonOf(e engine.Explained) string {
	if len(e.Checks) == 0 && e.Outcome == access.CallDenied {
		return e.Note
	}
	if e.Assumes != "" {
		return e.Reason() + "; this assumes that " + e.Assumes
	}
	return e.Reason()
}

// fixOf writes the fix so that it means the same in the task that keeps the token.
func fixOf(e engine.Explained) []rules.Entry {
	entries := entriesOf(e.Fix)
	for i, rule := range e.Fix {
		if e.BareIsPrefix && rule.Resource.IsNamed() && !rule.Prefix {
			entries[i]["match"] = "exact"
		}
	}
	return entries
}

func entriesOf(list []rules.Rule) []rules.Entry {
	entries := make([]rules.Entry, len(list))
	for i, rule := range list {
		entries[i] = rule.Entry()
	}
	return entries
}

func shortfallOf(check access.NeedCheck) access.Outcome {
	if check.Quiet {
		return access.CallFiltered
	}
	return access.CallDenied
}

var outcomeWords = map[access.Outcome]string{
	access.CallAllowed:  "ALLOWED",
	access.CallDenied:   "DENIED",
	access.CallFiltered: "FILTERED (it succeeds, with rows left out)",
	access.CallUnknown:  "UNKNOWN",
}

// explanationLines starts with a heading.
func explanationLines(e engine.Explained) []string {
	heading := fmt.Sprintf("%s: %s, by %s", outcomeWords[e.Outcome], e.Call, e.Who)
	if e.Count > 1 {
		heading += fmt.Sprintf(" (%d lines)", e.Count)
	}
	var lines []string
	for _, check := range e.Checks {
		need := check.Question.String()
		if isPartly := check.Prefix && !check.Nowhere && check.Decision.Verdict() != access.Allowed; isPartly {
			need += fmt.Sprintf(", and %q", check.Decision.Name)
		} else {
			need += ", which"
		}
		lines = append(lines, fmt.Sprintf("It needs to %s is %s.", need, check.Decision.Reason()))
	}
	if e.WhyUnknown != "" || len(e.Checks) == 0 && e.Outcome == access.CallAllowed {
		lines = append(lines, diag.Sentence(cmp.Or(e.WhyUnknown, "it needs no rule")))
	}
	if e.Assumes != "" {
		lines = append(lines, "This assumes that "+e.Assumes+".")
	}
	if e.OnlyRead {
		lines = append(lines, "What this call needs was read from Consul's source, and not confirmed on a server.")
	}
	if e.Note != "" {
		lines = append(lines, e.Note)
	}
	if len(e.Fix) > 0 {
		lines = append(lines, "To allow it, add:")
	}
	for _, entry := range fixOf(e) {
		lines = append(lines, "  - "+entry.YAML())
	}
	for _, override := range e.Overrides {
		lines = append(lines, "Take care: "+override.String()+".")
	}
	for i, line := range lines {
		lines[i] = "  " + diag.OneLine(line)
	}
	return append([]string{diag.OneLine(heading)}, lines...)
}

var outcomeColours = map[access.Outcome]string{
	access.CallAllowed: bold + green, access.CallDenied: bold + red,
	access.CallFiltered: bold + yellow, access.CallUnknown: bold,
}

const noRefusals = "The log has no refusal that Keyward knows. " +
	"Consul logs rows that it leaves out only at the level DEBUG."

// ExplanationText shows explanations on a terminal.
func ExplanationText(list []engine.Explained, mask func(string) string, coloured bool) string {
	paint := painter(mask, coloured)
	paragraphs := make([]string, len(list))
	for i, e := range list {
		lines := explanationLines(e)
		paragraphs[i] = joinLines(slices.Concat(paint(outcomeColours[e.Outcome], lines[0]), paint("", lines[1:]...)))
	}
	return cmp.Or(strings.Join(paragraphs, "\n"), noRefusals+"\n")
}

// AsMarkdown shows a report's text as a comment on a pull request.
func AsMarkdown(heading, title, text string) string {
	body := &section{heading: "Details", lines: strings.Split(strings.TrimSuffix(text, "\n"), "\n")}
	body.fit(maxMarkdown-ownWords, func(line string) string { return line })
	return comment(heading, title, nil, "its start", body)
}
