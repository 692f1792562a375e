package access

import (
	"keyward/internal/access/cachekey"
	"keyward/internal/acl"
)

// Links is equal for two tokens that get their access in the same way. It is empty for a token that does not exist.
type Links string

// LinksOf returns the Links of a token, which may be nil.
func LinksOf(token *acl.Token) Links {
	if token == nil {
		return ""
	}
	var k cachekey.Key
	k.Place(token)
	k.Links(token.Policies)
	k.Links(token.Roles)
	k.Identities(token.Grants)
	if token.HasLegacyAccess() {
		k.Text(token.Legacy.Text)
	}
	return Links(k)
}

// Classes groups the tokens that have the same key, such as their Links. It keeps the order in which they come.
func Classes[K comparable](tokens []*acl.Token, keyOf func(*acl.Token) K) [][]*acl.Token {
	var classes [][]*acl.Token
	indexes := map[K]int{}
	for _, token := range tokens {
		k := keyOf(token)
		if _, isKnown := indexes[k]; !isKnown {
			indexes[k] = len(classes)
			classes = append(classes, nil)
		}
		classes[indexes[k]] = append(classes[indexes[k]], token)
	}
	return classes
}
