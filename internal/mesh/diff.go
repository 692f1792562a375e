package mesh

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"keyward/internal/access/diff"
	"keyward/internal/diag"
)

// ConnectionChange applies to every connection that its pair covers, and that none in Except does.
// No connection is in two of them.
type ConnectionChange struct {
	Pair
	Shift
	Except []Pair
}

// Shift is how connections change. It is the zero value if they do not.
type Shift struct {
	Direction diff.Direction
	From, To  Verdict
	// whyUnknown is set if either verdict is unknown.
	whyUnknown diag.Text
}

// Diff says which connections open or close. Its cost grows with the intentions, and not with the pairs of services.
func Diff(before, after *Mesh) []ConnectionChange {
	d := differ{Meshes: Meshes{before, after}, broad: map[Source]*ConnectionChange{}}
	d.compareWildcard()
	for _, destination := range d.Destinations() {
		if len(d.broad) > 0 || !sameEntry(before.Entry(destination), after.Entry(destination)) {
			d.compareDestination(destination)
		}
	}
	changes := make([]ConnectionChange, len(d.changes))
	for i, change := range d.changes {
		changes[i] = *change
	}
	slices.SortFunc(changes, func(a, b ConnectionChange) int { return a.Compare(b.Pair) })
	return changes
}

func sameEntry(a, b *Entry) bool {
	return a != nil && b != nil && a.JWT == b.JWT && maps.Equal(a.sources, b.sources)
}

// differ has the meshes before and after.
type differ struct {
	Meshes
	changes []*ConnectionChange
	// broad has the changes whose destination is Any, by their source.
	broad map[Source]*ConnectionChange
}

func (d *differ) shiftOf(pair Pair) Shift {
	before, after := d.Meshes[0].Decide(pair), d.Meshes[1].Decide(pair)
	direction := Direction(before.Effect, after.Effect)
	if direction == "" {
		return Shift{}
	}
	return Shift{direction, before.Verdict, after.Verdict, cmp.Or(before.whyUnknown, after.whyUnknown)}
}

// add returns nil if nothing changes.
func (d *differ) add(pair Pair, shift Shift) *ConnectionChange {
	if shift == (Shift{}) {
		return nil
	}
	change := &ConnectionChange{Pair: pair, Shift: shift}
	d.changes = append(d.changes, change)
	return change
}

// addUnder gives a pair a change of its own, unless a wider one says the same of it. That one may be nil.
func (d *differ) addUnder(wider *ConnectionChange, pair Pair) *ConnectionChange {
	shift := d.shiftOf(pair)
	if wider != nil && wider.Shift == shift {
		return wider
	}
	if wider != nil {
		wider.Except = append(wider.Except, pair)
	}
	return d.add(pair, shift)
}

// compareWildcard is about the destinations that have no intentions of their own.
func (d *differ) compareWildcard() {
	sources := d.sourcesOf(Any)
	for _, wildcard := range wildcardsAmong(sources) {
		if change := d.addUnder(nil, Pair{wildcard, Any}); change != nil {
			d.broad[wildcard] = change
		}
	}
	for _, source := range sources {
		if source.Name == Any {
			continue
		}
		change := d.addUnder(d.broad[source.anyBeside()], Pair{source, Any})
		if change != nil || d.broad[source.anyBeside()] != nil {
			d.broad[source] = change
		}
	}
}

func wildcardsAmong(sources []Source) []Source {
	return slices.DeleteFunc(slices.Clone(sources), func(source Source) bool { return source.Name != Any })
}

// broadFor returns the change that covers a source's connections to every destination, or nil.
func (d *differ) broadFor(source Source) *ConnectionChange {
	if change, isNamed := d.broad[source]; isNamed {
		return change
	}
	return d.broad[source.anyBeside()]
}

func (d *differ) compareDestination(destination string) {
	sources := d.sourcesOf(destination)
	wildcards := wildcardsAmong(sources)
	for _, wildcard := range wildcards {
		d.compareAllSources(Pair{wildcard, destination})
	}
	for _, source := range sources {
		if !slices.Contains(wildcards, source.anyBeside()) {
			d.addUnder(d.broadFor(source), Pair{source, destination})
		}
	}
}

// compareAllSources takes a destination with a wildcard source, which hides the intentions for every destination.
func (d *differ) compareAllSources(pattern Pair) {
	for source, change := range d.broad {
		if change != nil && change.Source == source && source.anyBeside() == pattern.Source {
			change.Except = append(change.Except, Pair{source, pattern.Destination})
		}
	}
	others := d.addUnder(nil, pattern)
	for _, source := range d.namedUnder(pattern.Source, pattern.Destination) {
		d.addUnder(others, Pair{source, pattern.Destination})
	}
}

// MadeUnknown returns a change that may not have happened.
func (c ConnectionChange) MadeUnknown(why diag.Text) ConnectionChange {
	if c.whyUnknown = why; c.Direction == diff.Gains {
		c.Direction = diff.Unsure
	}
	return c
}

func (c ConnectionChange) String() string { return c.For(diag.Task) }

// For says in one line who gains or loses which connections.
func (c ConnectionChange) For(audience diag.Audience) string {
	verb, qualifier := c.words()
	text := fmt.Sprintf("%s %s connections to %s", c.Source.Title(), verb, destinationTitle(c.Destination))
	if len(c.Except) > 0 {
		text += ", except " + diag.Abridge(c.Except, c.exceptionName)
	}
	return diag.OneLine(text + qualifier.For(audience))
}

func destinationTitle(destination string) string {
	if destination == Any {
		return "every service"
	}
	return destination
}

// exceptionName leaves out the end that the change has named already.
func (c ConnectionChange) exceptionName(pair Pair) string {
	switch {
	case c.Destination != Any:
		return "from " + pair.Source.Name
	case c.Source.Name != Any:
		return "to " + pair.Destination
	}
	return pair.Name()
}

func (s Shift) words() (verb string, qualifier diag.Text) {
	verb = map[diff.Direction]string{diff.Gains: "GAINS", diff.Loses: "LOSES", diff.Unsure: "MAY GAIN"}[s.Direction]
	switch {
	case !s.whyUnknown.IsEmpty() && s.Direction == diff.Loses:
		return "MAY LOSE", diag.Textf(": %s", s.whyUnknown)
	case !s.whyUnknown.IsEmpty():
		return verb, diag.Textf(": %s", s.whyUnknown)
	case s.From == s.To:
		return "MAY GAIN OR LOSE", diag.Plain(": other requests are allowed")
	case s.To == Partial:
		return verb, diag.Plain(", for some requests")
	case s.From == Partial && s.To == Allowed:
		return verb, diag.Plain(", for all requests and not only some")
	}
	return verb, diag.Text{}
}

// Key is equal for changes that move the same connections in the same way.
func (c ConnectionChange) Key() string {
	return fmt.Sprintf("%#v", []any{c.Pair, c.Direction, c.From, c.To, c.Except})
}
