package report

import (
	"cmp"

	"keyward/internal/diag"
	"keyward/internal/mesh"
)

// pageMesh says, for the HTML page, who can connect to each destination.
type pageMesh struct {
	// WhyUnknown is set if the page can say nothing.
	WhyUnknown string `json:"whyUnknown,omitempty"`
	// Destinations has mesh.Any for all that have no intentions of their own.
	Destinations []pageDestination `json:"destinations"`
}

type pageDestination struct {
	Name     string          `json:"name"`
	Admitted []pageAdmission `json:"admitted"`
}

type pageAdmission struct {
	Who     string       `json:"who"`
	Verdict mesh.Verdict `json:"verdict"`
	Reason  string       `json:"reason"`
	// Service is the name, or mesh.Any, that a token must be able to write in order to pose as it. It may be empty.
	Service string   `json:"service,omitempty"`
	Except  []string `json:"except,omitempty"`
}

func (p *page) addMesh(m *mesh.Mesh) {
	m = cmp.Or(m, mesh.New())
	if err := m.Err(); err != nil {
		p.Mesh.WhyUnknown = p.mask(diag.Textf("%v", err))
		return
	}
	for _, name := range append(mesh.Meshes{m}.Destinations(), mesh.Any) {
		destination := pageDestination{Name: p.text(name), Admitted: []pageAdmission{}}
		for _, admission := range m.Admitted(name) {
			added := pageAdmission{Who: p.text(admissionTitle(admission)), Verdict: admission.Verdict}
			added.Reason = p.mask(admission.Reason())
			if admission.Source.IsLocal() {
				added.Service = p.text(admission.Source.Name)
			}
			for _, exception := range admission.Except {
				added.Except = append(added.Except, p.text(exception))
			}
			destination.Admitted = append(destination.Admitted, added)
		}
		p.Mesh.Destinations = append(p.Mesh.Destinations, destination)
	}
}
