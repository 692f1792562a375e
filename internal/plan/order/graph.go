package order

import (
	"cmp"
	"slices"
	"strings"

	"keyward/internal/access"
	"keyward/internal/access/diff"
	"keyward/internal/acl"
)

// Compare gives the usual order, which the search keeps wherever it is safe.
func Compare(a, b acl.Change) int {
	return cmp.Or(cmp.Compare(rank(a), rank(b)), acl.Compare(a.Object(), b.Object()))
}

// writeOrder has auth methods as late as they can be. The server fetches their keys, so it may refuse one
// for a reason that no plan can foresee, and that should hold up as little as possible.
var writeOrder = []acl.Kind{acl.PolicyKind, acl.RoleKind, acl.TokenKind, acl.AuthMethodKind, acl.BindingRuleKind}

// rank puts creates and updates in that order, and then removals in the reverse order of the kinds.
func rank(change acl.Change) int {
	if change.After == nil {
		return 2*len(acl.Kinds) - int(change.Before.Kind())
	}
	return slices.Index(writeOrder, change.After.Kind())
}

// step is one change, with its relations to the others.
type step struct {
	acl.Change
	index int
	// neutral is true if the write itself changes no token's access.
	neutral bool
	// needs holds the steps that must come earlier, whatever is safe.
	needs []*step
	// isDetached is true if the step only makes or removes tokens, and no other step depends on when.
	// To make a token after the other steps, or to remove it before them, is always safe, so it needs no search.
	isDetached bool
	// subproblems holds those that this step is one of.
	subproblems []*subproblem
}

// graph holds the steps of a plan.
type graph struct {
	Input
	steps         []*step
	byObject      map[objectKey]*step
	intermediates *diff.IntermediateStates
}

type objectKey struct {
	kind acl.Kind
	id   string
}

func keyOf(kind acl.Kind, id string) objectKey { return objectKey{kind, strings.ToLower(id)} }

func newGraph(in Input) *graph {
	g := &graph{Input: in, byObject: make(map[objectKey]*step, len(in.Changes))}
	g.intermediates = diff.NewIntermediateStates(in.Cluster)
	newTokens := map[string]*step{}
	for i, change := range in.Changes {
		s := &step{Change: change, index: i, neutral: isNeutral(change)}
		o := change.Object()
		g.steps = append(g.steps, s)
		g.byObject[keyOf(o.Kind(), o.Base().ID)] = s
		// The tokens of consul_acl have no name. Its plan makes only one.
		if s.makesToken() && (o.Base().Name != "" || o.Base().Marker.Generation > 1) {
			newTokens[o.Base().Name] = s
		}
	}
	for _, s := range g.steps {
		g.addLinkDependencies(s)
		g.addRuleDependencies(s)
		// A generation is retired only once the one that replaces it exists.
		successor := cmp.Or(newTokens[s.Object().Base().Name], newTokens[""])
		if successor != nil && s.removes(acl.TokenKind) {
			s.needs = append(s.needs, successor)
		}
	}
	g.detach()
	return g
}

func (g *graph) detach() {
	// The step that locks the caller out must be the very last.
	if g.LocksOut != nil && g.LocksOut(access.Of(g.Desired, g.Cluster, g.Desired.Caller())) {
		return
	}
	isNeeded := map[*step]bool{}
	for _, s := range g.steps {
		for _, needed := range s.needs {
			isNeeded[needed] = true
		}
	}
	for _, s := range g.steps {
		mustWait := slices.ContainsFunc(s.needs, func(needed *step) bool { return !needed.neutral })
		s.isDetached = s.makesToken() && !isNeeded[s] || s.removesTokens() && !mustWait
	}
}

// needsPlace is true for a step whose place in the order has to be found.
func (s *step) needsPlace() bool { return !s.neutral && !s.isDetached }

func (s *step) makesToken() bool { return s.Before == nil && s.After.Kind() == acl.TokenKind }

// removesTokens is true for an auth method too, because the tokens of its logins go with it.
func (s *step) removesTokens() bool { return s.removes(acl.TokenKind) || s.removes(acl.AuthMethodKind) }

func (s *step) removes(kind acl.Kind) bool { return s.After == nil && s.Before.Kind() == kind }

func (g *graph) stepOf(kind acl.Kind, id string) *step { return g.byObject[keyOf(kind, id)] }

// isNeutral is true for a new policy or role, because nothing links to it until a later write does.
// It is also true for what only affects future logins.
func isNeutral(change acl.Change) bool {
	switch change.Object().Kind() {
	case acl.BindingRuleKind:
		return true
	case acl.AuthMethodKind:
		return change.After != nil // a removal takes the tokens of its logins with it
	case acl.PolicyKind, acl.RoleKind:
		if change.Before == nil {
			return true
		}
	case acl.TokenKind:
	}
	return !change.CanChangeAccess()
}

// addLinkDependencies follows from the fact that the server refuses a link to an object that does not exist.
func (g *graph) addLinkDependencies(s *step) {
	grants := acl.GrantsOf(s.After)
	add := func(kind acl.Kind, links []acl.Link) {
		for _, link := range links {
			switch target := g.stepOf(kind, link.ID); {
			case target == nil:
			case target.Before == nil:
				s.needs = append(s.needs, target)
			case target.After == nil:
				target.needs = append(target.needs, s)
			}
		}
	}
	add(acl.PolicyKind, grants.Policies)
	add(acl.RoleKind, grants.Roles)
}

// addRuleDependencies writes a binding rule after what it refers to exists, and before what it referred to is removed.
func (g *graph) addRuleDependencies(s *step) {
	if s.Object().Kind() != acl.BindingRuleKind {
		return
	}
	if s.After != nil {
		for _, used := range g.Desired.Uses(s.After) {
			if target := g.stepOf(used.Kind(), used.Base().ID); target != nil && target.neutral {
				s.needs = append(s.needs, target)
			}
		}
	}
	if s.Before != nil {
		for _, used := range g.Existing.Uses(s.Before) {
			if target := g.stepOf(used.Kind(), used.Base().ID); target != nil && target.After == nil {
				target.needs = append(target.needs, s)
			}
		}
	}
}
