package order

import (
	"fmt"
	"slices"

	"keyward/internal/access"
	"keyward/internal/access/diff"
	"keyward/internal/access/expect"
	"keyward/internal/acl"
	"keyward/internal/acl/rules"
)

// prohibitions finds the assertions that say that a token lacks an access.
type prohibitions struct {
	expectations []expect.Expectation
	// naming has, for each accessor, the indexes of those that name the token in either estate.
	naming map[string][]int
	// Each "only" is in one of these: byTarget if it holds for each name apart, and else in tied.
	byTarget rules.Index[int]
	tied     []int
}

func newProhibitions(in Input) *prohibitions {
	g := &prohibitions{expectations: in.Expect, naming: map[string][]int{}}
	if len(in.Expect) == 0 {
		return g
	}
	directories := []expect.Directory{
		expect.NewDirectory(in.Existing, in.Cluster.Tokenless),
		expect.NewDirectory(in.Desired, in.Cluster.Tokenless),
	}
	byTarget := map[rules.Target][]int{}
	for i, e := range in.Expect {
		references := e.Only
		if e.Only == nil && e.Role == "" {
			references = []string{e.Token}
		}
		named := accessorsOf(references, directories)
		if e.Role != "" {
			named[expect.RoleHolderID(e.Role)] = true
		}
		for accessor := range named {
			g.naming[accessor] = append(g.naming[accessor], i)
		}

		switch {
		case e.Only == nil:
		case e.IsTied():
			g.tied = append(g.tied, i)
		default:
			byTarget[e.Target()] = append(byTarget[e.Target()], i)
		}
	}
	g.byTarget = rules.NewIndex(byTarget)
	return g
}

func accessorsOf(references []string, directories []expect.Directory) map[string]bool {
	accessors := map[string]bool{}
	for _, reference := range references {
		for _, directory := range directories {
			tokens, _ := directory.Find(reference) // it need not exist at both ends
			for _, token := range tokens {
				accessors[token.ID] = true
			}
		}
	}
	return accessors
}

// keyOf is equal for tokens that have the same prohibitions.
func (g *prohibitions) keyOf(token *acl.Token) string {
	return fmt.Sprint(token.OtherDatacenter, expect.IsRoleHolder(token), g.naming[token.ID])
}

// among returns a token's prohibitions out of each "cannot" and some of the others.
// An assertion is about one datacenter, so a token of another has none.
func (g *prohibitions) among(token *acl.Token, others []int) (own []expect.Expectation) {
	indexes := slices.Concat(g.naming[token.ID], others)
	slices.Sort(indexes)
	for _, i := range slices.Compact(indexes) {
		e := g.expectations[i]
		_, isNamed := slices.BinarySearch(g.naming[token.ID], i)
		isExcluded := e.Only != nil && !isNamed && !expect.IsRoleHolder(token)
		if token.OtherDatacenter == "" && (e.Cannot && isNamed || isExcluded) {
			own = append(own, e)
		}
	}
	return own
}

// tying returns those of a token's prohibitions that are about several names at once.
func (g *prohibitions) tying(token *acl.Token) []expect.Expectation {
	return slices.DeleteFunc(g.among(token, g.tied), func(e expect.Expectation) bool { return !e.IsTied() })
}

// atRisk returns those of a token's prohibitions that a state with some gains may break.
func (g *prohibitions) atRisk(token *acl.Token, state *access.TokenState, gains []diff.Delta) []expect.Expectation {
	if len(gains) == 0 {
		// A call can need one access from each end, and so be open with no gain of a single one.
		return slices.DeleteFunc(g.tying(token), func(e expect.Expectation) bool { return e.Call == nil })
	}
	if !state.IsDivisible() {
		return g.among(token, slices.Concat(g.tied, g.byTarget.All()))
	}
	others := slices.Clone(g.tied)
	for _, gain := range gains {
		others = append(others, g.byTarget.Overlapping(gain.Target())...)
	}
	return g.among(token, others)
}

// RestrictedRoleHolders returns a made-up token for each role that exists at both ends and that a "cannot" is about.
func RestrictedRoleHolders(existing, after *acl.Estate, expectations []expect.Expectation) (holders []*acl.Token) {
	for _, e := range expectations {
		role := after.Named(acl.RoleKind, e.Role)
		if e.Cannot && role != nil && existing.Get(acl.RoleKind, role.Base().ID) != nil {
			holders = append(holders, expect.RoleHolder(role))
		}
	}
	return holders
}

// withRestrictedRoles adds those tokens to both estates, so that the order protects them as it does real ones.
func (in Input) withRestrictedRoles() Input {
	holders := RestrictedRoleHolders(in.Existing, in.Desired, in.Expect)
	if len(holders) == 0 {
		return in
	}
	in.Existing, in.Desired = in.Existing.Clone(), in.Desired.Clone()
	for _, holder := range holders {
		in.Existing.Put(holder)
		in.Desired.Put(holder)
	}
	return in
}
