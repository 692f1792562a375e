package access

import (
	"slices"
	"strings"
	"sync"

	"keyward/internal/acl"
	"keyward/internal/acl/rules"
)

// NewlyLent returns what the tokens and logins of one estate can borrow in another, and could not have before.
func NewlyLent(before, after *acl.Estate, cluster acl.ClusterConfig) (ofTokens []Change, ofLogins []LoginChange) {
	desired := FindLoans(after, cluster, nil)
	if len(desired.All()) == 0 {
		return nil, nil
	}
	existing := FindLoans(before, cluster, nil)
	earlier, later := NewEvaluator(before, cluster), NewEvaluator(after, cluster)
	newlyLent := func(from, to *acl.Token) (deltas []Delta) {
		had := sync.OnceValue(func() *Access { return earlier.Of(from).Borrow(existing) })
		for q, reason := range later.Of(to).Borrow(desired).Borrowed() {
			if had().DecideByKnownRules(q).Verdict() == Denied {
				levels := []rules.Level{q.Level}
				deltas = append(deltas, Delta{
					Direction: Unsure, Levels: levels, Resource: q.Resource, NameMatch: q.NameMatch, Reason: reason,
				})
			}
		}
		return deltas
	}

	var changes Collector
	staying := slices.DeleteFunc(acl.Here[*acl.Token](after), func(t *acl.Token) bool { return before.Token(t.ID) == nil })
	linksAtBothEnds := func(token *acl.Token) [2]Links { return [2]Links{LinksOf(before.Token(token.ID)), LinksOf(token)} }
	for _, alike := range Classes(staying, linksAtBothEnds) {
		for _, delta := range newlyLent(before.Token(alike[0].ID), alike[0]) {
			changes.Add(delta, alike...)
		}
	}

	var logins grouping[LoginChange]
	earlierMethods := BindingsByMethod(before)
	for _, l := range LoginClasses(after, cluster.Datacenter) {
		method := l.Rule.AuthMethod
		bindings := earlierMethods[MethodKey{Name: strings.ToLower(method)}]
		from := bindings.TokenFor(ConditionSet{l.Condition}, cluster.Datacenter)
		for _, delta := range newlyLent(from, l.Token) {
			key := groupKey{LoginKey(method, l.Conditions) + delta.Key(), delta.Reason}
			logins.add(key, LoginChange{delta, method, l.Conditions})
		}
	}
	return changes.Changes(), logins.values()
}
