package plan

import (
	"slices"
	"strings"

	"keyward/internal/acl"
	"keyward/internal/rules"
)

// RulesSpec is the rules that a task gives.
type RulesSpec struct {
	rules.Document
	// Lenient lets through rules that the server will ignore.
	Lenient bool
}

// PolicySpec is what a task says about a policy.
type PolicySpec struct {
	Header
	Rules       *RulesSpec
	Datacenters []string
}

func (PolicySpec) kinds() []acl.Kind { return []acl.Kind{acl.PolicyKind} }

func (s PolicySpec) plan(b *builder) Subject {
	live, subject, ok := find[*acl.Policy](b, acl.PolicyKind, s.Header)
	if !ok {
		return subject
	}
	before, want := draft(b, s.Header, live)
	if s.Datacenters != nil {
		want.Datacenters = s.Datacenters
	}
	if live == nil {
		want.Rules = &acl.Rules{}
	}
	if s.Rules != nil {
		want.Rules = acl.NewRules(s.Rules.Text, s.Rules.Set)
		for _, feature := range acl.RuleFeatures(s.Rules.Set) {
			b.needs = append(b.needs, need{feature, s.at("rules"), s.Rules.Lenient || feature.Harmless})
		}
		if live != nil && live.Rules == nil && live.Holds(s.Rules.Text) {
			live.Rules = want.Rules
		}
	}
	if live != nil && acl.BuiltIn(live) && b.whole(live) &&
		(!want.Rules.Set().Equal(live.Rules.Set()) || !slices.Equal(want.Datacenters, live.Datacenters)) {
		b.refuse(s.At, "%s is built in, and its rules and datacenters cannot change; make a policy of your own", acl.Title(live))
	} else if live == nil && strings.HasPrefix(s.Name, "builtin/") {
		b.refuse(s.at("name"), `Consul reserves names that start with "builtin/"; choose another`)
	}
	return b.settle(s.Header, before, want)
}
