package refusal

import (
	"bufio"
	"fmt"
	"io"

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
	for lines.Scan() {
		r, found := Parse(lines.Text())
		if !found {
			continue
		}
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
