package bench_test

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	h "keyward/tests/harness"
)

// This file has estates whose tokens hold many policies, as real ones do.

type estate struct {
	policies, roles, tokens, bindingRules, intentions []string
}

// policy has five rules, and any further ones.
func (e *estate) policy(name, own string, more ...string) {
	const rules = `{key_prefix: app/%s/, policy: write}, {key_prefix: app/%[1]s/secret/, policy: deny}, {key_prefix: shared/, policy: read},
		{service: %[1]s, policy: write}, {node_prefix: "", policy: read}`
	e.bare(name, append([]string{fmt.Sprintf(rules, own)}, more...)...)
}

func (e *estate) bare(name string, rules ...string) {
	e.policies = append(e.policies, fmt.Sprintf("{name: %s, rules: %s}", name, list(rules)))
}

func (e *estate) role(name, option string, links []string) {
	e.roles = append(e.roles, fmt.Sprintf("{name: %s, %s: %s}", name, option, list(links)))
}

func (e *estate) token(number int, links string) {
	e.tokens = append(e.tokens, fmt.Sprintf("{name: t%d, %s}", number, links))
}

func list(elements []string) string { return "[" + strings.Join(elements, ", ") + "]" }

// numbered formats each number from first up to end.
func numbered(format string, first, end int) (names []string) {
	for i := first; i < end; i++ {
		names = append(names, fmt.Sprintf(format, i))
	}
	return names
}

func (e *estate) file(b *testing.B) string {
	b.Helper()
	text := fmt.Sprintf("{policies: %s, roles: %s, tokens: %s, binding_rules: %s", list(e.policies), list(e.roles), list(e.tokens), list(e.bindingRules))
	if e.intentions != nil {
		text += ", intentions: " + list(e.intentions)
	}
	if e.bindingRules != nil {
		text += fmt.Sprintf(", auth_methods: [{name: sso, type: jwt, config: %s}]", h.JSON(h.NewKey(b, nil, "issuer").JWTConfig("team", "kind")))
	}
	return h.WriteFile(b, filepath.Join(b.TempDir(), "estate.json"), h.JSON(h.YAML(b, text+"}")))
}

// edited has n policies, which all gain a rule in the second version. Either 20 tokens hold
// nearly all of them through roles of five, or each policy has one token of its own.
func edited(n int, areShared bool) func(isNew bool) *estate {
	return func(isNew bool) *estate {
		e := &estate{}
		for i, name := range numbered("p%d", 0, n) {
			if isNew {
				e.policy(name, name, fmt.Sprintf("{key_prefix: extra/%d/, policy: read}", i))
			} else {
				e.policy(name, name)
			}
			if !areShared {
				e.token(i, "policies: ["+name+"]")
			}
		}
		if areShared {
			e.addWideTokens(n)
		}
		return e
	}
}

// addWideTokens puts n policies into roles of five, and gives each of 20 tokens all the roles but one.
func (e *estate) addWideTokens(n int) {
	for i := range n / 5 {
		e.role(fmt.Sprint("r", i), "policies", numbered("p%d", 5*i, 5*i+5))
	}
	for i := range 20 {
		left := i % (n / 5)
		e.token(i, "roles: "+list(slices.Delete(numbered("r%d", 0, n/5), left, left+1)))
	}
}

// fenced has n tokens with a policy of their own, which share one of n denies below a wider rule.
func fenced(n int, name, widest string) *estate {
	e := &estate{}
	e.bare(name, append(numbered("{key_prefix: shared/%d/, policy: deny}", 0, n), "{key_prefix: shared/, policy: "+widest+"}")...)
	for i, own := range numbered("p%d", 0, n) {
		e.policy(own, own)
		e.token(i, "policies: "+list([]string{name, own}))
	}
	return e
}

func renamedFence(n int) func(bool) *estate {
	return func(isNew bool) *estate { return fenced(n, map[bool]string{false: "old", true: "new"}[isNew], "read") }
}

func widenedFence(n int) func(bool) *estate {
	return func(isNew bool) *estate {
		return fenced(n, "fence", map[bool]string{false: "read", true: "write"}[isNew])
	}
}

// openedAbove gives the fence a rule for all keys, to which each token's own prefix is an exception too.
func openedAbove(n int) func(bool) *estate {
	return func(isNew bool) *estate {
		e := &estate{}
		denies := numbered("{key_prefix: shared/%d/, policy: deny}", 0, n)
		if isNew {
			denies = append(denies, `{key_prefix: "", policy: read}`)
		}
		e.bare("fence", denies...)
		for i, own := range numbered("p%d", 0, n) {
			e.bare(own, fmt.Sprintf("{key_prefix: app/%s/, policy: write}", own))
			e.token(i, "policies: [fence, "+own+"]")
		}
		return e
	}
}

// sharedEdit has n policies, in which a shared prefix goes from write to read, with a deny below it.
// Each has a token, and 20 more tokens hold a third of them. With keepsOwn, each also keeps a part of that prefix.
func sharedEdit(n int, keepsOwn bool) func(bool) *estate {
	return func(isNew bool) *estate {
		e := &estate{}
		names := numbered("p%d", 0, n)
		for i, name := range names {
			rules := []string{"{key_prefix: common/, policy: write}"}
			if isNew {
				rules = []string{"{key_prefix: common/, policy: read}", "{key_prefix: common/secret/, policy: deny}"}
			}
			if isNew && keepsOwn {
				rules = append(rules, fmt.Sprintf("{key_prefix: common/%s/, policy: write}", name))
			}
			e.policy(name, name, rules...)
			e.token(i, "policies: ["+name+"]")
		}
		dice := h.NewDice(33, 1)
		for i := range 20 {
			var held []string
			for _, j := range dice.Perm(n)[:n/3] {
				held = append(held, names[j])
			}
			e.token(n+i, "policies: "+list(held))
		}
		return e
	}
}

// swapped has two policies that swap a deny, and 15 that gain a rule. Each token holds them all.
func swapped(tokens int) func(bool) *estate {
	return func(isNew bool) *estate {
		e := &estate{}
		denies := []string{"{key: shared/a, policy: deny}", "{key: shared/b, policy: deny}"}
		if isNew {
			slices.Reverse(denies)
		}
		for i, name := range numbered("p%d", 0, 17) {
			switch {
			case i < len(denies):
				e.policy(name, name, denies[i])
			case isNew:
				e.policy(name, name, fmt.Sprintf("{key_prefix: extra/%d/, policy: read}", i))
			default:
				e.policy(name, name)
			}
		}
		for i := range tokens {
			e.token(i, fmt.Sprintf("policies: %s, service_identities: [s%d]", list(numbered("p%d", 0, 17)), i))
		}
		return e
	}
}

// layered has n policies in roles of five, and 2.5 tokens for each policy, which hold one to four roles.
// Without roles, the tokens link the same policies directly.
func layered(n int, names string, withRoles bool) *estate {
	e := &estate{}
	for i, own := range numbered("s%d", 0, n) {
		e.policy(fmt.Sprintf(names, i), own)
	}
	for i := 0; i < n/5 && withRoles; i++ {
		e.role(fmt.Sprint("r", i), "policies", numbered(names, 5*i, 5*i+5))
	}
	dice := h.NewDice(19, 1)
	for i := range n * 5 / 2 {
		var roles, policies []string
		for _, role := range dice.Perm(n / 5)[:1+dice.IntN(4)] {
			roles = append(roles, fmt.Sprint("r", role))
			policies = append(policies, numbered(names, 5*role, 5*role+5)...)
		}
		if withRoles {
			e.token(i, "roles: "+list(roles))
		} else {
			e.token(i, "policies: "+list(policies))
		}
	}
	return e
}

func allRenamed(n int) func(bool) *estate {
	return func(isNew bool) *estate { return layered(n, map[bool]string{false: "p%d", true: "q%d"}[isNew], true) }
}

func rolesReplaced(n int) func(bool) *estate {
	return func(isNew bool) *estate { return layered(n, "p%d", !isNew) }
}

// manyIdentities has n identities in one role, which 4n tokens hold beside a policy of their own.
func manyIdentities(n int) *estate {
	e := &estate{}
	e.role("all", "service_identities", numbered("s%d", 0, n))
	for i, own := range numbered("p%d", 0, 4*n) {
		e.policy(own, own)
		e.token(i, "roles: [all], policies: ["+own+"]")
	}
	return e
}

// manyLogins has n binding rules and n roles. Every tenth rule can bind any of those.
func manyLogins(n int) *estate {
	e := &estate{}
	for i, own := range numbered("p%d", 0, n) {
		e.policy(own, own)
		role := fmt.Sprint("team-", i)
		e.role(role, "policies", []string{own})
		if i%10 == 0 {
			role = "team-${value.team}"
		}
		const rule = "{name: b%d, auth_method: sso, selector: value.kind == k%[1]d, bind_type: role, bind_name: %q}"
		e.bindingRules = append(e.bindingRules, fmt.Sprintf(rule, i, role))
	}
	return e
}

// manyFindings has n findings, each of which has its own cause.
func manyFindings(n int) *estate {
	e := &estate{}
	for i := range n / 100 {
		name := fmt.Sprint("p", i)
		e.bare(name, numbered("{service_prefix: other-"+name+"-%d-, policy: write}", 0, 100)...)
		e.token(i, "policies: ["+name+"]")
	}
	return e
}
