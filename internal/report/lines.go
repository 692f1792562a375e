package report

import (
	"fmt"
	"slices"
	"strings"

	"github.com/aymanbagabas/go-udiff"

	"keyward/internal/access"
	"keyward/internal/acl"
	"keyward/internal/diag"
)

// This file has the lines that every form of a report is made of. None of them holds a line end or an escape code.

// headline counts the changes.
func (p Plan) headline() string {
	count := p.summary()
	return fmt.Sprintf("Plan: %d to create, %d to update, %d to remove.",
		count[acl.Create], count[acl.Update], count[acl.Remove])
}

// verdict is the whole report in one line.
func (p Plan) verdict() string {
	verdict := p.headline()
	if p.Plan.IsEmpty() {
		verdict = "No changes."
	}
	if p.Refused {
		verdict += " The plan is refused."
	}
	return verdict
}

// accessLines describes changes of access. Where those lines only count the tokens that gain, it says which they are.
func accessLines(prefix string, changes []access.Change) []string {
	var lines []string
	unnamedGain := false
	for i, change := range changes {
		lines = append(lines, prefix+change.String())
		unnamedGain = unnamedGain || len(change.Tokens) > access.MaxNamed && change.Direction != access.Loses
		sameTokensFollow := i+1 < len(changes) && slices.Equal(changes[i+1].Tokens, change.Tokens)
		if unnamedGain && !sameTokensFollow {
			lines = append(lines, tokenLines(change.Names(), prefix == betweenWrites)...)
			unnamedGain = false
		}
	}
	return lines
}

// tokenLines lists tokens or, if they would bury the rest of the report, says where the list is.
func tokenLines(names []string, transient bool) []string {
	const maxListed, perLine = 100, 10
	if len(names) > maxListed {
		field := "access_changes"
		if transient {
			field = "transient_access"
		}
		return []string{fmt.Sprintf("  All %d tokens are named in the result %s (ansible -v, or keyward --format json).",
			len(names), field)}
	}
	lines := []string{fmt.Sprintf("  These %d tokens are:", len(names))}
	for some := range slices.Chunk(names, perLine) {
		lines = append(lines, "    "+diag.OneLine(strings.Join(some, ", ")))
	}
	return lines
}

const betweenWrites = "between two writes, "

func linesOf[T fmt.Stringer](things []T) []string {
	lines := make([]string, len(things))
	for i, thing := range things {
		lines[i] = thing.String()
	}
	return lines
}

// gainsAndLosses sorts all changes of access into those that may be gains, with the gravest first, and losses.
func (p Plan) gainsAndLosses() (gains, losses []string) {
	shown, _ := p.shownAccess()
	ranked := p.Plan.GainsFirst(shown)
	firstLoss := slices.IndexFunc(ranked, func(change access.Change) bool { return change.Direction == access.Loses })
	if firstLoss < 0 {
		firstLoss = len(ranked)
	}
	losses = accessLines("", ranked[firstLoss:])
	var loginGains []string
	for _, change := range p.Plan.Logins {
		if change.Direction == access.Loses {
			losses = append(losses, change.String())
		} else {
			loginGains = append(loginGains, change.String())
		}
	}
	transient := accessLines(betweenWrites, p.Plan.Order.Transient)
	return slices.Concat(accessLines("", ranked[:firstLoss]), loginGains, transient), losses
}

// omission says that the limit has cut the access changes, if it has.
func (p Plan) omission() []string {
	if _, omitted := p.shownAccess(); omitted > 0 {
		return []string{fmt.Sprintf("%d more changes of access are left out; "+
			"without access_changes_limit, the list is whole.", omitted)}
	}
	return nil
}

// reassurance says that no token's access changes, if that is so.
func (p Plan) reassurance() []string {
	switch {
	case len(p.Access) > 0:
		return nil
	case len(p.Plan.Order.Transient) > 0:
		return []string{"Once all is written, no token has gained or lost access."}
	case len(p.Plan.Live.Unreached) > 0:
		return []string{"Of the tokens that could be seen, none gains or loses access."}
	case len(p.Plan.Logins) > 0:
		return []string{"No token that exists gains or loses access."}
	}
	return []string{"No token gains or loses access."}
}

// contextLines is enough to show which rule a changed level belongs to.
const contextLines = 2

var lineMarks = map[udiff.OpKind]string{udiff.Delete: "-", udiff.Insert: "+", udiff.Equal: " "}

// changeLines shows each change as a title, such as `update policy "web"`, over the lines that differ.
func (p Plan) changeLines() []string {
	var lines []string
	for _, change := range p.Done {
		lines = append(lines, diag.OneLine(change.String()))
		before, after := p.Plan.Describe(change)
		before, after = withoutTitle(before), withoutTitle(after)
		diff, _ := udiff.ToUnifiedDiff("", "", before, udiff.Lines(before, after), contextLines) // the edits fit the text
		for i, hunk := range diff.Hunks {
			if i > 0 {
				lines = append(lines, "   ...")
			}
			for _, line := range hunk.Lines {
				lines = append(lines, lineMarks[line.Kind]+diag.OneLine(strings.TrimSuffix(line.Content, "\n")))
			}
		}
	}
	return append(lines, linesOf(p.Plan.Deliveries)...)
}

func withoutTitle(description string) string {
	_, rest, _ := strings.Cut(description, "\n")
	return rest
}

// ProblemLine uses the form that editors know from compilers.
func ProblemLine(problem diag.Located) string {
	line := problem.Message
	if problem.Severity == diag.Warning {
		line = "warning: " + line
	}
	if problem.File != "" {
		line = fmt.Sprintf("%s:%d:%d: %s", problem.File, problem.Line, problem.Column, line)
	}
	return diag.OneLine(line)
}

func joinLines(lines []string) string {
	if len(lines) == 0 {
		return ""
	}
	return strings.Join(lines, "\n") + "\n"
}
