package plan

import (
	"slices"
	"strings"

	"keyward/internal/acl"
)

// tokenIndex finds existing tokens by what tasks know of them.
type tokenIndex struct {
	// byName and byDescription leave out the tokens of logins. byDescription has only tokens whose marker has no name.
	byName        map[string]generations
	byDescription map[string][]*acl.Token
	bySecret      map[string]*acl.Token
	// hidesSecrets is true if the secret of any token is not known.
	hidesSecrets bool
}

func newTokenIndex(estate *acl.Estate) *tokenIndex {
	index := &tokenIndex{
		byName:        map[string]generations{},
		byDescription: map[string][]*acl.Token{},
		bySecret:      map[string]*acl.Token{},
	}
	tokens := acl.Here[*acl.Token](estate)
	for _, token := range tokens {
		if token.Secret == "" {
			index.hidesSecrets = true
		} else {
			index.bySecret[token.Secret] = token
		}
		if !isOfLogin(token) && token.Name == token.NativeName {
			index.byDescription[token.Description] = append(index.byDescription[token.Description], token)
		}
	}
	for name, family := range acl.ByName(slices.DeleteFunc(slices.Clone(tokens), isOfLogin)) {
		index.byName[name] = family
	}
	return index
}

// generations holds the tokens of one name, oldest first.
type generations []*acl.Token

func (g generations) newest() *acl.Token {
	if len(g) == 0 {
		return nil
	}
	return g[len(g)-1]
}

// newestNumber counts a generation that has expired, if an older one records it. It is 0 if there is no token.
func (g generations) newestNumber() int {
	number := 0
	for _, token := range g {
		number = max(number, token.Generation(), token.Marker.ReplacedBy)
	}
	return number
}

// numbered returns the tokens of one generation. There are several if somebody has cloned one.
func (g generations) numbered(generation int) generations {
	return slices.DeleteFunc(slices.Clone(g), func(t *acl.Token) bool { return t.Generation() != generation })
}

// otherThan returns the tokens that are not of the same generation as current, which may be nil.
func (g generations) otherThan(current *acl.Token) generations {
	if current == nil {
		return g
	}
	return slices.DeleteFunc(slices.Clone(g), func(t *acl.Token) bool { return t.Generation() == current.Generation() })
}

// searchForSecret returns the token that has a secret, if there is one. If only the
// server can tell, it asks for a search and returns false.
func (b *builder) searchForSecret(secret string) (token *acl.Token, searched bool) {
	if secret == acl.Anonymous {
		return b.Existing.Token(acl.AnonymousID), true
	}
	token = b.tokens.bySecret[secret]
	if token != nil || !b.tokens.hidesSecrets || b.Request.IsOffline() || b.snapshot.SearchedSecrets[secret] {
		return token, true
	}
	b.missing.Secrets = append(b.missing.Secrets, secret)
	return nil, false
}

// confirmSecret returns false if a secret is not the token's. It may ask for
// a search, and until that is done it returns true.
func (b *builder) confirmSecret(token *acl.Token, secret string) bool {
	if token.IsKnownToHave(secret) {
		return true
	}
	holder, searched := b.searchForSecret(secret)
	return !searched || holder == token
}

func accessors(tokens []*acl.Token) string {
	ids := make([]string, len(tokens))
	for i, token := range tokens {
		ids[i] = token.ID
	}
	return strings.Join(ids, ", ")
}

// tokenHere returns the token with an accessor, unless that is local to another datacenter.
func (b *builder) tokenHere(accessor string) *acl.Token {
	if token := b.Existing.Token(accessor); token != nil && token.OtherDatacenter == "" {
		return token
	}
	return nil
}
