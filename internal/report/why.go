package report

import (
	"fmt"

	"keyward/internal/access"
	"keyward/internal/diag"
	"keyward/internal/output"
	"keyward/internal/query"
	"keyward/internal/rules"
)

var verdicts = map[access.Verdict]string{access.Allowed: "allowed", access.Denied: "denied", access.Unknown: "unknown"}

// ExplanationFields are the results that explain a call.
func ExplanationFields(e query.Explained) Fields {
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
	overrides := []string{}
	for _, override := range e.Overrides {
		overrides = append(overrides, override.String())
	}
	return Fields{
		"outcome": e.Outcome, "reason": reasonOf(e), "needs": needs, "fix": fixOf(e),
		"overrides": overrides,
	}
}

// logFields are the results that explain a log.
func logFields(list []query.Explained) Fields {
	refusals := make([]Fields, len(list))
	for i, e := range list {
		refusals[i] = ExplanationFields(e)
		refusals[i]["token"], refusals[i]["call"], refusals[i]["count"], refusals[i]["note"] = e.Who, e.Call, e.Count, e.Note
	}
	return Fields{"refusals": refusals}
}

func reasonOf(e query.Explained) diag.Text {
	if len(e.Checks) == 0 && e.Outcome == access.CallDenied {
		return diag.Plain(e.Note)
	}
	if e.Assumes != "" {
		return diag.Textf("%s; this assumes that %s", e.Reason(), e.Assumes)
	}
	return e.Reason()
}

// fixOf writes the fix so that it means the same in the task that keeps the token.
func fixOf(e query.Explained) []rules.Entry {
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

const noRefusals = "The log has no refusal that Keyward knows. " +
	"Consul logs rows that it leaves out only at the level DEBUG."

var outcomeStyles = map[access.Outcome]output.Style{
	access.CallAllowed: output.Bold + output.Green, access.CallDenied: output.Bold + output.Red,
	access.CallFiltered: output.Bold + output.Yellow, access.CallUnknown: output.Bold,
}

// explanationLines starts with a heading.
func explanationLines(e query.Explained) []output.Line {
	count := ""
	if e.Count > 1 {
		count = fmt.Sprintf(" (%d lines)", e.Count)
	}
	heading := output.Linef("%s: %s, by %s%s", outcomeWords[e.Outcome], e.Call, e.Who, count)
	lines := []output.Line{heading.In(outcomeStyles[e.Outcome])}
	add := func(format string, args ...any) { lines = append(lines, output.Linef("  "+format, args...)) }

	for _, check := range e.Checks {
		subject := "which"
		if isPartly := check.Prefix && !check.Nowhere && check.Decision.Verdict() != access.Allowed; isPartly {
			subject = fmt.Sprintf("and %q", check.Decision.Name)
		}
		add("It needs to %s, %s is %s.", check.Question, subject, check.Decision.Reason())
	}
	switch {
	case !e.WhyUnknown.IsEmpty():
		add("Keyward cannot tell, because %s.", e.WhyUnknown)
	case len(e.Checks) == 0 && e.Outcome == access.CallAllowed:
		add("It needs no rule.")
	}
	if e.Assumes != "" {
		add("This assumes that %s.", e.Assumes)
	}
	if e.OnlyRead {
		add("What this call needs was read from Consul's source, and not confirmed on a server.")
	}
	if e.Note != "" {
		add("%s", e.Note)
	}
	if len(e.Fix) > 0 {
		add("To allow it, add:")
	}
	for _, entry := range fixOf(e) {
		add("  - %s", entry.YAML())
	}
	for _, override := range e.Overrides {
		add("Take care: %s.", override)
	}
	return lines
}

// Explanation is the answer about one call, as a command prints it.
func Explanation(e query.Explained) output.Result {
	result := Refusals([]query.Explained{e})
	result.Fields = func() Fields { return ExplanationFields(e) }
	return result
}

// Refusals is the answer about a log, as a command prints it.
func Refusals(list []query.Explained) output.Result {
	lines := func() (lines []output.Line) {
		if len(list) == 0 {
			return []output.Line{output.Linef(noRefusals)}
		}
		for i, e := range list {
			if i > 0 {
				lines = append(lines, blankLine)
			}
			lines = append(lines, explanationLines(e)...)
		}
		return lines
	}
	return output.Result{
		Lines:   lines,
		Fields:  func() Fields { return logFields(list) },
		Comment: asComment(fmt.Sprintf("Calls explained: %d.", len(list)), lines),
	}
}
