package mesh

import (
	"errors"
	"fmt"
	"iter"
	"maps"
	"slices"
	"strings"

	"keyward/internal/acl"
	"keyward/internal/acl/release"
	"keyward/internal/diag"
	"keyward/internal/diag/redact"
)

// Mesh is the intentions of a cluster, or of some of its destinations.
type Mesh struct {
	// Default says whether a connection is allowed where no intention decides.
	Default release.Answer
	// FollowsACLs is true if that is known to be the default policy of the ACLs.
	FollowsACLs bool

	// IsOff is true if the servers have no service mesh.
	IsOff bool
	// WhyTooOld is set if their release has no such config entries. The mesh is then empty.
	WhyTooOld string
	Sight     Sight

	// entries are by their destination in lower case, as Consul has them.
	entries map[string]*Entry
}

// Sight says whether a list has all its rows. Consul silently leaves out those that the caller may not read.
type Sight int

// The sights.
const (
	Whole Sight = iota
	// Unconfirmed is for a server that would not have said that it left anything out.
	Unconfirmed
	Filtered
)

// New returns a mesh whose default is that of the ACLs.
func New(entries ...*Entry) *Mesh {
	m := &Mesh{Default: release.Unknown, FollowsACLs: true, entries: make(map[string]*Entry, len(entries))}
	for _, e := range entries {
		m.entries[strings.ToLower(e.Destination)] = e
	}
	return m
}

// Under returns the mesh with the default that it has in a cluster. The two share their intentions.
func (m *Mesh) Under(cluster acl.ClusterConfig) *Mesh {
	under := *m
	switch {
	case cluster.DefaultConnects != nil:
		under.Default = release.Known(*cluster.DefaultConnects)
	case cluster.Blocks == acl.BlocksJudged: // those of the wildcard namespace come before the default, and are not read
		under.Default = release.Unknown
	case m.Default == release.Unknown && m.FollowsACLs:
		under.Default = cluster.DefaultAllow
	}
	return &under
}

// ReadAllRule is what a caller needs in order to see every intention.
const ReadAllRule = `service_prefix "" { policy = "read" }`

// WriteRule is what a caller needs in order to write the intentions of a destination.
func WriteRule(destination string) string {
	const levels = ` { policy = "read" intentions = "write" }`
	if destination == Any {
		return `service_prefix ""` + levels + ", with no narrower service rule that lacks that"
	}
	return fmt.Sprintf("service %q%s", destination, levels)
}

// WhyUnseen is empty if the mesh has every intention that was asked for.
func (m *Mesh) WhyUnseen() diag.Text {
	switch {
	case m.WhyTooOld != "":
		return diag.Plain(m.WhyTooOld)
	case m.Sight != Whole:
		return diag.Textf("Consul lists only the intentions that the %s may read, which may not be all; "+
			"give it %s, and no rule that denies a service or its intentions", diag.Either("mgmt_token", "token"), ReadAllRule)
	}
	return diag.Text{}
}

// Err says why no question about connections can be answered, and no intention written. It is nil if they can.
func (m *Mesh) Err() error {
	switch why := m.WhyUnseen(); {
	case m.IsOff && m.WhyTooOld == "":
		return errors.New("the service mesh is off, so intentions have no effect, and Consul stores none; " +
			"set connect { enabled = true } on the servers")
	case !why.IsEmpty():
		return diag.Errorf("%s", why)
	}
	return nil
}

// Clone returns a mesh that can be changed apart.
func (m *Mesh) Clone() *Mesh {
	clone := *m
	clone.entries = make(map[string]*Entry, len(m.entries))
	for key, e := range m.entries {
		clone.entries[key] = e.clone()
	}
	return &clone
}

// Of returns a mesh of some intentions alone, as files declare it. Its entries have no JWT requirement.
func Of(intentions []*Intention) *Mesh { return New().Only(intentions) }

// Lookalikes returns the digits of the UUIDs in descriptions and permissions, any of which may be a token's secret.
func Lookalikes(intentions ...*Intention) (digits []string) {
	for _, i := range intentions {
		for uuid := range redact.UUIDsIn(i.describedAs() + " " + string(i.Permissions)) {
			digits = append(digits, redact.Digits(uuid))
		}
	}
	return digits
}

// Only returns a mesh that has other intentions in the same entries, and so under the same JWT requirements.
func (m *Mesh) Only(intentions []*Intention) *Mesh {
	only := New()
	for key, e := range m.entries {
		only.entries[key] = &Entry{Destination: e.Destination, JWT: e.JWT, sources: map[Source]*Intention{}}
	}
	for _, i := range intentions {
		only.Apply(Change{After: i})
	}
	return only
}

// Entry returns nil if there is none. The name of its destination may differ in case.
func (m *Mesh) Entry(destination string) *Entry { return m.entries[strings.ToLower(destination)] }

// Get returns the intention that names exactly a pair, or nil.
func (m *Mesh) Get(pair Pair) *Intention {
	if e := m.Entry(pair.Destination); e != nil && e.Destination == pair.Destination {
		return e.sources[pair.Source]
	}
	return nil
}

// All returns the intentions in order.
func (m *Mesh) All() (all []*Intention) {
	for _, e := range m.entries {
		all = slices.AppendSeq(all, maps.Values(e.sources))
	}
	slices.SortFunc(all, func(a, b *Intention) int { return a.Compare(b.Pair) })
	return all
}

// Apply makes a change to the mesh. An entry keeps its own fields while it is empty.
func (m *Mesh) Apply(change Change) {
	pair := change.Intention().Pair
	e := m.Entry(pair.Destination)
	if e == nil {
		e = &Entry{Destination: pair.Destination, sources: map[Source]*Intention{}}
		m.entries[strings.ToLower(pair.Destination)] = e
	}
	if change.After == nil {
		delete(e.sources, pair.Source)
	} else {
		e.sources[pair.Source] = change.After
	}
}

// Meshes are several states of one mesh, which are to be compared.
type Meshes []*Mesh

// Destinations returns those that have intentions in any of the meshes, in order and without Any.
func (ms Meshes) Destinations() (names []string) {
	for _, m := range ms {
		for _, e := range m.entries {
			if e.Destination != Any && !e.IsEmpty() {
				names = append(names, e.Destination)
			}
		}
	}
	return acl.Sorted(names)
}

// sourcesOf returns those that the intentions of some destinations name, in order.
func (ms Meshes) sourcesOf(destinations ...string) (sources []Source) {
	for _, m := range ms {
		for _, destination := range destinations {
			if e := m.Entry(destination); e != nil {
				sources = slices.AppendSeq(sources, maps.Keys(e.sources))
			}
		}
	}
	slices.SortFunc(sources, Source.compare)
	return slices.Compact(sources)
}

// PairsUnder yields a pair for each set of connections that a pattern covers, and that the meshes cannot tell apart.
func (ms Meshes) PairsUnder(pattern Pair) iter.Seq[Pair] {
	return func(yield func(Pair) bool) {
		destinations := []string{pattern.Destination}
		if pattern.Destination == Any {
			destinations = append(ms.Destinations(), Any)
		}
		for _, destination := range destinations {
			for _, source := range ms.namedUnder(pattern.Source, destination) {
				if !yield(Pair{source, destination}) {
					return
				}
			}
			if !yield(Pair{pattern.Source, destination}) {
				return
			}
		}
	}
}

// namedUnder returns the sources that a wildcard covers, and that may have their own answer at a destination.
func (ms Meshes) namedUnder(wildcard Source, destination string) []Source {
	if wildcard.Name != Any {
		return nil
	}
	return slices.DeleteFunc(ms.sourcesOf(destination, Any), func(source Source) bool {
		return source.Name == Any || source.anyBeside() != wildcard
	})
}
