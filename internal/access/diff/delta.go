package diff

import (
	"fmt"
	"slices"
	"strings"

	"keyward/internal/access"
	"keyward/internal/access/cachekey"
	"keyward/internal/acl"
	"keyward/internal/acl/rules"
	"keyward/internal/diag"
)

// Direction is which way access moves.
type Direction string

// The directions. Unsure is for what cannot be evaluated.
const (
	Gains  Direction = "gains"
	Loses  Direction = "loses"
	Unsure Direction = "unknown"
)

// Delta is one difference in access. It applies to every name in NameMatch that is not among its exceptions.
type Delta struct {
	Direction Direction
	Levels    []rules.Level
	// Resource is empty if nothing at all can be said.
	Resource rules.Resource
	access.NameMatch
	// Except has the exceptions, apart from the shared ones that only Estates can give it.
	Except []access.NameMatch
	shared *SharedExceptions
	// Datacenters is nil for all of them.
	Datacenters []string
	// Reason says why the direction is Unsure.
	Reason diag.Text
	// listsByRead is true on servers where list comes with read.
	listsByRead bool
}

// Target is that of a rule for all the names that the delta is about.
func (s Delta) Target() rules.Target {
	return access.Question{Resource: s.Resource, NameMatch: s.NameMatch}.Target()
}

// Covers reports whether the delta applies to a name.
func (s Delta) Covers(name string) bool {
	has := func(match access.NameMatch) bool { return match.Has(name) }
	isExcepted := slices.ContainsFunc(s.Except, has) || s.shared != nil && slices.ContainsFunc(s.shared.Names, has)
	return s.Has(name) && !isExcepted
}

// Change is a Delta together with all the tokens that it applies to. Changes may share that list.
type Change struct {
	Delta
	Tokens []*acl.Token
}

// key is equal for deltas that are equal.
func (s Delta) key() groupKey { return groupKey{s.Key(), s.Reason} }

// groupKey keeps apart what is unknown for different reasons.
type groupKey struct {
	fields string
	reason diag.Text
}

// Key is equal for deltas that move the same access in the same direction, whatever their reasons are.
func (s Delta) Key() string {
	var k cachekey.Key
	k.Text(string(s.Direction))
	k.Text(string(s.Resource))
	k.Number(len(s.Levels))
	for _, level := range s.Levels {
		k.Text(string(level))
	}
	k.Texts(s.Datacenters)
	s.AddMatchTo(&k)
	for _, match := range s.Except {
		match.AddMatchTo(&k)
	}
	if s.shared != nil {
		k.Text(s.shared.digest)
	}
	return string(k)
}

var (
	verbs       = map[Direction]string{Gains: "GAINS", Loses: "LOSES", Unsure: "MAY GAIN OR LOSE"}
	pluralVerbs = map[Direction]string{Gains: "GAIN", Loses: "LOSE", Unsure: "MAY GAIN OR LOSE"}
)

func (s Delta) String() string { return s.For(diag.Task) }

// For follows the name of whoever gains or loses.
func (s Delta) For(audience diag.Audience) string {
	return verbs[s.Direction] + " " + s.object(audience)
}

// object follows the verb. It names the highest level first, as in `write on key "a" (also read and list)`.
func (s Delta) object(audience diag.Audience) string {
	if s.Resource == "" {
		return "any access" + s.qualifiers(audience)
	}
	var levels []string
	for _, level := range s.Levels {
		levels = append(levels, string(level))
	}
	if s.listsByRead && slices.Equal(s.Levels, []rules.Level{rules.Read, rules.List}) {
		slices.Reverse(levels) // the rule says read, so the line does too
	}
	highest, others := levels[len(levels)-1], levels[:len(levels)-1]

	text := fmt.Sprintf("%s on %s", highest, s.Describe(s.Resource))
	own, shared := s.Exceptions()
	exceptions := s.DescribeEach(own)
	if shared != nil {
		exceptions = append(exceptions, shared.Title())
	}
	if len(exceptions) > 0 {
		text += " except " + strings.Join(exceptions, ", ")
	}
	if len(others) > 0 {
		text += " (also " + strings.Join(others, " and ") + ")"
	}
	return text + s.qualifiers(audience)
}

// DescribeEach words some matches of the delta's resource.
func (s Delta) DescribeEach(matches []access.NameMatch) (texts []string) {
	for _, match := range matches {
		texts = append(texts, match.Describe(s.Resource))
	}
	return texts
}

func (s Delta) qualifiers(audience diag.Audience) string {
	text := ""
	if s.Datacenters != nil {
		text = " in " + strings.Join(s.Datacenters, ", ")
	}
	if !s.Reason.IsEmpty() {
		text += ": " + s.Reason.For(audience)
	}
	return text
}

// Names returns the tokens' labels.
func (c Change) Names() []string {
	names := make([]string, len(c.Tokens))
	for i, token := range c.Tokens {
		names[i] = token.Label()
		if token.Generation() > 1 {
			names[i] += fmt.Sprintf(" (generation %d)", token.Generation())
		}
	}
	return names
}

// MaxNamed is how many of its tokens the text of a Change names.
const MaxNamed = 5

func (c Change) String() string { return c.For(diag.Task) }

// For says in one line who gains or loses what.
func (c Change) For(audience diag.Audience) string {
	delta := c.Delta.For(audience)
	names := Change{Tokens: c.Tokens[:min(MaxNamed, len(c.Tokens))]}.Names()
	if len(names) == 1 {
		return diag.OneLine(fmt.Sprintf("token %s %s", names[0], delta))
	}
	if len(c.Tokens) > MaxNamed {
		names = append(names, "...")
	}
	return diag.OneLine(fmt.Sprintf("each of %d tokens (%s) %s", len(c.Tokens), strings.Join(names, ", "), delta))
}
