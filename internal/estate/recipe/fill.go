package recipe

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
)

// This file puts values into one text, so that they stay text for whoever reads that next.

var (
	reference = regexp.MustCompile(`\$\{var\.([^{}]*)\}`)
	// misspelt matches what is left of something like a reference to a parameter, once the real ones are taken out.
	misspelt = regexp.MustCompile(`(?i)\$\{\s*vars?\b|\$\(?var\.|\{\s*var\.`)
	bare     = regexp.MustCompile(`\$\{([\w-]+)\}`)
)

// IsIn reports whether a text has a reference to a parameter.
func IsIn(text string) bool { return strings.Contains(text, "${var.") }

func (r Recipe) checkReferences(text string) error {
	for _, match := range reference.FindAllStringSubmatch(text, -1) {
		if _, isKnown := r.Parameters[match[1]]; !isKnown {
			return fmt.Errorf("%s is no parameter of the recipe %q%s", match[0], r.Name, r.hint(match[1]))
		}
	}
	if misspelt.MatchString(reference.ReplaceAllString(text, " ")) {
		return errors.New("holds something like a parameter that would stay as it is; write exactly ${var.NAME}")
	}
	for _, match := range bare.FindAllStringSubmatch(text, -1) {
		if _, isParameter := r.Parameters[match[1]]; isParameter {
			return fmt.Errorf("%s would stay as it is; write ${var.%s}", match[0], match[1])
		}
	}
	return nil
}

// escaper prepares a value for its place. Its error follows the words "the value of NAME".
type escaper func(value string) (string, error)

func asItIs(value string) (string, error) { return value, nil }

func asPartOfPrefix(value string) (string, error) {
	if value == "" {
		return "", errors.New("is empty, which would change what this prefix covers; give one")
	}
	return value, nil
}

func asPartOfService(value string) (string, error) {
	if strings.Contains(value, "*") {
		return "", errors.New("has a *, which would stand for every service; name one, or write the wildcard in the recipe")
	}
	return value, nil
}

// asPartOfBindName refuses what Consul could take for an attribute of the login, since it knows no escapes for that.
func asPartOfBindName(value string) (string, error) {
	if value == "" || strings.ContainsAny(value, `${}"\`) {
		return "", errors.New(`is empty or holds one of $ { } " \, which would change what is bound; give a plain name`)
	}
	return value, nil
}

func asPartOfSelector(value string) (string, error) {
	if value == "" {
		return "", errors.New("is empty, which could let more logins match; give one")
	}
	return value, nil
}

func asPartOfPattern(value string) (string, error) { return asPartOfSelector(regexp.QuoteMeta(value)) }

// fill goes over the text once, so a reference to a parameter in a value stays as it is.
func (v *Values) fill(text string, escape escaper) (string, error) {
	var parts []string // they are joined only once the budget has allowed them all
	copied := 0
	for _, match := range reference.FindAllStringSubmatchIndex(text, -1) {
		name := text[match[2]:match[3]]
		value, _ := v.get(name)
		escaped, err := escape(value)
		if err != nil {
			return "", fmt.Errorf("the value of %s %w", name, err)
		}
		if err := v.budget.Spend(len(escaped)); err != nil {
			return "", err
		}
		parts = append(parts, text[copied:match[0]], escaped)
		copied = match[1]
	}
	return strings.Join(append(parts, text[copied:]), ""), nil
}

// FillRule takes a name or a level from rules that have been parsed.
func (v *Values) FillRule(text string, isPrefix bool) (string, error) {
	// The recipe's own texts have been checked, but this one may be from a file of rules.
	if err := v.recipe.checkReferences(text); err != nil {
		return "", err
	}
	if isPrefix {
		return v.fill(text, asPartOfPrefix)
	}
	return v.fill(text, asItIs)
}

// selectorText matches a quoted text of a selector, with the operator that makes it a regular expression.
// In that grammar, the next quote of the same kind always ends the text.
var selectorText = regexp.MustCompile("(\\bmatches[\\s(]*)?(\"[^\"]*\"|`[^`]*`)")

func (v *Values) fillSelector(selector string) (string, error) {
	if IsIn(selectorText.ReplaceAllString(selector, " ")) {
		return "", errors.New(`a parameter can stand only inside quotes here, as in value.team == "${var.team}"`)
	}
	var filled strings.Builder
	copied := 0
	for _, match := range selectorText.FindAllStringSubmatchIndex(selector, -1) {
		start, end := match[4], match[5]
		escape := asPartOfSelector
		if match[2] >= 0 {
			escape = asPartOfPattern
		}
		quoted, err := v.fillQuoted(selector[start:end], escape)
		if err != nil {
			return "", err
		}
		filled.WriteString(selector[copied:start] + quoted)
		copied = end
	}
	return filled.String() + selector[copied:], nil
}

func (v *Values) fillQuoted(quoted string, escape escaper) (string, error) {
	if !IsIn(quoted) {
		return quoted, nil
	}
	text, err := strconv.Unquote(quoted)
	if err != nil {
		return "", fmt.Errorf("%s has an escape that Consul cannot read; put it between backticks", quoted)
	}
	text, err = v.fill(text, escape)
	pieces := strings.Split(text, `"`)
	for i, piece := range pieces {
		piece = strconv.Quote(piece)
		pieces[i] = piece[1 : len(piece)-1]
	}
	return `"` + strings.Join(pieces, `\x22`) + `"`, err
}
