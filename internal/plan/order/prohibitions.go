package order

import (
	"encoding/binary"

	"keyward/internal/access/expect"
	"keyward/internal/acl"
)

// prohibitions finds the assertions that say that a token lacks an access.
type prohibitions struct {
	expectations []expect.Expectation
	// named holds, for each expectation, the accessors of the tokens that it names in either estate.
	named []map[string]bool
}

func newProhibitions(in Input) prohibitions {
	g := prohibitions{expectations: in.Expect}
	if len(in.Expect) == 0 {
		return g
	}
	directories := []expect.Directory{
		expect.NewDirectory(in.Existing, in.Cluster.Tokenless),
		expect.NewDirectory(in.Desired, in.Cluster.Tokenless),
	}
	for _, e := range in.Expect {
		references := e.Only
		if e.Only == nil && e.Role == "" {
			references = []string{e.Token}
		}
		named := accessorsOf(references, directories)
		if e.Role != "" {
			named[expect.RoleHolderID(e.Role)] = true
		}
		g.named = append(g.named, named)
	}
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

// of returns a token's prohibitions, and a key that is equal for equal lists of them.
// An assertion is about one datacenter, so a token of another has none.
func (g prohibitions) of(token *acl.Token) (own []expect.Expectation, key string) {
	var indexes []byte
	for i, e := range g.expectations {
		isNamed := g.named[i][token.ID]
		isExcluded := e.Only != nil && !isNamed && !expect.IsRoleHolder(token)
		if token.OtherDatacenter == "" && (e.Cannot && isNamed || isExcluded) {
			own = append(own, e)
			indexes = binary.AppendVarint(indexes, int64(i))
		}
	}
	return own, string(indexes)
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
