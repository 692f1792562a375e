package acl

import (
	"fmt"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"github.com/hashicorp/go-bexpr/grammar"
)

// Selector is the parsed selector of a binding rule. The zero Selector stands for
// one that is empty or cannot be parsed, of which it is assumed that any login may meet it.
type Selector struct {
	// A selector is either a test, or has two parts that are joined by "and" or by "or".
	test  *grammar.MatchExpression
	parts []Selector
	isAnd bool
	// isNegated is true for a test under an odd number of "not".
	isNegated bool
}

// ParseSelector reads a selector.
func ParseSelector(text string) Selector {
	tree, _ := grammar.Parse("", []byte(text), grammar.MaxExpressions(MaxExpressionSteps)) // package vet reports that
	return selectorOf(tree, false)
}

// selectorOf moves each "not" down to the tests.
func selectorOf(node any, isNegated bool) Selector {
	switch n := node.(type) {
	case *grammar.UnaryExpression:
		return selectorOf(n.Operand, !isNegated)
	case *grammar.BinaryExpression:
		parts := []Selector{selectorOf(n.Left, isNegated), selectorOf(n.Right, isNegated)}
		return Selector{parts: parts, isAnd: (n.Operator == grammar.BinaryOpAnd) != isNegated}
	case *grammar.MatchExpression:
		return Selector{test: n, isNegated: isNegated}
	}
	return Selector{}
}

// Claim is an attribute that a login may lack, such as value.team.
type Claim struct{ Group, Name string }

func (c Claim) String() string { return c.Group + "." + c.Name }

// Guard is the test that a login has the claim.
func (c Claim) Guard() string { return fmt.Sprintf("%q in %s", c.Name, c.Group) }

// UnguardedClaims returns the claims that a selector tests with "matches", and without which a login
// may still meet it for that reason. Consul takes "matches" as true for a claim that is missing.
func UnguardedClaims(selector string) (claims []Claim) {
	if !strings.Contains(selector, "matches") {
		return nil
	}
	s := ParseSelector(selector)
	for _, claim := range s.optionalClaims() {
		if _, byMatch := s.without(claim); byMatch && !slices.Contains(claims, claim) {
			claims = append(claims, claim)
		}
	}
	return claims
}

func (s Selector) optionalClaims() (claims []Claim) {
	for _, part := range s.parts {
		claims = append(claims, part.optionalClaims()...)
	}
	if s.test == nil {
		return claims
	}
	if path := s.test.Selector.Path; len(path) == 2 && (path[0] == "value" || path[0] == "entity_tags") {
		return []Claim{{path[0], path[1]}}
	}
	return nil
}

// without reports whether a login that lacks a claim may meet the selector, and whether a "matches" helps it to.
func (s Selector) without(claim Claim) (mayMeet, byMatch bool) {
	if s.parts != nil {
		left, leftByMatch := s.parts[0].without(claim)
		right, rightByMatch := s.parts[1].without(claim)
		mayMeet = left && right || !s.isAnd && (left || right)
		return mayMeet, mayMeet && (leftByMatch || rightByMatch)
	}
	if s.test == nil {
		return true, false
	}
	path, operator := s.test.Selector.Path, s.test.Operator
	isGuard := slices.Equal(path, []string{claim.Group}) && s.test.Value != nil && s.test.Value.Raw == claim.Name
	if !isGuard && !slices.Equal(path, []string{claim.Group, claim.Name}) {
		return true, false
	}
	needsClaim := []grammar.MatchOperator{
		grammar.MatchEqual, grammar.MatchIsNotEmpty, grammar.MatchIn, grammar.MatchContains,
	}
	mayMeet = slices.Contains(needsClaim, operator) == s.isNegated
	return mayMeet, mayMeet && operator == grammar.MatchMatches
}

// Narrows reports whether a selector is another one, perhaps with more that is joined to it by "and".
func (s Selector) Narrows(other Selector) bool {
	return coversAll(s.conjuncts(), other.conjuncts(), func(a, b Selector) bool { return reflect.DeepEqual(a, b) })
}

// Implies reports whether it is certain that a login that meets a selector meets another.
func (s Selector) Implies(other Selector) bool {
	switch {
	case other.isAnd:
		return s.Implies(other.parts[0]) && s.Implies(other.parts[1])
	case s.parts != nil && !s.isAnd:
		return s.parts[0].Implies(other) && s.parts[1].Implies(other)
	case s.isAnd:
		return s.parts[0].Implies(other) || s.parts[1].Implies(other)
	case other.parts != nil:
		return s.Implies(other.parts[0]) || s.Implies(other.parts[1])
	}
	return s.test != nil && reflect.DeepEqual(s, other)
}

// conjuncts returns the parts that must all hold.
func (s Selector) conjuncts() []Selector {
	switch {
	case s.isAnd:
		return append(s.parts[0].conjuncts(), s.parts[1].conjuncts()...)
	case s.test == nil && s.parts == nil:
		return nil
	}
	return []Selector{s}
}

// Excludes reports whether it is certain that no login meets both of two selectors.
func (s Selector) Excludes(other Selector) bool {
	switch {
	case s.parts != nil && !s.isAnd:
		return s.parts[0].Excludes(other) && s.parts[1].Excludes(other)
	case other.parts != nil && (!other.isAnd || s.parts == nil):
		return other.Excludes(s)
	case s.parts != nil:
		return s.parts[0].Excludes(other) || s.parts[1].Excludes(other)
	case s.test == nil, other.test == nil, s.test.Value == nil, other.test.Value == nil:
		return false
	}
	return slices.Equal(s.test.Selector.Path, other.test.Selector.Path) && (s.contradicts(other) || other.contradicts(s))
}

// contradicts takes two tests of one attribute.
func (s Selector) contradicts(other Selector) bool {
	operator, holds := s.positive()
	otherOperator, otherHolds := other.positive()
	value, otherValue := s.test.Value.Raw, other.test.Value.Raw
	switch {
	case operator == otherOperator && value == otherValue && operator != grammar.MatchMatches:
		return holds != otherHolds
	case operator != grammar.MatchEqual || !holds:
		return false
	case otherOperator == grammar.MatchMatches:
		matches, err := regexp.MatchString(otherValue, value)
		return err == nil && matches != otherHolds
	}
	return otherOperator == grammar.MatchEqual && otherHolds
}

// positive returns a test's operator without any "not", and whether that must hold or must not.
func (s Selector) positive() (operator grammar.MatchOperator, holds bool) {
	switch operator := s.test.Operator; operator {
	case grammar.MatchNotEqual:
		return grammar.MatchEqual, s.isNegated
	case grammar.MatchNotIn, grammar.MatchNotContains:
		return grammar.MatchIn, s.isNegated
	case grammar.MatchNotMatches:
		return grammar.MatchMatches, s.isNegated
	case grammar.MatchContains:
		return grammar.MatchIn, !s.isNegated
	default:
		return operator, !s.isNegated
	}
}
