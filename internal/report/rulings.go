package report

import (
	"fmt"
	"regexp"
	"strings"

	"keyward/internal/access"
	"keyward/internal/access/login"
	"keyward/internal/acl/rules"
	"keyward/internal/diag/redact"
)

// This file has the evaluator's decisions, from which the page answers who can do something.

type ruling struct {
	Resource rules.Resource `json:"about"`
	Name     string         `json:"name,omitempty"`
	Prefix   bool           `json:"prefix,omitempty"`
	// Verdicts has a letter for each level of the resource: a for allowed, d for denied, and u for unknown.
	Verdicts string `json:"verdicts"`
	// By has the indexes of the deciding source and rule. It is nil where the default policy decides.
	By  *[2]int `json:"by,omitempty"`
	Via string  `json:"via,omitempty"`
	// Pattern is set if the name is not known. It is a regular expression for what the name may be.
	Pattern string `json:"pattern,omitempty"`
	// WhyUnknown says why a verdict is unknown, or why there is a Pattern.
	WhyUnknown string `json:"whyUnknown,omitempty"`
}

// rulingKey is equal for equal rulings of different tokens.
type rulingKey struct {
	access.Ruling
	route  access.LinkPath
	source int
}

// addRulings puts the rulings of each role, and of each direct link, into a group, which other tokens may have too.
func (m *matrix) addRulings(a *access.Access) (groups []int) {
	origin := func(r access.Ruling) any {
		if r.Source != nil && r.Source.Role != nil {
			return r.Source.Role
		}
		return r.Source
	}
	own, shared := a.Rulings()
	var origins []any
	byOrigin := map[any][]access.Ruling{}
	for _, r := range own {
		if byOrigin[origin(r)] == nil {
			origins = append(origins, origin(r))
		}
		byOrigin[origin(r)] = append(byOrigin[origin(r)], r)
	}
	for _, o := range origins {
		indexes := m.indexesOf(byOrigin[o])
		groups = append(groups, m.Groups.index(fmt.Sprint(indexes), func() []int { return indexes }))
	}
	type ofLargePolicies string
	return append(groups, m.Groups.index(ofLargePolicies(shared.Key), func() []int { return m.indexesOf(shared.List()) }))
}

func (m *matrix) indexesOf(rulings []access.Ruling) []int {
	indexes := make([]int, len(rulings))
	for i, r := range rulings {
		key := rulingKey{Ruling: r}
		if r.Source != nil {
			key.Source, key.route, key.source = nil, r.Source.LinkPath, m.addSource(r.Source)
		}
		indexes[i] = m.Rulings.index(key, func() ruling { return m.newRuling(r) })
	}
	return indexes
}

func (m *matrix) newRuling(r access.Ruling) ruling {
	made := ruling{Resource: r.Resource, Name: m.text(r.Name), Prefix: r.Prefix, WhyUnknown: m.mask(r.WhyUnknown)}
	for i := range access.Levels(r.Resource) {
		made.Verdicts += verdicts[r.Verdicts[i]][:1]
	}
	if r.Source == nil {
		return made
	}
	made.By, made.Via = &[2]int{m.addSource(r.Source), m.addRule(r.Rule)}, m.text(r.Source.Via())
	pattern, hasAttributes := login.BindNamePattern(made.Name)
	switch isIdentity := r.Source.Kind != access.PolicySource && r.Source.Kind != access.LegacySource; {
	case made.Name != r.Name:
		made.Pattern, made.WhyUnknown = unmasked(made.Name, r.Prefix), "it depends on a name that this report masks"
	case isIdentity && hasAttributes:
		made.Pattern, made.WhyUnknown = pattern, "it depends on the login's attributes"
	}
	return made
}

// unmasked returns a regular expression for the names that a rule with a masked name may cover.
func unmasked(name string, isPrefix bool) string {
	parts := strings.Split(name, redact.Mask)
	for i := range parts {
		parts[i] = regexp.QuoteMeta(parts[i])
	}
	expression := "^" + strings.Join(parts, ".+")
	if isPrefix {
		return expression
	}
	return expression + "$"
}
