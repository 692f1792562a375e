package vet

import (
	"fmt"
	"slices"

	// Consul has used go-bexpr 0.1.2 in every release that we have read. Later versions
	// have another grammar and check no types, so go.mod brings that one in under this name.
	bexpr "consulbexpr"

	"keyward/internal/acl"
	"keyward/internal/acl/release"
)

// SelectorSyntax returns an error for a selector that no version of go-bexpr can parse.
func SelectorSyntax(selector string) error {
	_, err := parseSelector(selector)
	if err == nil {
		return nil
	}
	if _, laterErr := acl.TestedFields(selector); laterErr == nil {
		return nil // whether the server can parse it is for Change to say
	}
	return err
}

// parseSelector returns nil for the empty selector, which matches every login.
func parseSelector(selector string) (any, error) {
	if selector == "" {
		return nil, nil
	}
	return bexpr.Parse("", []byte(selector), bexpr.MaxExpressions(acl.MaxExpressionSteps))
}

func (v *vetter) selector(selector string, l loginSchema) {
	if selector == "" {
		return
	}
	report := v.fail
	if v.server.Release.Has(release.Unstudied) == release.Yes {
		report = v.warn
	}
	tree, err := parseSelector(selector)
	if err != nil {
		report(at("selector"), fmt.Sprintf("Consul cannot parse this (%v); put values in double quotes, and use only "+
			`==, !=, in, contains, matches and "is empty", with and, or and not`, err))
		return
	}
	mayBePresent := func(name string) bool { return !l.known() || slices.Contains(l.selectable, name) }
	absent := slices.DeleteFunc(attributesIn(tree), mayBePresent)
	_, err = bexpr.CreateEvaluatorForType(selector, nil, l.shape)
	for _, attribute := range acl.Sorted(absent) {
		// The server takes any name under value, list or entity_tags, although only mapped ones get a value.
		v.warn(at("selector"), l.lacks(attribute, l.selectable))
	}
	if err != nil {
		report(at("selector"), fmt.Sprintf("Consul would refuse this (%v)%s", err, selectorHint(absent, l)))
	}
}

func selectorHint(absent []string, l loginSchema) string {
	if len(absent) > 0 {
		return "; " + l.lacks(absent[0], l.selectable)
	}
	return `; text takes ==, !=, in, contains and matches with a valid regular expression, ` +
		`and a list takes in, contains and "is empty"`
}

func attributesIn(node any) []string {
	switch n := node.(type) {
	case *bexpr.UnaryExpression:
		return attributesIn(n.Operand)
	case *bexpr.BinaryExpression:
		return append(attributesIn(n.Left), attributesIn(n.Right)...)
	case *bexpr.MatchExpression:
		return []string{n.Selector.String()}
	}
	return nil
}
