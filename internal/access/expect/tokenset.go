package expect

import (
	"slices"
	"sync"

	"keyward/internal/access"
	"keyward/internal/access/lending"
	"keyward/internal/access/login"
	"keyward/internal/acl"
	"keyward/internal/acl/rules"
)

// TokenSet answers questions about all the tokens of a datacenter. It evaluates each token only once.
type TokenSet struct {
	estate  *acl.Estate
	cluster acl.ClusterConfig
	// classes has the tokens that have the same links.
	classes        func() *holders[[]*acl.Token]
	logins         func() *holders[loginKind]
	issued         func() *holders[*acl.Token]
	administrators func() []Holder
	directory      func() Directory
	loans          func() access.Loans
	// inEachDatacenter has the same tokens in each datacenter that an object names, and in any other.
	inEachDatacenter func() []*TokenSet
}

// NewTokenSet works out nothing until it is asked. By then, Unread must name nothing for Everybody.
func NewTokenSet(estate *acl.Estate, cluster acl.ClusterConfig) *TokenSet {
	s := &TokenSet{estate: estate, cluster: cluster}
	s.classes = sync.OnceValue(func() *holders[[]*acl.Token] {
		classes := access.Classes(acl.Here[*acl.Token](estate), access.LinksOf)
		return indexed(s, classes, func(alike []*acl.Token) *acl.Token { return alike[0] })
	})
	s.logins = sync.OnceValue(func() *holders[loginKind] {
		return indexed(s, loginKinds(estate, cluster.Datacenter), func(kind loginKind) *acl.Token { return kind.own })
	})
	s.issued = sync.OnceValue(func() *holders[*acl.Token] {
		return indexed(s, estate.IssuerTokens(), func(token *acl.Token) *acl.Token { return token })
	})
	s.administrators = sync.OnceValue(func() []Holder { return s.WhoCan(access.Administration) })
	s.directory = sync.OnceValue(func() Directory { return NewDirectory(estate, cluster.Tokenless) })
	s.loans = sync.OnceValue(func() access.Loans { return lending.Find(estate, cluster, nil) })
	s.inEachDatacenter = sync.OnceValue(func() (tokenSets []*TokenSet) {
		there := cluster
		for _, datacenter := range append(estate.Datacenters(), access.OtherDatacenters) {
			there.Datacenter = datacenter
			tokenSets = append(tokenSets, NewTokenSet(estate, there))
		}
		return tokenSets
	})
	return s
}

// Everybody returns the tokens that a TokenSet evaluates, with those that logins would get and issuers make.
func Everybody(estate *acl.Estate) []*acl.Token {
	tokens := append(acl.Here[*acl.Token](estate), estate.IssuerTokens()...)
	for _, class := range login.Classes(estate, "") {
		tokens = append(tokens, class.Token)
	}
	return tokens
}

// accessFor returns a token's access, with what it can borrow if that bears on a goal.
func (s *TokenSet) accessFor(g Goal, token *acl.Token) *access.Access {
	a := access.Of(s.estate, s.cluster, token)
	if access.Governing(g.Resource) == rules.Service {
		a.Borrow(s.loans())
	}
	return a
}

// Holder is a token that may have the access asked about.
type Holder struct {
	Token *acl.Token
	// Decision is Allowed or Unknown, for one of the names.
	Decision access.Decision
	// Everywhere is true if the token has the access on all of the names.
	Everywhere bool
}

// Goal is access to any name that a question matches, apart from some.
type Goal struct {
	access.Question
	Except []string
}

// mayBeMetBy returns a decision by which an access meets the goal, or may.
func (g Goal) mayBeMetBy(a *access.Access) (access.Decision, bool) {
	if len(g.Except) == 0 {
		return a.MayHave(g.Question)
	}
	var cases []access.Decision
	for _, d := range a.OpenCases(g.Question) {
		rule, source := d.Rule()
		for (source == nil || rule.Prefix) && slices.Contains(g.Except, d.Name) { // that name is only an example
			d.Name += "2"
		}
		if !slices.Contains(g.Except, d.Name) {
			cases = append(cases, d)
		}
	}
	return access.FirstOf(cases, access.Allowed, access.Unknown)
}

// WhoCan returns the tokens that have, or may have, access to any name that a question matches, apart from some.
func (s *TokenSet) WhoCan(q access.Question, except ...string) []Holder {
	var holders []Holder
	for alike, a := range s.classes().mayHave(q) {
		if d, found := (Goal{q, except}).mayBeMetBy(a); found {
			everywhere := a.HasEverywhere(q)
			for _, token := range alike {
				holders = append(holders, Holder{Token: token, Decision: d, Everywhere: everywhere})
			}
		}
	}
	slices.SortFunc(holders, func(a, b Holder) int { return acl.Compare(a.Token, b.Token) })
	return holders
}
