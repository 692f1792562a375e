package rules

import (
	"slices"

	"keyward/internal/diag"
)

// RepeatedAssignment finds a word that HCL text assigns twice with "=" at one level, as in
// `key = {...}` followed by `key = {...}`. Repeated blocks without "=", and JSON, do not count.
// It returns nil if there is none. set is the text's meaning.
func RepeatedAssignment(text string, set Set) *diag.Problem {
	hasOwnWords := len(set.unknown) > 0 || slices.ContainsFunc(set.Rules, func(r Rule) bool { return r.Extra != "" })
	if !hasOwnWords && set.Unreadable == "" && set.Render() == text { // we never write one
		return nil
	}
	items, _ := parseText(text, false) // text that cannot be parsed has no items
	return repeatedAssignment(items)
}

func repeatedAssignment(items []item) *diag.Problem {
	first := map[string]diag.Place{}
	for _, it := range items {
		if at, repeated := first[it.assigned]; repeated {
			return &diag.Problem{At: it.at, Message: diag.Textf(`%s is assigned with "=" here and at %s`, it.word, mention(at))}
		}
		if it.assigned != "" {
			first[it.assigned] = it.at
		}
		if issue := repeatedAssignment(it.children); issue != nil {
			return issue
		}
	}
	return nil
}
