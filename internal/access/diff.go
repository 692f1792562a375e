package access

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"keyward/internal/acl"
	"keyward/internal/acl/release"
	"keyward/internal/acl/rules"
	"keyward/internal/diag"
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

	// Tokens that are alike have the same shifts, so those are worked out only once.
	var changes Collector
	var classes [][]*acl.Token
	classesOf := map[*Change][]int{}
	n := newNarrower(setting)
	byRules := map[string]int{}
	linksAtBothEnds := func(token *acl.Token) [2]Links {
		return [2]Links{LinksOf(before.Token(token.ID)), LinksOf(after.Token(token.ID))}
	}
	for _, alike := range Classes(tokens, linksAtBothEnds) {
		id := alike[0].ID
		ends, key := n.narrow(At(before, setting, before.Token(id)), At(after, setting, after.Token(id)))
		class, isKnown := byRules[key]
		if !isKnown || key == "" {
			class = len(classes)
			byRules[key] = class
			classes = append(classes, nil)
			for _, shift := range (transition{ends[0], ends[1]}).shifts() {
				change := changes.changeFor(shift)
				classesOf[change] = append(classesOf[change], class)
			}
		}
		classes[class] = append(classes[class], alike...)
	}
	shareTokens(classesOf, classes)
	return changes.values()
}

// shareTokens gives each change the tokens of its classes. Changes that have the same classes share one list.
func shareTokens(classesOf map[*Change][]int, classes [][]*acl.Token) {
	lists := map[string][]*acl.Token{}
	for change, indexes := range classesOf {
		key := fmt.Sprint(indexes)
		if lists[key] == nil {
			var tokens []*acl.Token
			for _, i := range indexes {
				tokens = append(tokens, classes[i]...)
			}
			slices.SortFunc(tokens, func(a, b *acl.Token) int { return acl.Compare(a, b) })
			lists[key] = slices.Clip(tokens)
		}
		change.Tokens = lists[key]
	}
}

// Between compares a token of one estate with a token of another. Either may be nil.
func Between(before, after Objects, setting acl.Setting, was, is *acl.Token) []Shift {
	return transition{At(before, setting, was), At(after, setting, is)}.shifts()
}

// transition is a token before and after a change.
type transition struct{ was, is *Moment }

// shifts leaves out the answers that move in the same way in one of the transitions that are already reported.
func (t transition) shifts(reported ...transition) []Shift {
	compareIn := func(datacenter string) []Shift {
		var others [][2]*Access
		for _, other := range reported {
			others = append(others, [2]*Access{other.was.in(datacenter), other.is.in(datacenter)})
		}
		return compare(t.was.in(datacenter), t.is.in(datacenter), others)
	}
	return acrossDatacenters(compareIn, t.was, t.is)
}

// Collector makes one Change of all the tokens that have the same shift.
type Collector struct{ grouping[Change] }

func (c *Collector) changeFor(shift Shift) *Change {
	return c.add(shift.key(), Change{Shift: shift})
}

// Add notes that some tokens have a shift.
func (c *Collector) Add(shift Shift, tokens ...*acl.Token) {
	change := c.changeFor(shift)
	change.Tokens = append(change.Tokens, tokens...)
}

// Changes returns what has been added, with each token only once in each change.
func (c *Collector) Changes() []Change {
	changes := c.values()
	for i := range changes {
		slices.SortFunc(changes[i].Tokens, func(a, b *acl.Token) int { return acl.Compare(a, b) })
		changes[i].Tokens = slices.Compact(changes[i].Tokens)
	}
	return changes
}

// grouping keeps one value for each key, in the order in which the keys first came.
type grouping[T any] struct {
	byKey   map[groupKey]*T
	ordered []*T
}

// add stores a value unless its key has one already, and returns the one that is kept.
func (g *grouping[T]) add(key groupKey, value T) *T {
	if kept, known := g.byKey[key]; known {
		return kept
	}
	if g.byKey == nil {
		g.byKey = map[groupKey]*T{}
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

// compare takes the reported transitions as pairs of before and after. Their rules are among those of was and is.
func compare(was, is *Access, reported [][2]*Access) []Shift {
	move := func(q Question) (Direction, diag.Text) {
		direction, reason := movement(was.decide(q), is.decide(q))
		isReported := func(other [2]*Access) bool {
			same, _ := movement(other[0].decide(q), other[1].decide(q))
			return same == direction
		}
		if direction == "" || slices.ContainsFunc(reported, isReported) {
			return "", diag.Text{}
		}
		return direction, reason
	}
	shifts := shiftsOf(move, was, is)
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

// mover says which way the answer to a question moves, and why if that is Unsure.
// The direction is empty if the answer stays the same.
type mover func(Question) (direction Direction, reason diag.Text)

// shiftsOf asks about every region that the rules of some accesses tell apart.
func shiftsOf(move mover, accesses ...*Access) []Shift {
	var shifts []Shift
	for _, resource := range Resources {
		list := []Region{{}}
		if IsNamed(resource) {
			list = regions(governing(resource), "", accesses...)
		}
		shifts = append(shifts, compareResource(move, resource, list)...)
	}
	for i := range shifts {
		shifts[i].listsByRead = accesses[0].keyListPolicy == release.No
	}
	return shifts
}

// compareResource puts the levels that shift alike into one Shift.
func compareResource(move mover, resource rules.Resource, list []Region) []Shift {
	var grouped grouping[Shift]
	for _, level := range Levels(resource) {
		for _, shift := range compareLevel(move, resource, level, list) {
			kept := grouped.add(shift.key(), shift)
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
func compareLevel(move mover, resource rules.Resource, level rules.Level, list []Region) []Shift {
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
		direction, reason := move(Question{resource, region, level})
		current := node{region.Name, direction, parent.shift}
		if direction != parent.direction && parent.direction != "" {
			shifts[parent.shift].Except = append(shifts[parent.shift].Except, region)
		}
		if direction != parent.direction && direction != "" {
			current.shift = len(shifts)
			shifts = append(shifts, Shift{Direction: direction, Resource: resource, Region: region, Reason: reason})
		}
		if region.Prefix {
			stack = append(stack, current)
		}
	}
	return shifts
}

func movement(was, is Decision) (direction Direction, reason diag.Text) {
	if doubts := slices.Concat(is.doubts, was.doubts); len(doubts) > 0 {
		sameRules := sameRule(was.by, is.by) && sameRule(was.byOnOlderReleases, is.byOnOlderReleases)
		if sameRules && was.Granted == is.Granted && sameDoubts(was.doubts, is.doubts) {
			return "", diag.Text{}
		}
		return Unsure, doubts[0].reason
	}
	switch {
	case was.Granted == is.Granted:
		return "", diag.Text{}
	case is.Granted:
		return Gains, diag.Text{}
	}
	return Loses, diag.Text{}
}
