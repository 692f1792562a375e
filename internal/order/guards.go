package order

import (
	"keyward/internal/access"
	"keyward/internal/acl"
)

// guards finds the assertions that say that a token lacks an access.
type guards struct {
	expectations []access.Expectation
	// named holds, for each expectation, the accessors of the tokens that it names in either estate.
	named []map[string]bool
}

func newGuards(in Input) guards {
	g := guards{expectations: in.Expect}
	if len(in.Expect) == 0 {
		return g
	}
	directories := []access.Directory{access.NewDirectory(in.Live), access.NewDirectory(in.After)}
	for _, e := range in.Expect {
		references := e.Only
		if e.Only == nil {
			references = []string{e.Token}
		}
		g.named = append(g.named, accessorsOf(references, directories))
	}
	return g
}

func accessorsOf(references []string, directories []access.Directory) map[string]bool {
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

// of returns a token's guards, and their indexes. An assertion is about one datacenter, so a token of another has none.
func (g guards) of(token *acl.Token) (own []access.Expectation, indexes []int) {
	for i, e := range g.expectations {
		isNamed := g.named[i][token.ID]
		if token.Elsewhere == "" && (e.Cannot && isNamed || e.Only != nil && !isNamed) {
			own = append(own, e)
			indexes = append(indexes, i)
		}
	}
	return own, indexes
}
