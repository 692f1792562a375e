package plan

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"slices"
	"strings"

	"keyward/internal/access/diff"
	"keyward/internal/acl"
	"keyward/internal/mesh"
)

// checksum covers what a reviewer saw, which is each change, the secret files, and who gains or loses what.
// It leaves out what differs between a review and the run itself. That is the state of those files,
// and the tokens of logins and issuers, which come and go. What future ones gain is covered all the same.
func (p *Plan) checksum() string {
	var facts []string
	note := func(fields ...any) { facts = append(facts, fmt.Sprintf("%#v", fields)) }
	for _, change := range p.Changes {
		before, after := acl.Compared(change.Before, nil), acl.Compared(change.After, change.Before)
		note(change.Object().Kind().Key(), identityOf(change), before, after)
	}
	for i, spec := range p.Request.Specs {
		if file := spec.Base().SecretFile; file.IsSet() {
			token, _ := p.Effects[i].After.(*acl.Token)
			note("file", file.AsWritten, file.Owner, file.Group, uint32(file.Mode), identityOfToken(token))
		}
	}
	for when, changes := range map[string][]diff.Change{"finally": p.Access, "briefly": p.Order.Transient} {
		var tokens []*acl.Token
		digest := ""
		for _, change := range changes {
			if !slices.Equal(change.Tokens, tokens) { // many changes in a row are often about the same tokens
				tokens, digest = change.Tokens, p.digestOf(change.Tokens)
			}
			if digest != "" {
				note(when, digest, change.Key())
			}
		}
	}
	for _, change := range p.Logins {
		note("login", change.AuthMethod, change.Conditions, change.Issuer, change.Key())
	}
	for _, change := range p.Mesh.Changes {
		note(mesh.Kind, change.Intention().Pair, change.Before.Describe(), change.After.Describe())
	}
	for _, change := range p.Mesh.Connections {
		note("connection", change.Key())
	}
	slices.Sort(facts) // the order of the writes follows from the rest
	sum := sha256.Sum256([]byte(strings.Join(facts, "\n")))
	return hex.EncodeToString(sum[:])
}

// digestOf stands for some tokens. It is empty if they are all those of logins and issuers.
func (p *Plan) digestOf(tokens []*acl.Token) string {
	var identities []string
	for _, token := range tokens {
		if !isOfLogin(token) && (p.listed[token] || !p.Desired.IsIssued(token)) {
			identities = append(identities, identityOfToken(token))
		}
	}
	if identities == nil {
		return ""
	}
	slices.Sort(identities)
	return fmt.Sprintf("%x", sha256.Sum256([]byte(strings.Join(identities, "\n"))))
}

func isOfLogin(token *acl.Token) bool { return token.AuthMethod != "" }

// identityOfToken is a token's accessor, or else what will tell it from others. It is empty for nil.
func identityOfToken(token *acl.Token) string {
	switch {
	case token == nil:
		return ""
	case acl.IsPlanned(token.ID):
		return fmt.Sprintf("%q %q %d", token.Name, token.Description, token.Generation())
	}
	return token.ID
}

// identityOf tells apart two changes that have the same fields.
func identityOf(change acl.Change) string {
	if change.Before != nil {
		return change.Before.Base().ID
	}
	if token, ok := change.After.(*acl.Token); ok {
		// Anything more of the secret would let a weak one be guessed.
		return fmt.Sprint(identityOfToken(token), token.Secret != "", acl.Fingerprint("", token.Secret))
	}
	return ""
}
