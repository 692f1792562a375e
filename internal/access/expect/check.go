package expect

import (
	"fmt"
	"slices"

	"keyward/internal/access"
	"keyward/internal/access/explain"
	"keyward/internal/acl"
	"keyward/internal/diag"
	"keyward/internal/diag/spelling"
)

// Check returns an error, with a counter-example, for each expectation that does not hold.
// An expectation whose answer is unknown does not hold. One that holds, but
// that can be got round by an indirect way, draws a warning, or an error if strict is true.
func (s *TokenSet) Check(expectations []Expectation, strict bool) (problems diag.List) {
	for _, e := range expectations {
		found := s.check(e, strict)
		if found.HasErrors() && s.cluster.Datacenter == "" {
			if warnings, holds := s.holdsInEveryDatacenter(e, strict); holds {
				found = warnings
			}
		}
		problems.Add(found...)
	}
	return problems
}

// holdsInEveryDatacenter also returns the warnings of the first datacenter that has any.
func (s *TokenSet) holdsInEveryDatacenter(e Expectation, strict bool) (warnings diag.List, holds bool) {
	for _, there := range s.inEachDatacenter() {
		found := there.check(e, strict)
		if found.HasErrors() {
			return nil, false
		}
		if len(warnings) == 0 {
			warnings = found
		}
	}
	return warnings, true
}

func (s *TokenSet) check(e Expectation, strict bool) diag.List {
	c := checker{TokenSet: s, directory: s.directory(), strict: strict}
	var ways []Indirect
	switch {
	case c.directory.HasExpired(e.Token):
		c.problems.Warnf(e.At, "is skipped, because the time of token %q is over", e.Token)
	case e.Only != nil:
		ways = c.checkOnly(e)
	case e.Role != "":
		ways = c.checkRole(e)
	default:
		ways = c.checkToken(e)
	}
	if len(c.problems) == 0 {
		c.reportWays(e, ways)
	}
	return c.problems
}

// checker's methods report what breaks an expectation, and return the indirect ways round it.
type checker struct {
	*TokenSet
	directory Directory
	strict    bool
	problems  diag.List
}

func (c *checker) find(e Expectation, reference string) []*acl.Token {
	tokens, err := c.directory.Find(reference)
	if err != nil {
		c.problems.Errorf(e.At, "%v", err)
	}
	return tokens
}

func (c *checker) checkOnly(e Expectation) []Indirect {
	permitted := map[*acl.Token]bool{}
	// Where requests without a token act as anonymous, the verdict on that token is the one on them.
	tokenless := c.cluster.Tokenless
	permittedWays := map[string]bool{Tokenless: tokenless.DefaultToken == "" && tokenless.WhyUnknown == ""}
	for _, reference := range slices.DeleteFunc(slices.Clone(e.Only), c.directory.HasExpired) {
		tokens := c.find(e, reference)
		switch method := c.directory.AuthMethod(reference); {
		case method != "":
			permittedWays[LoginPrefix+method] = true
		case c.directory.issuerOf(reference) != nil:
		case c.directory.IsTokenless(reference):
			permittedWays[Tokenless] = true
		case !acl.AreGenerations(tokens):
			c.problems.Errorf(e.At, "%d tokens share the description %q; list their accessors instead",
				len(tokens), reference)
		}
		for _, token := range tokens {
			permitted[token] = true
		}
	}
	for _, holder := range c.WhoCan(e.Question) {
		if !permitted[holder.Token] {
			c.fail(e, e.String(), acl.Title(holder.Token), holder.Decision)
		}
	}
	return slices.DeleteFunc(c.IndirectWays(e.Question), func(way Indirect) bool {
		return permitted[way.Token] || way.Token == nil && permittedWays[way.Name()]
	})
}

func (c *checker) checkRole(e Expectation) []Indirect {
	role := c.estate.Named(acl.RoleKind, e.Role)
	if role == nil {
		hint := spelling.Hint(e.Role, acl.Names(acl.All[*acl.Role](c.estate)))
		c.problems.Errorf(e.At, "no role has the name %q%s", e.Role, hint)
		return nil
	}
	return c.checkOne(e, e.String(), acl.Title(role), RoleHolder(role))
}

func (c *checker) checkToken(e Expectation) (ways []Indirect) {
	if c.directory.AuthMethod(e.Token) != "" {
		c.problems.Errorf(e.At, "%s stands for many different tokens; list it under only, or assert about a role", e.Token)
		return nil
	}
	known := len(c.problems)
	tokens := c.find(e, e.Token)
	isTokenless := c.directory.IsTokenless(e.Token)
	if isTokenless && len(tokens) == 0 && len(c.problems) == known && !e.Cannot {
		c.problems.Errorf(e.At, "expected that %s, but the agent's default token does not exist, so it refuses them", e)
	}
	for _, token := range tokens {
		expected := e.about(token.Label())
		if isTokenless {
			expected = e.String()
		}
		ways = append(ways, c.checkOne(e, expected, acl.Title(token), token)...)
		tokenless := c.cluster.Tokenless
		if e.Cannot && token.ID == acl.AnonymousID && (tokenless.DefaultToken != "" || tokenless.WhyUnknown != "") {
			ways = append(ways, c.withoutTokenFor(e)...)
		}
	}
	return ways
}

// withoutTokenFor finds, for a call, a need that makes it open to requests without a token.
func (c *checker) withoutTokenFor(e Expectation) []Indirect {
	if e.Call == nil {
		return c.withoutToken(Goal{Question: e.Question})
	}
	token, err := TokenlessToken(c.estate, c.cluster.Tokenless)
	if a := access.Of(c.estate, c.cluster, token); err == nil && e.mayBeOpen(a, c.cluster) {
		for _, check := range explain.Call(a, c.cluster, e.Call.mapping).Checks {
			if !check.Nowhere {
				return c.withoutToken(Goal{Question: check.Question})
			}
		}
	}
	return c.withoutToken(Goal{Question: access.Administration})
}

func (c *checker) checkOne(e Expectation, expected, title string, token *acl.Token) []Indirect {
	wrongVerdict := access.Denied
	if e.Cannot {
		wrongVerdict = access.Allowed
	}
	a := access.Of(c.estate, c.cluster, token)
	if e.DependsOnLenders() {
		a.Borrow(c.loans())
	}
	if e.Call != nil {
		c.checkCall(e, expected, title, a)
	} else if d, found := access.FirstOf(a.Cases(e.Question), wrongVerdict, access.Unknown); found {
		c.fail(e, expected, title, d)
	}
	if d, found := a.MayHave(access.Administration); found && e.Cannot {
		return []Indirect{Indirect{Way: AsAdministrator, Token: token}.becauseOfAdministration(d)}
	}
	return nil
}

func (c *checker) checkCall(e Expectation, expected, title string, a *access.Access) {
	explanation := explain.Call(a, c.cluster, e.Call.mapping)
	switch outcome := explanation.Outcome; {
	case !e.Cannot && outcome == explain.CallAllowed && explanation.Assumes != "":
		c.problems.Warnf(e.At, "holds if %s", explanation.Assumes)
	case e.Cannot && explanation.GivesNothing(), !e.Cannot && outcome == explain.CallAllowed:
	case e.Cannot && outcome == explain.CallFiltered:
		c.problems.Errorf(e.At, "expected that %s, but for %s, it is only filtered, so some rows can come", expected, title)
	default:
		c.problems.Errorf(e.At, "expected that %s, but for %s, it is %s: %s", expected, title, outcome, explanation.Reason())
	}
}

func (c *checker) fail(e Expectation, expected, title string, d access.Decision) {
	example := e.ForName(d.Name)
	c.problems.Errorf(e.At, "expected that %s, but for %s, %s is %s", expected, title, example, d.Reason())
}

func (c *checker) reportWays(e Expectation, ways []Indirect) {
	if c.strict {
		for _, way := range ways {
			c.problems.Errorf(e.At, "expected that %s, but %s", e, way)
		}
		return
	}
	if len(ways) == 0 {
		return
	}
	others := ""
	if len(ways) > 1 {
		others = fmt.Sprintf(", and would name all %d ways", len(ways))
	}
	c.problems.Warnf(e.At, "holds, but %s; %s would fail it%s", ways[0], diag.Option("strict").Is(true), others)
}
