package plan

import (
	"strings"

	"keyward/internal/acl"
)

// tokenIndex finds live tokens by what tasks know of them.
type tokenIndex struct {
	// byName holds each name's generations, oldest first. Neither it nor
	// byDescription has the tokens that logins made.
	byName, byDescription map[string][]*acl.Token
	bySecret              map[string]*acl.Token
	// allSecrets is true if the server's list showed every secret.
	allSecrets bool
}

func newTokenIndex(estate *acl.Estate) *tokenIndex {
	index := &tokenIndex{map[string][]*acl.Token{}, map[string][]*acl.Token{}, map[string]*acl.Token{}, true}
	for _, token := range acl.All[*acl.Token](estate) {
		index.bySecret[token.Secret] = token
		index.allSecrets = index.allSecrets && token.Secret != ""
		if token.AuthMethod != "" {
			continue
		}
		if token.Name != "" {
			index.byName[token.Name] = append(index.byName[token.Name], token)
		} else {
			index.byDescription[token.Description] = append(index.byDescription[token.Description], token)
		}
	}
	return index
}

// withSecret returns the token that has a secret, if any. known is false while the
// server has yet to be asked.
func (b *builder) withSecret(secret string) (token *acl.Token, known bool) {
	if secret == acl.Anonymous {
		return b.Live.Token(acl.AnonymousID), true
	}
	token = b.tokens.bySecret[secret]
	if token == nil && !b.tokens.allSecrets && !b.offline && !b.asked[secret] {
		b.unasked = append(b.unasked, secret)
		return nil, false
	}
	return token, true
}

// hasSecret reports whether secret is the token's, as far as is known yet.
func (b *builder) hasSecret(token *acl.Token, secret string) bool {
	if token.Proves(secret) {
		return true
	}
	holder, known := b.withSecret(secret)
	return !known || holder == token
}

func accessors(tokens []*acl.Token) string {
	ids := make([]string, len(tokens))
	for i, token := range tokens {
		ids[i] = token.ID
	}
	return strings.Join(ids, ", ")
}
