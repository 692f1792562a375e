package mesh

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/tidwall/gjson"

	"keyward/internal/acl"
	"keyward/internal/acl/release"
)

// Any is the name that stands for every service. In a question, it stands for one that no intention names.
const Any = "*"

// Kind is what results call an intention, and ListKey is the name of their list in an estate.
const (
	Kind    = "intention"
	ListKey = "intentions"
)

// Source is the service that connects.
type Source struct {
	Name string
	// Peer is empty for a service of this cluster.
	Peer string
	// Scope names another Enterprise namespace or partition, or a sameness group. No task can declare such a source.
	Scope string
}

// anyBeside returns the wildcard that covers the source.
func (s Source) anyBeside() Source { return Source{Name: Any, Peer: s.Peer, Scope: s.Scope} }

// IsLocal reports whether the source is in the same cluster, partition and namespace as its destination.
func (s Source) IsLocal() bool { return s.Peer == "" && s.Scope == "" }

// String gives the name, such as web, or peer:east/web.
func (s Source) String() string {
	if s.Peer != "" {
		return "peer:" + s.Peer + "/" + s.Scope + s.Name
	}
	return s.Scope + s.Name
}

// ParseSource is the inverse of String, for a source without a scope.
func ParseSource(text string) Source {
	inPeer, hasPeer := strings.CutPrefix(text, "peer:")
	if peer, name, hasName := strings.Cut(inPeer, "/"); hasPeer && hasName {
		return Source{Name: name, Peer: peer}
	}
	return Source{Name: text}
}

// Title names the source in a sentence.
func (s Source) Title() string { return s.titleWith("every service") }

// titleWith takes the words for the wildcard.
func (s Source) titleWith(wildcard string) string {
	title := "service " + s.Scope + s.Name
	if s.Name == Any && s.Scope == "" {
		title = wildcard
	}
	if s.Peer != "" {
		title += " of peer " + s.Peer
	}
	return title
}

func (s Source) compare(other Source) int {
	return cmp.Or(cmp.Compare(s.Peer, other.Peer), cmp.Compare(s.Scope, other.Scope), cmp.Compare(s.Name, other.Name))
}

// Pair is the two ends of a connection. It also identifies an intention.
type Pair struct {
	Source      Source
	Destination string
}

// Between returns the pair of two services of this cluster.
func Between(source, destination string) Pair { return Pair{Source{Name: source}, destination} }

// Name is what results call the pair, such as "web => db".
func (p Pair) Name() string { return p.Source.String() + " => " + p.Destination }

// Title names the pair's intention in a sentence.
func (p Pair) Title() string { return fmt.Sprintf("%s %q", Kind, p.Name()) }

// Compare orders pairs by their destination, and then by their source.
func (p Pair) Compare(other Pair) int {
	return cmp.Or(cmp.Compare(p.Destination, other.Destination), p.Source.compare(other.Source))
}

// Candidates are the intentions that could decide about the pair. The first that exists does.
func (p Pair) Candidates() [4]Pair {
	others := p.Source.anyBeside()
	return [4]Pair{p, {others, p.Destination}, {p.Source, Any}, {others, Any}}
}

// Fields returns the pair as an estate has it.
func (p Pair) Fields() map[string]any {
	fields := map[string]any{"source": p.Source.Scope + p.Source.Name, "destination": p.Destination}
	if p.Source.Peer != "" {
		fields["peer"] = p.Source.Peer
	}
	return fields
}

// The actions.
const (
	Allow = "allow"
	Deny  = "deny"
)

// MaxDescription is how many bytes Consul takes for a description together with its marker.
const MaxDescription = 512

// Intention is one source of one destination. One that is in a mesh is never modified.
type Intention struct {
	Pair
	// Action is empty if there are Permissions.
	Action      string
	Permissions Permissions
	// Description and Marker are as in an acl.Meta, and so is MarkerIsDisplaced.
	Description       string
	Marker            acl.Marker
	MarkerIsDisplaced bool
	// raw is the server's JSON, from which a write keeps the fields that we do not know.
	raw string
	// position counts from 1 in the stored entry. It is 0 for a new intention.
	position int
}

// StoredDescription is the description followed by the marker.
func (i *Intention) StoredDescription() string { return i.Marker.Join(i.Description) }

// WithLostMarker returns the intention as an owner's, whose marker the next write puts back.
func (i *Intention) WithLostMarker(owner string) *Intention {
	owned := *i
	owned.Marker.Owner, owned.MarkerIsDisplaced = owner, true
	return &owned
}

// Same compares all that a task can declare. Either may be nil.
func Same(a, b *Intention) bool {
	if a == nil || b == nil {
		return a == b
	}
	return a.Pair == b.Pair && a.Action == b.Action && a.Permissions == b.Permissions &&
		a.StoredDescription() == b.StoredDescription() && a.MarkerIsDisplaced == b.MarkerIsDisplaced
}

// sameAsStored passes over a marker that only the plan has given to either.
func sameAsStored(a, b *Intention) bool {
	if a == nil || b == nil {
		return a == b
	}
	return a.Action == b.Action && a.Permissions == b.Permissions && a.describedAs() == b.describedAs()
}

// describedAs is the description that the server has, or that a write gives it.
func (i *Intention) describedAs() string {
	if i.MarkerIsDisplaced {
		return gjson.Get(i.raw, "Description").Str
	}
	return i.StoredDescription()
}

// Fields returns the intention as an estate has it. It returns nil for nil.
func (i *Intention) Fields() map[string]any {
	if i == nil {
		return nil
	}
	fields := i.Pair.Fields()
	if i.Permissions == "" {
		fields["action"] = i.Action
	} else {
		fields["permissions"] = i.Permissions.AsDeclared()
	}
	if i.Description != "" {
		fields["description"] = i.Description
	}
	return fields
}

// Describe renders the fields for a diff. It is empty for nil.
func (i *Intention) Describe() string {
	if i == nil {
		return ""
	}
	var text strings.Builder
	if description := i.describedAs(); description != "" {
		fmt.Fprintf(&text, "  description: %q\n", description)
	}
	if i.Permissions == "" {
		fmt.Fprintf(&text, "  action: %s\n", i.Action)
		return text.String()
	}
	text.WriteString("  permissions:\n")
	for _, permission := range i.Permissions.Lines() {
		fmt.Fprintf(&text, "    %s\n", permission)
	}
	return text.String()
}

// Supported is what a server needs for any intention.
var Supported = acl.Feature{Name: "managing intentions", Needs: release.Intentions}

// LastRemoval deletes an entry. Without check-and-set, that could take another's new intention with it.
var LastRemoval = acl.Feature{Name: "safely removing the last intention of a destination", Needs: release.CheckedDelete}

// Features lists what else a server must have in order to store the intention.
func (i *Intention) Features() []acl.Feature {
	features := i.Permissions.features(i.Destination)
	if i.Source.Peer != "" {
		features = append(features, acl.Feature{Name: "peer", Needs: release.PeeringRules})
	}
	return features
}

// Change takes one intention from Before to After. Either is nil where there is none.
type Change struct{ Before, After *Intention }

// Intention is After, or Before for a removal.
func (c Change) Intention() *Intention { return cmp.Or(c.After, c.Before) }

// Inverse undoes the change.
func (c Change) Inverse() Change { return Change{c.After, c.Before} }

// Operation says whether the change creates, updates or removes its intention.
func (c Change) Operation() acl.Operation {
	switch {
	case c.Before == nil:
		return acl.Create
	case c.After == nil:
		return acl.Remove
	}
	return acl.Update
}

func (c Change) String() string { return string(c.Operation()) + " " + c.Intention().Title() }
