package plan

import (
	"cmp"
	"slices"

	"keyward/internal/acl"
	"keyward/internal/diag"
	"keyward/internal/secretfile"
)

// deliver plans what happens to a token's secret file, and returns the subject with that taken into account.
// givenSecret is the one that the spec names, if any.
func (b *builder) deliver(h Header, subject Subject, family generations, givenSecret string) Subject {
	if !h.SecretFile.IsSet() {
		return subject
	}
	file, at := b.snapshot.Files[h.SecretFile], h.at("secret_file")
	if !b.declare(at, "the file "+file.Resolved, "") {
		return subject
	}
	before, _ := subject.Before.(*acl.Token)
	after, _ := subject.After.(*acl.Token)
	isInFile := func(token *acl.Token) bool {
		return token != nil && file.Content != "" && b.confirmSecret(token, file.Content)
	}
	isGiven := givenSecret != "" && file.Content == givenSecret
	// Anything else is not even sent to the server as a secret.
	couldBeOwn := acl.CheckSecret(file.Content) == nil
	holdsCurrent := couldBeOwn && isInFile(before) || file.Assumed && before != nil
	holdsOwn := holdsCurrent || isGiven || couldBeOwn && slices.ContainsFunc(family, isInFile)

	switch {
	case after == nil:
		if holdsOwn || b.holdsDeadSecret(file) {
			b.Deliveries = append(b.Deliveries, Delivery{File: file})
			subject.Operation = cmp.Or(subject.Operation, acl.Remove)
		}
	case holdsCurrent && (file.Fits || file.Assumed):
		// The file is as it should be.
	case !holdsOwn && !b.checkReplaceable(at, file):
	case before != nil && before.Secret == "" && before.Partial:
		b.requireFullRead(before)
	case before != nil && before.Secret == "" && !b.request.Check:
		b.refuse(at, `Consul hides the secret from a caller without acl = "write"; use another mgmt_token`)
	default:
		b.Deliveries = append(b.Deliveries, Delivery{File: file, Token: after, KeepMode: holdsOwn})
		subject.Operation = cmp.Or(subject.Operation, acl.Update)
	}
	return subject
}

// holdsDeadSecret is true for a file that holds the secret of no token. When several
// hosts remove one token, it is gone before all but the first can recognise its secret.
func (b *builder) holdsDeadSecret(file *secretfile.File) bool {
	if !acl.IsUUID(file.Content) || b.Live.Token(file.Content) != nil {
		return false
	}
	holder, searched := b.searchForSecret(file.Content)
	return searched && holder == nil
}

// checkReplaceable refuses to overwrite a file that is more than an unneeded secret.
func (b *builder) checkReplaceable(at diag.Path, file *secretfile.File) bool {
	if file.Content == "" {
		return true
	}
	if !file.LooksLikeOneSecret() {
		b.refuse(at, "%s", file.NotASecretFile())
		return false
	}
	if acl.CheckSecret(file.Content) != nil {
		return true // no token can have it
	}
	switch holder, _ := b.searchForSecret(file.Content); {
	case holder == nil:
	case holder.ID == b.Live.CallerID:
		b.refuse(at, "%s holds the task's own mgmt_token, which would be lost; name another file", file.Path)
		return false
	default:
		b.warn(at, "%s held the secret of %s (accessor %s), which still works; it is replaced",
			file.Path, acl.Title(holder), holder.ID)
	}
	return true
}
