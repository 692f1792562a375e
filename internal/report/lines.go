package report

import (
	"fmt"
	"slices"
	"strings"

	"github.com/aymanbagabas/go-udiff"

	"keyward/internal/access/diff"
	"keyward/internal/acl"
	"keyward/internal/diag"
	"keyward/internal/output"
)

// This file has the lines that every form of a plan's report is made of.

// headline counts the changes.
func (p Plan) headline() string {
	count := p.summary()
	if p.isApplied {
		return fmt.Sprintf("Applied: %d created, %d updated, %d removed.",
			count[acl.Create], count[acl.Update], count[acl.Remove])
	}
	return fmt.Sprintf("Plan: %d to create, %d to update, %d to remove.",
		count[acl.Create], count[acl.Update], count[acl.Remove])
}

// verdict is the whole report in one line.
func (p Plan) verdict() string {
	verdict := p.headline()
	switch {
	case p.Plan.Request.Comparison().IsBlind:
		verdict = "The new project was checked alone."
	case !p.Plan.IsEmpty():
	case p.Plan.HasNews():
		verdict = "No object changes, but what decides about them does."
	case p.Plan.HasDrift(), p.Plan.HasUnmanagedDifference(), p.Plan.HasBreach:
		verdict = "Nothing to write."
	default:
		verdict = "No changes."
	}
	if p.Plan.HasDrift() {
		verdict += fmt.Sprintf(" Left as drift: %d.", len(p.Plan.DriftTitles()))
	}
	if p.Plan.HasUnmanagedDifference() {
		verdict += fmt.Sprintf(" Unmanaged: %d.", len(p.Plan.UnmanagedTitles()))
	}
	if p.Plan.HasBreach {
		verdict += " An assertion does not hold."
	}
	if len(p.Plan.Kept) > 0 {
		verdict += fmt.Sprintf(" Kept, although no longer listed: %d.", len(p.Plan.Kept))
	}
	if !p.Plan.Staleness.IsEmpty() {
		verdict += " The state of this datacenter is unknown."
	}
	if p.Refused {
		verdict += " The plan is refused."
	}
	return verdict
}

// accessLines describes changes of access. Where those lines only count the tokens that gain, it says which they are.
func accessLines(prefix string, changes []diff.Change) []output.Line {
	var lines []output.Line
	unnamedGain := false
	isListed := map[*diff.SharedExceptions]bool{}
	for i, change := range changes {
		lines = append(lines, output.Linef("%s%s", prefix, change))
		if _, shared := change.Exceptions(); shared != nil && !isListed[shared] {
			isListed[shared] = true
			names := diag.OneLine(strings.Join(change.DescribeEach(shared.Names), ", "))
			lines = append(lines, output.Linef("  List %d is: %s", shared.Number, names))
		}
		unnamedGain = unnamedGain || len(change.Tokens) > diff.MaxNamed && change.Direction != diff.Loses
		sameTokensFollow := i+1 < len(changes) && slices.Equal(changes[i+1].Tokens, change.Tokens)
		if unnamedGain && !sameTokensFollow {
			lines = append(lines, tokenLines(change.Names(), prefix == betweenWrites)...)
			unnamedGain = false
		}
	}
	return lines
}

// tokenLines lists tokens or, if they would bury the rest of the report, says where the list is.
func tokenLines(names []string, transient bool) []output.Line {
	const maxListed, perLine = 100, 10
	if len(names) > maxListed {
		field := "access_changes"
		if transient {
			field = "transient_access"
		}
		return []output.Line{output.Linef("  All %d tokens are named in the result %s (%s).",
			len(names), field, diag.Either("ansible -v", "--format json"))}
	}
	lines := []output.Line{output.Linef("  These %d tokens are:", len(names))}
	for some := range slices.Chunk(names, perLine) {
		lines = append(lines, output.Linef("    %s", strings.Join(some, ", ")))
	}
	return lines
}

const betweenWrites = "between two writes, "

func linesOf[T fmt.Stringer](things []T) []output.Line {
	lines := make([]output.Line, len(things))
	for i, thing := range things {
		lines[i] = output.Linef("%s", thing)
	}
	return lines
}

// toldAccess compares a new generation with the one before it, and not with nothing.
func (p Plan) toldAccess() (told []diff.Change) {
	shown, _ := p.shownAccess()
	var tokens, unrotated []*acl.Token
	for _, change := range shown {
		if !slices.Equal(change.Tokens, tokens) { // many changes in a row are often about the same tokens
			tokens, unrotated = change.Tokens, slices.DeleteFunc(slices.Clone(change.Tokens), p.Plan.IsRotated)
		}
		if change.Tokens = unrotated; len(unrotated) > 0 {
			told = append(told, change)
		}
	}
	return append(told, p.Plan.Successions...)
}

// gainsAndLosses sorts all changes of access into those that may be gains, with the gravest first, and losses.
func (p Plan) gainsAndLosses() (gains, losses []output.Line) {
	ranked := p.Plan.GainsFirst(p.toldAccess())
	firstLoss := slices.IndexFunc(ranked, func(change diff.Change) bool { return change.Direction == diff.Loses })
	if firstLoss < 0 {
		firstLoss = len(ranked)
	}
	losses = accessLines("", ranked[firstLoss:])
	var otherGains []output.Line
	add := func(direction diff.Direction, text diag.Worded) {
		if direction == diff.Loses {
			losses = append(losses, output.Line{Text: text})
		} else {
			otherGains = append(otherGains, output.Line{Text: text})
		}
	}
	for _, change := range p.Plan.Logins {
		add(change.Direction, change)
	}
	for _, change := range p.Connections {
		add(change.Direction, change)
	}
	transient := accessLines(betweenWrites, p.Plan.Order.Transient)
	gains = slices.Concat(p.remarks(diff.Gains, diff.Unsure), accessLines("", ranked[:firstLoss]),
		otherGains, transient)
	return gains, append(losses, p.remarks(diff.Loses)...)
}

// neither is the direction of a remark by which nobody gains or loses.
const neither diff.Direction = ""

func (p Plan) remarks(directions ...diff.Direction) (lines []output.Line) {
	for _, remark := range p.Plan.Remarks {
		if slices.Contains(directions, remark.Direction) {
			lines = append(lines, output.Line{Text: remark.Text})
		}
	}
	return lines
}

// omission says that the limit has cut the access changes, if it has.
func (p Plan) omission() []output.Line {
	if _, omitted := p.shownAccess(); omitted > 0 {
		return []output.Line{output.Linef("%d more changes of access are left out; without %s, the list is whole.",
			omitted, diag.Option("access_changes_limit"))}
	}
	return nil
}

// reassurance says that no token's access changes, and that no connection does, as far as that is so.
func (p Plan) reassurance() (lines []output.Line) {
	if len(p.DoneIntentions) == 0 || len(p.Done) > 0 {
		lines = p.reassuranceOfTokens()
	}
	if len(p.DoneIntentions) > 0 && len(p.Connections) == 0 {
		lines = append(lines, output.Linef("No connection opens or closes."))
	}
	return lines
}

func (p Plan) reassuranceOfTokens() []output.Line {
	switch {
	case len(p.toldAccess()) > 0, p.omission() != nil, len(p.remarks(diff.Gains, diff.Unsure, diff.Loses)) > 0:
		return nil
	case len(p.Access) > 0:
		return []output.Line{output.Linef("Apart from the change of generation, no token gains or loses access.")}
	case len(p.Plan.Order.Transient) > 0:
		return []output.Line{output.Linef("Once all is written, no token has gained or lost access.")}
	case len(p.Plan.Existing.Unreached) > 0, !p.Plan.Staleness.IsEmpty():
		return []output.Line{output.Linef("Of the tokens that could be seen, none gains or loses access.")}
	case len(p.Plan.Logins) > 0:
		return []output.Line{output.Linef("No token that exists gains or loses access.")}
	}
	return []output.Line{output.Linef("No token gains or loses access.")}
}

// contextLines is enough to show which rule a changed level belongs to.
const contextLines = 2

var (
	lineMarks  = map[udiff.OpKind]string{udiff.Delete: "-", udiff.Insert: "+", udiff.Equal: " "}
	lineStyles = map[udiff.OpKind]output.Style{udiff.Delete: output.Red, udiff.Insert: output.Green}
)

// changeLines shows each change as a title, such as `update policy "web"`, over the lines that differ.
func (p Plan) changeLines() []output.Line {
	var lines []output.Line
	for _, change := range p.Done {
		before, after := p.Plan.DescribeFields(change)
		lines = append(lines, differingLines(change, before, after)...)
	}
	for _, change := range p.DoneIntentions {
		lines = append(lines, differingLines(change, change.Before.Describe(), change.After.Describe())...)
	}
	return slices.Concat(lines, styled(output.Bold, linesOf(p.Plan.Deliveries)), p.remarks(neither))
}

func differingLines(title fmt.Stringer, before, after string) []output.Line {
	lines := []output.Line{output.Linef("%s", title).In(output.Bold)}
	diff, _ := udiff.ToUnifiedDiff("", "", before, udiff.Lines(before, after), contextLines) // the edits fit the text
	for i, hunk := range diff.Hunks {
		if i > 0 {
			lines = append(lines, output.Linef("   ..."))
		}
		for _, line := range hunk.Lines {
			text := lineMarks[line.Kind] + strings.TrimSuffix(line.Content, "\n")
			lines = append(lines, output.Line{Text: diag.Plain(text), Style: lineStyles[line.Kind]})
		}
	}
	return lines
}

func styled(style output.Style, lines []output.Line) []output.Line {
	for i := range lines {
		lines[i].Style = style
	}
	return lines
}

var blankLine = output.Linef("")
