package acl

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/hashicorp/go-bexpr/grammar"
)

// Attributes lists what binding rules can use of a login. closed is false for a type
// of auth method whose list we do not know in full.
func (m *AuthMethod) Attributes() (names []string, closed bool) {
	switch m.Type {
	case "kubernetes":
		return []string{"serviceaccount.name", "serviceaccount.namespace", "serviceaccount.uid"}, true
	case "jwt", "oidc":
		names = []string{"value", "list"} // a selector may ask what is in them
		for key, value := range m.Config {
			root := map[string]string{"claimmappings": "value.", "listclaimmappings": "list."}[FoldKey(key)]
			if mappings, ok := value.(map[string]any); ok && root != "" {
				for _, name := range mappings {
					names = append(names, root+fmt.Sprint(name))
				}
			}
		}
		return Sorted(names), true
	}
	return nil, false
}

// MaxExpressionSteps bounds the parser, whose time grows steeply with nested brackets.
const MaxExpressionSteps = 2_000_000

// SelectorAttributes parses a selector, and returns the attributes that it tests.
func SelectorAttributes(selector string) ([]string, error) {
	if selector == "" {
		return nil, nil
	}
	tree, err := grammar.Parse("", []byte(selector), grammar.MaxExpressions(MaxExpressionSteps))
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
	}
	return nil
}

var interpolation = regexp.MustCompile(`\$\{\s*([\w.]+)\s*\}`)

// InterpolatedAttributes returns the attributes that a bind name takes in as ${name}.
func InterpolatedAttributes(bindName string) (names []string) {
	for _, match := range interpolation.FindAllStringSubmatch(bindName, -1) {
		names = append(names, match[1])
	}
	return names
}
