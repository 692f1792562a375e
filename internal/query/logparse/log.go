package logparse

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"strings"

	"keyward/internal/option/document"
)

// Counted is a refusal with the number of lines that say it.
type Counted struct {
	Refusal
	Count int
}

// MaxKinds bounds the different refusals that are kept from one log.
const MaxKinds = 1000

// maxLine is many times the longest request that an agent accepts, and so can log.
const maxLine = 4 << 20

// Read returns a log's refusals in the order in which they first appear, and counts the lines past MaxKinds.
func Read(log io.Reader) (refusals []Counted, omitted int, err error) {
	indexes := map[string]int{}
	lines := bufio.NewScanner(document.Decoded(log))
	lines.Buffer(nil, maxLine)
	lines.Split(atAnyLineEnd)
	for lines.Scan() {
		// A log that was copied from a web page has no-break spaces.
		r, found := Parse(strings.ReplaceAll(lines.Text(), "\u00a0", " "))
		if !found {
			continue
		}
		key := fmt.Sprint(r.Accessor, r.What, r.Needs, r.Cause, r.Instance, r.IsScoped, r.Call.Identity())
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
	if errors.Is(lines.Err(), bufio.ErrTooLong) {
		return nil, 0, fmt.Errorf("one of its lines is over the limit of %d MiB; if it is a log, "+
			"shorten its lines, for instance with cut -c -10000", maxLine>>20)
	}
	return refusals, omitted, lines.Err()
}

// atAnyLineEnd also splits a log that has old Mac line ends.
func atAnyLineEnd(data []byte, atEOF bool) (advance int, line []byte, err error) {
	advance, line, err = bufio.ScanLines(data, atEOF)
	searched := line
	if advance == 0 {
		searched = data
	}
	if end := bytes.IndexByte(searched, '\r'); end >= 0 {
		return end + 1, data[:end], nil
	}
	return advance, line, err
}
