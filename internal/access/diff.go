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

// Touched returns the tokens in each estate whose access depends on an object that the two do not share.
func Touched(before, after *acl.Estate, setting acl.Setting) (was, is []*acl.Token) {
	touchedIn := func(own, other *acl.Estate) []*acl.Token {
		return slices.DeleteFunc(acl.All[*acl.Token](own), func(token *acl.Token) bool {
			isShared := other.Token(token.ID) == token
			return isShared && slices.Equal(Reach(own, setting, token), Reach(other, setting, token))
		})
	}
	return touchedIn(before, after), touchedIn(after, before)
}

// Diff returns exactly where each token gains or loses access between two estates.
// Unread must name nothing for the tokens that Touched returns.
func Diff(before, after *acl.Estate, setting acl.Setting) []Change {
	was, is := Touched(before, after, setting)
	removed := slices.DeleteFunc(was, func(token *acl.Token) bool { return after.Token(token.ID) != nil })
	tokens := slices.Concat(is, removed)
	slices.SortFunc(tokens, func(a, b *acl.Token) int { return acl.Compare(a, b) })

	var changes grouping[Change]
	// Tokens with the same links have the same changes, so those are worked out only once.
	byLinks := map[[2]string][]*Change{}
	for _, token := range tokens {
		old, current := before.Token(token.ID), after.Token(token.ID)
		links := [2]string{signature(old), signature(current)}
		own, known := byLinks[links]
		if !known {
			accessIn := func(s acl.Setting) (was, is *Access) { return Of(before, s, old), Of(after, s, current) }
			for _, shift := range acrossDatacenters(token, setting, accessIn) {
				own = append(own, changes.add(shift.String(), Change{Shift: shift}))
			}
			byLinks[links] = own
		}
		for _, change := range own {
			change.Tokens = append(change.Tokens, token)
		}
	}
	return changes.values()
}

// grouping keeps one value for each key, in the order in which the keys first came.
type grouping[T any] struct {
	byKey   map[string]*T
	ordered []*T
}

// add stores a value unless its key has one already, and returns the one that is kept.
func (g *grouping[T]) add(key string, value T) *T {
	if kept, known := g.byKey[key]; known {
		return kept
	}
	if g.byKey == nil {
		g.byKey = map[string]*T{}
	}
	g.byKey[key] = &value
	g.ordered = append(g.ordered, &value)
	return &value
}

func (g *grouping[T]) values() []T {
	var values []T
	for _, value := range g.ordered {
		values = append(values, *value)
	}
	return values
}

// signature is equal for two tokens that get their access in the same way.
func signature(token *acl.Token) string {
	if token == nil {
		return ""
	}
	sources := ""
	for _, link := range slices.Concat(token.Policies, token.Roles) {
		sources += link.ID
	}
	if token.Legacy != nil {
		sources += token.Legacy.Text
	}
	return fmt.Sprint(token.Local, token.Grants, sources)
}

// acrossDatacenters compares a token's access in every datacenter that can make a difference.
// A shift that does not happen in all of them names those in which it does.
func acrossDatacenters(token *acl.Token, setting acl.Setting, accessIn func(acl.Setting) (was, is *Access)) []Shift {
	was, is := accessIn(setting)
	named := slices.Concat(was.datacenters, is.datacenters)
	if len(named) == 0 || token.Local {
		return compare(was, is)
	}
	datacenters := acl.Sorted(slices.Concat(named, setting.Datacenters))
	var grouped grouping[Shift]
	for _, datacenter := range datacenters {
		setting.Datacenter = datacenter
		for _, shift := range compare(accessIn(setting)) {
			kept := grouped.add(shift.String(), shift)
			kept.Datacenters = append(kept.Datacenters, datacenter)
		}
	}
	shifts := grouped.values()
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
		shifts = append(shifts, compareResource(was, is, resource)...)
	}
	generalDoubts := slices.Concat(is.doubts[""], was.doubts[""])
	if len(generalDoubts) == 0 {
		return shifts
	}
	// Rules that cannot be read may merge with any other rule, so then any change of a rule may matter.
	sameRules := slices.EqualFunc(was.readings(), is.readings(), func(a, b *Access) bool {
		return maps.EqualFunc(a.entries, b.entries, sameRule)
	})
	if len(shifts) == 0 && sameRules && sameDoubts(was.doubts[""], is.doubts[""]) {
		return nil
	}
	return []Shift{{Direction: Unsure, Reason: generalDoubts[0].reason}}
}

// compareResource puts the levels that shift alike into one Shift.
func compareResource(was, is *Access, resource rules.Resource) []Shift {
	list := []Region{{}}
	if IsNamed(resource) {
		list = regions(governing(resource), "", was, is)
	}
	var grouped grouping[Shift]
	for _, level := range Levels(resource) {
		for _, shift := range compareLevel(was, is, resource, level, list) {
			kept := grouped.add(fmt.Sprintf("%s %#v %#v", shift.Direction, shift.Region, shift.Except), shift)
			kept.Levels = append(kept.Levels, level)
		}
	}
	shifts := grouped.values()
	slices.SortStableFunc(shifts, func(a, b Shift) int { return cmp.Compare(a.Name, b.Name) })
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
// is part of the parent's shift, and any other region is an exception to it.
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
				Direction:   direction,
				Resource:    resource,
				Region:      region,
				Reason:      reason,
				listsByRead: is.keyListPolicy == release.No,
			})
		}
		if region.Prefix {
			stack = append(stack, current)
		}
	}
	return shifts
}

// movement says which way one decision has changed. Its direction is empty if it has not.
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
