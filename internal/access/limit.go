package access

import (
	"cmp"
	"fmt"
	"iter"
	"slices"

	"keyward/internal/acl"
	"keyward/internal/acl/release"
	"keyward/internal/diag"
)

// Limit is the most that some objects may grant, in any datacenter.
type Limit struct {
	cluster acl.ClusterConfig
	atMost  *Access
	loans   Loans
}

// NewLimit leaves aside the default policy and a namespace's defaults, which no object of an estate grants.
// It counts a listing as more than a read, because the servers may come to do so.
func NewLimit(atMost *acl.Rules, cluster acl.ClusterConfig) Limit {
	cluster.DefaultAllow = release.No
	cluster.KeyListPolicy = release.Yes
	cluster.Namespace = acl.NamespaceDefaults{}
	cluster.Blocks = acl.BlocksUnknown // a rule for another namespace is a grant too
	cluster.Datacenter = cmp.Or(cluster.Datacenter, OtherDatacenters)
	return Limit{cluster: cluster, atMost: OfRules(atMost, cluster)}
}

// With returns a limit that also counts what a token can borrow.
func (l Limit) With(loans Loans) Limit {
	l.loans = loans
	return l
}

// Breach is an access that a token has, or may have, and that a limit does not allow.
type Breach struct {
	// Question is about one name.
	Question
	Decision Decision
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
func (l Limit) Breach(objects Objects, token *acl.Token) (breach Breach, found bool) {
	state := At(objects, l.cluster, token)
	datacenters := []string{l.cluster.Datacenter}
	named := state.Access().Datacenters()
	if len(named) > 0 {
		datacenters = slices.Concat(datacenters, acl.Sorted(named), []string{OtherDatacenters})
	}
	for _, datacenter := range datacenters {
		for other := range l.breachesOf(state.In(datacenter).Borrow(l.loans)) {
			if len(named) > 0 {
				other.Datacenter = datacenter
			}
			if other.Decision.Verdict() == Allowed {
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
func (l Limit) breachesOf(a *Access) iter.Seq[Breach] {
	return func(yield func(Breach) bool) {
		for _, resource := range Resources {
			list := Boundaries(resource, a, l.atMost)
			for _, level := range slices.Backward(Levels(resource)) {
				for _, match := range list {
					if breach, found := l.compare(a, Question{resource, match, level}); found && !yield(breach) {
						return
					}
				}
			}
		}
	}
}

func (l Limit) compare(a *Access, q Question) (Breach, bool) {
	d := a.DecideMatch(q)
	if d.Verdict() == Denied || l.atMost.DecideMatch(q).Verdict() == Allowed {
		return Breach{}, false
	}
	if q.Prefix {
		q.NameMatch = NameMatch{Name: Example(q.Resource, q.NameMatch, a, l.atMost)}
	}
	return Breach{Question: q, Decision: d}, true
}

// LoginsOfRule returns what one binding rule gives, for every name that it can bind and that the limit tells apart.
func (l Limit) LoginsOfRule(estate *acl.Estate, rule *acl.BindingRule) []Class {
	// The datacenter of a login's node identity makes no difference, since a limit is the same in all.
	alone := MethodBindings{Estate: estate, Rules: []*acl.BindingRule{rule}}
	logins := alone.Classes(l.cluster.Datacenter, IdentitiesAgainst(l.atMost))
	// Those that have a name come first, because they make the better example.
	slices.SortStableFunc(logins, func(a, b Class) int { return len(b.Conditions) - len(a.Conditions) })
	return logins
}
