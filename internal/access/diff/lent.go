package diff

import (
	"slices"
	"strings"
	"sync"

	"keyward/internal/access"
	"keyward/internal/access/lending"
	"keyward/internal/access/login"
	"keyward/internal/acl"
	"keyward/internal/acl/rules"
)

// NewlyLent returns what the tokens and logins of one estate can borrow in another, and could not have before.
func NewlyLent(before, after *acl.Estate, cluster acl.ClusterConfig) (ofTokens []Change, ofLogins []LoginChange) {
	desired := lending.Find(after, cluster, nil)
	if len(desired.All()) == 0 {
		return nil, nil
	}
	existing := lending.Find(before, cluster, nil)
	earlier, later := access.NewEvaluator(before, cluster), access.NewEvaluator(after, cluster)
	newlyLent := func(from, to *acl.Token) (deltas []Delta) {
		had := sync.OnceValue(func() *access.Access { return earlier.Of(from).Borrow(existing) })
		for q, reason := range later.Of(to).Borrow(desired).Borrowed() {
			if had().DecideByKnownRules(q).Verdict() == access.Denied {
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
	linksAtBothEnds := func(token *acl.Token) [2]access.Links {
		return [2]access.Links{access.LinksOf(before.Token(token.ID)), access.LinksOf(token)}
	}
	for _, alike := range access.Classes(staying, linksAtBothEnds) {
		for _, delta := range newlyLent(before.Token(alike[0].ID), alike[0]) {
			changes.Add(delta, alike...)
		}
	}

	var logins grouping[LoginChange]
	earlierMethods := map[login.MethodKey]login.BySelector{}
	for key, method := range login.BindingsByMethod(before) {
		earlierMethods[key] = method.BySelector()
	}
	for _, l := range login.Classes(after, cluster.Datacenter) {
		method := l.Rule.AuthMethod
		bindings := earlierMethods[login.MethodKey{Name: strings.ToLower(method)}]
		from := bindings.TokenFor(login.ConditionSet{l.Condition}, cluster.Datacenter)
		for _, delta := range newlyLent(from, l.Token) {
			key := groupKey{login.Key(method, l.Conditions) + delta.Key(), delta.Reason}
			logins.add(key, LoginChange{Delta: delta, AuthMethod: method, Conditions: l.Conditions})
		}
	}
	for _, pair := range pairIssuers(before, after) {
		for _, delta := range newlyLent(pair.existing, pair.desired) {
			logins.add(groupKey{pair.issuer + delta.Key(), delta.Reason}, LoginChange{Delta: delta, Issuer: pair.issuer})
		}
	}
	return changes.Changes(), logins.values()
}
