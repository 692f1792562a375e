package output

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
)

const (
	// maxMarkdown leaves some room below the 65,536 characters of a comment on GitHub, whose limit is a low one.
	maxMarkdown = 60_000
	// ownWords is room for the headings and notes.
	ownWords = 2_000
	// maxAside keeps many errors or warnings from crowding out the rest.
	maxAside = 6_000
	maxLine  = 1_000
)

// Comment is a result as a comment on a pull request.
// Users' text appears only in the code blocks of its sections, where nothing in it can be markup.
type Comment struct {
	// Heading, Title and Notes are our own words, in Markdown.
	Heading, Title string
	Notes          []string
	// Sections get room in their order, except that the asides come first.
	Sections []Section
	// First says what is kept if not everything fits, such as "the gains".
	First string
}

// Section is a heading over lines.
type Section struct {
	Heading, Language string
	Lines             []Line
	// IsAside is true for a section that gets a small amount of room of its own.
	IsAside bool
}

// block is as much of a section as fits.
type block struct {
	lines []string
	size  int
	// omitted counts the lines that did not fit, and clipped is true if the end of any line did not.
	omitted int
	clipped bool
}

func (c Comment) render(clean cleaner) string {
	blocks := c.fit(clean)
	parts := append([]string{"### " + c.Heading + "\n\n**" + c.Title + "**"}, c.Notes...)
	if slices.ContainsFunc(blocks, func(b block) bool { return b.omitted > 0 || b.clipped }) {
		parts = append(parts, "**This report is shortened** to fit a comment, with "+c.First+" first. "+
			"`--format text` and `--format json` give all of it.")
	}
	for i, section := range c.Sections {
		parts = append(parts, section.render(blocks[i])...)
	}
	return strings.Join(parts, "\n\n") + "\n"
}

// fit returns a block for each section. Once one is cut short, the later ones get no room.
func (c Comment) fit(clean cleaner) []block {
	blocks := make([]block, len(c.Sections))
	room := maxMarkdown - ownWords
	for i, section := range c.Sections {
		if section.IsAside {
			blocks[i] = section.fit(maxAside, clean)
			room -= blocks[i].size
		}
	}
	for i, section := range c.Sections {
		if section.IsAside {
			continue
		}
		blocks[i] = section.fit(room, clean)
		room -= blocks[i].size
		if blocks[i].omitted > 0 {
			room = 0
		}
	}
	return blocks
}

func (s Section) fit(room int, clean cleaner) (b block) {
	linesSize, longestFence := 0, 0
	for _, line := range s.Lines {
		text := clean.line(line)
		if len(text) > maxLine {
			text = strings.ToValidUTF8(text[:maxLine], "") + " ..."
			b.clipped = true
		}
		linesSize += len(text) + len("\n")
		longestFence = max(longestFence, len(fenceFor(text)))
		if linesSize+2*longestFence > room {
			break
		}
		b.lines = append(b.lines, text)
		b.size = linesSize + 2*longestFence
	}
	b.omitted = len(s.Lines) - len(b.lines)
	return b
}

// render returns the section's paragraphs.
func (s Section) render(b block) []string {
	if len(s.Lines) == 0 {
		return nil
	}
	parts := []string{"#### " + s.Heading}
	if len(b.lines) > 0 {
		body := strings.Join(b.lines, "\n")
		fence := fenceFor(body)
		parts = append(parts, fence+s.Language+"\n"+body+"\n"+fence)
	}
	if b.omitted > 0 {
		parts = append(parts, fmt.Sprintf("%d lines are left out here.", b.omitted))
	}
	return parts
}

var backticks = regexp.MustCompile("`+")

// fenceFor returns a fence that nothing in a text can close.
func fenceFor(text string) string {
	longest := len("``")
	for _, run := range backticks.FindAllString(text, -1) {
		longest = max(longest, len(run))
	}
	return strings.Repeat("`", longest+1)
}
