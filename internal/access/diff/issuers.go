package diff

import (
	"maps"
	"slices"

	"keyward/internal/acl"
)

// issuerPair is a made-up token of an issuer in two estates. It is nil where the issuer has no such token.
type issuerPair struct {
	issuer            string
	existing, desired *acl.Token
}

func pairIssuers(before, after *acl.Estate) (pairs []issuerPair) {
	byID := map[string]issuerPair{}
	for _, token := range before.IssuerTokens() {
		byID[token.ID] = issuerPair{issuer: token.Issuer, existing: token}
	}
	for _, token := range after.IssuerTokens() {
		byID[token.ID] = issuerPair{token.Issuer, byID[token.ID].existing, token}
	}
	for _, id := range slices.Sorted(maps.Keys(byID)) {
		pairs = append(pairs, byID[id])
	}
	return pairs
}

// Issuers returns where the tokens of issuers gain or lose access between two estates.
// Unread must name nothing for the IssuerTokens of either.
func Issuers(before, after *acl.Estate, cluster acl.ClusterConfig) (changes []LoginChange) {
	for _, pair := range pairIssuers(before, after) {
		for _, delta := range Between(before, after, cluster, pair.existing, pair.desired) {
			changes = append(changes, LoginChange{Delta: delta, Issuer: pair.issuer})
		}
	}
	return changes
}
