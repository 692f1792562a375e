package learn

import (
	"maps"
	"slices"

	"keyward/internal/access"
	"keyward/internal/access/calls"
	"keyward/internal/access/explain"
	"keyward/internal/acl"
	"keyward/internal/acl/rules"
	"keyward/internal/diag"
)

// Against is a token to compare a recording with, under default deny.
type Against struct {
	Access  *access.Access
	Cluster acl.ClusterConfig
}

// Recording is what the calls made with one token have needed.
type Recording struct {
	Widening
	// Node is the agent's name, if it is known.
	Node string

	count   int
	needed  needs
	unknown map[string]int
	// forbidden counts the calls that the agent has really refused, by their label.
	forbidden map[string]int

	// These are kept only if there is a token to compare with.
	missed    needs
	refused   map[string]int
	overrides map[string]bool
	used      map[rules.Target]bool
}

// NewRecording returns one without calls.
func NewRecording(widening Widening) *Recording {
	return &Recording{
		Widening: widening,
		needed:   needs{}, unknown: map[string]int{}, forbidden: map[string]int{},
		missed: needs{}, refused: map[string]int{}, overrides: map[string]bool{}, used: map[rules.Target]bool{},
	}
}

// maxUnknown bounds the kinds of unknown call that are listed.
const maxUnknown = 100

func (r *Recording) noteUnknown(label, reason string) {
	line := label + ": " + reason
	if r.unknown[line] == 0 && len(r.unknown) >= maxUnknown {
		line = "Further calls: they are of too many kinds to list"
	}
	r.unknown[line]++
}

// Count is the number of calls.
func (r *Recording) Count() int { return r.count }

// NoteRefusal notes that the agent has really refused a call.
func (r *Recording) NoteRefusal(label string) { r.forbidden[label]++ }

// Add notes what a call needs.
func (r *Recording) Add(mapping calls.Mapping, cluster acl.ClusterConfig) {
	r.count++
	if !mapping.WhyUnknown.IsEmpty() {
		r.noteUnknown(mapping.Label, mapping.WhyUnknown.For(diag.Command))
	}
	for _, need := range explain.NeedsIn(cluster, mapping.Needs) {
		if need.Unadvised {
			r.noteUnknown(mapping.Label, "only an administrator can do all of it")
			continue
		}
		need, why := r.widen(need, r.Node)
		r.needed.add(need, mapping.Label, why)
	}
}

// Compare notes how another token would fare with a call.
func (r *Recording) Compare(mapping calls.Mapping, against *Against) {
	e := explain.Call(against.Access, against.Cluster, mapping)
	for _, target := range e.Deciders() {
		r.used[target] = true
	}
	switch e.Outcome {
	case explain.CallAllowed:
		return
	case explain.CallUnknown:
		if mapping.WhyUnknown.IsEmpty() {
			r.noteUnknown(mapping.Label, "the token's access to it is unknown; keyward why says why")
		}
	case explain.CallDenied, explain.CallFiltered:
		r.refused[mapping.Label+" is "+string(e.Outcome)]++
	}
	for _, rule := range e.Fix {
		need := calls.Need{Resource: rule.Resource, Name: rule.Name, Prefix: rule.Prefix, Level: rule.Policy}
		if rule.Policy != rules.Deny {
			r.missed.add(need, mapping.Label, "")
		}
		if rule.Intentions == rules.Write || rule.Policy == rules.Deny {
			need.Resource, need.Level = rules.Intention, rule.Intentions
			r.missed.add(need, mapping.Label, "")
		}
	}
	for _, override := range e.BlockingDenies {
		r.overrides[override.Deny.String()+" in "+override.Source.String()] = true
	}
}

// Client is what has been learned about the calls made with one token.
type Client struct {
	// Name says which token that is.
	Name  string
	Count int
	Rules []Rule
	// Unknown lists the calls whose needs are not known, each with the reason.
	Unknown []string
	// Forbidden lists the calls that the agent refused during the recording. They count like the others.
	Forbidden []string
	// Comparison is nil unless there was a token to compare with.
	Comparison *Trial
	// BoundToHost has the rules that name the agent's node.
	BoundToHost []rules.Target
	// Restricting has the earlier rules that some call may run into.
	Restricting []rules.Rule
}

// Caveats warns of what the rules lack, and of what they allow although the agent did not.
func (c Client) Caveats() (problems diag.List) {
	if len(c.Unknown) > 0 {
		problems.Warnf(nil, "the rules for %s lack what unknown calls need, such as %s", c.Name, c.Unknown[0])
	}
	if len(c.Forbidden) > 0 && c.Comparison == nil {
		problems.Warnf(nil, "the rules for %s allow calls that the agent refused, such as %s", c.Name, c.Forbidden[0])
	}
	for _, rule := range rules.NewSet(c.Restricting...).Rules {
		problems.Warnf(nil, "the earlier rules have %s, which is kept although it may stop a call of %s", rule, c.Name)
	}
	return problems
}

// Trial says how a token would fare with a client's calls under default deny.
type Trial struct {
	Token string
	// Refused lists the calls that would be denied or filtered, and Missing has the rules that they lack.
	Refused []string
	Missing []Rule
	// Denies are those of the token's that stand in the way.
	Denies []string
	// Unused has the token's rules that allowed no call, and that restrict nothing.
	Unused []rules.Rule
}

// Result returns what has been learned. against may be nil.
func (r *Recording) Result(name string, against *Against) Client {
	client := Client{Name: name, Count: r.count, Rules: r.needed.derive(), Unknown: counted(r.unknown)}
	client.Forbidden = counted(r.forbidden)
	client.BoundToHost = noteHostRules(client.Rules, r.Node)
	if against == nil {
		return client
	}
	merged, _ := against.Access.Rules()
	isNeeded := func(rule rules.Rule) bool { return r.used[rule.Target] || against.Access.Restricts(rule) }
	client.Comparison = &Trial{
		Token:   acl.Title(against.Access.Token),
		Refused: counted(r.refused),
		Missing: r.missed.derive(),
		Denies:  slices.Sorted(maps.Keys(r.overrides)),
		Unused:  slices.DeleteFunc(merged.Rules, isNeeded),
	}
	return client
}
