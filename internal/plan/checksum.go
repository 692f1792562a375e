package plan

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"slices"
	"strings"

	"keyward/internal/access"
	"keyward/internal/acl"
	"keyward/internal/diag"
)

// checkChecksum gives a sync's plan its checksum, and vetoes the plan if another one was reviewed.
func (b *builder) checkChecksum() {
	sync := b.request.Sync
	lacksAccessChanges := !b.explainsAccess() && len(b.Changes) > 0
	if sync == nil || lacksAccessChanges || b.Problems.HasErrors() {
		return
	}
	b.Checksum = b.checksum()
	at := diag.Path{diag.Option("plan_checksum")}
	switch {
	case sync.Checksum == "" || sync.Checksum == b.Checksum:
	case b.IsEmpty():
		b.warn(at, "is that of an earlier plan; nothing is left to change")
	default:
		b.veto(at, "is stale: the estate or the server has changed since that plan; "+
			"review the new one%s", diag.Either(" with --check --diff", ""))
	}
}

// checksum covers what a reviewer saw, which is each change, the secret files, and who gains or loses what.
// It leaves out what differs between a review and the run itself. That is the state of those files,
// and the tokens of logins, which come and go. What logins gain is covered all the same.
func (b *builder) checksum() string {
	var facts []string
	note := func(format string, args ...any) { facts = append(facts, fmt.Sprintf(format, args...)) }
	for _, change := range b.Changes {
		before, after := b.Describe(change)
		note("%q %q %q", identityOf(change), before, after)
	}
	for i, spec := range b.request.Specs {
		if h := spec.Base(); h.SecretFile.IsSet() {
			note("file %q %q", h.SecretFile, titleOf(b.Subjects[i].After))
		}
	}
	for when, changes := range map[string][]access.Change{"finally": b.Access, "briefly": b.Order.Transient} {
		var tokens []*acl.Token
		digest := ""
		for _, change := range changes {
			if !slices.Equal(change.Tokens, tokens) { // many changes in a row are often about the same tokens
				tokens, digest = change.Tokens, digestOf(change.Tokens)
			}
			if digest != "" {
				note("%s %s %q", when, digest, change.Shift)
			}
		}
	}
	for _, change := range b.Logins {
		note("%q", change)
	}
	slices.Sort(facts) // the order of the writes follows from the rest
	sum := sha256.Sum256([]byte(strings.Join(facts, "\n")))
	return hex.EncodeToString(sum[:])
}

// digestOf stands for the names of some tokens. It is empty if they are all those of logins.
func digestOf(tokens []*acl.Token) string {
	tokens = slices.DeleteFunc(slices.Clone(tokens), isOfLogin)
	if len(tokens) == 0 {
		return ""
	}
	return fmt.Sprintf("%x", sha256.Sum256(fmt.Appendf(nil, "%q", access.Change{Tokens: tokens}.Names())))
}

func isOfLogin(token *acl.Token) bool { return token.AuthMethod != "" }

func titleOf(o acl.Object) string {
	if o == nil {
		return ""
	}
	return acl.Title(o)
}

// identityOf tells apart two changes that look the same in a diff.
func identityOf(change acl.Change) string {
	if change.Before != nil {
		return change.Before.Base().ID
	}
	if token, ok := change.After.(*acl.Token); ok && token.Secret != "" {
		return "given " + acl.Fingerprint("", token.Secret) // anything more would let a weak secret be guessed
	}
	return ""
}
