package export

import (
	"slices"

	"github.com/google/uuid"

	"keyward/internal/acl"
	"keyward/internal/diag"
	"keyward/internal/diag/redact"
	"keyward/internal/mesh"
)

func intentionElement(i *mesh.Intention) Element {
	return Element{Owner: i.Marker.Owner, Fields: i.Fields(), intention: i}
}

// Intentions returns the elements that the options ask for, and says what is left out.
// catalog is needed only WithUpstreams.
func Intentions(m *mesh.Mesh, catalog *mesh.Catalog, options Options) (elements []Element, problems diag.List) {
	isAsked := options.WithIntentions || options.WithUpstreams
	switch err := m.Err(); {
	case err != nil && isAsked:
		problems.AddError(err)
		return nil, problems
	case m.IsOff:
		return nil, nil
	case err != nil:
		problems.Warnf(nil, "any intentions are left out, and could not be counted: %v", err)
		return nil, problems
	}
	x := meshExporter{Mesh: m, filter: options.Filter}
	if stored := x.selected(m.All()); options.WithIntentions {
		x.addStored(stored)
	} else if len(stored) > 0 {
		x.problems.Warnf(nil, "the intentions are left out, of which there are %d; to write them too, %s",
			len(stored), diag.Set(diag.Option("intentions").Is(true)))
	}
	if options.WithUpstreams {
		x.addUpstreams(catalog)
	}
	return x.elements, x.problems
}

type meshExporter struct {
	*mesh.Mesh
	filter   *Filter
	elements []Element
	problems diag.List
}

func (x *meshExporter) selected(intentions []*mesh.Intention) []*mesh.Intention {
	return slices.DeleteFunc(intentions, func(i *mesh.Intention) bool {
		matches, err := x.filter.SelectsIntention(i)
		if err != nil && !x.problems.HasErrors() {
			x.problems.Errorf(diag.Path{diag.Option("filter")}, "%v", err)
		}
		return !matches
	})
}

func (x *meshExporter) addStored(intentions []*mesh.Intention) {
	var withJWT []string
	for _, i := range intentions {
		if i.Source.Scope != "" {
			x.problems.Warnf(nil, "%s is left out, because an estate cannot declare such a source", i.Title())
			continue
		}
		x.elements = append(x.elements, intentionElement(i))
		if x.Entry(i.Destination).JWT != "" {
			withJWT = append(withJWT, i.Destination)
		}
	}
	if withJWT != nil {
		x.problems.Warnf(nil, "an estate cannot declare the JWT requirement that covers all the intentions for %s; "+
			"a sync keeps it here, but does not add it to another cluster", diag.AbridgeTexts(acl.Sorted(withJWT)))
	}
}

// addUpstreams leaves alone a connection about which an intention for one of its ends decides.
func (x *meshExporter) addUpstreams(catalog *mesh.Catalog) {
	if why := catalog.WhyUnseen(); !why.IsEmpty() {
		x.problems.Errorf(diag.Path{diag.Option("upstreams")}, "%s", why)
		return
	}
	var allows []*mesh.Intention
	for _, upstream := range catalog.Upstreams {
		switch d := x.Decide(upstream); {
		case d.By == nil || d.By.Pair == mesh.Between(mesh.Any, mesh.Any):
			allows = append(allows, &mesh.Intention{Pair: upstream, Action: mesh.Allow})
		case d.Verdict == mesh.Denied:
			x.problems.Warnf(nil, "the upstream %s gets no allow, because it is %s", upstream.Name(), d.Reason())
		}
	}
	for _, allow := range x.selected(allows) {
		x.elements = append(x.elements, intentionElement(allow))
	}
}

// SelectsIntention is Selects for an intention. A nil filter selects all.
func (f *Filter) SelectsIntention(i *mesh.Intention) (bool, error) {
	if f == nil {
		return true, nil
	}
	element := intentionElement(i)
	element.Fields["name"] = i.Name()
	return f.matches(element)
}

// PossibleSecretsIn is PossibleSecrets for intentions.
func PossibleSecretsIn(m *mesh.Mesh, existing *acl.Estate, options Options) (possible []string) {
	if !options.WithIntentions || !existing.HidesSecrets() {
		return nil
	}
	for _, i := range m.All() {
		for found := range redact.UUIDsIn(i.Name() + " " + i.Describe()) {
			possible = append(possible, uuid.MustParse(found).String())
		}
	}
	return slices.DeleteFunc(acl.Sorted(possible), existing.IsID())
}

// OneIntention is One for an intention.
func OneIntention(i *mesh.Intention) (string, error) {
	return encodeOne(intentionElement(i), mesh.Options(new(mesh.Intention), nil))
}
