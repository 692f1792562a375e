package refusal

import (
	"bufio"
	"fmt"
	"io"
	"iter"
	"strings"

	"keyward/internal/document"
)

// Counted is a refusal with the number of lines that say it.
type Counted struct {
	Refusal
	Count int
}

// MaxKinds bounds the different refusals that are kept from one log.
const MaxKinds = 1000

// Read returns a log's refusals in the order in which they first appear, and counts the lines past MaxKinds.
func Read(log io.Reader) (refusals []Counted, omitted int, err error) {
	indexes := map[string]int{}
	lines := bufio.NewScanner(document.Decoded(log))
	lines.Buffer(nil, document.MaxBytes)
	for r := range refusalsIn(lines) {
		key := fmt.Sprint(r.Accessor, r.What, r.Needs, r.TokenIsMissing, r.Call.Identity())
		_, isKnown := indexes[key]
		if !isKnown && len(refusals) == MaxKinds {
			omitted++
			continue
		}
		if !isKnown {
			indexes[key] = len(refusals)
			refusals = append(refusals, Counted{Refusal: r})
		}
		refusals[indexes[key]].Count++
	}
	return refusals, omitted, lines.Err()
}

// refusalsIn also reads a log that was copied from a web page, with no-break spaces, or that has old Mac line ends.
func refusalsIn(lines *bufio.Scanner) iter.Seq[Refusal] {
	return func(yield func(Refusal) bool) {
		for lines.Scan() {
			for line := range strings.SplitSeq(strings.ReplaceAll(lines.Text(), "\u00a0", " "), "\r") {
				if r, found := Parse(line); found && !yield(r) {
					return
				}
			}
		}
	}
}
