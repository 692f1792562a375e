// Package diff says who gains or loses which access between two estates, and in the states between. It is pure.
package diff

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"keyward/internal/access"
	"keyward/internal/acl"
	"keyward/internal/acl/rules"
	"keyward/internal/diag"
)

// Touched returns the tokens in each estate whose access depends on an object that the two do not share.
func Touched(before, after *acl.Estate, cluster acl.ClusterConfig) (existing, desired []*acl.Token) {
	onlyTokensDiffer := hasAllButTokens(before, after) && hasAllButTokens(after, before)
	touchedIn := func(own, other *acl.Estate) []*acl.Token {
		return acl.Select(own, func(token *acl.Token) bool {
			return other.Token(token.ID) != token ||
				!onlyTokensDiffer && !slices.Equal(access.Reach(own, cluster, token), access.Reach(other, cluster, token))
		})
	}
	return touchedIn(before, after), touchedIn(after, before)
}

func hasAllButTokens(estate, of *acl.Estate) bool {
	for o := range of.Objects() {
		if o.Kind() != acl.TokenKind && estate.Get(o.Kind(), o.Base().ID) != o {
			return false
		}
	}
	return true
}

// Estates returns exactly where each token gains or loses access between two estates.
// Unread must name nothing for the tokens that Touched returns.
func Estates(before, after *acl.Estate, cluster acl.ClusterConfig) []Change {
	existing, desired := Touched(before, after, cluster)
	removed := slices.DeleteFunc(existing, func(token *acl.Token) bool { return after.Token(token.ID) != nil })
	tokens := slices.Concat(desired, removed)
	slices.SortFunc(tokens, func(a, b *acl.Token) int { return acl.Compare(a, b) })

	// Tokens that are alike have the same deltas, so those are worked out only once.
	var changes Collector
	var classes [][]*acl.Token
	classesOf := map[*Change][]int{}
	n := &comparer{newNarrower(cluster), map[string]*leaves{}}
	byRules := map[string]int{}
	linksAtBothEnds := func(token *acl.Token) [2]access.Links {
		return [2]access.Links{access.LinksOf(before.Token(token.ID)), access.LinksOf(after.Token(token.ID))}
	}
	for _, alike := range access.Classes(tokens, linksAtBothEnds) {
		id := alike[0].ID
		ends := n.narrow(access.At(before, cluster, before.Token(id)), access.At(after, cluster, after.Token(id)))
		for _, piece := range n.divide(ends) {
			key := piece.key()
			class, isKnown := byRules[key]
			if !isKnown || key == "" {
				class = len(classes)
				byRules[key] = class
				classes = append(classes, nil)
				for _, delta := range n.deltas(piece) {
					change := changes.changeFor(delta)
					classesOf[change] = append(classesOf[change], class)
				}
			}
			classes[class] = append(classes[class], alike...)
		}
	}
	shareTokens(classesOf, classes)
	list := changes.values()
	numberSharedExceptions(list)
	return list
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
func Between(before, after access.Objects, cluster acl.ClusterConfig, existing, desired *acl.Token) []Delta {
	return transition{access.At(before, cluster, existing), access.At(after, cluster, desired)}.deltas()
}

// transition is a token before and after a change.
type transition struct{ existing, desired *access.TokenState }

// deltas leaves out the answers that move in the same way in one of the transitions that are already reported.
func (t transition) deltas(reported ...transition) []Delta {
	compareIn := func(datacenter string) []Delta {
		var others [][2]*access.Access
		for _, other := range reported {
			others = append(others, [2]*access.Access{other.existing.In(datacenter), other.desired.In(datacenter)})
		}
		return compare(t.existing.In(datacenter), t.desired.In(datacenter), others)
	}
	return acrossDatacenters(compareIn, t.existing, t.desired)
}

// Collector makes one Change of all the tokens that have the same delta.
type Collector struct{ grouping[Change] }

func (c *Collector) changeFor(delta Delta) *Change {
	return c.add(delta.key(), Change{Delta: delta})
}

// Add notes that some tokens have a delta.
func (c *Collector) Add(delta Delta, tokens ...*acl.Token) {
	change := c.changeFor(delta)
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

// compare takes the reported transitions as pairs of before and after.
// Their rules are among those of the first two arguments.
func compare(before, after *access.Access, reported [][2]*access.Access) []Delta {
	move := func(q access.Question) (Direction, diag.Text) {
		direction, reason := movement(before.DecideByKnownRules(q), after.DecideByKnownRules(q))
		isReported := func(other [2]*access.Access) bool {
			same, _ := movement(other[0].DecideByKnownRules(q), other[1].DecideByKnownRules(q))
			return same == direction
		}
		if direction == "" || slices.ContainsFunc(reported, isReported) {
			return "", diag.Text{}
		}
		return direction, reason
	}
	deltas := deltasOf(move, before, after)
	reason := cmp.Or(after.WhyAllUnknown(), before.WhyAllUnknown())
	if reason.IsEmpty() {
		return deltas
	}
	// Rules that cannot be read may merge with any other rule, so then any change of a rule may matter.
	if len(deltas) == 0 && before.HasSameRules(after) {
		return nil
	}
	return []Delta{{Direction: Unsure, Reason: reason}}
}

// mover says which way the answer to a question moves, and why if that is Unsure.
// The direction is empty if the answer stays the same.
type mover func(access.Question) (direction Direction, reason diag.Text)

// deltasOf asks about every match that the rules of some accesses tell apart.
func deltasOf(move mover, accesses ...*access.Access) []Delta {
	var deltas []Delta
	for _, resource := range access.Resources {
		deltas = append(deltas, compareResource(move, resource, access.Boundaries(resource, accesses...))...)
	}
	for i := range deltas {
		deltas[i].listsByRead = accesses[0].ListsByRead()
	}
	return deltas
}

// compareResource puts the levels that move alike into one Delta.
func compareResource(move mover, resource rules.Resource, list []access.NameMatch) []Delta {
	var grouped grouping[Delta]
	for _, level := range access.Levels(resource) {
		for _, delta := range compareLevel(move, resource, level, list) {
			kept := grouped.add(delta.key(), delta)
			kept.Levels = append(kept.Levels, level)
		}
	}
	deltas := grouped.values()
	slices.SortStableFunc(deltas, func(a, b Delta) int { return cmp.Compare(a.Name, b.Name) })
	return deltas
}

// compareLevel walks the matches as a tree. A match that moves as its parent does
// is part of the parent's delta, and any other match is an exception to it.
func compareLevel(move mover, resource rules.Resource, level rules.Level, list []access.NameMatch) []Delta {
	type node struct {
		name      string
		direction Direction
		delta     int
	}
	var deltas []Delta
	stack := []node{{}}
	for _, match := range list {
		for !strings.HasPrefix(match.Name, stack[len(stack)-1].name) {
			stack = stack[:len(stack)-1]
		}
		parent := stack[len(stack)-1]
		direction, reason := move(access.Question{Resource: resource, NameMatch: match, Level: level})
		current := node{match.Name, direction, parent.delta}
		if direction != parent.direction && parent.direction != "" {
			deltas[parent.delta].Except = append(deltas[parent.delta].Except, match)
		}
		if direction != parent.direction && direction != "" {
			current.delta = len(deltas)
			deltas = append(deltas, Delta{Direction: direction, Resource: resource, NameMatch: match, Reason: reason})
		}
		if match.Prefix {
			stack = append(stack, current)
		}
	}
	return deltas
}

func movement(before, after access.Decision) (direction Direction, reason diag.Text) {
	if why := cmp.Or(after.WhyUnknown(), before.WhyUnknown()); !why.IsEmpty() {
		if before.Granted == after.Granted && before.HasSameRule(after) && before.HasSameUnknowns(after) {
			return "", diag.Text{}
		}
		return Unsure, why
	}
	switch {
	case before.Granted == after.Granted:
		return "", diag.Text{}
	case after.Granted:
		return Gains, diag.Text{}
	}
	return Loses, diag.Text{}
}

// acrossDatacenters compares states of one token in every datacenter that can make a difference.
// A delta that does not happen in all of them names those in which it does.
func acrossDatacenters(compareIn func(datacenter string) []Delta, states ...*access.TokenState) []Delta {
	cluster := states[0].Cluster()
	var token *acl.Token
	var named []string
	for _, state := range states {
		if state.Token() != nil {
			token = state.Token()
		}
		named = append(named, state.Access().Datacenters()...)
	}
	switch {
	case token != nil && token.OtherDatacenter != "":
		return inDatacenters(compareIn, []string{token.OtherDatacenter})
	case token == nil || token.Local || len(named) == 0:
		return compareIn(cluster.Datacenter)
	}
	datacenters := acl.Sorted(slices.Concat(named, cluster.Datacenters))
	deltas := inDatacenters(compareIn, datacenters)
	for i := range deltas {
		if len(deltas[i].Datacenters) == len(datacenters) {
			deltas[i].Datacenters = nil
		}
	}
	return deltas
}

func inDatacenters(compareIn func(datacenter string) []Delta, datacenters []string) []Delta {
	var grouped grouping[Delta]
	for _, datacenter := range datacenters {
		for _, delta := range compareIn(datacenter) {
			kept := grouped.add(delta.key(), delta)
			kept.Datacenters = append(kept.Datacenters, datacenter)
		}
	}
	return grouped.values()
}
