package mesh

import (
	"fmt"
	"slices"
	"strings"

	"keyward/internal/acl"
	"keyward/internal/diag"
)

// Assertion is about connections. If either end is Any, it must hold for every service there.
type Assertion struct {
	// At is its place in the task.
	At diag.Path
	Pair
	Cannot bool
	// Only, if it is not nil, takes the place of the source. No service except these may connect.
	Only []string
}

// Key is equal for assertions that say the same, wherever they stand.
func (a Assertion) Key() string {
	return fmt.Sprintf("%#v", []any{a.Pair, a.Cannot, a.Only != nil, acl.Sorted(a.Only)})
}

// String completes "expected that".
func (a Assertion) String() string {
	who, verb, whom := a.Source.Title(), "can", destinationTitle(a.Destination)
	if a.Cannot {
		verb = "cannot"
	}
	if a.Only != nil {
		who = "only [" + strings.Join(a.Only, ", ") + "]"
	}
	if a.Destination == Any && (a.Cannot || a.Only != nil) {
		whom = "any service"
	}
	return diag.OneLine(fmt.Sprintf("%s %s connect to %s", who, verb, whom))
}

// Check returns an error, with a counter-example, for each assertion that does not hold.
// An answer that is partial or unknown satisfies none.
func (m *Mesh) Check(assertions []Assertion) (problems diag.List) {
	for _, a := range assertions {
		wanted := Allowed
		if a.Cannot || a.Only != nil {
			wanted = Denied
		}
		for _, pair := range m.pairsOf(a) {
			if d := m.Decide(pair); d.Verdict != wanted {
				problems.Errorf(a.At, "expected that %s, but %s is %s", a, pair.Connection(), d.Reason())
				break
			}
		}
	}
	return problems
}

// pairsOf takes a prohibition for all services to cover those of this cluster, and of the peers that intentions name.
func (m *Mesh) pairsOf(a Assertion) (pairs []Pair) {
	if a.Only == nil && (!a.Cannot || a.Source != Source{Name: Any}) {
		return slices.Collect(Meshes{m}.PairsUnder(a.Pair))
	}
	for end := range (Meshes{m}).PairsUnder(Pair{Destination: a.Destination}) {
		for _, source := range m.sourcesFor(end.Destination) {
			if !slices.Contains(a.Only, source.String()) {
				pairs = append(pairs, Pair{source, end.Destination})
			}
		}
	}
	return pairs
}

// Connection names a pair that PairsUnder has given, in a sentence.
func (pair Pair) Connection() string {
	const unnamed = "any other service"
	destination := pair.Destination
	if destination == Any {
		destination = unnamed
	}
	return fmt.Sprintf("a connection from %s to %s", pair.Source.titleWith(unnamed), destination)
}
