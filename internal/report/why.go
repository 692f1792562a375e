package report

import (
	"fmt"
	"slices"
	"strings"

	"keyward/internal/access"
	"keyward/internal/access/explain"
	"keyward/internal/acl/release"
	"keyward/internal/acl/rules"
	"keyward/internal/diag"
	"keyward/internal/output"
	"keyward/internal/query"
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
	for _, override := range e.BlockingDenies {
		overrides = append(overrides, override.String())
	}
	return Fields{
		"outcome": e.Outcome, "reason": reasonOf(e), "needs": needs, "fix": fixOf(e),
		"overrides": overrides, "no_token": e.NoToken,
	}
}

// logFields are the results that explain a log.
func logFields(list []query.Explained) Fields {
	refusals := make([]Fields, len(list))
	for i, e := range list {
		refusals[i] = ExplanationFields(e)
		refusals[i]["token"], refusals[i]["call"], refusals[i]["count"] = e.Who, e.Call, e.Count
		refusals[i]["note"] = strings.Join(notesOf(e), " ")
	}
	return Fields{"refusals": refusals}
}

func reasonOf(e query.Explained) diag.Text {
	if e.NoToken {
		return diag.Textf("%s. %s", e.Reason(), withoutToken(e))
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

func shortfallOf(check explain.NeedCheck) explain.Outcome {
	if check.Quiet {
		return explain.CallFiltered
	}
	return explain.CallDenied
}

var outcomeWords = map[explain.Outcome]string{
	explain.CallAllowed:  "ALLOWED",
	explain.CallDenied:   "DENIED",
	explain.CallFiltered: "FILTERED (it succeeds, with rows left out)",
	explain.CallUnknown:  "UNKNOWN",
}

const noRefusals = "The log has no refusal that Keyward knows. " +
	"Consul logs rows that it leaves out only at the level DEBUG."

var outcomeStyles = map[explain.Outcome]output.Style{
	explain.CallAllowed: output.Bold + output.Green, explain.CallDenied: output.Bold + output.Red,
	explain.CallFiltered: output.Bold + output.Yellow, explain.CallUnknown: output.Bold,
}

// isOnlyRead is true for a need that came with a release that no test has run.
func isOnlyRead(check explain.NeedCheck) bool {
	return check.Since != nil && release.Tested.Has(*check.Since) == release.No
}

func notesOf(e query.Explained) (notes []string) {
	if e.JudgedIn != "" {
		notes = append(notes, fmt.Sprintf("The primary datacenter, %s, judges this call.", e.JudgedIn))
	}
	for _, check := range e.Checks {
		switch {
		case check.Decision.Verdict() != access.Denied:
		case check.Any:
			notes = append(notes, "Write on the client's own service is enough for that.")
		case check.Unadvised:
			notes = append(notes, "That would make the token an administrator, so give the query a name instead.")
		case check.Or != nil && !check.Or.Unadvised:
			notes = append(notes, fmt.Sprintf("It would also be enough to %s.", explain.QuestionOf(*check.Or)))
		}
	}
	isAdministration := func(rule rules.Rule) bool { return rule.Resource == rules.ACL && rule.Policy == rules.Write }
	if slices.ContainsFunc(e.Fix, isAdministration) {
		notes = append(notes, "Write on acl makes a token an administrator, which can read every secret and get any access.")
	}
	if e.NoToken {
		notes = append(notes, withoutToken(e))
	}
	return append(notes, e.Notes...)
}

func withoutToken(e query.Explained) string {
	if e.IsAgents {
		return "The agent has no token of its own. Give it one, as the role agent_tokens does, " +
			"and do not widen what requests without a token may do."
	}
	return "No token was sent. Give the client a token of its own, because a rule for requests without one " +
		"would open this to everybody."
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
		which := "which"
		if isPartly := check.Prefix && !check.Any && !check.Nowhere && check.Decision.Verdict() != access.Allowed; isPartly {
			which = fmt.Sprintf("and %q", check.Decision.Name)
		}
		add("It needs to %s, %s is %s.", check.What(), which, check.Decision.Reason())
	}
	switch {
	case e.Never != "":
		add("No rule would help: %s.", e.Never)
	case !e.WhyUnknown.IsEmpty():
		add("Keyward cannot tell, because %s.", e.WhyUnknown)
	case len(e.Checks) == 0 && e.Outcome == explain.CallAllowed:
		add("It needs no rule.")
	}
	if e.Assumes != "" {
		add("This assumes that %s.", e.Assumes)
	}
	if e.OnlyRead || slices.ContainsFunc(e.Checks, isOnlyRead) {
		add("What this call needs was read from Consul's source, and not confirmed on a server.")
	}
	for _, note := range notesOf(e) {
		add("%s", note)
	}
	switch {
	case len(e.Fix) == 0:
	case e.NoToken:
		add("That token needs:")
	default:
		add("To allow it, add:")
	}
	for _, entry := range fixOf(e) {
		add("  - %s", entry.YAML())
	}
	for _, override := range e.BlockingDenies {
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
