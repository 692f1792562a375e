package report

import (
	"slices"
	"strings"
)

// The escape codes of a terminal.
const (
	bold   = "\x1b[1m"
	red    = "\x1b[31m"
	green  = "\x1b[32m"
	yellow = "\x1b[33m"
	reset  = "\x1b[0m"
)

// painter returns a function that masks lines, and gives them a colour if there are to be colours.
func painter(mask func(string) string, coloured bool) func(colour string, lines ...string) []string {
	return func(colour string, lines ...string) []string {
		painted := make([]string, len(lines))
		for i, line := range lines {
			painted[i] = mask(line)
			if coloured && colour != "" {
				painted[i] = colour + painted[i] + reset
			}
		}
		return painted
	}
}

// Text shows the plan on a terminal, where the end is read first. So the access and the summary come last.
func (p Plan) Text(mask func(string) string, coloured bool) string {
	paint := painter(mask, coloured)
	var lines []string
	if !p.Plan.IsEmpty() {
		for _, line := range p.changeLines() {
			lines = append(lines, paint(colourOfChange(line), line)...)
		}
		gains, losses := p.gainsAndLosses()
		remarks := slices.Concat(losses, p.omission(), p.reassurance())
		lines = slices.Concat(lines, []string{""}, paint(yellow, gains...), paint("", remarks...), []string{""})
	}
	lines = append(lines, paint(bold, p.verdict())...)
	if p.Plan.Checksum != "" {
		lines = append(lines, "Checksum: "+p.Plan.Checksum)
	}
	return joinLines(lines)
}

func colourOfChange(line string) string {
	switch {
	case strings.HasPrefix(line, "+"):
		return green
	case strings.HasPrefix(line, "-"):
		return red
	case strings.HasPrefix(line, " "):
		return ""
	}
	return bold
}
