package acl

import (
	"slices"
	"strings"

	"github.com/hashicorp/go-bexpr/grammar"
)

// MaxExpressionSteps bounds the parser, whose time grows steeply with nested brackets.
const MaxExpressionSteps = 2_000_000

// TestedFields parses an expression in go-bexpr's current grammar, and returns the fields that it tests.
func TestedFields(expression string) ([]string, error) {
	tree, err := grammar.Parse("", []byte(expression), grammar.MaxExpressions(MaxExpressionSteps))
	return tested(tree), err
}

// SearchedFields returns those that a valid expression tests as a whole, as "in" does, and not with "any" or "all".
func SearchedFields(expression string) []string {
	tree, _ := grammar.Parse("", []byte(expression), grammar.MaxExpressions(MaxExpressionSteps))
	return searched(tree)
}

func searched(node any) []string {
	switch n := node.(type) {
	case *grammar.UnaryExpression:
		return searched(n.Operand)
	case *grammar.BinaryExpression:
		return append(searched(n.Left), searched(n.Right)...)
	case *grammar.MatchExpression:
		return tested(n)
	}
	return nil
}

func tested(node any) []string {
	switch n := node.(type) {
	case *grammar.UnaryExpression:
		return tested(n.Operand)
	case *grammar.BinaryExpression:
		return append(tested(n.Left), tested(n.Right)...)
	case *grammar.MatchExpression:
		return []string{strings.Join(n.Selector.Path, ".")}
	case *grammar.CollectionExpression:
		bound := []string{n.NameBinding.Default, n.NameBinding.Index, n.NameBinding.Value}
		inner := slices.DeleteFunc(tested(n.Inner), func(path string) bool {
			name, _, _ := strings.Cut(path, ".")
			return slices.Contains(bound, name)
		})
		return append(inner, strings.Join(n.Selector.Path, "."))
	}
	return nil
}
