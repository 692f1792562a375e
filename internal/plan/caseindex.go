package plan

import (
	"cmp"
	"strings"

	"keyward/internal/mesh"
)

// caseIndex has the names of destinations, and of the sources of each, by their lower case.
type caseIndex map[mesh.Pair]string

func newCaseIndex(existing *mesh.Mesh) caseIndex {
	index := caseIndex{}
	for _, i := range existing.All() {
		destination, pair := index.keysOf(i.Pair)
		index[destination], index[pair] = i.Destination, i.Source.Name
	}
	return index
}

func (caseIndex) keysOf(pair mesh.Pair) (ofDestination, ofSource mesh.Pair) {
	pair.Destination, pair.Source.Name = strings.ToLower(pair.Destination), strings.ToLower(pair.Source.Name)
	return mesh.Pair{Destination: pair.Destination}, pair
}

// twinOf returns the pair as an intention spells it, if there is one.
func (index caseIndex) twinOf(pair mesh.Pair) (twin mesh.Pair, exists bool) {
	destination, source := index.keysOf(pair)
	pair.Destination, pair.Source.Name = index[destination], index[source]
	return pair, pair.Source.Name != ""
}

// admit rejects a new intention with a name that differs from another only in case.
// The entry of such a destination would replace the other's.
func (index caseIndex) admit(b *builder, spec IntentionSpec) bool {
	check := func(key mesh.Pair, option, name string) bool {
		if index[key] = cmp.Or(index[key], name); index[key] != name {
			b.fail(spec.At.To(option), "%q differs only in case from %q in another intention, and Consul confuses the two; "+
				"write that name, or remove the other intention in a run of its own", name, index[key])
		}
		return index[key] == name
	}
	destination, source := index.keysOf(spec.Pair)
	return check(destination, "destination", spec.Destination) && check(source, "source", spec.Source.Name)
}
