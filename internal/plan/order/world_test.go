package order_test

import (
	"fmt"
	"iter"
	"slices"

	"keyward/internal/access"
	"keyward/internal/acl"
	"keyward/internal/acl/release"
	"keyward/internal/acl/rules"
	"keyward/internal/plan/order"
	h "keyward/tests/harness"
)

// world is a random plan, with all the kinds of rule, link and token that the shortcuts have to know.
type world struct {
	order.Input
	dice h.Dice
}

var (
	datacenters = []string{"dc1", "dc2"}
	policyNames = []string{"p0", "p1", "p2", "p3"}
	roleNames   = []string{"r0", "r1"}
	tokenNames  = []string{"t0", "t1", "login"}
)

func newWorld(seed int) *world {
	w := &world{dice: h.NewDice(19, uint64(seed))}
	w.Existing = acl.NewEstate()
	w.Cluster = acl.ClusterConfig{
		Datacenter: "dc1", Datacenters: datacenters, DefaultAllow: release.Known(w.dice.IntN(4) == 0),
		Release: h.Pick(w.dice, release.Range{Oldest: "1.8.7", Newest: "1.8.7"}, release.Range{Oldest: "1.16.4"}),
	}
	w.Existing.Put(&acl.AuthMethod{Meta: acl.Meta{ID: "sso", Name: "sso"}})
	names := slices.Concat(policyNames, roleNames, tokenNames)
	for _, name := range names {
		if name == "login" || w.dice.IntN(8) > 0 {
			w.Existing.Put(w.object(name, w.Existing))
		}
	}

	w.Desired = w.Existing.Clone()
	commonEdit := w.rule()
	for _, name := range names[:len(names)-1] {
		after := w.object(name, w.Desired)
		before := w.Existing.Get(after.Kind(), name)
		switch policy, isPolicy := before.(*acl.Policy); w.dice.IntN(7) {
		case 0:
			w.change(before, nil)
		case 1, 2, 3:
			w.change(before, after)
		case 4, 5:
			if isPolicy {
				w.change(before, withRule(policy, commonEdit))
			}
		}
	}
	if w.dice.IntN(6) == 0 {
		w.change(w.Existing.Get(acl.AuthMethodKind, "sso"), nil)
	}
	return w
}

func (w *world) change(before, after acl.Object) {
	if before == nil && after == nil {
		return
	}
	change := acl.Change{Before: before, After: after}
	w.Desired.Apply(change)
	w.Changes = append(w.Changes, change)
	slices.SortFunc(w.Changes, order.Compare)
}

func (w *world) rule() rules.Rule {
	d := w.dice
	rule := rules.Rule{Policy: h.Pick(d, rules.Read, rules.Write, rules.Deny)}
	rule.Resource = h.Pick(d, rules.Key, rules.Key, rules.Key, rules.Service, rules.Service, rules.Operator, rules.Mesh, rules.ACL)
	if rule.Resource.IsNamed() {
		rule.Name, rule.Prefix = h.Pick(d, "", "a", "a", "ab", "b"), d.IntN(3) > 0
	}
	if rule.Resource == rules.Service && d.IntN(3) == 0 {
		rule.Intentions = h.Pick(d, rules.Read, rules.Write, rules.Deny)
	}
	return rule
}

func policy(name string, list ...rules.Rule) *acl.Policy {
	set := rules.NewSet(list...)
	return &acl.Policy{Meta: acl.Meta{ID: name, Name: name}, Rules: acl.NewRules(set.Render(), set)}
}

// withRule puts a rule in the place of any that has its target.
func withRule(old *acl.Policy, rule rules.Rule) *acl.Policy {
	others := slices.DeleteFunc(slices.Clone(old.Rules.Set().Rules), func(r rules.Rule) bool { return r.Target == rule.Target })
	changed := policy(old.Name, append(others, rule)...)
	changed.Datacenters = old.Datacenters
	return changed
}

func (w *world) scope() []string {
	return h.Pick(w.dice, nil, nil, nil, nil, nil, datacenters[:1], datacenters[1:])
}

// object draws a version of an object, which links only to what an estate has.
func (w *world) object(name string, estate *acl.Estate) acl.Object {
	if slices.Contains(policyNames, name) {
		made := policy(name, h.Some(w.dice, 3, w.rule)...)
		made.Datacenters = w.scope()
		return made
	}
	links := func(kind acl.Kind, names []string) (list []acl.Link) {
		for _, name := range names {
			if estate.Get(kind, name) != nil && w.dice.IntN(2) == 0 {
				list = append(list, acl.Link{ID: name, Name: name})
			}
		}
		return list
	}
	meta, grants := acl.Meta{ID: name, Name: name}, acl.Grants{Policies: links(acl.PolicyKind, policyNames)}
	if w.dice.IntN(4) == 0 {
		grants.Services = []acl.ServiceIdentity{{Name: "a", Datacenters: w.scope()}}
	}
	if slices.Contains(roleNames, name) {
		return &acl.Role{Meta: meta, Grants: grants}
	}
	grants.Roles = links(acl.RoleKind, roleNames)
	token := &acl.Token{Meta: meta, Grants: grants}
	if name == "login" {
		token.AuthMethod = "sso"
	}
	return token
}

// addUnrelatedEdits gives every token further policies, each of which changes a name that no other rule has.
func (w *world) addUnrelatedEdits(count int) {
	var links []acl.Link
	for i := range count {
		name := fmt.Sprint("other", i) // these come first in the usual order
		rule := rules.Rule{Target: rules.Target{Resource: rules.Event, Name: name}, Policy: h.Pick(w.dice, rules.Write, rules.Deny)}
		w.Existing.Put(policy(name))
		w.change(w.Existing.Get(acl.PolicyKind, name), policy(name, rule))
		links = append(links, acl.Link{ID: name, Name: name})
	}
	linked := map[*acl.Token]bool{}
	for _, token := range slices.Concat(acl.All[*acl.Token](w.Existing), acl.All[*acl.Token](w.Desired)) {
		if !linked[token] {
			token.Policies = append(token.Policies, links...)
		}
		linked[token] = true
	}
}

// permission is one answer that a token can get.
type permission struct {
	token, datacenter string
	access.Question
}

var questions = func() (list []access.Question) {
	for _, resource := range []rules.Resource{rules.Key, rules.Service, access.Intention, rules.Node, rules.Operator, rules.Mesh, rules.ACL} {
		for _, name := range []string{"", "x", "a", "ax", "ab", "abx", "b", "bx", "a-sidecar-proxy"} {
			for _, level := range []rules.Level{rules.Read, rules.Write} {
				if name == "" || access.IsNamed(resource) {
					list = append(list, access.Question{Resource: resource, NameMatch: access.NameMatch{Name: name}, Level: level})
				}
			}
		}
	}
	return list
}()

// allowedIn asks the evaluator about each name of each whole token. It uses none of the shortcuts.
func (w *world) allowedIn(estate *acl.Estate) map[permission]bool {
	allowed := map[permission]bool{}
	cluster := w.Cluster
	for _, cluster.Datacenter = range datacenters {
		for _, token := range acl.All[*acl.Token](estate) {
			own := access.Of(estate, cluster, token)
			for _, q := range questions {
				if own.Decide(q.Resource, q.Name, q.Level).Granted {
					allowed[permission{token.ID, cluster.Datacenter, q}] = true
				}
			}
		}
	}
	return allowed
}

// with applies the changes whose bits are set.
func with(estate *acl.Estate, changes []acl.Change, bits int) *acl.Estate {
	estate = estate.Clone()
	for i, change := range changes {
		if bits&(1<<i) != 0 {
			estate.Apply(change)
		}
	}
	return estate
}

// isPossible is false if an object links to one that has yet to be made.
func isPossible(estate *acl.Estate) bool {
	for o := range estate.Objects() {
		isEarly := func(kind acl.Kind) func(acl.Link) bool {
			return func(link acl.Link) bool { return estate.Get(kind, link.ID) == nil && !estate.WasRemoved(kind, link.ID) }
		}
		grants := acl.GrantsOf(o)
		if slices.ContainsFunc(grants.Policies, isEarly(acl.PolicyKind)) || slices.ContainsFunc(grants.Roles, isEarly(acl.RoleKind)) {
			return false
		}
	}
	return true
}

// hasOrder tries every order of the changes, for one in which every state is acceptable.
func (w *world) hasOrder(accepts func(*acl.Estate) bool) bool {
	seen := map[int]bool{}
	var finishes func(bits int) bool
	finishes = func(bits int) bool {
		if seen[bits] {
			return false
		}
		seen[bits] = true
		if state := with(w.Existing, w.Changes, bits); !isPossible(state) || !accepts(state) {
			return false
		}
		for i := range w.Changes {
			if finishes(bits | 1<<i) {
				return true
			}
		}
		return bits == 1<<len(w.Changes)-1
	}
	return finishes(0)
}

// statesOf yields every state that some interleaving of an order's stages passes through.
func (w *world) statesOf(o order.Order) iter.Seq[*acl.Estate] {
	return func(yield func(*acl.Estate) bool) {
		state := w.Existing
		for _, stage := range append(o.Stages, o.AfterUnlock) {
			all := 1<<len(stage) - 1
			for bits := 1; bits <= all; bits++ {
				if !yield(with(state, stage, bits)) {
					return
				}
			}
			state = with(state, stage, all)
		}
	}
}
