package access

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"keyward/internal/acl"
	"keyward/internal/release"
	"keyward/internal/rules"
)

// Direction is which way access moves.
type Direction string

// The directions. Unsure is for what cannot be evaluated.
const (
	Gains  Direction = "gains"
	Loses  Direction = "loses"
	Unsure Direction = "unknown"
)

// Shift is one difference in access: on every name of Region outside Except.
type Shift struct {
	Direction Direction
	Levels    []rules.Level
	// Resource is "" when nothing at all can be said.
	Resource rules.Resource
	Region
	Except []Region
	// Datacenters is nil for all of them.
	Datacenters []string
	// Reason says why the direction is Unsure.
	Reason string
	// listsByRead is true on servers where list comes with read.
	listsByRead bool
}

// Change is a Shift with all the tokens that undergo it.
type Change struct {
	Shift
	Tokens []*acl.Token
}

func (s Shift) String() string {
	if s.Resource == "" {
		return "MAY GAIN OR LOSE any access" + s.qualifiers()
	}
	verb := map[Direction]string{Gains: "GAINS", Loses: "LOSES", Unsure: "MAY GAIN OR LOSE"}[s.Direction]
	levels := s.Levels
	if s.listsByRead && slices.Equal(levels, []rules.Level{rules.Read, rules.List}) {
		levels = []rules.Level{rules.List, rules.Read} // the rule says read, so the line does
	}
	last := len(levels) - 1
	text := fmt.Sprintf("%s %s on %s", verb, levels[last], s.describe(s.Resource))
	for i, region := range s.Except {
		text += map[bool]string{true: " except ", false: ", "}[i == 0] + region.describe(s.Resource)
	}
	if last > 0 {
		text += " (also " + strings.ReplaceAll(strings.Trim(fmt.Sprint(levels[:last]), "[]"), " ", " and ") + ")"
	}
	return text + s.qualifiers()
}

func (s Shift) qualifiers() (text string) {
	if s.Datacenters != nil {
		text = " in " + strings.Join(s.Datacenters, ", ")
	}
	if s.Reason != "" {
		text += ": " + s.Reason
	}
	return text
}

// Names returns the tokens' labels.
func (c Change) Names() []string {
	names := make([]string, len(c.Tokens))
	for i, token := range c.Tokens {
		if names[i] = token.Label(); token.Generation() > 1 {
			names[i] += fmt.Sprintf(" (generation %d)", token.Generation())
		}
	}
	return names
}

func (c Change) String() string {
	const shown = 5
	names := c.Names()
	switch {
	case len(names) == 1:
		return fmt.Sprintf("token %s %s", names[0], c.Shift)
	case len(names) > shown:
		names = append(names[:shown], "...")
	}
	return fmt.Sprintf("each of %d tokens (%s) %s", len(c.Tokens), strings.Join(names, ", "), c.Shift)
}

// Touched returns the tokens, in each estate, whose access rests on an object that
// the two do not share.
func Touched(before, after *acl.Estate, setting acl.Setting) (was, is []*acl.Token) {
	differs := func(a, b *acl.Estate) []*acl.Token {
		return slices.DeleteFunc(acl.All[*acl.Token](a), func(token *acl.Token) bool {
			return b.Token(token.ID) == token && slices.Equal(Reach(a, setting, token), Reach(b, setting, token))
		})
	}
	return differs(before, after), differs(after, before)
}

// Diff returns exactly where each token gains or loses access between two estates.
// Unread must name nothing for the tokens that Touched returns.
func Diff(before, after *acl.Estate, setting acl.Setting) []Change {
	was, is := Touched(before, after, setting)
	tokens := slices.Concat(is, slices.DeleteFunc(was, func(t *acl.Token) bool { return after.Token(t.ID) != nil }))
	slices.SortFunc(tokens, func(a, b *acl.Token) int { return acl.Compare(a, b) })

	var changes []Change
	index := map[string]int{}
	// Tokens with the same links shift alike, so each such group is worked out once.
	groups := map[[2]string][]int{}
	for _, token := range tokens {
		old, current := before.Token(token.ID), after.Token(token.ID)
		group := [2]string{signature(old), signature(current)}
		if _, known := groups[group]; !known {
			groups[group] = nil
			for _, shift := range acrossDatacenters(token, setting, func(s acl.Setting) (*Access, *Access) {
				return Of(before, s, old), Of(after, s, current)
			}) {
				text := shift.String()
				if _, known := index[text]; !known {
					index[text], changes = len(changes), append(changes, Change{Shift: shift})
				}
				groups[group] = append(groups[group], index[text])
			}
		}
		for _, i := range groups[group] {
			changes[i].Tokens = append(changes[i].Tokens, token)
		}
	}
	return changes
}

func signature(token *acl.Token) string {
	if token == nil {
		return ""
	}
	ids := ""
	for _, link := range slices.Concat(token.Policies, token.Roles) {
		ids += link.ID
	}
	if token.Legacy != nil {
		ids += token.Legacy.Text
	}
	return fmt.Sprint(token.Local, token.Grants, ids)
}

// acrossDatacenters compares in every datacenter that can make a difference, and
// names datacenters on the shifts that do not happen in all.
func acrossDatacenters(token *acl.Token, setting acl.Setting, pair func(acl.Setting) (*Access, *Access)) []Shift {
	was, is := pair(setting)
	named := slices.Concat(was.datacenters, is.datacenters)
	if len(named) == 0 || token.Local {
		return compare(was, is)
	}
	datacenters := acl.Sorted(slices.Concat(named, setting.Datacenters))
	var shifts []Shift
	index := map[string]int{}
	for _, setting.Datacenter = range datacenters {
		for _, shift := range compare(pair(setting)) {
			text := shift.String()
			if _, known := index[text]; !known {
				index[text], shifts = len(shifts), append(shifts, shift)
			}
			shifts[index[text]].Datacenters = append(shifts[index[text]].Datacenters, setting.Datacenter)
		}
	}
	for i := range shifts {
		if len(shifts[i].Datacenters) == len(datacenters) {
			shifts[i].Datacenters = nil
		}
	}
	return shifts
}

func compare(was, is *Access) []Shift {
	var shifts []Shift
	for _, resource := range Resources {
		list := []Region{{}}
		if IsNamed(resource) {
			list = regions(governing(resource), "", was, is)
		}
		var own []Shift
		index := map[string]int{}
		for _, level := range Levels(resource) {
			for _, shift := range compareLevel(was, is, resource, level, list) {
				key := fmt.Sprintf("%s %#v %#v", shift.Direction, shift.Region, shift.Except)
				if _, known := index[key]; !known {
					index[key], own = len(own), append(own, shift)
				}
				own[index[key]].Levels = append(own[index[key]].Levels, level)
			}
		}
		slices.SortStableFunc(own, func(a, b Shift) int { return cmp.Compare(a.Name, b.Name) })
		shifts = append(shifts, own...)
	}
	if blanket := slices.Concat(is.doubts[""], was.doubts[""]); len(blanket) > 0 {
		// What cannot be read may merge with any rule, so any other rule counts.
		sameRules := slices.EqualFunc(was.readings(), is.readings(), func(a, b *Access) bool {
			return maps.EqualFunc(a.entries, b.entries, sameRule)
		})
		if len(shifts) == 0 && sameRules && sameDoubts(was.doubts[""], is.doubts[""]) {
			return nil
		}
		return []Shift{{Direction: Unsure, Reason: blanket[0].reason}}
	}
	return shifts
}

func sameRule(a, b *entry) bool { return a == b || a != nil && b != nil && a.rule == b.rule }

func sameDoubts(a, b []doubt) bool {
	within := func(a, b []doubt) bool {
		return !slices.ContainsFunc(a, func(d doubt) bool { return !slices.Contains(b, d) })
	}
	return within(a, b) && within(b, a)
}

// compareLevel walks the regions as a tree. A region that moves as its parent does
// is part of the parent's shift; any other is an exception to it.
func compareLevel(was, is *Access, resource rules.Resource, level rules.Level, list []Region) []Shift {
	type node struct {
		name      string
		direction Direction
		shift     int
	}
	var shifts []Shift
	stack := []node{{}}
	for _, region := range list {
		for !strings.HasPrefix(region.Name, stack[len(stack)-1].name) {
			stack = stack[:len(stack)-1]
		}
		parent := stack[len(stack)-1]
		q := Question{resource, region, level}
		direction, reason := movement(was.decide(q), is.decide(q))
		current := node{region.Name, direction, parent.shift}
		if direction != parent.direction && parent.direction != "" {
			shifts[parent.shift].Except = append(shifts[parent.shift].Except, region)
		}
		if direction != parent.direction && direction != "" {
			current.shift = len(shifts)
			shifts = append(shifts, Shift{
				Direction: direction, Resource: resource, Region: region, Reason: reason, listsByRead: is.keyListPolicy == release.No,
			})
		}
		if region.Prefix {
			stack = append(stack, current)
		}
	}
	return shifts
}

func movement(was, is Decision) (direction Direction, reason string) {
	if doubts := slices.Concat(is.doubts, was.doubts); len(doubts) > 0 {
		sameRules := sameRule(was.by, is.by) && sameRule(was.byOnOlderReleases, is.byOnOlderReleases)
		if sameRules && was.Granted == is.Granted && sameDoubts(was.doubts, is.doubts) {
			return "", ""
		}
		return Unsure, doubts[0].reason
	}
	switch {
	case was.Granted == is.Granted:
		return "", ""
	case is.Granted:
		return Gains, ""
	}
	return Loses, ""
}
