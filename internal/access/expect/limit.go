package expect

import (
	"cmp"
	"fmt"
	"iter"
	"slices"

	"keyward/internal/access"
	"keyward/internal/access/login"
	"keyward/internal/acl"
	"keyward/internal/acl/release"
	"keyward/internal/acl/rules"
	"keyward/internal/diag"
)

// LimitChecker is the most that some objects may grant, in any datacenter.
type LimitChecker struct {
	cluster acl.ClusterConfig
	atMost  *access.Access
	loans   access.Loans
}

// NewLimitChecker leaves aside the default policy and a namespace's defaults, which no object of an estate grants.
// It counts a listing as more than a read, because the servers may come to do so.
func NewLimitChecker(atMost *acl.Rules, cluster acl.ClusterConfig) LimitChecker {
	cluster.DefaultAllow = release.No
	cluster.KeyListPolicy = release.Yes
	cluster.Namespace = acl.NamespaceDefaults{}
	cluster.Blocks = acl.BlocksUnknown // a rule for another namespace is a grant too
	cluster.Datacenter = cmp.Or(cluster.Datacenter, access.OtherDatacenters)
	return LimitChecker{cluster: cluster, atMost: access.OfRules(atMost, cluster)}
}

// With returns a limit that also counts what a token can borrow.
func (l LimitChecker) With(loans access.Loans) LimitChecker {
	l.loans = loans
	return l
}

// Allows reports whether the limit gives an access.
func (l LimitChecker) Allows(resource rules.Resource, name string, level rules.Level) bool {
	return l.atMost.Decide(resource, name, level).Verdict() == access.Allowed
}

// Breach is an access that a token has, or may have, and that a limit does not allow.
type Breach struct {
	// Question is about one name.
	access.Question
	Decision access.Decision
	// Datacenter is empty if the token is the same in all of them.
	Datacenter string
}

func (b Breach) String() string { return b.For(diag.Task) }

// For gives the access, and the rule behind it.
func (b Breach) For(audience diag.Audience) string {
	where := ""
	if b.Datacenter != "" {
		where = " in " + b.Datacenter
	}
	return fmt.Sprintf("%s%s is %s", b.Question, where, b.Decision.Reason().For(audience))
}

// Breach returns an example, if the token exceeds the limit. It prefers one that is certain.
func (l LimitChecker) Breach(objects access.Objects, token *acl.Token) (breach Breach, found bool) {
	state := access.At(objects, l.cluster, token)
	datacenters := []string{l.cluster.Datacenter}
	named := state.Access().Datacenters()
	if len(named) > 0 {
		datacenters = slices.Concat(datacenters, acl.Sorted(named), []string{access.OtherDatacenters})
	}
	for _, datacenter := range datacenters {
		for other := range l.breachesOf(state.In(datacenter).Borrow(l.loans)) {
			if len(named) > 0 {
				other.Datacenter = datacenter
			}
			if other.Decision.Verdict() == access.Allowed {
				return other, true
			}
			if !found {
				breach, found = other, true
			}
		}
	}
	return breach, found
}

// breachesOf starts with the gravest resource, and with its highest level.
func (l LimitChecker) breachesOf(a *access.Access) iter.Seq[Breach] {
	return func(yield func(Breach) bool) {
		for _, resource := range access.Resources {
			list := access.Boundaries(resource, a, l.atMost)
			for _, level := range slices.Backward(access.Levels(resource)) {
				for _, match := range list {
					q := access.Question{Resource: resource, NameMatch: match, Level: level}
					if breach, found := l.compare(a, q); found && !yield(breach) {
						return
					}
				}
			}
		}
	}
}

func (l LimitChecker) compare(a *access.Access, q access.Question) (Breach, bool) {
	d := a.DecideMatch(q)
	if d.Verdict() == access.Denied || l.atMost.DecideMatch(q).Verdict() == access.Allowed {
		return Breach{}, false
	}
	if q.Prefix {
		q.NameMatch = access.NameMatch{Name: access.Example(q.Resource, q.NameMatch, a, l.atMost)}
	}
	return Breach{Question: q, Decision: d}, true
}

// LoginsOfRule returns what one binding rule gives, for every name that it can bind and that the limit tells apart.
func (l LimitChecker) LoginsOfRule(estate *acl.Estate, rule *acl.BindingRule) []login.Class {
	// The datacenter of a login's node identity makes no difference, since a limit is the same in all.
	alone := login.MethodBindings{Estate: estate, Rules: []*acl.BindingRule{rule}}
	logins := alone.Classes(l.cluster.Datacenter, login.IdentitiesAgainst(l.atMost))
	// Those that have a name come first, because they make the better example.
	slices.SortStableFunc(logins, func(a, b login.Class) int { return len(b.Conditions) - len(a.Conditions) })
	return logins
}
