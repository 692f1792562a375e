package harness

import (
	"fmt"
	"maps"
	"slices"
	"strings"
)

// Draft is a small estate whose policies, roles and tokens share much, so that the order of the writes matters.
// Its rules are about keys only.
type Draft struct {
	policies      map[string]string
	roles, tokens map[string]links
}

type links struct{ policies, roles []string }

// The names that a Draft can have.
var (
	draftPolicies = []string{"p0", "p1", "p2", "p3"}
	draftRoles    = []string{"r0", "r1"}
	// DraftTokens are the names of the tokens.
	DraftTokens = []string{"t0", "t1", "t2"}
)

// DraftSecret is the secret of one of DraftTokens.
func DraftSecret(name string) string {
	return fmt.Sprintf("d7af7000-5ec7-4e70-8000-%012d", slices.Index(DraftTokens, name))
}

// DraftQuestions tell apart whatever the rules of a Draft can say.
func DraftQuestions() (questions []Question) {
	for _, name := range []string{"", "x", "a", "ax", "ab", "abx", "b", "bx"} {
		for _, level := range []string{"read", "write"} {
			questions = append(questions, Question{Access: level, Resource: "key", Segment: name})
		}
	}
	return questions
}

// Rewrite draws a new estate that keeps about a third of an old one as it is. The old one may be the zero Draft.
func (d Dice) Rewrite(old Draft) Draft {
	var draft Draft
	draft.policies = redraw(d, draftPolicies, old.policies, d.keyRules)
	draft.roles = redraw(d, draftRoles, old.roles, func() links { return links{policies: d.someOf(draftPolicies)} })
	draft.tokens = redraw(d, DraftTokens, old.tokens, func() links {
		return links{d.someOf(draftPolicies), d.someOf(draftRoles)}
	})
	return draft
}

func redraw[T any](d Dice, names []string, old map[string]T, draw func() T) map[string]T {
	objects := map[string]T{}
	for _, name := range names {
		kept, existed := old[name]
		switch roll := d.IntN(6); {
		case roll == 0:
		case roll <= 2 && existed:
			objects[name] = kept
		default:
			objects[name] = draw()
		}
	}
	return objects
}

func (d Dice) someOf(names []string) []string {
	return slices.DeleteFunc(slices.Clone(names), func(string) bool { return d.IntN(2) == 0 })
}

func (d Dice) keyRules() string {
	var rules []string
	for range 1 + d.IntN(2) {
		rules = append(rules, fmt.Sprintf("{%s: %q, policy: %s}",
			Pick(d, "key", "key_prefix", "key_prefix"), Pick(d, "", "a", "ab", "b"), Pick(d, "read", "write", "deny")))
	}
	return strings.Join(rules, ", ")
}

// String gives the estate as the inside of a YAML flow mapping. It leaves out the links to objects that it lacks.
func (draft Draft) String() string {
	var policies, roles, tokens []string
	for _, name := range slices.Sorted(maps.Keys(draft.policies)) {
		policies = append(policies, fmt.Sprintf("{name: %s, rules: [%s]}", name, draft.policies[name]))
	}
	for _, name := range slices.Sorted(maps.Keys(draft.roles)) {
		roles = append(roles, fmt.Sprintf("{name: %s, policies: %s}", name, existing(draft.roles[name].policies, draft.policies)))
	}
	for _, name := range slices.Sorted(maps.Keys(draft.tokens)) {
		token := draft.tokens[name]
		tokens = append(tokens, fmt.Sprintf("{name: %s, secret_id: %s, policies: %s, roles: %s}",
			name, DraftSecret(name), existing(token.policies, draft.policies), existing(token.roles, draft.roles)))
	}
	return fmt.Sprintf("policies: [%s], roles: [%s], tokens: [%s]",
		strings.Join(policies, ", "), strings.Join(roles, ", "), strings.Join(tokens, ", "))
}

func existing[T any](names []string, objects map[string]T) string {
	kept := []string{}
	for _, name := range names {
		if _, exists := objects[name]; exists {
			kept = append(kept, name)
		}
	}
	return JSON(kept)
}

// Grants holds what the tokens of a Draft may do, as in "t0 read ab".
type Grants map[string]bool

// Add notes that a token is allowed what a question asks.
func (g Grants) Add(token string, q Question) { g[token+" "+q.Access+" "+q.Segment] = true }

// Without lists the grants that none of the others has.
func (g Grants) Without(others ...Grants) []string {
	var rest []string
	for _, grant := range slices.Sorted(maps.Keys(g)) {
		if !slices.ContainsFunc(others, func(other Grants) bool { return other[grant] }) {
			rest = append(rest, grant)
		}
	}
	return rest
}
