package mesh

import (
	"maps"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"keyward/internal/access"
	"keyward/internal/access/expect"
	"keyward/internal/acl"
	"keyward/internal/acl/rules"
	"keyward/internal/diag"
)

// Admission is a source that may connect to some destination, at least for some requests.
type Admission struct {
	Source Source
	Decision
	// Except has the services that a wildcard source does not stand for, because they have another answer.
	Except []string
}

// sourcesFor returns the sources that can have an answer of their own, and then a wildcard for the others beside them.
func (m *Mesh) sourcesFor(destination string) (sources []Source) {
	wildcards := []Source{{Name: Any}}
	for _, source := range (Meshes{m}).sourcesOf(destination, Any) {
		if source.Name != Any {
			sources = append(sources, source)
		}
		wildcards = append(wildcards, source.anyBeside())
	}
	return append(sources, slices.Compact(wildcards)...)
}

// Admitted returns the sources whose connections to a destination are not denied.
func (m *Mesh) Admitted(destination string) (admitted []Admission) {
	except := map[Source][]string{}
	for _, source := range m.sourcesFor(destination) {
		d := m.Decide(Pair{source, destination})
		if source.Name != Any {
			if d.By == nil || d.By.Source != source { // the wildcard stands for it
				continue
			}
			if others := source.anyBeside(); d.Effect != m.Decide(Pair{others, destination}).Effect {
				except[others] = append(except[others], source.Name)
			}
		}
		if d.Verdict != Denied {
			admitted = append(admitted, Admission{source, d, except[source]})
		}
	}
	return admitted
}

// Means is an access with which a token can get to a destination.
type Means struct {
	expect.Goal
	// PosesAs is the admitted source whose certificate it can get. It is empty if it can rewrite the intentions.
	PosesAs string
	// WhyUnknown is set if it is not known that this gets it there.
	WhyUnknown diag.Text
}

// MeansTo lists the ways to a destination. Whoever may write a service can get its certificate.
func MeansTo(destination string, admitted []Admission) (all []Means) {
	write := func(resource rules.Resource, name string) expect.Goal {
		return expect.Goal{Question: access.Question{Resource: resource, Level: rules.Write}.ForName(name)}
	}
	for _, admission := range admitted {
		means := Means{write(rules.Service, admission.Source.Name), admission.Source.Name, admission.whyUnknown}
		if admission.Source.Name == Any {
			means.Goal = expect.Goal{Question: access.AnyName(rules.Service, rules.Write), Except: admission.Except}
		}
		if admission.Source.IsLocal() {
			all = append(all, means)
		}
	}
	all = append(all, Means{Goal: write(access.Intention, destination)})
	for _, twin := range caseTwins(destination) {
		why := diag.Textf("an entry for %q replaces that for %q, and Consul's answers then disagree", twin, destination)
		all = append(all, Means{Goal: write(access.Intention, twin), WhyUnknown: why})
	}
	return all
}

// caseTwins returns the name with the case of its first letter changed, and with that of its last.
// Those escape an exception for the name, and for a prefix of it.
func caseTwins(name string) (twins []string) {
	hasCase := func(r rune) bool { return unicode.SimpleFold(r) != r }
	for _, at := range []int{strings.IndexFunc(name, hasCase), strings.LastIndexFunc(name, hasCase)} {
		if at >= 0 {
			letter, size := utf8.DecodeRuneInString(name[at:])
			twins = append(twins, name[:at]+string(unicode.SimpleFold(letter))+name[at+size:])
		}
	}
	return slices.Compact(twins)
}

// Reach is who can get to one destination.
type Reach struct {
	Destination string
	Admitted    []Admission
	Holders     []Holder
	Indirect    []expect.Indirect
}

// Holder is a token that has, or may have, some means.
type Holder struct {
	expect.Holder
	Means Means
}

// IsCertain is false if its access is unknown, or what that achieves is.
func (h Holder) IsCertain() bool {
	return h.Decision.Verdict() == access.Allowed && h.Means.WhyUnknown.IsEmpty()
}

// Reason says how the token gets there.
func (h Holder) Reason() diag.Text {
	return h.Means.explain(diag.Textf("%s is %s", h.Means.ForName(h.Decision.Name), h.Decision.Reason()))
}

// explain adds what some access achieves.
func (m Means) explain(access diag.Text) diag.Text {
	switch {
	case !m.WhyUnknown.IsEmpty():
		return diag.Textf("%s, and whether it gets there so is unknown: %s", access, m.WhyUnknown)
	case m.PosesAs == "":
		return diag.Textf("%s, so it can rewrite the intentions", access)
	}
	return diag.Textf("%s, so it can pose as an admitted service", access)
}

// WhoCanConnect names each token and each way in once, with its first means that is certain, or else its first.
func (m *Mesh) WhoCanConnect(destination string, tokens *expect.TokenSet) Reach {
	reach := Reach{Destination: destination, Admitted: m.Admitted(destination)}
	holders, ways := map[*acl.Token]Holder{}, map[string]int{}
	for _, means := range MeansTo(destination, reach.Admitted) {
		for _, found := range tokens.WhoCan(means.Question, means.Except...) {
			holder := Holder{found, means}
			if known, isKnown := holders[found.Token]; !isKnown || holder.IsCertain() && !known.IsCertain() {
				holders[found.Token] = holder
			}
		}
		for _, found := range tokens.IndirectWays(means.Question, means.Except...) {
			if !found.IsByAdministration {
				found.Certain = found.Certain && means.WhyUnknown.IsEmpty()
				found.Reason = means.explain(found.Reason)
			}
			switch at, isKnown := ways[found.Key()]; {
			case !isKnown:
				ways[found.Key()] = len(reach.Indirect)
				reach.Indirect = append(reach.Indirect, found)
			case found.Certain && !reach.Indirect[at].Certain:
				reach.Indirect[at] = found
			}
		}
	}
	reach.Indirect = slices.DeleteFunc(reach.Indirect, func(way expect.Indirect) bool {
		holder, isListed := holders[way.Token]
		return isListed && holder.IsCertain()
	})
	reach.Holders = slices.SortedFunc(maps.Values(holders), func(a, b Holder) int { return acl.Compare(a.Token, b.Token) })
	return reach
}
