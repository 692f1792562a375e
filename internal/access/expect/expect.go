// Package expect checks assertions and limits, and says who has an access. It is pure.
package expect

import (
	"fmt"
	"slices"
	"strings"

	"keyward/internal/access"
	"keyward/internal/access/cachekey"
	"keyward/internal/access/calls"
	"keyward/internal/access/explain"
	"keyward/internal/access/lending"
	"keyward/internal/acl"
	"keyward/internal/acl/rules"
	"keyward/internal/diag"
)

// Expectation is an assertion about access. Over a prefix it holds for every name under it.
type Expectation struct {
	// At is its place in the task.
	At diag.Path
	access.Question
	// Token must have the access, or must not have it if Cannot is true.
	Token  string
	Cannot bool
	// Role, if it is set, takes the place of Token. It stands for a token that has this role and nothing else.
	Role string
	// Only, if it is not nil, takes the place of Token. No token except these may have the access.
	Only []string
	// Call, if it is not nil, takes the place of Question.
	Call *ExpectedCall
}

// ExpectedCall is a call that must work in full, or else give nothing at all.
type ExpectedCall struct {
	calls.Call
	// Node is the name of the agent that is called, or empty for the agent that is asked.
	Node    string
	mapping calls.Mapping
}

// MapCalls returns expectations whose calls have been looked up in the table. That must come before Check.
func MapCalls(expectations []Expectation, lookup calls.Lookup) []Expectation {
	mapped := slices.Clone(expectations)
	for i, e := range mapped {
		if e.Call != nil {
			mapping := calls.Map(e.Call.Call, calls.Cluster{Node: e.Call.Node, Get: lookup})
			// An assertion has data and agent_node as keys of its own, even where a command reads it.
			mapping.WhyUnknown = diag.Plain(mapping.WhyUnknown.For(diag.Task))
			mapped[i].Call = &ExpectedCall{e.Call.Call, e.Call.Node, mapping}
		}
	}
	return mapped
}

// mayBeOpen reports whether a token may have some of the access that a "cannot" or an "only" is about.
func (e Expectation) mayBeOpen(a *access.Access, cluster acl.ClusterConfig) bool {
	if e.Call != nil {
		return !explain.Call(a, cluster, e.Call.mapping).GivesNothing()
	}
	_, found := a.MayHave(e.Question)
	return found
}

// Key is equal for expectations that assert the same, wherever they stand.
func (e Expectation) Key() string {
	var k cachekey.Key
	k.Texts([]string{string(e.Resource), string(e.Level), e.Token, strings.ToLower(e.Role)})
	e.AddMatchTo(&k)
	k.Flag(e.Cannot)
	k.Flag(e.Only != nil)
	k.Texts(acl.Sorted(e.Only))
	if call := e.Call; call != nil {
		k.Texts([]string{call.Method, call.Path, call.Query.Encode(), call.Node, string(call.Body)})
	}
	return string(k)
}

// String completes "expected that".
func (e Expectation) String() string {
	switch {
	case e.Only != nil:
		return e.about("only [" + strings.Join(e.Only, ", ") + "]")
	case e.Role != "":
		return e.about("role " + e.Role)
	}
	return e.about(e.Token)
}

func (e Expectation) about(who string) string {
	verb := "can"
	if e.Cannot {
		verb = "cannot"
	}
	if e.Call != nil {
		return diag.OneLine(fmt.Sprintf("%s %s call %s", who, verb, e.Call))
	}
	return fmt.Sprintf("%s %s %s", diag.OneLine(who), verb, e.Question)
}

// IsAboutEverybody reports whether the expectation depends on every token and every login.
func (e Expectation) IsAboutEverybody() bool { return e.Only != nil }

// NeedTokenless reports whether any of some expectations depends on the cluster's TokenlessAccess.
func NeedTokenless(expectations []Expectation) bool {
	return slices.ContainsFunc(expectations, func(e Expectation) bool {
		return e.IsAboutEverybody() || slices.Contains([]string{Tokenless, acl.Anonymous, acl.AnonymousID}, e.Token)
	})
}

// TokensOf returns the tokens that expectations are about.
func TokensOf(estate *acl.Estate, tokenless acl.TokenlessAccess, expectations []Expectation) []*acl.Token {
	if len(expectations) == 0 {
		return nil
	}
	var tokens, borrowers []*acl.Token
	if slices.ContainsFunc(expectations, Expectation.IsAboutEverybody) {
		tokens = Everybody(estate)
	}
	if token := estate.Token(tokenless.DefaultToken); token != nil {
		tokens = append(tokens, token)
	}
	directory := NewDirectory(estate, tokenless)
	for _, e := range expectations {
		var found []*acl.Token
		if role := estate.Named(acl.RoleKind, e.Role); role != nil {
			found = []*acl.Token{RoleHolder(role)}
		} else if e.Token != "" {
			found, _ = directory.Find(e.Token) // Check reports it
		}
		tokens = append(tokens, found...)
		if e.DependsOnLenders() {
			borrowers = append(borrowers, found...)
		}
	}
	return append(tokens, lending.Lenders(estate, borrowers)...)
}

// DependsOnLenders reports whether a loan could make an expectation false.
func (e Expectation) DependsOnLenders() bool {
	return (e.Cannot || e.Only != nil) && (e.Call != nil || access.Governing(e.Resource) == rules.Service)
}
