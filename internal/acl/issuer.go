package acl

import (
	"slices"
	"strings"

	"keyward/internal/option"
)

const (
	// IssuerPrefix and the name of an issuer refer to the tokens that it makes.
	IssuerPrefix = "issuer:"
	// AnyService is the service identity of an issuer that gives each token the identity of some service.
	AnyService = "*"
)

// Issuer is a program that makes tokens itself, such as Vault's secrets engine.
// Consul stores nothing about it, so only an estate's files can say that there is one.
type Issuer struct {
	Name, DescriptionPrefix string
	Grants
	// Linked is a made-up token with all the grants but AnyService, and OfAnyService has only that. Either may be nil.
	// They are apart because the identity of one name beats a policy's rule for a prefix, which AnyService would not.
	Linked, OfAnyService *Token
}

// NewIssuer takes grants whose links have been resolved.
func NewIssuer(name, descriptionPrefix string, grants Grants) *Issuer {
	issuer := &Issuer{Name: name, DescriptionPrefix: descriptionPrefix, Grants: grants}
	madeUp := func(id string, grants Grants) *Token {
		return &Token{Meta: Meta{ID: PlannedID(id), Description: IssuerPrefix + name}, Grants: grants, Issuer: name}
	}
	grants.Services = slices.DeleteFunc(slices.Clone(grants.Services), isAnyService)
	if grants.Count() > 0 {
		issuer.Linked = madeUp("links of "+name, grants)
	}
	if i := slices.IndexFunc(issuer.Services, isAnyService); i >= 0 {
		issuer.OfAnyService = madeUp("identity of "+name, Grants{Services: issuer.Services[i : i+1]})
	}
	return issuer
}

func isAnyService(identity ServiceIdentity) bool { return identity.Name == AnyService }

// GrantOptions returns the options for a token's links and identities. Decoding them fills in the token.
func GrantOptions(token *Token, given *FieldSet) []option.Option {
	return optionsOf(token, given, grantFields)
}

// Tokens returns the made-up tokens, which together have all the access that the issuer's real ones can.
func (i *Issuer) Tokens() []*Token {
	return slices.DeleteFunc([]*Token{i.Linked, i.OfAnyService}, func(token *Token) bool { return token == nil })
}

// Within returns the issuer without its links to what an estate does not have.
func (i *Issuer) Within(estate *Estate) *Issuer {
	return NewIssuer(i.Name, i.DescriptionPrefix, i.Grants.Within(estate))
}

// MayHaveMade reports whether a token has no owner, the issuer's description, and nothing that the issuer lacks.
func (i *Issuer) MayHaveMade(token *Token) bool {
	isAnothers := token.Marker.Owner != "" || token.AuthMethod != "" || token.MaybeLegacy || BuiltIn(token)
	if isAnothers || !strings.HasPrefix(token.Description, i.DescriptionPrefix) {
		return false
	}
	sameID := func(own, other Link) bool { return own.ID == other.ID }
	coversService := func(own, other ServiceIdentity) bool {
		return (isAnyService(own) || own.Name == other.Name) && coversScope(own.Datacenters, other.Datacenters)
	}
	coversTemplate := func(own, other Template) bool {
		return own.Identity() == other.Identity() && coversScope(own.Datacenters, other.Datacenters)
	}
	return coversAll(i.Policies, token.Policies, sameID) &&
		coversAll(i.Roles, token.Roles, sameID) &&
		coversAll(i.Services, token.Services, coversService) &&
		coversAll(i.Nodes, token.Nodes, isEqual) &&
		coversAll(i.Templates, token.Templates, coversTemplate)
}

func isEqual[T comparable](a, b T) bool { return a == b }

// coversScope takes two lists of datacenters, of which an empty one means all.
func coversScope(own, other []string) bool {
	return len(own) == 0 || len(other) > 0 && coversAll(own, other, isEqual)
}

func coversAll[T any](own, others []T, covers func(own, other T) bool) bool {
	for _, other := range others {
		if !slices.ContainsFunc(own, func(one T) bool { return covers(one, other) }) {
			return false
		}
	}
	return true
}

// IssuerTokens returns the made-up tokens of all the estate's issuers.
func (e *Estate) IssuerTokens() (tokens []*Token) {
	for _, issuer := range e.Issuers {
		tokens = append(tokens, issuer.Tokens()...)
	}
	return tokens
}

// IsIssued reports whether one of the estate's issuers may have made a token.
func (e *Estate) IsIssued(token *Token) bool {
	return slices.ContainsFunc(e.Issuers, func(issuer *Issuer) bool { return issuer.MayHaveMade(token) })
}
