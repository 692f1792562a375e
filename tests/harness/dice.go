package harness

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
)

// Dice draws test input from a seed. It draws rules over a small alphabet, so that they overlap.
type Dice struct{ *rand.Rand }

// NewDice gives the same draws for the same seeds, on every machine.
func NewDice(seed, stream uint64) Dice { return Dice{rand.New(rand.NewPCG(seed, stream))} }

// Pick draws one of some values.
func Pick[T any](d Dice, from ...T) T { return from[d.IntN(len(from))] }

// Some draws a list of up to most elements.
func Some[T any](d Dice, most int, draw func() T) []T {
	list := make([]T, d.IntN(most+1))
	for i := range list {
		list[i] = draw()
	}
	return list
}

var namedResources = []string{"agent", "event", "key", "node", "query", "service", "session"}

// Rules draws typed rules. Unless current is true, they keep to the legacy API's vocabulary.
func (d Dice) Rules(most int, current bool) (list []map[string]string) {
	globals := []string{"keyring", "operator"}
	if current {
		globals = append(globals, "acl")
	}
	for _, word := range globals {
		if d.IntN(5) == 0 {
			list = append(list, map[string]string{word: Pick(d, "read", "write", "deny")})
		}
	}
	return append(list, Some(d, most, func() map[string]string {
		resource := Pick(d, Pick(d, namedResources...), "key", "service")
		rule := map[string]string{"policy": Pick(d, "read", "write", "deny")}
		if resource == "key" && d.IntN(4) == 0 {
			rule["policy"] = "list"
		}
		if resource == "service" && d.IntN(2) == 0 {
			rule["intentions"] = Pick(d, "read", "write", "deny")
		}
		if current {
			resource += Pick(d, "", "_prefix")
		}
		rule[resource] = Pick(d, "", "a", "b", "aa", "ab", "a-", "abb")
		return rule
	})...)
}

// HCL writes typed rules without the product's help.
func HCL(list []map[string]string) string {
	var text strings.Builder
	for _, rule := range list {
		for _, word := range slices.Sorted(maps.Keys(rule)) {
			switch value := rule[word]; {
			case word == "policy", word == "intentions":
			case rule["policy"] == "":
				fmt.Fprintf(&text, "%s = %q\n", word, value)
			case rule["intentions"] == "":
				fmt.Fprintf(&text, "%s %q { policy = %q }\n", word, value, rule["policy"])
			default:
				fmt.Fprintf(&text, "%s %q { policy = %q intentions = %q }\n", word, value, rule["policy"], rule["intentions"])
			}
		}
	}
	return text.String()
}

// AskedNames are the names that AllQuestions asks about.
var AskedNames = []string{"", "a", "b", "c", "aa", "ab", "ba", "a-", "abb", "abba", "a-sidecar-proxy", "*"}

// AllQuestions tell apart whatever Rules can draw, on every release.
func AllQuestions() (questions []Question) {
	for _, level := range []string{"read", "write"} {
		for _, resource := range []string{"acl", "keyring", "operator"} {
			questions = append(questions, Question{Access: level, Resource: resource})
		}
	}
	for _, name := range AskedNames {
		questions = append(questions, Question{Access: "list", Resource: "key", Segment: name})
		for _, resource := range append([]string{"intention"}, namedResources...) {
			questions = append(questions, Question{Access: "read", Resource: resource, Segment: name}, Question{Access: "write", Resource: resource, Segment: name})
		}
	}
	return questions
}
