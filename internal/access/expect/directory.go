package expect

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"keyward/internal/acl"
	"keyward/internal/diag/spelling"
)

const (
	// Tokenless refers to the token that requests without one act as.
	Tokenless = "tokenless"
	// LoginPrefix and the name of an auth method refer to the tokens of its logins.
	LoginPrefix = "login:"
)

// ErrNoToken is in the error for a reference that no token has.
var ErrNoToken = errors.New("no token has")

// Directory finds tokens by what people call them.
type Directory struct {
	estate                      *acl.Estate
	tokenless                   acl.TokenlessAccess
	names, descriptions, logins map[string][]*acl.Token
}

// NewDirectory indexes an estate's tokens.
func NewDirectory(estate *acl.Estate, tokenless acl.TokenlessAccess) Directory {
	tokens := acl.Here[*acl.Token](estate)
	d := Directory{estate, tokenless, acl.ByName(tokens), map[string][]*acl.Token{}, map[string][]*acl.Token{}}
	for _, token := range tokens {
		d.descriptions[token.Description] = append(d.descriptions[token.Description], token)
		method := strings.ToLower(token.AuthMethod)
		d.logins[method] = append(d.logins[method], token)
	}
	return d
}

// FindOwn returns the tokens that have a reference as their accessor, or else their name, or else their description.
// It fails if a name is also the description of another token, since whoever adds a token can choose its name.
func (d Directory) FindOwn(reference string) ([]*acl.Token, error) {
	if tokens := d.own(reference); tokens != nil {
		isOther := func(token *acl.Token) bool { return token.Name != reference }
		if i := slices.IndexFunc(d.descriptions[reference], isOther); i >= 0 && tokens[0].Name == reference {
			return nil, fmt.Errorf("%q is ambiguous: it is the name of one token, and the description of another (%s); "+
				"change the one or the other, or give an accessor", reference, accessorOrName(d.descriptions[reference][i]))
		}
		return tokens, nil
	}
	return nil, d.notFound(reference)
}

// Find is FindOwn, except that a reference that no token has may be Tokenless, or start with LoginPrefix.
// Those two can stand for no token at all. That of an issuer stands for its made-up tokens and its real ones.
func (d Directory) Find(reference string) ([]*acl.Token, error) {
	tokens := d.own(reference)
	issuer := d.issuerOf(reference)
	if tokens != nil && (reference == Tokenless || d.authMethodOf(reference) != "" || issuer != nil) {
		return nil, fmt.Errorf("%q is ambiguous: it has a meaning of its own, and a token is called so too; "+
			"call that token something else, or give its accessor", reference)
	}
	if tokens != nil {
		return d.FindOwn(reference)
	}
	if issuer != nil {
		isOthers := func(token *acl.Token) bool { return !issuer.MayHaveMade(token) }
		return append(issuer.Tokens(), slices.DeleteFunc(slices.Clone(d.logins[""]), isOthers)...), nil
	}
	if method := d.AuthMethod(reference); method != "" {
		return d.logins[strings.ToLower(method)], nil
	}
	if reference == Tokenless {
		token, err := TokenlessToken(d.estate, d.tokenless)
		if token == nil {
			return nil, err
		}
		return []*acl.Token{token}, nil
	}
	others := []string{acl.Anonymous, Tokenless}
	for _, method := range acl.Here[*acl.AuthMethod](d.estate) {
		others = append(others, LoginPrefix+method.Name)
	}
	for _, issuer := range d.estate.Issuers {
		others = append(others, acl.IssuerPrefix+issuer.Name)
	}
	return nil, d.notFound(reference, others...)
}

func (d Directory) issuerOf(reference string) *acl.Issuer {
	name, isIssuer := strings.CutPrefix(reference, acl.IssuerPrefix)
	for _, issuer := range d.estate.Issuers {
		if isIssuer && issuer.Name == name {
			return issuer
		}
	}
	return nil
}

func accessorOrName(token *acl.Token) string {
	if acl.IsPlanned(token.ID) {
		return acl.Title(token)
	}
	return token.ID
}

func (d Directory) notFound(reference string, others ...string) error {
	if acl.IsUUID(reference) {
		// It is not repeated, since it may be a secret given by mistake.
		return fmt.Errorf("%w that accessor; give a token's name, description or accessor, never its secret", ErrNoToken)
	}
	known := slices.Concat(slices.Sorted(maps.Keys(d.names)), slices.Sorted(maps.Keys(d.descriptions)), others)
	return fmt.Errorf("%w the name, description or accessor %q%s", ErrNoToken, reference, spelling.Hint(reference, known))
}

func (d Directory) own(reference string) []*acl.Token {
	if reference == acl.Anonymous {
		reference = acl.AnonymousID
	}
	if token := d.estate.Token(reference); token != nil {
		return []*acl.Token{token}
	}
	if d.names[reference] != nil {
		return d.names[reference]
	}
	return d.descriptions[reference]
}

// HasExpired reports whether a reference means a token that is listed, and that is missing because its time is over.
func (d Directory) HasExpired(reference string) bool {
	return reference != "" && d.own(reference) == nil && slices.ContainsFunc(d.estate.Expired, func(t *acl.Token) bool {
		return reference == t.Name || reference == t.Description || strings.EqualFold(reference, t.ID)
	})
}

// IsTokenless reports whether a reference means the requests without a token.
func (d Directory) IsTokenless(reference string) bool {
	return reference == Tokenless && d.own(reference) == nil
}

// AuthMethod returns the auth method whose logins a reference means, or "".
func (d Directory) AuthMethod(reference string) string {
	if d.own(reference) != nil {
		return ""
	}
	return d.authMethodOf(reference)
}

func (d Directory) authMethodOf(reference string) string {
	name, isLogin := strings.CutPrefix(reference, LoginPrefix)
	if !isLogin {
		return ""
	}
	if method := d.estate.Named(acl.AuthMethodKind, name); method != nil {
		return method.Base().Name
	}
	if slices.Contains(d.tokenless.GlobalLogins, name) {
		return name
	}
	return ""
}

// TokenlessToken returns the token that requests without one act as. It is nil if the agent refuses them all.
func TokenlessToken(estate *acl.Estate, tokenless acl.TokenlessAccess) (*acl.Token, error) {
	accessor := tokenless.DefaultToken
	switch {
	case tokenless.WhyUnknown != "":
		return nil, errors.New(tokenless.WhyUnknown)
	case tokenless.DefaultIsInvalid, estate.WasRemoved(acl.TokenKind, accessor):
		return nil, nil
	case accessor == "":
		accessor = acl.AnonymousID
	}
	if token := estate.Token(accessor); token != nil {
		return token, nil
	}
	return nil, errors.New("the token that requests without one act as is in another namespace, partition or datacenter")
}

// RoleHolder makes up a token that has one role and nothing else.
func RoleHolder(role acl.Object) *acl.Token {
	meta := acl.Meta{ID: RoleHolderID(role.Base().Name), Description: "that has only " + acl.Title(role)}
	return &acl.Token{Meta: meta, Grants: acl.Grants{Roles: []acl.Link{acl.LinkTo(role)}}}
}

// RoleHolderID is the accessor of that token.
func RoleHolderID(role string) string { return acl.PlannedID("holder of " + strings.ToLower(role)) }

// IsRoleHolder reports whether a token is such a one.
func IsRoleHolder(token *acl.Token) bool { return strings.HasPrefix(token.ID, RoleHolderID("")) }
