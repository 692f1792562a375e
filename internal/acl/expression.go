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
